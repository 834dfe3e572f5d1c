"""`boundmem sessions`: list past sessions, show one, or delete one."""

import shlex
from dataclasses import asdict
from datetime import datetime

import msgspec

from boundmem.cli.common import AUTHOR, Style, command_parser, confirm, emit, emit_json, say, say_each
from boundmem.folder.folder import Folder
from boundmem.logs.exchanges import Exchange, exchanges
from boundmem.logs.project import project_id
from boundmem.logs.said import project_name
from boundmem.logs.sessions.catalog import Catalog, PastSession, with_catalog
from boundmem.logs.sessions.story import record, story_with_recall, title
from boundmem.logs.turn import Turn
from boundmem.recall.turn.given import recalled_lines
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted

_NONE = "No sessions found. To bring in a host's past ones: boundmem import claude-code-sessions"
_OUT_OF_REACH = (
    "Out of reach: the host's own transcript, earlier exports, backups, and other devices' own logs."
)
_STYLES: dict[str, Style | None] = {"request": "bold", "work": "dim", "answer": None}


def sessions(arguments: list[str]) -> int:
    description = "List past sessions, newest first; show one; or delete one for good."
    parser = command_parser("sessions", description, json=True, yes=True)
    parser.add_argument("action", nargs="?", choices=["list", "show", "delete"], default="list")
    parser.add_argument("id", nargs="?", metavar="ID", help="a session's id, or the start of it")
    parser.add_argument("--project", metavar="PATH", help="only those of the project at PATH")
    parser.add_argument("--since", metavar="DATE", help="only those active on or after DATE, as 2026-03-01")
    options = parser.parse_intermixed_args(arguments)
    if (options.action == "list") != (options.id is None):
        parser.error(f"{options.action} takes {'no' if options.id else 'a session'} ID")
    parser.require_folder(options.project)
    try:
        since = None if options.since is None else datetime.fromisoformat(options.since).astimezone()
    except (ValueError, OverflowError, OSError):
        parser.error("--since takes a date, such as 2026-03-01")
    folder = Folder.open()
    if options.action == "delete":
        return _delete(folder, options.id, options.yes, options.json)
    if options.action == "show":
        _show(folder, options.id, options.json)
    else:
        project = project_id(folder.home, folder.directory, options.project) if options.project else None
        _list(folder, project, since, options.json)
    return 0


def _list(folder: Folder, project: str | None, since: datetime | None, as_json: bool) -> None:
    def read(catalog: Catalog) -> list[tuple[PastSession, str, str]]:
        if problem := catalog.problem():
            say(f"Not listed: {problem}")
        found = catalog.sessions(project, since)
        return [(one, catalog.short_id(one.id), title(catalog.opening(one))) for one in found]

    listed = with_catalog(folder, read)
    if as_json:
        emit_json([_facts(session, name) for session, _, name in listed])
        return
    if not listed:
        say(_NONE)
    rows = [(short_id, *_labels(session), name) for session, short_id, name in listed]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        emit("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip())


def _show(folder: Folder, id: str, as_json: bool) -> None:
    def read(catalog: Catalog) -> tuple[PastSession, str, list[Turn], dict[str, list[str]]]:
        session = catalog.session(id)
        turns = catalog.turns(session.id)
        return session, title(catalog.opening(session)), turns, recalled_lines(folder, catalog, turns)

    session, name, turns, recalled = with_catalog(folder, read)
    summary = record(turns)
    if as_json:
        told = [_exchange(exchange, recalled) for exchange in exchanges(turns)]
        emit_json({**_facts(session, name), "record": summary and summary.text, "exchanges": told})
        return
    emit(name, "bold")
    emit(" · ".join(filter(None, [*_labels(session), session.id])), "dim")
    if summary:
        emit(f"\nThe host's summary: {summary.text}")
    for beat in story_with_recall(turns, recalled):
        emit(beat.laid_out, _STYLES[beat.kind])


def _delete(folder: Folder, id: str, yes: bool, as_json: bool) -> int:
    from boundmem.upkeep.deletion import Deletion

    deletion = Deletion(folder, AUTHOR, id)
    report, show = deletion.preview(), say if as_json else emit
    show(f"Session {deletion.session}: {deletion.title}".removesuffix(": "))
    counts = {"turn": report.turns, "checkpoint": report.checkpoints}
    logged = " and ".join(counted(count, unit, f"{unit}s") for unit, count in counts.items() if count)
    show(f"Goes: {logged or 'what is kept of it here (this device has none of its turns)'}")
    for label, texts in (("claim", report.claims), ("name", report.names), ("page", report.pages)):
        for text in texts:
            show(f"  - the {label}: {preview(text, 200)}")
    if report.saved:
        show("Stays, as it was saved on purpose (erase it with `boundmem forget TEXT`):")
    for saved in report.saved:
        show(f"  - {saved.file}" + (f": {preview(saved.text, 200)}" if saved.text else ""))
    say(_OUT_OF_REACH)
    confirm("Delete this session for good?", yes)
    problems = deletion.erase()
    if as_json:
        emit_json({"id": deletion.session, **asdict(report), "problems": problems})
    say_each(problems, "Not reached")
    if problems:
        again = f"boundmem sessions delete {shlex.quote(deletion.session)}"
        say(f"It is erased from all other places. Solve the above, and run: {again}")
    else:
        say("Deleted. An import will not bring it back.")
    return int(bool(problems))


def _labels(session: PastSession) -> tuple[str, str, str]:
    host = (session.host or "") + f" ({session.origin})" * (session.origin != "person")
    return f"{session.started:%Y-%m-%d %H:%M}", host.strip(), project_name(session.project or "")


def _facts(session: PastSession, name: str) -> dict[str, object]:
    return {"id": session.id, "title": name, **msgspec.to_builtins(session)}


def _exchange(exchange: Exchange, recalled: dict[str, list[str]]) -> dict[str, object]:
    return {
        "at": exchange.turns[0].at.isoformat(),
        "request": exchange.request and exchange.request.text,
        "recalled": [line for turn in exchange.turns for line in recalled.get(turn.id, ())],
        "commands": [
            {"command": turn.argument, "failed": turn.failed, "output": turn.text}
            for turn in exchange.commands
        ],
        "files": exchange.files,
        "answer": exchange.answer and exchange.answer.text,
    }
