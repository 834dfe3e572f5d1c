"""The person's own messages as a model is shown them: newest first, in pages of bounded size.

Each comes with the end of what it replied to, the start of its answer, and any command that worked after
another had failed. Only the sessions up to the page that is asked for are read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby, islice
from math import inf
from typing import Any

from boundmem.curate.prompts import as_data
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.language.words import words
from boundmem.logs.exchanges import changed_file, exchanges, is_command
from boundmem.logs.said import project_name
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.sessions.story import shortened, unmarked
from boundmem.logs.turn import Turn
from boundmem.store.screen import defused, preview

START = datetime(1971, 1, 1, tzinfo=UTC)
PAGE_CHARS = 10_000
# What one dream reads unless the person names a date.
USUAL_PAGES = 20
_START_CHARS, _END_CHARS = 1100, 400
_AFTER_CHARS, _ANSWER_CHARS = 160, 120
_COMMAND_CHARS, _ERROR_CHARS = 300, 120
_FIXES_SHOWN = 2
Row = dict[str, Any]


@dataclass(frozen=True)
class MessagePage:
    # Runs of messages from one session.
    sessions: list[Row]
    projects: tuple[str, ...]
    oldest: datetime
    # How many messages the later pages hold.
    left: int


def message_pages(folder: Folder, since: datetime | None, most: int | None) -> list[MessagePage]:
    """Return at most `most` pages of the messages after `since`."""
    return with_catalog(folder, lambda catalog: list(islice(_pages(catalog, since), most)))


def count_messages(folder: Folder, since: datetime | None, patience: float = inf) -> int:
    return with_catalog(folder, lambda catalog: len(catalog.requests(since)), patience)


def start_of(day: str) -> datetime:
    """Parse a `since` argument: a date, or "start" for a time before every message."""
    if day.strip().lower().removeprefix("the ") == "start":
        return START
    try:
        return datetime.fromisoformat(day.strip()).astimezone()
    except (ValueError, OverflowError, OSError):
        raise RefusedError("since must be a date, such as 2026-03-01, or the word start.") from None


def _pages(catalog: Catalog, since: datetime | None) -> Iterator[MessagePage]:
    requests = catalog.requests(since)
    read: dict[str, dict[str, tuple[Turn, Row]]] = {}
    page: list[tuple[Turn, Row]] = []
    used = 0
    for position, (id, session) in enumerate(requests):
        if session not in read:
            read[session] = {turn.id: (turn, row) for turn, row in _rows(catalog.turns(session))}
        if id not in read[session]:
            continue
        turn, row = read[session].pop(id)
        heading, own = len(as_data({**_heading(turn), "messages": []})) + 2, len(as_data(row)) + 2
        size = own if page and _run_key(page[-1][0]) == _run_key(turn) else own + heading
        if page and used + size > PAGE_CHARS:
            yield _page(page, len(requests) - position)
            page, used, size = [], 0, own + heading
        page.append((turn, row))
        used += size
    if page:
        yield _page(page, 0)


def _page(rows: Sequence[tuple[Turn, Row]], left: int) -> MessagePage:
    runs = [list(run) for _, run in groupby(rows, lambda pair: _run_key(pair[0]))]
    sessions = [{**_heading(run[0][0]), "messages": [row for _, row in run]} for run in runs]
    projects = tuple(dict.fromkeys(turn.project for turn, _ in rows if turn.project))
    return MessagePage(sessions, projects, rows[-1][0].at, left)


def _run_key(turn: Turn) -> tuple[object, ...]:
    return turn.session, turn.project, turn.at.astimezone().date()


def _heading(turn: Turn) -> Row:
    project = defused(project_name(turn.project)) if turn.project else None
    return {"project": project, "date": f"{turn.at.astimezone():%Y-%m-%d}"}


def _rows(turns: Sequence[Turn]) -> Iterator[tuple[Turn, Row]]:
    failures, before = _failures_by_fix(turns), ""
    for exchange in exchanges(turns):
        if (request := exchange.request) and request.by_person:
            fixes = [_fix(turn, failures[turn.id]) for turn in exchange.commands if turn.id in failures]
            answer = defused(exchange.answer.text) if exchange.answer else ""
            row = {
                "turn": request.id,
                "in_reply_to": _end(unmarked(defused(before)[-2000:])),
                "user": _bounded(defused(request.text)),
                "answer": shortened(unmarked(answer[:2000]), _ANSWER_CHARS),
                "commands": fixes[-_FIXES_SHOWN:],
            }
            yield request, {key: value for key, value in row.items() if value}
        before = next((turn.text for turn in reversed(exchange.turns) if turn.role == "assistant"), before)


def _failures_by_fix(turns: Sequence[Turn]) -> dict[str, Turn]:
    """Map the id of each command that worked in place of a failed one to that failed one.

    It must resemble the failed command, or be its exchange's last. No file may change between the two, since
    that would be a fix of the code, not of the command.
    """
    last = {exchange.commands[-1].id for exchange in exchanges(turns) if exchange.commands}
    found: dict[str, Turn] = {}
    failure = None
    for turn in turns:
        if changed_file(turn):
            failure = None
        elif is_command(turn) and turn.argument and turn.failed:
            failure = turn
        elif is_command(turn) and turn.argument and failure:
            old, new = set(words(failure.argument or "")), set(words(turn.argument))
            if 2 * len(old & new) >= min(len(old), len(new)) or turn.id in last:
                found |= {turn.id: failure} if turn.argument != failure.argument else {}
                failure = None
    return found


def _fix(worked: Turn, failed: Turn) -> Row:
    return {
        "failed": preview(defused(failed.argument or ""), _ERROR_CHARS),
        "error": preview(defused(failed.text), _ERROR_CHARS),
        "turn": worked.id,
        "worked": preview(defused(worked.argument or ""), _COMMAND_CHARS),
    }


def _end(line: str) -> str:
    return line if len(line) <= _AFTER_CHARS else "…" + line[-_AFTER_CHARS:].split(" ", 1)[-1]


def _bounded(text: str) -> str:
    """Cut out the middle of a long message. What a person adds to a paste is at its start or end."""
    cut = len(text) - _START_CHARS - _END_CHARS
    return text if cut < 100 else f"{text[:_START_CHARS]}\n[{cut:,} characters cut]\n{text[-_END_CHARS:]}"
