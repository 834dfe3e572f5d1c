"""The commands that change a store."""

from functools import partial

from boundmem.claims.additions import flags
from boundmem.cli.common import AUTHOR, command_parser, emit_json, say, say_each, text_argument
from boundmem.errors import RefusedError
from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.store.admission import FullError
from boundmem.store.edits import Action, Operation
from boundmem.store.entry import STORE_FILES, Store, size, usage
from boundmem.store.matching import MatchError, candidates
from boundmem.store.screen import preview
from boundmem.tools.memory import flag_row, outcome

_OLD_ENTRY = "the entry's id, its text, or a part that no other entry has"
_LISTED_AT_MOST = 20


def call(arguments: list[str]) -> int:
    from boundmem.session import Session

    parser = command_parser("call", "Run a tool as a model would, and print its result as JSON.", json=True)
    parser.add_argument("tool", metavar="TOOL", help="such as memory or memory_status")
    parser.add_argument(
        "arguments", metavar="JSON", nargs="?", default="{}", help="its arguments, or - for stdin"
    )
    options = parser.parse_args(arguments)
    result = Session(Folder.open(), ".", host="cli").call(options.tool, text_argument(options.arguments))
    emit_json(result)
    return 0 if result["success"] else 1


def _change(action: Action, description: str, arguments: list[str], old: str = "", new: str = "") -> None:
    parser = command_parser(action, description, json=True)
    parser.set_defaults(old="", new="")
    if old:
        parser.add_argument("old", metavar="OLD", help=f"{old}, or - for stdin")
    if new:
        parser.add_argument("new", metavar="NEW" if old else "TEXT", help=f"{new}, or - for stdin")
    parser.add_argument(
        "--target", type=str.lower, choices=STORE_FILES, help="default: the store with that id, else memory"
    )
    options = parser.parse_args(arguments)
    old_text, content = text_argument(options.old), text_argument(options.new)
    folder, id = Folder.open(), "" if action == "edit" else old_text
    store = options.target or _store_of(folder, id)
    operation = Operation(action, store, content, old_text, id=id)
    try:
        committed = apply_batch(folder, AUTHOR, [operation])
    except FullError as error:
        raise RefusedError(
            f"{error}\nThe text is kept as pending. Make room with `boundmem archive OLD`, then run "
            "`boundmem pending admit`."
        ) from None
    except MatchError as error:
        raise RefusedError(_explain_mismatch(folder, operation, error)) from None
    (step,), entries = committed.value.steps, committed.value.stores[store]
    message = outcome([step], changed=committed.revision is not None)
    used = usage(size(entries), folder.cap(store))
    flagged = flags(committed)
    if options.json:
        revision = committed.revision.number if committed.revision else None
        related = {"related_entries": list(map(flag_row, flagged))} if flagged else {}
        emit_json({"success": True, "target": store, "usage": used, "revision": revision} | related)
    say(f"{message} {STORE_FILES[store]}: {used}")
    for flag in flagged:
        say(f"It may {flag.verb} {flag.entry.id} in {STORE_FILES[flag.store]}: {flag_row(flag)['text']}")
    if flagged:
        say("Settle that with: boundmem review")
    if step.old and committed.revision:
        say(f"It was: {step.old.text}")
    if store == "rules":
        from boundmem.curate.dream.health import block_findings

        say_each(block_findings(folder, folder.read_stores()["rules"]))


add = partial(_change, "add", "Save an entry.", new="the entry")
replace = partial(_change, "replace", "Swap a whole entry for another.", old=_OLD_ENTRY, new="the new entry")
edit = partial(
    _change, "edit", "Swap a span inside an entry.", old="the span as it is", new="the span as it should be"
)
remove = partial(_change, "remove", "Delete an entry. `boundmem undo` brings it back.", old=_OLD_ENTRY)
archive = partial(
    _change, "archive", "Move an entry to the archive, where search still finds it.", old=_OLD_ENTRY
)


def _store_of(folder: Folder, id: str) -> Store:
    states = folder.read_stores() if id else {}
    stores = [store for store, state in states.items() if candidates(state.entries, "", id)]
    if len(stores) > 1:
        files = " and ".join(STORE_FILES[store] for store in stores)
        raise RefusedError(
            f"{files} each have that id. Nothing was changed. Add --target {' or '.join(stores)}."
        )
    return stores[0] if stores else "memory"


def _explain_mismatch(folder: Folder, operation: Operation, error: MatchError) -> str:
    if error.kind == "doubtful":
        return f"{error}\n{error.entries[0].text}"
    if error.kind == "none":
        for store, state in folder.read_stores().items():
            if candidates(state.entries, operation.old_text, operation.id):
                return (
                    f"That is in {STORE_FILES[store]}, not {STORE_FILES[error.store]}. Add --target {store}."
                )
    lines = [f"  {entry.id}  {preview(entry.text)}" for entry in error.entries[:_LISTED_AT_MOST]]
    more = ["  … `boundmem list` shows all."] if len(error.entries) > _LISTED_AT_MOST else []
    return "\n".join([str(error), *lines, *more])
