"""A dream as the person meets it: a plan to look at, narrow down, and apply as one revision."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

from boundmem.curate.dream.plan import DreamChange, DreamPlan, enact, rehearse
from boundmem.curate.dream.planning import make_plan, read_live
from boundmem.curate.dream.proposals import plan_by_model, plan_by_rules
from boundmem.curate.dream.replica import record_file, system_file
from boundmem.curate.dream.schedule import SOURCES, dream_record, last_dream
from boundmem.curate.dream.stages import keep_failed, keep_stage, read_stage, stage_file, waiting_stages
from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.store.diffs import diff
from boundmem.store.encoding import Content
from boundmem.store.entry import size
from boundmem.store.screen import printable
from boundmem.store.snapshot import counted

# An idle run this soon after a dream leaves no revision, so `undo` still means that dream.
_SAME_SITTING = timedelta(minutes=10)


@dataclass(frozen=True)
class FileChange:
    name: str
    before: str
    after: str


class Dream:
    """Get one from `Memory.dream()`. Members that docs/dream.md does not list serve our own hosts."""

    def __init__(self, folder: Folder, plan: DreamPlan, stage: Path | None = None) -> None:
        self._folder = folder
        self._plan = plan
        self._stage = stage

    @property
    def items(self) -> tuple[DreamChange, ...]:
        return self._plan.items

    @property
    def staged(self) -> bool:
        """Whether a model proposed it, and it is kept in the home until applied or discarded."""
        return self._stage is not None

    def only(self, positions: Collection[int]) -> Dream:
        """The same dream with just these of its items, counted from 0."""
        if unknown := set(positions) - set(range(len(self.items))):
            raise RefusedError(
                f"The plan has no item {unknown.pop()!r}; it has {len(self.items)}, counted from 0."
            )
        items = tuple(item for position, item in enumerate(self.items) if position in positions)
        return Dream(self._folder, replace(self._plan, items=items), self._stage)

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
        """The numbered items, where rules go, and what the plan frees."""
        if not self.items:
            return printable("\n".join(["The dream found nothing to change.", *self._plan.remarks]))
        lines = [f"The plan has {counted(len(self.items), 'item', 'items')} and {_freeing(self.frees)}."]
        for position, item in enumerate(self.items):
            frees = self.only([position]).frees
            lines.append(f"{position + 1:>3}. {item.title}" + (f" [{_freeing(frees)}]" if frees else ""))
        return printable(
            "\n".join([*lines, where_rules_go(self._folder, self._plan.destination), *self._plan.remarks])
        )

    @property
    def diff(self) -> str:
        sections = [
            "\n".join(
                [
                    change.name,
                    *(
                        f"{line.sign} {line.text}".rstrip()
                        for line in diff(change.name, change.before, change.after)
                    ),
                ]
            )
            for change in self.changes
        ]
        return printable("\n\n".join(sections))

    @property
    def text(self) -> str:
        """All that the person is to see before agreeing."""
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
        """Make the changes and record the dream, as one revision. Gives its number, if one was needed."""
        kinds = Counter(item.kind for item in self.items)
        summary = ", ".join(f"{kind} {count}" for kind, count in kinds.items()) or "nothing to change"
        try:
            revision = self._folder.commit(author, f"dream: {summary}", self._transact).revision
        except BoundmemError as error:
            self._fail(error)
            raise
        self.discard()
        return revision.number if revision else None

    def discard(self) -> None:
        if self._stage:
            with suppress(OSError):
                self._stage.unlink()

    @cached_property
    def _rehearsal(self) -> Draft:
        return rehearse(self._folder, self._plan)

    def _transact(self, draft: Draft) -> None:
        if self.items:
            enact(draft, self._folder, self._plan)
        now, last = datetime.now(UTC), last_dream(self._folder).at
        if self.items or last is None or now - last > _SAME_SITTING:
            draft.put_verbatim(self._folder.home.dream_file, Content(dream_record(now)))

    def _fail(self, error: BoundmemError) -> None:
        with suppress(OSError):
            keep_failed(self._folder.home, self._plan, str(error))
            self.discard()


def next_dream(folder: Folder) -> Dream:
    """The plan that waits, if one does; else a new one from the configured model, or from plain rules."""
    folder.read_stores()
    if waiting := waiting_stages(folder):
        path, stage = waiting.popitem()
        return _checked(folder, stage.plan, path)
    live = read_live(folder)
    if folder.config.model is None or not live.sources:
        return _checked(folder, plan_by_rules(live))
    # Asked again, a model would answer otherwise: what was previewed has to be what is applied.
    plan, path = plan_by_model(live, folder.config.model), stage_file(folder.home, "model")
    if plan.items:
        with storage_errors("stage the plan"):
            keep_stage(path, plan)
    return Dream(folder, plan, path if plan.items else None)


def session_dream(folder: Folder, session: str) -> Dream:
    """After the agent's turn: the plan that it staged. If it staged none, it found nothing to propose."""
    path = stage_file(folder.home, session)
    if not path.exists():
        return _checked(folder, make_plan(read_live(folder), []))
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
