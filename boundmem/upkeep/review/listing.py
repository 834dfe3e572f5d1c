"""Gathering the review's items, and the daily line that tells the person about them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from math import inf

from boundmem import places
from boundmem.claims.mentions import Mention, found_mentions
from boundmem.curate.dream.health import block_findings
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted
from boundmem.upkeep.review.copies import copy_items
from boundmem.upkeep.review.entries import Stores, pair_items, said_items
from boundmem.upkeep.review.item import CHANGED, Answer, Choice, Item, Kind, Quote
from boundmem.upkeep.review.offers import inbox_items, pending_items

NOTHING = "Nothing waits for your review."
# In the order of the list.
_NAMES: dict[Kind, tuple[str, str]] = {
    "said": ("entry that your words may outdate", "entries that your words may outdate"),
    "contradicts": ("contradiction", "contradictions"),
    "copy": ("conflict copy", "conflict copies"),
    "pending": ("pending text", "pending texts"),
    "inbox": ("change in pi-memory's inbox", "changes in pi-memory's inbox"),
    "dream": ("waiting dream", "waiting dreams"),
    "differs": ("doubtful pair", "doubtful pairs"),
    "repeats": ("repeat", "repeats"),
}
_OPEN_SESSIONS = 8
# The processor time that a session's start spends on comparing entries.
_START_SECONDS = 0.3


@dataclass(frozen=True)
class Review:
    items: tuple[Item, ...]
    # Why a part of the list is missing; each names its fix.
    problems: tuple[str, ...] = ()

    def item(self, wanted: str) -> Item:
        for item in self.items:
            if item.id == wanted.strip().lower():
                return item
        raise RefusedError(f"The review has no item {preview(wanted, 40)!r}. {CHANGED.partition('. ')[2]}")


def review(folder: Folder) -> Review:
    """Gather the list. It changes no memory, and never raises."""
    stores = Stores(folder)
    return _gathered(
        stores,
        lambda: said_items(stores, _not_checkpointed(folder), inf),
        partial(pair_items, stores, inf),
        partial(copy_items, folder),
    )


def _gathered(stores: Stores, *more: Callable[[], Iterable[Item]]) -> Review:
    items, problems = list[Item](), list[str]()
    sources: list[Callable[[], Iterable[Item]]] = [
        *more,
        partial(pending_items, stores),
        partial(inbox_items, stores),
        partial(_dream_items, stores.folder),
    ]
    for source in sources:
        try:
            with storage_errors("list all that waits"):
                items.extend(source())
        except BoundmemError as error:
            problems.append(str(error))
    items.sort(key=lambda item: list(_NAMES).index(item.kind))
    return Review(tuple(items), tuple(problems))


def settle(folder: Folder, item: Item, author: str, choice: str, text: str = "") -> str:
    """Settle an item. If that changes a rule, also say how to bring it to the block in SYSTEM.md."""
    rules = folder.read_stores()["rules"]
    said = item.settle(author, choice, text)
    now = folder.read_stores()["rules"]
    return "\n".join([said, *(block_findings(folder, now) if now != rules else ())])


def tally(items: Iterable[Item]) -> str:
    kinds = Counter(item.kind for item in items)
    return ", ".join(counted(count, *_NAMES[kind]) for kind, count in kinds.items())


def daily_line(folder: Folder) -> str | None:
    """Return a line for the person, unless one was given today. A conflict copy has a warning of its own.

    The mark holds the day of the last line; or, if nothing waited, a digest of the stores as they were,
    so that the next start need not compare the same entries again.
    """
    mark, today = folder.home.path(places.REVIEW_TOLD), date.today().isoformat().encode()
    # If the mark cannot be written, better no line than one at every start.
    with suppress(OSError):
        if (marked := read_if_present(mark)) == today:
            return None
        stores = Stores(folder)
        digest = hashlib.sha256(ascii([stores.held, len(stores.settled)]).encode()).hexdigest().encode()
        items = _gathered(
            stores,
            partial(said_items, stores, [], _START_SECONDS),
            lambda: () if marked == digest else pair_items(stores, _START_SECONDS),
        ).items
        if items:
            overwrite(mark, today)
            return f"Memory needs you: {tally(items)}. Settle with /memory-review, or: boundmem review"
        if stores.held and marked != digest:
            overwrite(mark, digest)
    return None


def _not_checkpointed(folder: Folder) -> list[Mention]:
    """Return the claims in the last turns of sessions that are still open."""
    from boundmem.curate.checkpoints.making import foreseen

    drafts = (foreseen(folder, session) for session in Due(folder.home).sessions(_OPEN_SESSIONS))
    return [mention for draft in drafts if draft for mention, _ in found_mentions(draft)]


def _dream_items(folder: Folder) -> Iterator[Item]:
    if not folder.home.files(places.DREAM_STAGES):
        return

    from boundmem.curate.dream.run import Dream
    from boundmem.curate.dream.stages import waiting_stages

    for path, stage in waiting_stages(folder).items():
        if not (stage.plan and stage.plan.items):
            continue
        dream = Dream(folder, stage.plan, path)
        try:
            text = dream.text
        except BoundmemError as error:
            text = "\n".join([*(change.title for change in dream.items), f"It cannot be applied: {error}"])

        def carry_out(answer: Answer, dream: Dream = dream) -> int | None:
            if answer.choice == "1":
                return dream.apply(answer.author)
            dream.discard()
            return None

        choices: dict[Choice, str] = {"1": "apply the plan", "none": "drop the plan"}
        quote = Quote(text, "a model's plan; `boundmem dream run` lets you pick among its items", stage.at)
        yield Item("dream", "A dream waits", (quote,), choices, carry_out, path.name)
