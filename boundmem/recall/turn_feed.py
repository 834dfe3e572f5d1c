"""Following the turn log into the index.

A session's messages are one thread and its tools' results another, so that an answer stays beside its
question however much work lay between them. A log that was rewritten is indexed from its start.
"""

from typing import Literal

import msgspec

from boundmem.disk.sqlite import start_afresh, writing
from boundmem.folder.folder import Folder
from boundmem.logs.cursor import Cursor
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.recall.index import Index
from boundmem.recall.passage import Passage, pieces

Backlog = Literal["removals", "additions"] | None


def session_thread(session: str) -> str:
    # No file's name starts with a slash.
    return f"/session {session}"


def turn_cursor(index: Index) -> Cursor:
    return msgspec.json.decode(index.state("cursor") or b"{}", type=Cursor)


def turn_backlog(index: Index, folder: Folder) -> Backlog:
    with TurnLog(folder.home, folder.config.capture).follow(turn_cursor(index)) as news:
        if news.rewritten or news.expired_before > (index.state("expired") or 0):
            return "removals"
        return "additions" if next(news.turns, None) else None


def feed_turns(index: Index, folder: Folder, at_most_bytes: int) -> None:
    """Index the next turns, and drop those that retention dropped."""
    log = TurnLog(folder.home, folder.config.capture)
    with writing(index.database), log.follow(turn_cursor(index)) as news:
        if news.rewritten:
            start_afresh(index.database)
        if news.expired_before:
            index.drop_vectors(index.remove("log_end <= ?", news.expired_before))
            index.set_state("expired", news.expired_before)
        batch = []
        for turn, cursor in news.turns:
            batch.append((turn, cursor))
            if cursor.end - batch[0][1].start >= at_most_bytes:
                break
        if batch:
            index.add(_passages(index, batch))
            index.set_state("cursor", msgspec.json.encode(batch[-1][1]))


def _passages(index: Index, batch: list[tuple[Turn, Cursor]]) -> list[Passage]:
    passages = []
    following: dict[tuple[str, str | None, bool], int] = {}
    for turn, cursor in batch:
        name, project, tools = thread = session_thread(turn.session), turn.project, turn.role == "tool"
        if thread not in following:
            following[thread] = index.next_address(index.thread(name, project, tools=tools))
        for piece, text in enumerate(pieces(turn.text)):
            passages.append(
                Passage(
                    "turn",
                    text,
                    key=turn.id,
                    piece=piece,
                    role=turn.role,
                    speaker=turn.speaker,
                    at=turn.at.isoformat(),
                    ref=turn.ref,
                    log_end=cursor.end,
                    address=following[thread],
                )
            )
            following[thread] += 1
    return passages
