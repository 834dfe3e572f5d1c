"""`boundmem forget`: show what holds a text, ask, and erase it."""

from dataclasses import asdict

from boundmem.cli.common import AUTHOR, command_parser, confirm, emit, emit_json, say, say_each, text_argument
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from boundmem.store.screen import preview
from boundmem.upkeep.forget.run import ForgetReport, Forgetting

_SHOWN_PER_PLACE = 50
_LINE_CHARS, _LEAD_CHARS = 200, 60
_LONG_HISTORY_BYTES = 10_000_000
_OUT_OF_REACH = """\
Out of reach:
  - other devices: the removal syncs, but their histories and logs keep the text until you forget it there
  - the versions that a sync provider, git or a backup of this disk has kept, and earlier exports
  - sessions that are running now, and your hosts' own transcripts"""


def forget(arguments: list[str]) -> int:
    description = "Erase a text from every place, the history included. It cannot be undone."
    parser = command_parser("forget", description, json=True, yes=True)
    parser.add_argument(
        "text", metavar="TEXT", help="in any letter case; - keeps it out of the shell's history"
    )
    parser.flag("--dry-run", "only show what would go")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    forgetting = Forgetting(folder, AUTHOR, text_argument(options.text))
    if History(folder.home).log.size() > _LONG_HISTORY_BYTES:
        say("Searching a long history; this can take a minute.")
    report = forgetting.preview()
    if not (options.json and (options.yes or options.dry_run)):
        _show(report, forgetting.needle.text, as_data=not options.json)
    say(_OUT_OF_REACH)
    for path in report.left:
        say(f"  - {path} holds it, and is not boundmem's to change")
    if not options.dry_run:
        if not options.yes:
            say_each(report.problems, "Not reached")
        confirm("Erase it for good?" if report.places else "Keep it out of later imports?", options.yes)
        report = forgetting.erase()
    say_each(report.problems, "Not reached")
    if options.json:
        emit_json({"erased": not options.dry_run, **asdict(report)})
    if options.dry_run:
        say("Nothing was changed.")
    elif report.problems:
        say("It is erased from all other places. Solve the above, and run forget again.")
    else:
        say(f"{'Erased. ' if report.places else ''}An import will not bring it back.")
    return int(bool(report.problems))


def _show(report: ForgetReport, text: str, *, as_data: bool) -> None:
    show = emit if as_data else say
    if not report.places:
        searched = "that could be searched" if report.problems else "of boundmem's"
        say(f"No place {searched} holds this text.")
    for place, lines in report.places.items():
        show(f"{place.capitalize()}:")
        for line in lines[:_SHOWN_PER_PLACE]:
            show(f"  - {_excerpt(line, text)}")
        if len(lines) > _SHOWN_PER_PLACE:
            show(f"  and {len(lines) - _SHOWN_PER_PLACE:,} more; --dry-run --json lists all")


def _excerpt(line: str, text: str) -> str:
    """Return the start of the line, and the part round the text if that comes late in it."""
    line = " ".join(line.split())
    start = line.lower().find(text)
    if start > _LINE_CHARS - _LEAD_CHARS and len(line) > _LINE_CHARS:
        line = f"{line[:_LEAD_CHARS]} … {line[start - _LEAD_CHARS :]}"
    return preview(line, _LINE_CHARS)
