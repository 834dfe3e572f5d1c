"""`boundmem observe`: the commands of ZERO's memory core, and `add`. All but `knowledge` print JSON."""

import argparse
import os
from datetime import UTC, datetime
from pathlib import Path

from boundmem.cli.common import command_parser, emit, emit_json, refuse_inside, say, say_each
from boundmem.cli.parser import Parser
from boundmem.disk.atomic import write_atomic
from boundmem.errors import RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.foreign import read_objects, shortened
from boundmem.logs.observations.record import in_utc
from boundmem.logs.observations.store import LINE_CHARS, Knowledge, Observations
from boundmem.logs.observations.trading import RISKS, from_decision, reported
from boundmem.places import Home


def observe(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments)
    for name in ("store", "knowledge", "output"):
        if path := getattr(options, name, None):
            refuse_inside(path, Folder.open().directory)
    store = Observations(Home.locate(), options.store)
    match options.action:
        case "extract":
            _extract(store, options)
        case "status":
            emit_json({**_read(store, options.now).status(), "path": str(store.path)})
        case "knowledge":
            _knowledge(store, options)
        case "add":
            details = {key: vars(options)[key] for key in ("risk", "reason", "source", "confidence", "now")}
            record = reported(options.kind, options.subject, options.state, **details)
            emit_json({"id": record.id, "summary": record.summary, "appended_entries": store.add([record])})


def _parser() -> Parser:
    parser = command_parser("observe", "Keep expiring, public-safe records of a program's decisions.")
    actions, now = parser.add_subparsers(dest="action", required=True), datetime.now(UTC)

    def action(name: str, does: str) -> Parser:
        made = actions.add_parser(name, help=does, description=does)
        made.add_argument("--store", type=_path, metavar="FILE", help="default: the one in the home")
        made.add_argument("--now", type=_time, default=now, metavar="ISO", help="the time to use")
        made.flag("--json", "print JSON")
        return made

    extract = action("extract", "draw observations from a decision journal")
    extract.add_argument("--decisions", type=_path, required=True, metavar="FILE", help="the journal")
    extract.add_argument("--knowledge", type=_path, metavar="FILE", help="also write the Markdown here")
    action("status", "count the observations")
    knowledge = action("knowledge", "give the active observations as Markdown")
    knowledge.add_argument("--output", type=_path, metavar="FILE", help="default: standard output")
    add = action("add", "record a regime, or the outcome of an operator's action")
    add.add_argument("kind", choices=["regime", "operator"])
    add.add_argument("subject", metavar="SUBJECT", help="a symbol; or an action, such as /pause-entries")
    add.add_argument("state", metavar="STATE", help="a regime, such as trending; or accepted or refused")
    add.add_argument("--risk", choices=RISKS, help="what the action does to risk (default: neutral)")
    add.add_argument("--reason", help="only its class is kept")
    add.add_argument("--source", default="", help="only its class is kept")
    add.add_argument("--confidence", type=float, help="from 0 to 1")
    return parser


def _extract(store: Observations, options: argparse.Namespace) -> None:
    _refuse_overlap(options.decisions, store.path, options.knowledge)
    problems: list[str] = []
    lines = read_objects(
        options.decisions, lambda line: from_decision(line, options.now), problems, line_chars=LINE_CHARS
    )
    decisions, records = 0, {}
    for record in lines:
        decisions += 1
        records[record.id] = record
    say_each(shortened(problems), "Skipped")
    if problems and not decisions:
        raise RefusedError(
            f"{options.decisions} holds no decision. Nothing was changed. Give one JSON object a line."
        )
    result = {
        "schema_version": "zero.memory.extract.v1",
        "input_decisions": decisions + len(problems),
        "candidate_entries": decisions,
        "appended_entries": store.add(records.values()),
        "skipped_lines": problems,
    }
    knowledge = _read(store, options.now)
    if options.knowledge:
        result["knowledge_path"] = _write(knowledge, options.knowledge)
    emit_json({**result, "store": {**knowledge.status(), "path": str(store.path)}})


def _knowledge(store: Observations, options: argparse.Namespace) -> None:
    _refuse_overlap(store.path, options.output)
    knowledge = _read(store, options.now)
    if options.output:
        emit_json({"schema_version": "zero.memory.knowledge.v1", "path": _write(knowledge, options.output)})
    elif options.json:
        emit_json(knowledge.as_json())
    else:
        emit(knowledge.as_markdown().rstrip())


def _read(store: Observations, now: datetime) -> Knowledge:
    if not store.path.exists():
        say(f"There is no store at {store.path} yet.")
    knowledge = store.read(now)
    say_each(shortened(knowledge.problems), "Skipped")
    return knowledge


def _write(knowledge: Knowledge, path: Path) -> str:
    if path.exists() and not path.is_file():
        raise RefusedError(f"{path} is not a regular file, so the Markdown was not written. Name a file.")
    with storage_errors(f"write {path}"):
        write_atomic(path, knowledge.as_markdown().encode())
    return str(path)


def _refuse_overlap(*paths: Path | None) -> None:
    real = [os.path.realpath(path) for path in paths if path]
    if len(set(real)) < len(real):
        raise RefusedError(
            "The journal, the store and the Markdown must be different files. Nothing was changed."
        )


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def _time(text: str) -> datetime:
    try:
        return in_utc(datetime.fromisoformat(text))
    except ValueError:
        raise argparse.ArgumentTypeError("give a time such as 2026-05-01T00:00:00Z") from None
