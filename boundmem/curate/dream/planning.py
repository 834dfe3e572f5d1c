"""From proposals to a plan, against the live state.

- A proposal names entries of MEMORY.md and USER.md, each at most once. It never changes a rule that exists.
- An entry whose words are not kept as they are goes to the archive, so a poor rewording loses nothing.
- A faulty proposal to tidy refuses the plan. A faulty lesson is dropped, and the rest stands.
- What the person once skipped is left out.
- Every plan also brings the block and RULES.md in line with each other.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from boundmem.curate.dream.consolidation import consolidation_items
from boundmem.curate.dream.evidence import cited_turns
from boundmem.curate.dream.lessons import lesson
from boundmem.curate.dream.live import Live, Source, is_admissible
from boundmem.curate.dream.log import DreamLog, digest_of
from boundmem.curate.dream.messages import START
from boundmem.curate.dream.plan import DreamChange, DreamPlan, Proposal, basis
from boundmem.errors import BoundmemError, RefusedError
from boundmem.store.admission import admit, refuse_overflow
from boundmem.store.edits import Operation, apply
from boundmem.store.entry import Entry, size, without
from boundmem.store.matching import folded
from boundmem.store.screen import defused, preview
from boundmem.store.snapshot import counted

MAX_PROPOSALS = 100
_SKIPPED = "The user skipped it before. Do not propose it again."


@dataclass(frozen=True)
class Planned:
    plan: DreamPlan
    # Why each proposal that made no item was dropped, by its number from 1.
    dropped: dict[int, str]


def make_plan(live: Live, proposals: Sequence[Proposal], remarks: Sequence[str] = ()) -> Planned:
    if len(proposals) > MAX_PROPOSALS:
        raise RefusedError(f"The plan holds {len(proposals):,} operations; the most is {MAX_PROPOSALS}.")
    log, dropped = DreamLog(live.folder), dict[int, str]()
    lessons = _lessons(live, proposals, log, dropped)
    items, corrected = list(_block_items(live)), _entry_ids(*lessons.values())
    for number, item in _tidying_items(live, proposals):
        if log.was_skipped(item):
            dropped[number] = _SKIPPED
        elif _entry_ids(item) & corrected:
            dropped[number] = "Another operation corrects its entry."
        else:
            items.append(item)
    for number, item in lessons.items():
        try:
            _require_room(live, [*items, item])
            items.append(item)
        except RefusedError:
            dropped[number] = "Its store has no room for it."
    cold = consolidation_items(live.folder, live.draft, live.at)
    items += [item for item in cold if not log.was_skipped(item)]
    causes = Counter(cause for cause in dropped.values() if cause != _SKIPPED)
    left = [f"{counted(n, 'proposal was', 'proposals were')} dropped. {why}" for why, n in causes.items()]
    left += [
        f"This stays in the block alone, as RULES.md cannot take it: {preview(defused(rule))}"
        for rule in live.lag.typed
        if not any(rule in item.into_block for item in items)
    ]
    plan = _plan(live, items, (*remarks, *left))
    if any(proposal.is_lesson for proposal in proposals) and not lessons:
        # Every lesson was dropped, so the next dream reads the same messages again.
        plan = replace(plan, read_until=log.since() or START)
    return Planned(plan, dict(sorted(dropped.items())))


def lessons_that_hold(live: Live, outdated: DreamPlan) -> DreamPlan:
    """Return a plan of the lessons that still apply after files have changed."""
    items: list[DreamChange] = []
    for item in outdated.items:
        with suppress(RefusedError):
            if item.evidence:
                _require_room(live, [*items, item])
                items.append(item)
    return replace(_plan(live, items, ()), read_until=outdated.read_until)


def _entry_ids(*items: DreamChange) -> set[str]:
    return {operation.id for item in items for operation in item.operations if operation.id}


def _require_room(live: Live, items: Sequence[DreamChange]) -> None:
    """Raise unless the items apply, and leave room in the stores that the last one changes."""
    stores = apply(live.draft.entries, [operation for item in items for operation in item.operations]).stores
    for store in {operation.target for operation in items[-1].operations}:
        refuse_overflow(store, live.states[store].entries, stores[store], live.states[store].cap)


def _plan(live: Live, items: Sequence[DreamChange], remarks: tuple[str, ...]) -> DreamPlan:
    destination = str(live.replica.destination or "")
    return DreamPlan(tuple(items), basis(live.draft, live.folder, items), destination, remarks, live.at)


def _lessons(
    live: Live, proposals: Sequence[Proposal], log: DreamLog, dropped: dict[int, str]
) -> dict[int, DreamChange]:
    numbered = {number: proposal for number, proposal in enumerate(proposals, 1) if proposal.is_lesson}
    turns = cited_turns(live.folder, (each for one in numbered.values() for each in one.evidence or ()))
    found: dict[int, DreamChange] = {}
    for number, proposal in numbered.items():
        try:
            item = lesson(live, proposal, turns)
        except BoundmemError as error:
            dropped[number] = defused(str(error))
            continue
        earlier = list(found.values())
        if log.was_skipped(item):
            dropped[number] = _SKIPPED
        elif _entry_ids(item) & _entry_ids(*earlier) or digest_of(item) in map(digest_of, earlier):
            dropped[number] = "An earlier operation has its entry or its words."
        else:
            found[number] = item
    return found


def _tidying_items(live: Live, proposals: Sequence[Proposal]) -> Iterator[tuple[int, DreamChange]]:
    used = set[Source]()
    for number, proposal in enumerate(proposals, 1):
        try:
            if not proposal.is_lesson:
                yield from ((number, item) for item in _proposed(proposal, _reserve(live, proposal, used)))
        except RefusedError as error:
            raise RefusedError(f"Operation {number} ({proposal.action}): {error}") from None


def _block_items(live: Live) -> Iterator[DreamChange]:
    """Yield the items that bring the block and RULES.md in line."""
    for entry in live.lag.deleted:
        title = f"Archive a rule that you deleted from the block: {preview(entry.text)}"
        yield DreamChange("retire", title, (Operation("archive", "rules", id=entry.id),))
    for rule in live.lag.withdrawn:
        title = f"Drop a rule that has left RULES.md: {preview(rule)}"
        yield DreamChange("drop", title, out_of_block=(rule,))
    for entry in live.lag.not_copied:
        doing = "Copy a rule from RULES.md" if live.replica.destination else "Leave a rule to RULES.md alone"
        yield DreamChange("copy", f"{doing}: {preview(entry.text)}", into_block=(entry.text,))
    kept = list(without(live.states["rules"].entries, live.lag.deleted))
    for rule in filter(is_admissible, live.lag.typed):
        if size([*kept, Entry(rule)]) <= live.states["rules"].cap:
            kept.append(Entry(rule))
            title = f"Keep a rule that you typed into the block: {preview(rule)}"
            yield DreamChange("adopt", title, (Operation("add", "rules", rule),), into_block=(rule,))


def _reserve(live: Live, proposal: Proposal, used: set[Source]) -> list[Source]:
    """Return the entries that a proposal names, and add them to `used`. Each may be used once."""
    if not proposal.entries:
        raise RefusedError("Name its entries, each by its id or by a unique part of its text.")
    named = [source for name in proposal.entries for source in live.find(name)]
    # An entry that equals the new text is reserved too, or another operation could remove it.
    equal = [source for source in live.sources if source[1].text == (proposal.content or "").strip()]
    claimed = list(dict.fromkeys(named if proposal.action == "archive" else [*named, *equal]))
    for store, entry in claimed:
        if (store, entry) in used:
            raise RefusedError(f"Entry {entry.id} is in an earlier operation. Use each entry once.")
    used.update(claimed)
    return claimed


def _proposed(proposal: Proposal, sources: Sequence[Source]) -> list[DreamChange]:
    why = proposal.why
    content = admit(proposal.content).text if proposal.content and proposal.content.strip() else ""
    entries = list(dict.fromkeys(entry for _, entry in sources))
    if proposal.action == "merge":
        if not content and len(entries) > 1:
            raise RefusedError("Give content: the one entry that takes their place.")
        return _merged(sources, content or entries[0].text, why)
    if proposal.action == "promote" and content:
        return [_promoted(sources, content, why)]
    groups = {entry: [source for source in sources if source[1] == entry] for entry in entries}
    if proposal.action == "promote":
        return [_promoted(group, entry.text, why) for entry, group in groups.items()]
    return [
        DreamChange("archive", f"Archive{why}: {preview(entry.text)}", _taken_out(group, ""))
        for entry, group in groups.items()
    ]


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
