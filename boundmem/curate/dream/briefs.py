"""What a model is told and shown for a dream. Users' text goes to it as screened JSON data."""

from typing import Any

from boundmem.curate.dream.live import Live, read_live
from boundmem.curate.dream.messages import MessagePage, count_messages
from boundmem.curate.dream.schedule import SOURCES, first_to_ask
from boundmem.curate.dream.stages import stage_file
from boundmem.curate.prompts import as_data, entry_rows, prompt_text
from boundmem.errors import storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.injected import injected
from boundmem.logs.said import project_name
from boundmem.notes.files import note_names
from boundmem.notes.names import SKILLS, project_folder, short_name
from boundmem.store.entry import size
from boundmem.store.screen import defused, preview
from boundmem.store.snapshot import TITLES, StoreState, for_model, snapshot

_PROMPT_FILE_CHARS = 40_000
_NAMES_CHARS, _PROJECTS_LISTED = 600, 4


def dream_prompt(folder: Folder, session: str | None, frozen_prompt: str = "") -> str:
    """Start a dream. Return the prompt for the host's agent, or "" if there is nothing to judge."""
    live = read_live(folder)
    if session:
        # Use up this session's advice to dream.
        first_to_ask(folder, session)
        # A plan that the model staged unasked must not be applied as this dream's.
        with storage_errors("start the dream"):
            stage_file(folder.home, session).unlink(missing_ok=True)
    # Earlier messages count too: the person may be asking for them.
    if not live.sources and not count_messages(folder, None):
        return ""
    changed = [live.states[store] for store in SOURCES if not _is_in(frozen_prompt, live.states[store])]
    if changed:
        entries = "These stores are now as follows, whatever your system prompt shows:\n"
        entries += as_data({state.store: all_entries(state) for state in changed})
    else:
        entries = "The entries of MEMORY and USER PROFILE in your system prompt are current."
    return injected("\n\n".join([prompt_text("dream/task"), prompt_text("dream/in_host"), entries]))


def standing_text(live: Live) -> dict[str, Any]:
    """Return the prompt files and rules that are in force already, and the room left in each store."""
    files = {file.path.name: _bounded(defused(file.text)) for file in live.replica.files}
    return {
        "prompt_files": {"SYSTEM.md": None, **files},
        "rules": [for_model(rule) for rule in live.rules],
        "room_for_rules": max(live.states["rules"].cap - size(live.rules), 0),
        "room": {store: live.states[store].cap - live.states[store].size for store in SOURCES},
    }


def all_entries(state: StoreState) -> list[dict[str, str]]:
    """Like `entry_rows`, but with the entries that are over the cap."""
    return entry_rows(state._replace(cap=max(state.cap, state.size)))


def existing_notes(folder: Folder, page: MessagePage) -> dict[str, str]:
    """Return the names of the skills, and of the notes of the page's projects."""
    folders = {project_name(id): project_folder(id) for id in page.projects[:_PROJECTS_LISTED]}
    return {
        defused(label): preview(defused(", ".join(map(short_name, names))), _NAMES_CHARS)
        for label, prefix in {**folders, SKILLS: SKILLS}.items()
        if (names := note_names(folder, prefix))
    }


def _is_in(frozen_prompt: str, state: StoreState) -> bool:
    if state.size > state.cap:
        return False
    section = snapshot([state]).text
    return section in frozen_prompt if section else TITLES[state.store] not in frozen_prompt


def _bounded(text: str) -> str:
    left = len(text) - _PROMPT_FILE_CHARS
    return f"{text[:_PROMPT_FILE_CHARS]}\n[{left:,} more characters are not shown]" if left > 0 else text
