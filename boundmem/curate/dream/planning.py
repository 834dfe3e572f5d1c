"""From proposals to a plan, against the live state.

- A store that is unreadable, conflicted or over its cap stops a dream before anything is asked.
- A proposal names entries of MEMORY.md and USER.md, each at most once. It never changes a rule that exists.
- An entry whose words are not kept as they are goes to the archive, so a poor rewording loses nothing.
- Every plan also brings the block and RULES.md in line with each other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from boundmem.curate.dream.consolidation import consolidation_items
from boundmem.curate.dream.plan import DreamChange, DreamPlan, basis
from boundmem.curate.dream.replica import Lag, Replica, read_replica
from boundmem.curate.dream.schedule import SOURCES
from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.admission import admit
from boundmem.store.edits import Operation
from boundmem.store.entry import STORE_FILES, Entry, Store, size, without
from boundmem.store.matching import candidates, folded
from boundmem.store.screen import defused, objection, preview
from boundmem.store.snapshot import StoreState

Move = Literal["promote", "merge", "archive"]
MAX_PROPOSALS = 100
Source = tuple[Store, Entry]


@dataclass(frozen=True)
class Proposal:
    action: Move
    # Each an id, or text that only one entry holds.
    entries: tuple[str, ...]
    content: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Live:
    """All that a plan is made from, as one reading saw it."""

    folder: Folder
    draft: Draft
    states: dict[Store, StoreState]
    replica: Replica
    lag: Lag

    @property
    def sources(self) -> list[Source]:
        return [(store, entry) for store in SOURCES for entry in self.states[store].entries]

    @property
    def rules(self) -> tuple[Entry, ...]:
        """As they will be once the person's edits to the block are taken over."""
        typed = [Entry(rule) for rule in self.lag.typed if _admissible(rule)]
        return (*without(self.states["rules"].entries, self.lag.deleted), *typed)


def read_live(folder: Folder) -> Live:
    """Raises if the state is no ground for a dream."""
    if problems := [state.problem for state in folder.read_stores().values() if state.problem]:
        raise RefusedError("\n".join(["A dream needs every store, so nothing was changed.", *problems]))
    draft = Draft(folder.files, folder.cap)
    states = {store: StoreState(store, folder.cap(store), draft.entries(store)) for store in STORE_FILES}
    for store, state in states.items():
        if state.size > state.cap:
            raise RefusedError(
                f"{STORE_FILES[store]} is over its cap ({state.usage}), so a dream would not see all of it. "
                f"Nothing was changed. Free {state.size - state.cap:,} characters first, for example with: "
                f"boundmem archive OLD --target {store}"
            )
    replica = read_replica(folder, draft.text)
    return Live(folder, draft, states, replica, replica.lag(states["rules"].entries))


def make_plan(live: Live, proposals: Sequence[Proposal], remarks: Sequence[str] = ()) -> DreamPlan:
    if len(proposals) > MAX_PROPOSALS:
        raise RefusedError(f"The plan holds {len(proposals):,} operations; the most is {MAX_PROPOSALS}.")
    items, used = list(_catching_up(live)), set[Source]()
    for number, proposal in enumerate(proposals, 1):
        try:
            items += _proposed(proposal, _claim(live, proposal, used))
        except RefusedError as error:
            raise RefusedError(f"Operation {number} ({proposal.action}): {error}") from None
    items += consolidation_items(live.folder, live.draft, datetime.now(UTC))
    left = [
        f"This stays in the block alone, as RULES.md cannot take it: {preview(defused(rule))}"
        for rule in live.lag.typed
        if not any(rule in item.into_block for item in items)
    ]
    destination = str(live.replica.destination or "")
    return DreamPlan(tuple(items), basis(live.draft, live.folder, items), destination, (*remarks, *left))


