"""`boundmem export`."""

import os
import sys
from pathlib import Path

from boundmem.cli.common import command_parser, confirm, refuse_inside, say, say_each
from boundmem.disk.atomic import write_atomic
from boundmem.errors import RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import counted
from boundmem.upkeep.export.format import encoded
from boundmem.upkeep.export.gather import Gathering
from boundmem.upkeep.export.passphrase import VARIABLE, passphrase

_LEFT_OUT = (
    "Not in it, since they belong to this device: the history and the originals of shortened text, "
    "config.json, the key and the index."
)


def export(arguments: list[str]) -> None:
    parser = command_parser("export", "Write all of this memory to one portable file.", yes=True)
    parser.add_argument("path", nargs="?", default="-", metavar="PATH", help="default: standard output")
    parser.flag("--encrypt", f"with a passphrase, asked for or taken from {VARIABLE}")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    path = None if options.path == "-" else _output_path(folder, options.path, options.yes)
    if path is None and sys.stdout.isatty():
        parser.error("give a PATH, such as memory-export.jsonl, or redirect the output")
    secret = passphrase(twice=True) if options.encrypt else None
    gathered = Gathering(folder)
    pieces = encoded(gathered, secret)
    if path is None:
        sys.stdout.buffer.writelines(pieces)
    else:
        with storage_errors("write the export"):
            write_atomic(path, pieces)
    say_each(gathered.notices, "Warning")
    if folder.files.is_sealed() and not options.encrypt:
        say("Warning: the folder is sealed, but this export is plain text. --encrypt protects it.")
    files, turns = gathered.counts["file"], gathered.counts["turn"]
    say(f"Exported {counted(files, 'file', 'files')} and {counted(turns, 'turn', 'turns')}. {_LEFT_OUT}")
    say(f"Read it back with: boundmem import export {path or 'PATH'}")


def _output_path(folder: Folder, given: str, yes: bool) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise RefusedError(f"{path} is not a file in a folder that exists. Nothing was written.")
    refuse_inside(path, folder.directory, folder.home.root)
    if path.exists():
        confirm(f"Replace {path}?", yes)
    return path
