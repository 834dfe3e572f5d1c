"""Following the turn log into the index.

A session's messages are one thread and its tools' results another, so that an answer stays beside its
question however much work lay between them. A log that was rewritten is indexed from its start.
"""

from typing import Literal

import msgspec

from boundmem.disk.jsonl import Cursor, Erased
from boundmem.disk.sqlite import start_afresh, writing
from boundmem.folder.folder import Folder
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog
from boundmem.recall.index.passage import Passage, pieces
from boundmem.recall.index.tables import Index

Backlog = Literal["removals", "additions"] | None


def session_thread(session: str) -> str:
    # No file's name starts with a slash.
    return f"/session {session}"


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
                index.add(_passages(index, batch))
                batch = []
                _drop(index, change.ids)
            else:
                batch.append(change)
            if (size := size + cursor.end - cursor.start) >= at_most_bytes:
                break
        if size:
            index.add(_passages(index, batch))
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


def _passages(index: Index, batch: list[Turn]) -> list[Passage]:
    passages = []
    following: dict[tuple[str, str | None, bool], int] = {}
    for turn in batch:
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
                    address=following[thread],
                )
            )
            following[thread] += 1
    return passages
