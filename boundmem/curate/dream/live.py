"""The state that a dream starts from, read once.

An unreadable or conflicted store stops a dream before the model is asked. MEMORY.md and USER.md may be
over their caps, since a dream makes room, but only so far that a model can be shown all of them.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from boundmem.curate.dream.replica import Lag, Replica, read_replica
from boundmem.curate.dream.schedule import SOURCES
from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.admission import admit
from boundmem.store.entry import STORE_FILES, Entry, Store, without
from boundmem.store.matching import candidates
from boundmem.store.screen import objection, preview
from boundmem.store.snapshot import StoreState

Source = tuple[Store, Entry]
_MOST_TIMES_THE_CAP = 2


@dataclass(frozen=True)
class Live:
    folder: Folder
    draft: Draft
    states: dict[Store, StoreState]
    replica: Replica
    lag: Lag
    at: datetime

    @property
    def sources(self) -> list[Source]:
        return [(store, entry) for store in SOURCES for entry in self.states[store].entries]

    @property
    def rules(self) -> tuple[Entry, ...]:
        """The rules, with the person's edits to the block taken over."""
        typed = [Entry(rule) for rule in self.lag.typed if is_admissible(rule)]
        return (*without(self.states["rules"].entries, self.lag.deleted), *typed)

    def find(self, name: str) -> list[Source]:
        """Return the entry with this id or unique text, once for each store that holds it."""
        found = set(candidates([entry for _, entry in self.sources], name, name))
        if len(found) != 1:
            count = f"{len(found)} entries match" if found else "No entry of MEMORY.md or USER.md matches"
            raise RefusedError(f"{count} {preview(name, 60)!r}. Give the id of one.")
        (entry,) = found
        if cause := objection(entry.text):
            raise RefusedError(f"Entry {entry.id} holds {cause}. Leave it to the user.")
        return [source for source in self.sources if source[1] == entry]


def read_live(folder: Folder) -> Live:
    """Read the state, or raise if a dream cannot start from it."""
    if problems := [state.problem for state in folder.read_stores().values() if state.problem]:
        raise RefusedError("\n".join(["A dream needs every store, so nothing was changed.", *problems]))
    draft = Draft(folder.files, folder.cap)
    states = {store: StoreState(store, folder.cap(store), draft.entries(store)) for store in STORE_FILES}
    for store, state in states.items():
        if state.size > state.cap * (_MOST_TIMES_THE_CAP if store in SOURCES else 1):
            raise over_its_cap(state, "a dream would not see all of it")
    replica = read_replica(folder, draft.text)
    return Live(folder, draft, states, replica, replica.lag(states["rules"].entries), datetime.now(UTC))


def over_its_cap(state: StoreState, consequence: str) -> RefusedError:
    return RefusedError(
        f"{STORE_FILES[state.store]} is over its cap ({state.usage}), and {consequence}. "
        f"Nothing was changed. Free {state.size - state.cap:,} characters, for example with: "
        f"boundmem archive OLD --target {state.store}"
    )


def is_admissible(text: str) -> bool:
    try:
        admit(text)
    except RefusedError:
        return False
    return True
