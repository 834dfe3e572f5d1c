"""Items about text that waits to be saved: ours that was refused for space, and pi-memory's inbox.

Text that is turned down goes to the archive. The inbox belongs to `@henryqw/pi-memory`, so it is only read.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from boundmem import places
from boundmem.errors import RefusedError, StorageError, storage_errors
from boundmem.folder.batches import discard_pending, edit_draft
from boundmem.folder.draft import Draft
from boundmem.folder.pending import Pending, pending_log, settling_summary
from boundmem.folder.settled import pair_record, record_settled
from boundmem.store.admission import admit
from boundmem.store.edits import Operation
from boundmem.store.encoding import decode
from boundmem.store.entry import STORE_FILES
from boundmem.upkeep.review.entries import Held, Stores, archive_entry, require_held, revise
from boundmem.upkeep.review.item import CHANGED, Answer, Choice, Item, Quote

# pi-memory keeps its inbox under 64 KiB.
_MAX_INBOX_BYTES = 1_000_000
_ALONE: dict[Choice, str] = {"1": "save it", "none": "archive it", "edit": "save it in other words"}
_BESIDE: dict[Choice, str] = {
    "1": "keep the entry",
    "2": "save the new text in its place",
    "both": "keep both",
    "edit": "write one entry for both",
}


class _Step(msgspec.Struct, frozen=True, kw_only=True):
    action: Literal["add", "replace", "remove"] = "add"
    content: str = ""
    old_text: str = ""


class _Mutation(_Step, frozen=True, kw_only=True):
    target: Literal["memory", "user"]
    operations: tuple[_Step, ...] = ()


class _Review(msgspec.Struct, frozen=True):
    source: str = ""
    evidence: str = ""


class _Candidate(msgspec.Struct, frozen=True):
    id: str
    mutation: _Mutation
    review: _Review = _Review()

    @property
    def record(self) -> str:
        return f"inbox {hashlib.sha256(self.id.encode()).hexdigest()[:16]}"

    @property
    def operations(self) -> list[Operation]:
        change = self.mutation
        return [
            Operation(step.action, change.target, step.content, step.old_text)
            for step in change.operations or (change,)
        ]


class _Inbox(msgspec.Struct, frozen=True):
    items: tuple[_Candidate, ...] = ()


def pending_items(stores: Stores) -> Iterator[Item]:
    for item in pending_log(stores.folder.home):
        replaced = (one for one in stores.held if (one.store, one.entry.id) == (item.target, item.replaces))
        rival = next(replaced, None)
        quote = Quote(item.text, f"for {STORE_FILES[item.target]}, from {item.author}", item.at)
        quotes = (stores.quote(rival), quote) if rival else (quote,)
        settle = partial(_settle_pending, stores, item, rival)
        yield Item("pending", "Text was refused for space", quotes, _BESIDE if rival else _ALONE, settle)


def inbox_items(stores: Stores) -> Iterator[Item]:
    path = stores.folder.home.path(places.PI_MEMORY_INBOX)
    for candidate in _read_inbox(path):
        if candidate.record in stores.settled:
            continue
        steps, review = candidate.operations, candidate.review
        is_add = [step.action for step in steps] == ["add"] and not _is_blank(steps[0])
        text = steps[0].content if is_add else "\n".join(map(_spelt_out, steps))
        # An item has no date of its own.
        source = f"for {STORE_FILES[candidate.mutation.target]}, in {path.name}, last changed"
        quotes = [Quote(text, source, datetime.fromtimestamp(path.stat().st_mtime, UTC))]
        cited = [
            one for one in stores.held if one.store == review.source and review.evidence in one.entry.text
        ]
        rival = cited[0] if is_add and review.evidence and len(cited) == 1 else None
        if rival:
            quotes.insert(0, stores.quote(rival))
        elif review.evidence:
            where = "SYSTEM.md" if review.source == "system" else "an entry"
            quotes.append(Quote(review.evidence, f"{where} that it clashed with, as pi-memory quoted it"))
        choices: dict[Choice, str] = _ALONE if is_add else {"1": "make these changes", "none": "archive them"}
        if all(map(_is_blank, steps)):
            choices = {"none": "dismiss it"}
        settle = partial(_settle_candidate, stores, candidate, rival)
        title = "pi-memory held back a change"
        yield Item("inbox", title, tuple(quotes), _BESIDE if rival else choices, settle, candidate.id)


def _read_inbox(path: Path) -> tuple[_Candidate, ...]:
    with storage_errors(f"read {path}"), suppress(FileNotFoundError):
        if path.stat().st_size > _MAX_INBOX_BYTES or not path.is_file():
            raise StorageError(f"{path} is too large or no file, so it is not shown. Move it away.")
        content = decode(path.read_bytes())
        try:
            return msgspec.json.decode(content.text.strip() or "{}", type=_Inbox).items
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8" if content.encoding == "bytes" else error
            raise StorageError(f"{path} cannot be shown ({cause}). Repair it, or move it away.") from None
    return ()


def _is_blank(step: Operation) -> bool:
    return not (step.old_text + step.content).strip()


def _spelt_out(step: Operation) -> str:
    if _is_blank(step):
        return f"{step.action}, with no text"
    return f"{step.action}: {' → '.join(filter(None, [step.old_text, step.content]))}"


def _is_accepted(answer: Answer, rival: Held | None) -> bool:
    return answer.choice in (("2", "both") if rival else ("1",))


def _enact(draft: Draft, offered: list[Operation], rival: Held | None, answer: Answer) -> None:
    require_held(draft, *filter(None, [rival]))
    if not _is_accepted(answer, rival):
        for step in offered:
            # The archive is synced, so text that fails the screen, such as a secret, is not archived.
            with suppress(RefusedError):
                draft.archive([admit(step.content)])
        offered = [Operation("add", offered[0].target, answer.text)] if answer.text else []
    if rival and answer.choice in ("2", "edit") and answer.text != rival.entry.text:
        archive_entry(draft, rival)
    elif rival and answer.choice == "both":
        record_settled(draft, pair_record(rival.entry, admit(offered[0].content)))
    steps = edit_draft(draft, offered).steps
    draft.archive([step.old for step in steps if step.old])


def _settle_pending(stores: Stores, item: Pending, rival: Held | None, answer: Answer) -> int | None:
    def change(draft: Draft) -> None:
        if item not in pending_log(stores.folder.home):
            raise RefusedError(CHANGED)
        _enact(draft, [Operation("add", item.target, item.text)], rival, answer)

    summary = settling_summary(item.target, is_saved=_is_accepted(answer, rival))
    revision = revise(stores.folder, answer, summary, change)
    discard_pending(stores.folder, [item])
    return revision


def _settle_candidate(
    stores: Stores, candidate: _Candidate, rival: Held | None, answer: Answer
) -> int | None:
    def change(draft: Draft) -> None:
        _enact(draft, candidate.operations, rival, answer)
        record_settled(draft, candidate.record)

    return revise(stores.folder, answer, "review pi-memory's inbox", change)
