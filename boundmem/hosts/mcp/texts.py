"""The texts that the server offers: its resources, its instructions and its prompts.

The instructions are the session's prompt if that fits a client's limit, else a fair part of it. So a client's
model may have seen only part of the snapshot, and each prompt carries the live entries itself.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from boundmem.curate.remember.run import remember_prompt
from boundmem.hosts.tasks import command_task
from boundmem.logs.injected import injected
from boundmem.logs.observations.store import Observations
from boundmem.session import Session
from boundmem.store.entry import SEPARATOR, Entry, Store
from boundmem.store.snapshot import TITLES, StoreState, fit
from boundmem.tools.guidance import INSTRUCTIONS

SNAPSHOT_URI = "boundmem://snapshot"


@dataclass(frozen=True)
class _Resource:
    name: str
    description: str
    mime_type: str
    read: Callable[[Session], str]


RESOURCES = {
    SNAPSHOT_URI: _Resource(
        "snapshot",
        "All of memory, frozen when this server started.",
        "text/plain",
        lambda session: session.prompt,
    ),
    "boundmem://observations": _Resource(
        "observations",
        "The active, public-safe observations.",
        "text/markdown",
        lambda session: Observations(session.folder.home).read().as_markdown(),
    ),
}


# Claude Code cuts instructions here, counting UTF-16 units.
MAX_UNITS = 4096
WITHOUT_SNAPSHOT = "The user's long-term memory, shared by all their agents: save to it, and search it."
_READ_THE_REST = (
    f"Only a part fits here. Read the resource {SNAPSHOT_URI} for all of it, or use memory_search."
)


def instructions(session: Session, *, read_only: bool) -> str:
    check = "" if read_only else session.check
    whole = _joined(session.prompt, check)
    if _units(whole) <= MAX_UNITS:
        return whole
    states = [state for state in session.folder.read_stores().values() if state.entries or state.problem]
    waiting = {state.store: list(fit(state.entries, state.cap).shown) for state in states}
    shown: dict[Store, list[Entry]] = {store: [] for store in waiting}
    # The store that has had the least room so far goes next, so that a full one cannot crowd out another.
    while stores := [store for store, entries in waiting.items() if entries]:
        store = min(stores, key=lambda store: sum(len(entry.text) for entry in shown[store]))
        shown[store].append(waiting[store].pop(0))
        if _units(_excerpt(states, shown, check)) > MAX_UNITS:
            shown[store].pop()
    return _excerpt(states, shown, check)


def _excerpt(states: list[StoreState], shown: dict[Store, list[Entry]], check: str) -> str:
    sections = [
        f"{TITLES[state.store]} [{_count(state, len(shown[state.store]))}]\n"
        + SEPARATOR.join(entry.text for entry in shown[state.store])
        for state in states
    ]
    return _joined(injected("\n\n".join([f"{INSTRUCTIONS} {_READ_THE_REST}", *sections])), check)


def _count(state: StoreState, shown: int) -> str:
    return f"{shown:,} of {len(state.entries):,} entries" if state.entries else "unavailable"


def _joined(*blocks: str) -> str:
    return "\n".join(filter(None, blocks))


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


# Claude Code splits a prompt's arguments at spaces, quoted or not.
_PERHAPS_CUT = (
    "This client may have passed on only the first word. If the user typed more after the command, "
    "all of that is what to remember. If you cannot see it, and the word alone says nothing, ask."
)


@dataclass(frozen=True)
class _Prompt:
    description: str
    arguments: Mapping[str, str]
    write: Callable[[Session, Mapping[str, str]], str]


def _remember(session: Session, arguments: Mapping[str, str]) -> str:
    text = arguments.get("text", "")
    task = remember_prompt(session.folder, text)
    return task if len(text.split()) > 1 else f"{task}\n{injected(_PERHAPS_CUT)}"


def _dream(session: Session, _: Mapping[str, str]) -> str:
    return command_task(session, "dream", "")


PROMPTS = {
    "remember": _Prompt("Save something to memory", {"text": "What to remember"}, _remember),
    "dream": _Prompt("Plan how to tidy memory. You apply the plan with: boundmem dream run", {}, _dream),
}
