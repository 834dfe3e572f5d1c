"""`boundmem pending`: text that was refused for space."""

from boundmem.cli.common import AUTHOR, command_parser, confirm, emit, emit_json, say
from boundmem.errors import RefusedError
from boundmem.folder.batches import admit_pending, discard_pending
from boundmem.folder.folder import Folder
from boundmem.folder.pending import Pending, pending_log
from boundmem.store.admission import FullError
from boundmem.store.snapshot import counted


def pending(arguments: list[str]) -> None:
    description = "List, admit or drop text that was refused for space."
    parser = command_parser("pending", description, json=True, yes=True)
    parser.add_argument("action", nargs="?", choices=["list", "admit", "drop"], default="list")
    parser.add_argument("ids", metavar="ID", nargs="*", default=[], help="default: all")
    options = parser.parse_intermixed_args(arguments)
    folder = Folder.open()
    items = _chosen(list(pending_log(folder.home)), options.ids)
    if options.action == "list" and options.json:
        emit_json([{"id": item.id, "target": item.target, "text": item.text} for item in items])
    elif not items:
        say("Nothing is pending.")
    elif options.action == "list":
        for item in items:
            emit(f"{item.id}  {item.target}, {len(item.text):,} chars, from {item.author}", "bold")
            emit("  " + item.text.replace("\n", "\n  "))
        say("Save with `boundmem pending admit [ID]`, or let go with `boundmem pending drop [ID]`.")
    elif options.action == "admit":
        try:
            admit_pending(folder, AUTHOR, items)
        except FullError as error:
            raise RefusedError(f"{error} Make room with `boundmem archive OLD`, or admit one ID.") from None
        say(f"Admitted {counted(len(items), 'text', 'texts')}.")
    else:
        confirm(f"Drop all pending text ({len(items)})?", options.yes or bool(options.ids))
        discard_pending(folder, items)
        say("\n".join(f"Dropped: {item.text}" for item in items))


def _chosen(items: list[Pending], ids: list[str]) -> list[Pending]:
    if unknown := set(ids) - {item.id for item in items}:
        raise RefusedError(
            f"Nothing pending has the id {min(unknown)[:40]}. `boundmem pending list` shows the ids."
        )
    return [item for item in items if item.id in ids or not ids]
