"""What `init` and `config set` share: saving settings, and the questions about `capture.sync`."""

from collections.abc import Sequence

from boundmem import places
from boundmem.cli.common import agrees, has_terminal, say
from boundmem.cli.progress import Bars
from boundmem.config import parse_config, read_config
from boundmem.disk.lock import locked
from boundmem.folder.folder import Folder
from boundmem.places import Home
from boundmem.store.copies import PAGES
from boundmem.store.snapshot import counted
from boundmem.upkeep.init import checked_directory
from boundmem.upkeep.settings import edited_config, write_config

_MEANING = """\
Sessions can follow you to your other devices. Each then gets a page in {pages}
with your requests, the final answers and the host's summary: no tool output, nothing private or excluded.
Whoever can read that folder, your sync service included, can read them.
To hide all but their dates and titles, run: boundmem seal"""
_TURN_ON = "boundmem config set capture.sync true"


def change_settings(home: Home, values: dict[str, object], unset: Sequence[str] = ()) -> bool:
    """Save the settings in config.json. Return False if it held them already."""
    with locked(home.lock(places.HISTORY)):
        data = edited_config(home, values, unset)
        if isinstance(directory := values.get("directory"), str):
            checked_directory(home, directory)
        if data:
            write_config(home, data)
    return bool(data)


def ask_about_sync(home: Home, yes: bool) -> None:
    """Ask once: an answer is kept in config.json. With no terminal and no `yes`, it stays off."""
    capture = parse_config(read_config(home.config_file) or b"{}").get("capture", {})
    if "sync" in capture or not capture.get("enabled", True):
        return
    if not (yes or has_terminal()):
        say(f"Sessions stay on this device. To give each a page in the memory directory: {_TURN_ON}")
        return
    say(_MEANING.format(pages=Folder.open(home.root).directory / PAGES))
    is_on = agrees("Give each session a page (capture.sync)?", yes)
    change_settings(home, {"capture.sync": is_on})
    if is_on:
        offer_past_sessions(home, yes)
    else:
        say(f"Sessions stay on this device. To change that: {_TURN_ON}")


def offer_past_sessions(home: Home, yes: bool) -> None:
    from boundmem.upkeep.past_sessions import add_pages, without_pages

    folder = Folder.open(home.root)
    say(f"Sessions get a page in {folder.directory / PAGES}: your requests and the final answers.")
    if not (past := without_pages(folder)):
        return
    some = counted(len(past), "past session", "past sessions")
    if not agrees(f"Add {some} too?", yes):
        say(f"To add {some}, run: {_TURN_ON} --yes")
        return
    with Bars() as bars:
        count = add_pages(folder, past, bars)
    say(f"Added {counted(count, 'past session', 'past sessions')}.")
