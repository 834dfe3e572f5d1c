"""A batch of operations, applied to the stores' entries.

Operations run in order, and one refusal refuses all. Caps are not looked at here: only the final size
counts, and the write path checks it. An operation that would probably destroy more than was meant
is refused with the entry shown.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from boundmem.errors import RefusedError
from boundmem.store.admission import admit
from boundmem.store.entry import STORE_FILES, Entry, Store, distinct, without
from boundmem.store.format import LIST_ITEM
from boundmem.store.matching import MatchError, candidates, folded, swap_span

Action = Literal["add", "replace", "remove", "edit", "archive"]
_MAX_BATCH_CHARS = 1_000_000


@dataclass(frozen=True)
class Operation:
    action: Action
    target: Store = "memory"
    content: str = ""
    old_text: str = ""
    id: str = ""


@dataclass(frozen=True)
class Step:
    """What one operation did. An add of an entry that was there has neither `old` nor `new`."""

    operation: Operation
    old: Entry | None = None
    new: Entry | None = None


@dataclass(frozen=True)
class Applied:
    stores: dict[Store, tuple[Entry, ...]]
    steps: tuple[Step, ...]


def apply(read: Callable[[Store], Sequence[Entry]], operations: Sequence[Operation]) -> Applied:
    """Return the final entries of each store that the batch names. Only those stores are read."""
    if sum(len(operation.content) + len(operation.old_text) for operation in operations) > _MAX_BATCH_CHARS:
        raise RefusedError(
            f"The change holds over {_MAX_BATCH_CHARS:,} characters. Keep long text in a note."
        )
    stores: dict[Store, tuple[Entry, ...]] = {}
    steps = []
    for number, operation in enumerate(operations, 1):
        if operation.target not in stores:
            stores[operation.target] = tuple(read(operation.target))
        entries = stores[operation.target]
        try:
            step = _step(entries, operation)
        except RefusedError as error:
            if isinstance(error, MatchError) and error.kind == "none":
                # The whole batch is void, so a retry starts from the store as it was.
                error.entries = read(operation.target)
            if len(operations) > 1:
                error.args = (f"Operation {number} ({operation.action}): {error} No operation was applied.",)
            raise
        stores[operation.target] = _after(entries, step)
        steps.append(step)
    return Applied(stores, tuple(steps))


def _after(entries: tuple[Entry, ...], step: Step) -> tuple[Entry, ...]:
    if step.old is None:
        return (*entries, step.new) if step.new else entries
    if step.new is None:
        return without(entries, [step.old])
    return distinct(step.new if entry.text == step.old.text else entry for entry in entries)


def _step(entries: Sequence[Entry], operation: Operation) -> Step:
    if operation.action == "add":
        new = admit(operation.content)
        there = folded(new.text) in (folded(entry.text) for entry in entries)
        return Step(operation, new=None if there else new)
    old = _find(entries, operation)
    if operation.action == "edit":
        return Step(operation, old, _edited(old, operation))
    step = Step(operation, old, admit(operation.content) if operation.action == "replace" else None)
    if operation.action != "archive":
        _refuse_if_doubtful(old, step)
    return step


def _find(entries: Sequence[Entry], operation: Operation) -> Entry:
    store, name = operation.target, STORE_FILES[operation.target]
    found = candidates(entries, operation.old_text, operation.id)
    if len(found) == 1:
        return found[0]
    if found:
        message = f"{len(found)} entries of {name} match. Give the id of one, or more of its text."
        raise MatchError(message, "several", store, found)
    if not operation.old_text.strip() and not operation.id:
        raise MatchError(f"To {operation.action} an entry, give old_text or its id.", "none", store, entries)
    message = f"No entry of {name} matches. Give the id of one of its entries, or check the target."
    raise MatchError(message, "none", store, entries)


def _edited(old: Entry, operation: Operation) -> Entry:
    if not operation.old_text.strip():
        raise MatchError("To edit, give old_text: the span to swap.", "doubtful", operation.target, [old])
    if not operation.content.strip():
        raise RefusedError(
            "The content is empty. To cut a span, put it in old_text with some text beside it, "
            "and give that text alone as the content."
        )
    where = f"that entry of {STORE_FILES[operation.target]}"
    try:
        text = swap_span(old.text, operation.old_text, operation.content, where)
    except RefusedError as error:
        raise MatchError(str(error), "doubtful", operation.target, [old]) from None
    return admit(text)


def _refuse_if_doubtful(old: Entry, step: Step) -> None:
    operation = step.operation
    if candidates([old], "", operation.id) or folded(operation.old_text) == folded(old.text):
        return
    if len(LIST_ITEM.findall(old.text)) >= 3:
        cause = "That matches only part of a list"
    elif step.new and len(step.new.text.split()) <= 3 and len(step.new.text) * 4 < len(old.text):
        cause = "That looks like a change to a few words"
    else:
        return
    raise MatchError(
        f"{cause}, but {operation.action} takes the whole entry. "
        f"Use edit to change only that part, or give the id {old.id} if you mean all of it.",
        "doubtful",
        operation.target,
        [old],
    )
