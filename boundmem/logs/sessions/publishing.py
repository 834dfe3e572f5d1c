"""Writing this device's sessions to their pages.

A captured turn is written only once, so text that was deleted from a page never comes back.
The record of what was written stays in the home, and holds no text.
A page is a copy of the log, so writing one makes no revision.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.disk.lock import LockedError
from boundmem.errors import BoundmemError, StorageError, storage_errors
from boundmem.folder.device import device_name, known_device
from boundmem.folder.files import Found
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.exchanges import exchanges
from boundmem.logs.sessions import page
from boundmem.logs.sessions.story import title
from boundmem.logs.turn import Turn, as_logged
from boundmem.logs.turns import TurnLog
from boundmem.store.copies import PAGES, is_certain_copy
from boundmem.store.encoding import Content
from boundmem.store.portable import is_reserved

_SHORT_TAG = 4
_LOCK_SECONDS = 2.0
_LONGEST_TURN = timedelta(hours=1)
# The same bytes on every device, so that two that write it do not conflict.
_PROJECT_PAGE = """\
---
v: 1
tags:
  - project
---
```base
filters:
  and:
    - file.hasLink(this.file)
views:
  - type: table
    name: Sessions
    order:
      - file.name
      - host
      - device
    sort:
      - property: started
        direction: DESC
```
"""


class _Published(msgspec.Struct, frozen=True):
    v: Literal[1]
    session: str
    turns: tuple[str, ...]
    # How much text that added, and the page's `turns` property afterwards.
    chars: int
    upto: int


class _OwnPage(NamedTuple):
    name: str
    found: Found
    head: page.Head
    text: str


class Publisher:
    """For one run over one or many sessions. It lists the pages once."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._due = Due(folder.home, places.UNPAGED_TURNS)
        self._log = JsonLines(folder.home.path(places.PAGED_TURNS), _Published)

    def publish_due(self, session: str) -> None:
        """Append the session's due turns to its page. On an error they stay due."""
        if not self._due.turns(session):
            return
        with self._folder.locked("write the session's page", _LOCK_SECONDS):
            if due := set(self._due.turns(session)):
                turns = TurnLog(self._folder.home, self._folder.config.capture).back_to(session, due)
                self._write([turn for turn in _for_page(turns) if turn.id in due], self._written(session))
                self._due.settle(session, due)

    def publish_past(self, session: str, read: Callable[[], Sequence[Turn]]) -> bool:
        """Append the turns that were never written, and return whether there were any."""
        # The turns are read under the lock, so that none is written after `forget` erased it.
        with self._folder.locked("write the session's page"):
            return self._write(list(_for_page(read())), self._all_written.get(session, []))

    def lacks(self, session: str, turns: Sequence[Turn]) -> bool:
        return bool(_unwritten(list(_for_page(turns)), self._all_written.get(session, [])))

    def name_of(self, session: str) -> str | None:
        own = self._find(session, anywhere=False) if known_device(self._folder.home) else None
        return own and own.name

    def _write(self, turns: list[Turn], written: Sequence[_Published]) -> bool:
        if not (turns := _unwritten(turns, written)):
            return False
        session = turns[0].session
        own = self._find(session, anywhere=bool(written))
        there = page.turns_of(own.head, own.text) if own else []
        is_whole = sum(len(turn.text) for turn in there) >= sum(each.chars for each in written)
        # A killed writer may have added them already. A host's summary may repeat what was taken out.
        upto = own.head.written if own else 0
        said = set(map(_identity, there)) if upto > (written[-1].upto if written else 0) else ()
        new = [turn for turn in turns if _identity(turn) not in said and (is_whole or turn.role != "summary")]
        if new:
            own = own or self._new(new)
            self._put(own.name, page.appended(own.head, own.text, new), own.found)
        ids, chars = tuple(turn.id for turn in turns), sum(len(turn.text) for turn in new)
        self._log.append([_Published(1, session, ids, chars, upto + len(new))])
        return bool(new)

    def _find(self, session: str, *, anywhere: bool) -> _OwnPage | None:
        """Return this device's page of the session. Of several versions, the one with the most turns."""
        mark = f"({page.tag(self._device, session)[:_SHORT_TAG]}"
        versions = self._versions(session, [name for name in self._names if mark in name])
        if not versions and anywhere:
            # The person may have renamed it.
            for name in self._names:
                with suppress(StorageError):
                    versions += self._versions(session, [name])
        return max(versions, key=lambda own: (own.head.written, not is_certain_copy(own.name)), default=None)

    def _versions(self, session: str, names: Collection[str]) -> list[_OwnPage]:
        versions = []
        for name in names:
            found = self._folder.files.read(name)
            head = page.head_of(text := found.text(name) or "")
            if head and head.device == self._device and head.session.split() == session.split():
                versions.append(_OwnPage(name, found, head, text))
        return versions

    def _new(self, turns: Sequence[Turn]) -> _OwnPage:
        first, files = turns[0], self._folder.files
        about = title([turn for turn in turns if turn.by_person][:3])
        mark = page.tag(self._device, first.session)
        names = (page.page_name(first, about, mark[:length]) for length in range(_SHORT_TAG, len(mark) + 1))
        name = next((name for name in names if not os.path.lexists(files.path(name))), None)
        text = page.new_page(first, self._device, self._ensure_project_page(first.project))
        if not (name and (head := page.head_of(text))):
            raise StorageError(f"No name is free for the page in {files.path(PAGES)}. Rename those like it.")
        self._names.append(name)
        return _OwnPage(name, files.read(name), head, text)

    def _ensure_project_page(self, project: str | None) -> bool:
        """Write the project's page if it is missing. Return False if the project cannot have one."""
        name = page.project_page(project or "")
        if not project or is_reserved(page.link_name(name)):
            return False
        name = self._folder.files.spelt_on_disk(name)
        if not os.path.lexists(self._folder.files.path(name)):
            self._put(name, _PROJECT_PAGE, self._folder.files.read(name))
        return True

    def _put(self, name: str, text: str, found: Found) -> None:
        self._folder.files.replace(name, Content(text, (found.content or Content("")).encoding), found)

    def _written(self, session: str) -> list[_Published]:
        records = self._log.newest_first(containing=msgspec.json.encode(session))
        return [record for record in records if record.session == session][::-1]

    @cached_property
    def _all_written(self) -> dict[str, list[_Published]]:
        by_session: dict[str, list[_Published]] = {}
        for record in self._log:
            by_session.setdefault(record.session, []).append(record)
        return by_session

    @cached_property
    def _names(self) -> list[str]:
        tree = self._folder.files.tree(PAGES).whole()
        return [*tree.names, *tree.placeholders]

    @cached_property
    def _device(self) -> str:
        return device_name(self._folder.home)


