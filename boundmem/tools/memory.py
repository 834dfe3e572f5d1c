"""The `memory` tool. A refusal gives the model all that it needs for the next try to succeed."""

from collections.abc import Sequence
from itertools import chain
from typing import get_args

from boundmem.claims.additions import Flag, flags
from boundmem.errors import RefusedError
from boundmem.folder.batches import apply_batch
from boundmem.folder.commit import Committed
from boundmem.store.admission import FullError
from boundmem.store.edits import Action, Applied, Operation, Step
from boundmem.store.entry import Store, size, usage, without
from boundmem.store.matching import MatchError
from boundmem.store.screen import defused, preview
from boundmem.store.snapshot import counted
from boundmem.tools.call import Arguments, Caller, Result
from boundmem.tools.listing import listing, room_for

MAX_OPERATIONS = 100
_GIVE_UP_AFTER = 3
_STOP = "Stop calling memory now and answer the user. Tell them that"
_FLAG_CHARS = 600
_SETTLE = (
    "See related_entries: if one is outdated or a repeat, archive or edit it by id. "
    "If both hold, or it is a rule, do nothing."
)
_CONTENT = ("content", "new_text", "new_content", "text")
_ACTIONS: tuple[Action, ...] = get_args(Action)
# Rules are for people only: a model reaches them through a dream that a person applies.
MODEL_TARGETS: tuple[Store, ...] = ("memory", "user")

_FIELDS = {
    "action": {"type": "string", "enum": list(_ACTIONS)},
    "target": {"type": "string", "enum": list(MODEL_TARGETS)},
    "content": {"type": "string"},
    "old_text": {"type": "string"},
    "id": {"type": "string"},
}
DEFINITION = {
    "name": "memory",
    "description": (
        "Change the size-capped memory that every future session sees. target: user (who the user is, "
        "their preferences) or memory (default; your own notes for all projects). add saves content. The "
        "others find an entry by id or a unique old_text: replace swaps the WHOLE entry, edit only the "
        "old_text span; remove deletes it; archive moves it out, still searchable. operations is an "
        "all-or-nothing batch; only its final size counts."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            **_FIELDS,
            "operations": {"type": "array", "items": {"type": "object", "properties": _FIELDS}},
        },
    },
}


def read_operations(arguments: Arguments, targets: Sequence[Store] = MODEL_TARGETS) -> list[Operation]:
    default = arguments.choice("target", targets, "memory")
    items = arguments.objects("operations", MAX_OPERATIONS)
    # Models that fill in every field send a blank operation beside a real call.
    items = [item for item in items if _says_something(item) or not _says_something(arguments)]
    operations = []
    for number, item in enumerate(items, 1):
        try:
            operations.append(_operation(item, targets, default))
        except RefusedError as error:
            raise RefusedError(f"Operation {number}: {error} No operation was applied.") from None
    if operations and not _says_something(arguments):
        return operations
    single = _operation(arguments, targets, default)
    if operations and single not in operations:
        raise RefusedError(
            "Give one action or a list of operations, not both: put every change in operations."
        )
    return operations or [single]


def run(caller: Caller, arguments: Arguments) -> Result:
    operations = read_operations(arguments)
    try:
        committed = apply_batch(caller.folder, caller.author, operations)
    except FullError as error:
        caller.refusals_in_a_row += 1
        return _no_room(error, caller.refusals_in_a_row >= _GIVE_UP_AFTER)
    except MatchError as error:
        caller.refusals_in_a_row += 1
        return _no_match(error, caller.folder.cap(error.store), caller.refusals_in_a_row >= _GIVE_UP_AFTER)
    caller.refusals_in_a_row = 0
    return _success(caller, committed)


def outcome(steps: Sequence[Step], *, changed: bool) -> str:
    if not changed:
        return "Already there; nothing changed."
    if len(steps) > 1:
        return f"Applied {counted(len(steps), 'operation', 'operations')}."
    return f"Entry {steps[0].operation.action.removesuffix('e')}ed."


def _says_something(arguments: Arguments) -> bool:
    return any(map(arguments.has, (*_CONTENT, "old_text", "id")))


def _operation(arguments: Arguments, targets: Sequence[Store], default: Store) -> Operation:
    return Operation(
        arguments.choice("action", _ACTIONS),
        arguments.choice("target", targets, default),
        arguments.text(*_CONTENT),
        arguments.text("old_text"),
        arguments.text("id"),
    )


def _success(caller: Caller, committed: Committed[Applied]) -> Result:
    applied = committed.value
    usages = {store: usage(size(held), caller.folder.cap(store)) for store, held in applied.stores.items()}
    target = applied.steps[-1].operation.target
    result: Result = {
        "success": True,
        "done": True,
        "target": target,
        "usage": usages[target],
        "entry_count": len(applied.stores[target]),
        "message": outcome(applied.steps, changed=committed.revision is not None),
    }
    if len(usages) > 1:
        result["usage_by_target"] = usages
    if dropped := without((step.old for step in applied.steps if step.old), chain(*applied.stores.values())):
        result |= listing("dropped", dropped, room_for(sum(map(caller.folder.cap, usages))))
    if flagged := flags(committed):
        result["message"] += f" {_SETTLE}"
        result["related_entries"] = list(map(flag_row, flagged))
    return result


def flag_row(flag: Flag) -> Result:
    return {
        "id": flag.entry.id,
        "target": flag.store,
        "text": preview(flag.entry.text, _FLAG_CHARS),
        f"may_{flag.verb.replace(' ', '_')}": flag.added.id,
    }


def _no_match(error: MatchError, cap: int, give_up: bool) -> Result:
    result = {"success": False, "error": defused(str(error)), "target": error.store}
    if give_up:
        return result | {"error": f"{_STOP} the change was not made. {result['error']}", "done": True}
    several = error.kind == "several"
    key = "matches" if several else "current_entries"
    return result | listing(key, error.entries, room_for(cap), previews=several)


def _no_room(error: FullError, give_up: bool) -> Result:
    result: Result = {
        "success": False,
        "target": error.store,
        "usage": usage(size(error.entries), error.cap),
        "chars_to_free": error.to_free,
    }
    if give_up:
        return result | {"error": f"{error} {_STOP} the text is kept as pending.", "done": True}
    advice = (
        f"Send ONE batch of operations that frees {error.to_free:,} characters (archive, remove or shorten "
        "entries, by id) and repeats this change. Until then the text is kept as pending for the user."
    )
    result["error"] = f"{error} {advice}"
    return result | listing("current_entries", error.entries, room_for(error.cap))
