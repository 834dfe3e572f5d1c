"""`boundmem history`, `undo` and `restore`."""

from itertools import islice

from boundmem.cli.common import AUTHOR, command_parser, emit, emit_diff, emit_json, say, say_each
from boundmem.curate.dream.health import block_findings
from boundmem.errors import RefusedError
from boundmem.folder import undo as going_back
from boundmem.folder.folder import Folder
from boundmem.folder.history import Revision, Version
from boundmem.store.diffs import diff
from boundmem.store.entry import STORE_FILES


def history(arguments: list[str]) -> None:
    parser = command_parser("history", "Show who changed what, newest first.", json=True)
    parser.add_argument("--limit", type=int, default=20, metavar="N", help="default: 20; 0 for all")
    options = parser.parse_args(arguments)
    if options.limit < 0:
        parser.error("--limit cannot be negative")
    folder = Folder.open()
    folder.read_stores()
    timeline = list(islice(going_back.timeline(folder), options.limit or None))
    if options.json:
        emit_json([_facts(revision, versions) for revision, versions in timeline])
    elif not timeline:
        say("Nothing has been saved yet.")
    else:
        for revision, versions in timeline:
            _print(revision, versions)


def undo(arguments: list[str]) -> None:
    parser = command_parser("undo", "Take back one revision and keep the later ones.", json=True)
    parser.add_argument("revision", metavar="REVISION", nargs="?", help="default: this device's last own one")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    revision = going_back.undo(folder, AUTHOR, options.revision and _number(options.revision))
    _report(folder, revision, options.json)


def restore(arguments: list[str]) -> None:
    parser = command_parser("restore", "Return the stores to how a revision left them.", json=True)
    parser.add_argument("revision", metavar="REVISION", help="its number in `boundmem history`")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    if made := going_back.restore(folder, AUTHOR, _number(options.revision)):
        _report(folder, made, options.json)
        return
    if options.json:
        emit_json(None)
    say("The stores are already as that revision left them.")


def _number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise RefusedError(f"There is no revision {text[:40]!r}. `boundmem history` lists their numbers.")
    return int(text)


def _report(folder: Folder, revision: Revision, as_json: bool) -> None:
    versions = going_back.versions(folder, revision)
    if as_json:
        emit_json(_facts(revision, versions))
    else:
        _print(revision, versions)
        say(f"To take this back: boundmem undo {revision.number}")
    if revision.change_to(STORE_FILES["rules"]):
        say_each(block_findings(folder, folder.read_stores()["rules"]))


def _print(revision: Revision, versions: list[Version]) -> None:
    when = revision.at.astimezone().strftime("%Y-%m-%d %H:%M")
    emit(f"{revision.number}  {when}  {revision.author}: {revision.summary}", "yellow")
    for version in versions:
        emit_diff(version.file, *version.texts)


def _facts(revision: Revision, versions: list[Version]) -> dict[str, object]:
    changes = [
        {"file": each.file, "diff": [line.sign + line.text for line in diff(each.file, *each.texts)]}
        for each in versions
    ]
    return {
        "revision": revision.number,
        "at": revision.at.isoformat(),
        "author": revision.author,
        "summary": revision.summary,
        "changes": changes,
    }