def _catching_up(live: Live) -> Iterator[DreamChange]:
    for entry in live.lag.deleted:
        title = f"Archive a rule that you deleted from the block: {preview(entry.text)}"
        yield DreamChange("retire", title, (Operation("archive", "rules", id=entry.id),))
    for rule in live.lag.withdrawn:
        yield DreamChange(
            "drop", f"Drop a rule that has left RULES.md: {preview(rule)}", out_of_block=(rule,)
        )
    for entry in live.lag.not_copied:
        doing = "Copy a rule from RULES.md" if live.replica.destination else "Leave a rule to RULES.md alone"
        yield DreamChange("copy", f"{doing}: {preview(entry.text)}", into_block=(entry.text,))
    kept = list(without(live.states["rules"].entries, live.lag.deleted))
    for rule in filter(_admissible, live.lag.typed):
        if size([*kept, Entry(rule)]) <= live.states["rules"].cap:
            kept.append(Entry(rule))
            title = f"Keep a rule that you typed into the block: {preview(rule)}"
            yield DreamChange("adopt", title, (Operation("add", "rules", rule),), into_block=(rule,))


def _admissible(text: str) -> bool:
    try:
        admit(text)
    except RefusedError:
        return False
    return True


def _claim(live: Live, proposal: Proposal, used: set[Source]) -> list[Source]:
    if not proposal.entries:
        raise RefusedError("Name its entries, each by its id or by a unique part of its text.")
    named = [source for name in proposal.entries for source in _find(live, name)]
    # An entry that is the new text already takes part too, or another operation could take it away.
    equal = [source for source in live.sources if source[1].text == (proposal.content or "").strip()]
    claimed = list(dict.fromkeys(named if proposal.action == "archive" else [*named, *equal]))
    for store, entry in claimed:
        if cause := objection(entry.text):
            raise RefusedError(f"Entry {entry.id} holds {cause}. Leave it to the user.")
        if (store, entry) in used:
            raise RefusedError(f"Entry {entry.id} is in an earlier operation. Use each entry once.")
    used.update(claimed)
    return claimed


def _find(live: Live, name: str) -> list[Source]:
    """An entry that both stores hold is found in both."""
    found = set(candidates([entry for _, entry in live.sources], name, name))
    if len(found) != 1:
        count = f"{len(found)} entries match" if found else "No entry of MEMORY.md or USER.md matches"
        raise RefusedError(f"{count} {preview(name, 60)!r}. Give the id of one.")
    return [source for source in live.sources if source[1] in found]


def _proposed(proposal: Proposal, sources: Sequence[Source]) -> list[DreamChange]:
    why = f" ({preview(defused(proposal.reason))})" if proposal.reason else ""
    content = admit(proposal.content).text if proposal.content and proposal.content.strip() else ""
    entries = list(dict.fromkeys(entry for _, entry in sources))
    if proposal.action == "merge":
        return _merged(sources, content or _only_text(entries), why)
    if proposal.action == "promote" and content:
        return [_promoted(sources, content, why)]
    groups = {entry: [source for source in sources if source[1] == entry] for entry in entries}
    if proposal.action == "promote":
        return [_promoted(group, entry.text, why) for entry, group in groups.items()]
    return [
        DreamChange("archive", f"Archive{why}: {preview(entry.text)}", _taken_out(group, ""))
        for entry, group in groups.items()
    ]


def _only_text(entries: Sequence[Entry]) -> str:
    if len(entries) > 1:
        raise RefusedError("Give content: the one entry that takes their place.")
    return entries[0].text


def _promoted(sources: Sequence[Source], rule: str, why: str) -> DreamChange:
    operations = (*_taken_out(sources, rule), Operation("add", "rules", rule))
    return DreamChange("promote", f"Promote to a rule{why}: {preview(rule)}", operations, into_block=(rule,))


def _merged(sources: Sequence[Source], text: str, why: str) -> list[DreamChange]:
    # An entry that already says it stays where it is; a new one goes to the first entry's store.
    stays = next((source for source in reversed(sources) if source[1].text == text), None)
    added = () if stays else (Operation("add", sources[0][0], text),)
    operations = (*_taken_out([source for source in sources if source != stays], text), *added)
    title = f"Merge {len(sources)} entries" if len(sources) > 1 else "Reword an entry"
    return [DreamChange("merge", f"{title}{why}: {preview(text)}", operations)] if operations else []


def _taken_out(sources: Sequence[Source], kept_text: str) -> tuple[Operation, ...]:
    return tuple(
        Operation("remove" if folded(entry.text) == folded(kept_text) else "archive", store, id=entry.id)
        for store, entry in sources
    )
