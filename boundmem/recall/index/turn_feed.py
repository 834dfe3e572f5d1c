"""Following the turn log and other devices' pages into the index, and placing turns in their exchanges.

A log that was rewritten is indexed from its start. `add_turns` also takes turns from any other source.
"""

import os
import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec

from boundmem.disk.jsonl import Cursor, Erased
from boundmem.disk.sqlite import writing
from boundmem.folder.folder import Folder
from boundmem.language import vocabulary
from boundmem.logs.exchanges import changed_file, is_command
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.recall.index.passage import (
    ANNOUNCES,
    BRIEF,
    CALLS,
    CHANGES,
    COMMAND,
    EXCHANGE,
    EXCHANGE_SHIFT,
    FAILED,
    OUTPUT,
    PART,
    REPLIES,
    REQUEST,
    Passage,
    pieces,
    span_of,
    start_of,
)
from boundmem.recall.index.tables import TURN_LOG, Index, Thread, start_afresh

if TYPE_CHECKING:
    from boundmem.logs.sessions.following import Follower

Backlog = Literal["removals", "additions"] | None
_BRIEF_CHARS = 200


def turn_cursor(index: Index) -> Cursor:
    return msgspec.json.decode(index.state("cursor") or b"{}", type=Cursor)


def turn_backlog(index: Index, folder: Folder, *, thorough: bool = False) -> Backlog:
    with TurnLog(folder.home, folder.config.capture).follow(turn_cursor(index)) as news:
        if news.restarted or (thorough and news.erased_ids()):
            return "removals"
        return "additions" if next(news.changes, None) else None


def feed_turns(index: Index, folder: Folder, at_most_bytes: int) -> None:
    """Index the next turns, and drop those that were erased."""
    log = TurnLog(folder.home, folder.config.capture)
    with writing(index.database), log.follow(turn_cursor(index)) as news:
        if news.restarted:
            start_afresh(index.database)
        batch: list[Turn] = []
        size = 0
        for change, cursor in news.changes:
            if isinstance(change, Erased):
                # They may be in the batch.
                add_turns(index, TURN_LOG, batch)
                batch = []
                _drop(index, change.ids)
            else:
                batch.append(change)
            if (size := size + cursor.end - cursor.start) >= at_most_bytes:
                break
        if size:
            add_turns(index, TURN_LOG, batch)
            index.set_state("cursor", msgspec.json.encode(cursor))


def drop_erased(index: Index, folder: Folder) -> None:
    """Drop erased turns ahead of the cursor, for a search that cannot wait until it gets there."""
    with TurnLog(folder.home, folder.config.capture).follow(turn_cursor(index)) as news:
        if ids := news.erased_ids():
            with writing(index.database):
                _drop(index, ids)


def _drop(index: Index, ids: list[str]) -> None:
    among = "kind = 'turn' AND key IN (SELECT value FROM json_each(?))"
    index.drop_vectors(index.remove(among, msgspec.json.encode(ids).decode()))


def add_turns(index: Index, source: str, turns: Iterable[Turn]) -> None:
    """Index turns in the order in which they were said. `source` is the log, or the file that holds them."""
    writers: dict[tuple[Thread, bool], _ThreadWriter] = {}
    passages = []
    for turn in turns:
        # A summary tells of a whole session, so it stands apart from the exchange that it interrupts.
        key = Thread(source, turn.session, turn.project), turn.role == "summary"
        if key not in writers:
            writers[key] = _ThreadWriter(index, *key)
        passages += writers[key].place(turn)
    index.add(passages)
    if source == TURN_LOG and writers and has_pages(index):
        from boundmem.logs.sessions.following import look_again

        look_again(index.database, {thread.session or "" for thread, _ in writers})


def has_pages(index: Index) -> bool:
    return bool(index.value("SELECT 1 FROM pages"))


def page_follower(index: Index, folder: Folder) -> "Follower | None":
    """What indexes other devices' session pages. None if there are none, which spares a hook its import."""
    if not (has_pages(index) or os.path.isdir(f"{folder.directory}/sessions")):
        return None
    from boundmem.logs.sessions.following import Follower

    def put(name: str, turns: list[Turn]) -> None:
        from boundmem.logs.sessions.reading import clean

        spans = index.threads("source = ?", name)
        gone = [one for span in spans for one in index.remove("address BETWEEN ? AND ?", span[0], span[-1])]
        index.database.execute("DELETE FROM threads WHERE source = ?", [name])
        add_turns(index, name, clean(turns))
        index.drop_vectors(gone)

    def logged(session: str) -> Iterable[str]:
        texts: dict[str | None, str] = {}
        for span in index.threads("source = ? AND session = ?", TURN_LOG, session):
            for one in index.within(span):
                texts[one.key] = texts.get(one.key, "") + one.text * (one.role != "tool")
        return texts.values()

    return Follower(index.database, folder, put, logged)


class _ThreadWriter:
    """Gives addresses to the turns of one thread, after those that the index holds."""

    def __init__(self, index: Index, thread: Thread, summaries: bool) -> None:
        self._open = partial(index.open_thread, thread, summaries=summaries)
        self._span = self._open()
        last = index.last_address(self._span)
        self._exchange = start_of(last or self._span.start, EXCHANGE_SHIFT)
        held = index.within(span_of(self._exchange, EXCHANGE_SHIFT)) if last else []
        # The next address of each part, and the files that were changed, in the last exchange.
        self._following = {one.part: one.address + 1 for one in held}
        self._changed = {one.text for one in held if one.part == CHANGES}

    def place(self, turn: Turn) -> list[Passage]:
        part = _part(turn)
        if part == REQUEST and self._following:
            self._next_exchange()
        if part == CHANGES:
            # A file is often edited many times for one request.
            if not turn.text and turn.argument in self._changed:
                return []
            self._changed.add(turn.argument or "")
        at = turn.at.isoformat()
        return [
            Passage(
                "turn", text, turn.id, piece, turn.role, turn.speaker, turn.origin, at, turn.ref,
                traits=traits, address=self._next_address(part),
            )
            for piece, (text, traits) in enumerate(_pieces(turn))
        ]  # fmt: skip

    def _next_address(self, part: int) -> int:
        if self._following.get(part) == self._exchange + part + PART:
            self._next_exchange()
        address = self._following.get(part, self._exchange + part)
        self._following[part] = address + 1
        return address

    def _next_exchange(self) -> None:
        self._exchange += EXCHANGE
        self._following, self._changed = {}, set()
        if self._exchange not in self._span:
            self._span = self._open(new=True)
            self._exchange = self._span.start


def _part(turn: Turn) -> int:
    if turn.role == "tool":
        return CHANGES if changed_file(turn) else CALLS
    return REPLIES if turn.role == "assistant" else REQUEST


def _pieces(turn: Turn) -> list[tuple[str, int]]:
    """Return the texts of a turn's passages, with the traits that only the whole turn shows."""
    if turn.role == "assistant" and len(turn.text) < _BRIEF_CHARS:
        return [(turn.text, BRIEF | ANNOUNCES * bool(re.search(vocabulary.ANNOUNCEMENT, turn.text)))]
    if turn.role != "tool":
        return [(text, 0) for text in pieces(turn.text)]
    failed = FAILED * turn.failed
    called = pieces(turn.argument + "\n" * bool(turn.text)) if turn.argument else []
    return [
        *((text, failed | COMMAND * is_command(turn)) for text in called),
        *((text, failed | OUTPUT) for text in pieces(turn.text) if text),
    ]