def publish(folder: Folder, sessions: Sequence[str]) -> list[str]:
    """Write what is due of these sessions, and return a notice if that failed."""
    publisher, notices = Publisher(folder), []
    for session in sessions:
        try:
            with storage_errors("write a session's page"):
                publisher.publish_due(as_logged(session))
        except BoundmemError as error:
            notices = [f"A session's page was not written, and will be tried again. {error}"]
            if isinstance(error, LockedError):
                break
    return notices


def page_to_link(folder: Folder, session: str, project: str | None = None) -> str:
    """Return the link name of the session's page, or "". A page that is due is written first.

    An MCP server is not told the host's session. Given a `project`, use the one that awaits an answer there.
    """
    with suppress(BoundmemError, OSError):
        publisher, session = Publisher(folder), as_logged(session)
        if project:
            session = _awaiting(TurnLog(folder.home, folder.config.capture), project, session)
        if not publisher.name_of(session):
            publisher.publish_due(session)
        name = page.link_name(publisher.name_of(session) or "")
        return name if re.fullmatch(page.NAME, name) else ""
    return ""


def _awaiting(log: TurnLog, project: str, own: str) -> str:
    last = {turn.session: turn for turn in log.latest() if turn.project == project and turn.is_speech}
    since = datetime.now(UTC) - _LONGEST_TURN
    waiting = [session for session, turn in last.items() if turn.by_person and turn.at > since]
    return waiting[0] if len(waiting) == 1 and own not in last else own


def _for_page(turns: Sequence[Turn]) -> Iterator[Turn]:
    """The person's requests, the answers to them, and the host's latest summary."""
    record = next((turn for turn in reversed(turns) if turn.role == "summary"), None)
    if not any(turn.by_person for turn in turns):
        return
    for exchange in exchanges(turns):
        if exchange.request and not exchange.request.by_person:
            continue
        # What a tool call follows is narration.
        last_call = max((n for n, turn in enumerate(exchange.turns) if turn.role == "tool"), default=0)
        for number, turn in enumerate(exchange.turns):
            if turn.by_person or turn is record or (turn.role == "assistant" and number >= last_call):
                yield turn


def _unwritten(turns: list[Turn], written: Sequence[_Published]) -> list[Turn]:
    done = {id for record in written for id in record.turns}
    return [turn for turn in turns if turn.id not in done]


def _identity(turn: Turn) -> tuple[str, int, str]:
    return turn.role, int(turn.at.timestamp()), turn.text
