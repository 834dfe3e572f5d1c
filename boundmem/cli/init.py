"""`boundmem init`: create or join a memory directory."""

from boundmem.cli.common import AUTHOR, command_parser, say, say_each
from boundmem.cli.merge import overflow_note
from boundmem.cli.syncing import ask_about_sync
from boundmem.folder.folder import Folder
from boundmem.folder.removals import DEVICES
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted
from boundmem.upkeep.init import Joined, join


def init(arguments: list[str]) -> None:
    parser = command_parser("init", "Create or join a memory directory, and bring this home's entries along.")
    parser.add_argument("--directory", metavar="PATH", help="a folder that your sync tool keeps in step")
    parser.flag("--yes", "do not ask: turn capture.sync on, and add past sessions")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    joined = join(folder, AUTHOR, options.directory)
    if joined.created:
        say(f"Created {joined.directory}")
    elif problem := next((state.problem for state in joined.found if state.problem), None):
        say(f"{joined.directory} is there. Warning: {problem}")
    else:
        entries = sum(len(state.entries) for state in joined.found)
        say(f"{joined.directory} is there, with {counted(entries)}.")
    if joined.files:
        _report_brought(joined)
    say_each(joined.notices)
    if joined.wrote_config:
        say(f"Wrote {folder.home.config_file}")
    ask_about_sync(folder.home, options.yes)


def _report_brought(joined: Joined) -> None:
    items = [item for file in joined.files for item in file.items]
    dropped = [preview(item.entry.text) for item in items if item.outcome == "drop"]
    names = [file.name for file in joined.files]
    others = sum(name not in STORE_OF_FILE and not name.startswith(DEVICES) for name in names)
    brought = counted(len(items) - len(dropped))
    brought += f" and {counted(others, 'other file', 'other files')}" if others else ""
    say(f"Brought {brought} from {joined.source}, which is left as it was.{overflow_note(joined.files)}")
    say_each(dropped, "Left out, since a device removed it on purpose")
