"""The catalog of sessions: where each session's turns lie, in the log or on another device's page.

It is a disposable SQLite file that follows both. It holds ids, times and offsets, and no text but the names
of projects and pages.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from math import inf
from typing import TypeVar

import msgspec

from boundmem.disk.jsonl import Cursor, Erased
from boundmem.disk.sqlite import BusyError, Schema, with_database, writing
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.logs.sessions import following
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.store.screen import defused, preview

Value = TypeVar("Value")

_VERSION = 4
_TABLES = (
    "TABLE cursor (only INTEGER PRIMARY KEY, value BLOB)",
    # `asker` is the origin of a request, and NULL for any other turn.
    # A page's turn has that `page`, and a negative offset that only keeps it in order.
    """TABLE turns (
        offset INTEGER PRIMARY KEY, id TEXT, session TEXT, project TEXT, host TEXT, at REAL, asker TEXT,
        page TEXT)""",
    "INDEX by_page ON turns (page) WHERE page IS NOT NULL",
    "INDEX by_id ON turns (id)",
    "INDEX by_session ON turns (session, at)",
    "INDEX by_request ON turns (project, at) WHERE asker = 'person'",
    *following.TABLES,
)
SCHEMA = Schema.of("sessions.sqlite", _VERSION, _TABLES)
_INSERT = "INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_REQUESTS = "FROM turns WHERE asker = 'person' AND page IS NULL AND at < ?"
_STEP = 5000
_SHORT_ID_CHARS = 8
_CLOCK_SLACK_SECONDS = 24 * 3600
_OPENING_REQUESTS = 3


class PastSession(msgspec.Struct, frozen=True):
    id: str
    project: str | None
    host: str | None
    started: datetime
    ended: datetime
    requests: int
    # "person" if the person took part, else "script" or "guest".
    origin: str


class Catalog:
    def __init__(self, database: sqlite3.Connection, folder: Folder) -> None:
        self._database = database
        self._folder = folder
        self._log = TurnLog(folder.home, folder.config.capture)
        # Whether `catch_up` read any page, and whether it ran out of time before it had read them all.
        self.has_new_pages = self.lacks_pages = False
        # The turns of the pages that were read last, by session and id.
        self._paged: dict[str, dict[str, Turn]] = {}

    def sessions(self, project: str | None = None, since: datetime | None = None) -> list[PastSession]:
        """Newest first. `since` keeps those with a turn at or after that time."""
        having = "(?1 IS NULL OR max(project = ?1)) AND max(at) >= ?2"
        return self._sessions("1", having, (project, since.timestamp() if since else -inf))

    def session(self, id: str) -> PastSession:
        """The session with this id, or the only one whose id starts so."""
        found = self._sessions("session = ?", "1", [id])
        if id and not found:
            found = self._sessions("session > ?1 AND session < ?1 || char(1114111)", "1", [id])
        if len(found) == 1:
            return found[0]
        if found:
            some = ", ".join(self.short_id(session.id) for session in found[:5])
            raise RefusedError(f"{len(found):,} sessions have an id that starts so. Give more of it: {some}")
        raise RefusedError(f'There is no session "{preview(defused(id))}". List them with: boundmem sessions')

    def session_of(self, turn_id: str) -> str | None:
        row = self._database.execute("SELECT session FROM turns WHERE id = ?", [turn_id]).fetchone()
        return row[0] if row else None

    def short_id(self, id: str) -> str:
        """The shortest start of a session's id, of eight characters or more, that no other id shares."""
        neighbours = self._database.execute(
            """SELECT (SELECT max(session) FROM turns WHERE session < ?1),
                (SELECT min(session) FROM turns WHERE session > ?1)""",
            [id],
        ).fetchone()
        starts = (id[:length] for length in range(_SHORT_ID_CHARS, len(id)))
        return next((one for one in starts if not any((n or "").startswith(one) for n in neighbours)), id)

    def recent(self, project: str, limit: int) -> list[str]:
        """The ids of the project's sessions in which the person last asked something, newest first.

        A request dated in the future, by a clock that was wrong, does not count.
        """
        rows = self._database.execute(
            "SELECT session FROM turns WHERE asker = 'person' AND project = ? AND at < ? "
            "ORDER BY at DESC, offset DESC",
            (project, time.time() + _CLOCK_SLACK_SECONDS),
        )
        found: dict[str, None] = {}
        for (session,) in rows:
            found[session] = None
            if len(found) == limit:
                break
        return list(found)

    def requests(self, since: datetime | None) -> list[tuple[str, str]]:
        """The id and the session of the person's messages on this device after a time, newest first."""
        query = f"SELECT id, session {_REQUESTS} AND at > ? ORDER BY at DESC, offset DESC"
        times = (time.time() + _CLOCK_SLACK_SECONDS, since.timestamp() if since else -inf)
        return self._database.execute(query, times).fetchall()

    def latest_requests(self, limit: int) -> list[Turn]:
        """The person's last messages on this device, newest first."""
        query = f"SELECT offset, id {_REQUESTS} ORDER BY at DESC, offset DESC LIMIT ?"
        return self._read("", self._database.execute(query, (time.time() + _CLOCK_SLACK_SECONDS, limit)))

    def captured(self, id: str) -> list[Turn]:
        """The turn with this id, if this device captured it."""
        query = "SELECT offset, id FROM turns WHERE id = ? AND page IS NULL"
        return self._read("", self._database.execute(query, [id]))

    def turns(self, session: str, last: int = -1) -> list[Turn]:
        """A session's turns in order, or only its last ones."""
        query = "SELECT offset, id FROM turns WHERE session = ? ORDER BY at DESC, offset DESC LIMIT ?"
        return self._read(session, self._database.execute(query, (session, last)).fetchall()[::-1])

    def opening(self, session: PastSession) -> list[Turn]:
        """A session's first requests, or its first turn if it has no request."""
        query = "SELECT offset, id FROM turns WHERE session = ? AND asker IS ? ORDER BY at, offset LIMIT ?"
        asker = session.origin if session.requests else None
        return self._read(session.id, self._database.execute(query, (session.id, asker, _OPENING_REQUESTS)))

    def pages(self, session: str) -> list[str]:
        """The names of other devices' pages of a session."""
        return following.pages_of(self._database, session)

    def problem(self) -> str | None:
        """Name the pages that could not be read."""
        return following.unreadable(self._database)

    def catch_up(self, patience: float) -> None:
        """Index the changes to the log and the pages, for at most `patience` seconds."""
        deadline = time.monotonic() + patience
        while self._step() == _STEP and time.monotonic() < deadline:
            pass
        follower = following.Follower(self._database, self._folder, self._put_page, self._logged)
        changes = self._database.total_changes
        self.lacks_pages = not follower.catch_up(deadline, thorough=patience == inf)
        self.has_new_pages = self._database.total_changes > changes

    def _put_page(self, name: str, turns: list[Turn]) -> None:
        self._database.execute("DELETE FROM turns WHERE page = ?", [name])
        (lowest,) = self._database.execute("SELECT min(0, coalesce(min(offset), 0)) FROM turns").fetchone()
        rows = [_row(turn, offset, name) for offset, turn in enumerate(turns, lowest - len(turns))]
        self._database.executemany(_INSERT, rows)

    def _logged(self, session: str) -> list[str]:
        rows = self._database.execute(
            "SELECT offset, id FROM turns WHERE session = ? AND page IS NULL", [session]
        )
        return [turn.text for turn in self._read(session, rows) if turn.role != "tool"]

    def _step(self) -> int:
        with writing(self._database):
            kept = self._database.execute("SELECT value FROM cursor").fetchone()
            cursor = msgspec.json.decode(kept[0], type=Cursor) if kept else Cursor()
            with self._log.follow(cursor) as news:
                if news.restarted:
                    self._database.execute("DELETE FROM turns WHERE page IS NULL")
                    cursor = Cursor()
                changes = list(islice(news.changes, _STEP))
            added = [_row(change, at.start) for change, at in changes if isinstance(change, Turn)]
            erased = [[id] for change, _ in changes if isinstance(change, Erased) for id in change.ids]
            self._database.executemany("DELETE FROM turns WHERE id = ?", erased)
            self._database.executemany(_INSERT, added)
            said = {change.session for change, _ in changes if isinstance(change, Turn)}
            following.look_again(self._database, said)
            position = msgspec.json.encode(changes[-1][1] if changes else cursor)
            self._database.execute("INSERT OR REPLACE INTO cursor VALUES (0, ?)", [position])
        return len(changes)

    def _sessions(self, where: str, having: str, values: Iterable[object]) -> list[PastSession]:
        rows = self._database.execute(
            f"""SELECT session, min(project), min(host), min(at), max(at), count(asker),
                    iif(max(asker = 'person'), 'person', coalesce(min(asker), 'person'))
                FROM turns WHERE {where} GROUP BY session HAVING {having}
                ORDER BY min(at) DESC, min(offset) DESC""",
            tuple(values),
        )
        return [
            PastSession(id, project, host, _time(started), _time(ended), requests, origin)
            for id, project, host, started, ended, requests, origin in rows
        ]

    def _read(self, session: str, rows: Iterable[tuple[int, str]]) -> list[Turn]:
        if not (rows := list(rows)):
            return []
        # The ids are checked because the log may have changed since the catalog caught up.
        with self._log.follow(Cursor()) as news:
            found = [
                (id, self._from_page(session, id) if offset < 0 else next(news.read(offset), [None])[0])
                for offset, id in rows
            ]
        return [turn for id, turn in found if isinstance(turn, Turn) and turn.id == id]

    def _from_page(self, session: str, id: str) -> Turn | None:
        from boundmem.logs.sessions.reading import clean, turns_by_page

        if session not in self._paged:
            pages = turns_by_page(self._folder, self.pages(session), (), {})
            self._paged = {session: {turn.id: turn for turns in pages.values() for turn in turns}}
        return next(iter(clean(filter(None, [self._paged[session].get(id)]))), None)


def with_catalog(folder: Folder, work: Callable[[Catalog], Value], patience: float = inf) -> Value:
    """Bring the catalog up to date, and do the work on it."""

    def run(database: sqlite3.Connection) -> Value:
        catalog = Catalog(database, folder)
        # If another process is catching up, or has stalled, use what it has indexed so far.
        with suppress(BusyError):
            catalog.catch_up(patience)
        return work(catalog)

    return with_database(folder.home, run, wait=min(patience, 5), schema=SCHEMA)


def _row(turn: Turn, offset: int, page: str | None = None) -> tuple[object, ...]:
    asker = (turn.origin or "person") if turn.role == "user" else None
    return offset, turn.id, turn.session, turn.project, turn.host, turn.at.timestamp(), asker, page


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()
