"""A dream as the person meets it: a plan to look at, narrow down, and apply as one revision."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from boundmem.curate.dream.live import Live, over_its_cap, read_live
from boundmem.curate.dream.log import DreamLog
from boundmem.curate.dream.messages import USUAL_PAGES, message_pages
from boundmem.curate.dream.plan import DreamChange, DreamPlan, OutdatedError, enact, rehearse
from boundmem.curate.dream.planning import lessons_that_hold, make_plan
from boundmem.curate.dream.proposals import plan_by_model, plan_by_rules
from boundmem.curate.dream.repeated import Repeated, Unread, unread_messages
from boundmem.curate.dream.replica import record_file, system_file
from boundmem.curate.dream.schedule import SOURCES, dream_record, last_dream
from boundmem.curate.dream.stages import keep_failed, keep_stage, read_stage, stage_file, waiting_stages
from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.admission import FullError
from boundmem.store.diffs import diff
from boundmem.store.encoding import Content
from boundmem.store.entry import size
from boundmem.store.screen import printable
from boundmem.store.snapshot import counted

# An empty dream this soon after another makes no revision, so that `undo` still takes back the other.
_SAME_SITTING = timedelta(minutes=10)


@dataclass(frozen=True)
class FileChange:
    name: str
    before: str
    after: str


class Dream:
    """Get one from `Memory.dream()`. Members that docs/dream.md does not list serve our own hosts."""

    def __init__(
        self,
        folder: Folder,
        plan: DreamPlan,
        stage: Path | None = None,
        unread: Unread | None = None,
        skipped: tuple[DreamChange, ...] = (),
    ) -> None:
        self._folder = folder
        self._plan = plan
        self._stage = stage
        self._unread = unread or Unread()
        self._skipped = skipped

    @property
    def repeated(self) -> list[Repeated]:
        """The requests that the person repeated, if no model read the messages."""
        return self._unread.repeated

    @property
    def items(self) -> tuple[DreamChange, ...]:
        return self._plan.items

    @property
    def staged(self) -> bool:
        """Whether a model proposed it, and it is kept in the home until applied or discarded."""
        return self._stage is not None

    def only(self, positions: Collection[int]) -> Dream:
        """Return the dream with just these items, counted from 0. Applying it skips the rest for good."""
        if unknown := set(positions) - set(range(len(self.items))):
            raise RefusedError(
                f"The plan has no item {unknown.pop()!r}; it has {len(self.items)}, counted from 0."
            )
        items = tuple(item for position, item in enumerate(self.items) if position in positions)
        skipped = (*self._skipped, *(item for item in self.items if item not in items))
        return Dream(self._folder, replace(self._plan, items=items), self._stage, self._unread, skipped)

    @property
    def changes(self) -> list[FileChange]:
        """What `apply` will do to each file that people read."""
        found = self._rehearsal.found
        return [
            FileChange(name, found[name].text(name) or "", content.text if content else "")
            for name, content in self._rehearsal.changed().items()
            if name != str(record_file(self._folder.home))
        ]

    @property
    def frees(self) -> int:
        """The characters that MEMORY.md and USER.md lose."""
        stores = self._rehearsal.changed_stores()
        return sum(size(stores[store][0]) - size(stores[store][1]) for store in SOURCES if store in stores)

    @property
    def summary(self) -> str:
        """The numbered items with their evidence, where rules go, and what the plan frees."""
        remarks = [*self._plan.remarks, *self._unread.lines]
        if not self.items:
            found = "Every item is skipped." if self._skipped else "The dream found nothing to change."
            return printable("\n".join([found, *remarks]))
        lines = [f"The plan has {counted(len(self.items), 'item', 'items')} and {_freeing(self.frees)}."]
        for position, item in enumerate(self.items):
            frees = self.only([position]).frees
            lines.append(f"{position + 1:>3}. {item.title}" + (f" [{_freeing(frees)}]" if frees else ""))
            lines += [f"       {each}" for each in item.evidence]
        if any(item.into_block or item.out_of_block for item in self.items):
            lines.append(where_rules_go(self._folder, self._plan.destination))
        return printable("\n".join([*lines, *remarks]))

    def item_text(self, position: int) -> str:
        """One item with its evidence and its diff, for a question about it alone."""
        item = self.items[position]
        head = printable("\n".join([item.title, *map(str, item.evidence)]))
        return f"{head}\n\n{self.only([position]).diff}".rstrip()

    @property
    def diff(self) -> str:
        def section(change: FileChange) -> str:
            lines = diff(change.name, change.before, change.after)
            return "\n".join([change.name, *(f"{line.sign} {line.text}".rstrip() for line in lines)])

        return printable("\n\n".join(map(section, self.changes)))

    @property
    def text(self) -> str:
        """The summary and the diff, which the person sees before agreeing."""
        return "\n\n".join(filter(None, [self.summary, self.diff]))

    def check(self) -> None:
        """Raise what `apply` would raise now. A stage that cannot be applied is kept as failed."""
        try:
            self._rehearsal.check()
        except BoundmemError as error:
            if self._stage:
                self._fail(error)
            raise

    def apply(self, author: str = "python") -> int | None:
        """Make the changes and record the dream in one revision. Return its number, if one was needed."""
        kinds = Counter(item.kind for item in self.items)
        summary = ", ".join(f"{kind} {count}" for kind, count in kinds.items()) or "nothing to change"
        try:
            revision = self._folder.commit(author, f"dream: {summary}", self._transact).revision
        except BoundmemError as error:
            self._fail(error)
            raise
        self.discard()
        if revision or self._skipped:
            DreamLog(self._folder).record(self._plan.read_until, self.items, self._skipped)
        return revision.number if revision else None

    def discard(self) -> None:
        if self._stage:
            with suppress(OSError):
                self._stage.unlink()

    @cached_property
    def _rehearsal(self) -> Draft:
        return rehearse(self._folder, self._plan)

    def _transact(self, draft: Draft) -> None:
        if self._stage and not self._stage.exists() and any(item.evidence for item in self.items):
            raise RefusedError("The plan was applied, dropped or erased meanwhile. Nothing was changed.")
        if self.items:
            enact(draft, self._folder, self._plan)
        now, last = datetime.now(UTC), last_dream(self._folder).at
        if self.items or last is None or now - last > _SAME_SITTING:
            draft.put_verbatim(self._folder.home.dream_file, Content(dream_record(now)))

    def _fail(self, error: BoundmemError) -> None:
        """Stage the plan as failed, or its lessons as waiting, and add the way out to the error."""
        if self._skipped and isinstance(error, FullError):
            error.args = (f"{error} Keep the items that make room, or skip more of those that take it.",)
            return
        with suppress(OSError, BoundmemError):
            if isinstance(error, OutdatedError) and self._keep_lessons(error):
                return
        with suppress(OSError):
            # A stage that is gone may have been erased, and must not come back.
            if not self._stage or self._stage.exists():
                keep_failed(self._folder.home, self._plan, str(error))
            self.discard()

    def _keep_lessons(self, error: OutdatedError) -> bool:
        """Stage the lessons that still apply, since reading the messages again is costly."""
        stage = read_stage(self._stage) if self._stage else None
        plan = stage and stage.plan and lessons_that_hold(read_live(self._folder), stage.plan)
        if not (self._stage and plan and plan.items):
            error.args = (f"{error} Dream again.",)
            return False
        keep_stage(self._stage, plan)
        left = counted(
            len(plan.items), "item that it learned still waits", "items that it learned still wait"
        )
        error.args = (f"{error} {left}, numbered anew. See: boundmem dream preview",)
        return True


def next_dream(
    folder: Folder, since: datetime | None = None, tell: Callable[[str], None] = lambda _: None
) -> Dream:
    """Return the staged plan, if there is one; else a new one from the configured model, or from plain rules.

    `since` asks for all messages from then on, in place of the latest since the last dream.
    """
    folder.read_stores()
    if waiting := waiting_stages(folder):
        path, stage = waiting.popitem()
        return _checked(folder, stage.plan, path)
    live, model, start = read_live(folder), folder.config.model, since or DreamLog(folder).since()
    pages = message_pages(folder, start, None if since else USUAL_PAGES) if model else []
    if model is None or not (live.sources or pages):
        return _by_rules(live, start)
    # The plan is staged, so that what is applied is what was previewed: a model's next answer may differ.
    plan, path = plan_by_model(live, model, pages, tell), stage_file(folder.home, "model")
    if plan.items:
        with storage_errors("stage the plan"):
            keep_stage(path, plan)
    return Dream(folder, plan, path if plan.items else None)


def _by_rules(live: Live, since: datetime | None) -> Dream:
    folder = live.folder
    unread = unread_messages(folder, since)
    dream = Dream(folder, plan_by_rules(live), unread=unread)
    dream.check()
    for state in live.states.values():
        if state.size > state.cap and dream.frees <= 0:
            raise over_its_cap(state, "plain rules can free nothing; /dream in your agent may")
    return dream


def session_dream(folder: Folder, session: str) -> Dream:
    """Return the plan that the session's agent staged, or one without proposals if it staged none."""
    path = stage_file(folder.home, session)
    if not path.exists():
        return _checked(folder, make_plan(read_live(folder), []).plan)
    stage = read_stage(path)
    if stage and stage.error:
        raise RefusedError(f"The agent's plan was refused, so the dream did not complete. {stage.error}")
    return _checked(folder, stage.plan if stage else None, path)


def where_rules_go(folder: Folder, destination: str | Path | None) -> str:
    if destination:
        return f"Rules go to RULES.md and to the block in {destination}."
    why = f", as {system_file()} is missing or empty" if folder.config.dream.promote_to == "auto" else ""
    return f"Rules go to RULES.md alone and reach the prompt through the snapshot{why}."


def _checked(folder: Folder, plan: DreamPlan | None, stage: Path | None = None) -> Dream:
    if plan is None:
        raise RefusedError(f"{stage} holds no plan. Nothing was changed. Remove it: boundmem dream cleanup")
    dream = Dream(folder, plan, stage)
    dream.check()
    return dream


def _freeing(characters: int) -> str:
    return f"{'frees' if characters >= 0 else 'takes'} {counted(abs(characters), 'character', 'characters')}"
