"""Live capture of what a host's events do not tell: tool calls, narration and compaction summaries.

The host's adapter captures each request and each answer itself. It calls `capture_work` before it captures
the answer, so that the log reads in order, and again after an interrupted turn or a compaction.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from boundmem import places
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.errors import storage_errors
from boundmem.hosts.transcripts import Transcript, reader
from boundmem.logs.injected import without_host_text
from boundmem.logs.turn import Turn, cleaned
from boundmem.logs.turns import TurnLog
from boundmem.session import Session
from boundmem.upkeep.message import Message

# Claude Code may say that a turn has ended before it has written the turn's last lines.
_FLUSH_SECONDS = 0.5
_RECENT_REQUESTS = 20


class _Bookmark(msgspec.Struct):
    v: Literal[1]
    # A hash of the transcript's path.
    transcript: str
    position: int


def capture_work(
    session: Session, host: str, path: str | None = None, answer: str = "", *, is_ending: bool = False
) -> str:
    """Capture what the transcript has gained. Without a path, it is the host's one database.

    Returns `answer`, less any narration that the host has put before it. If the session `is_ending`, returns
    the last answer that no event has reported, if there is one.
    """
    file = Path(path).expanduser() if path else reader(host).default_path()
    folder, name = session.folder, places.session_name(str(file))
    bookmark = folder.home.session_file(places.TRANSCRIPT_BOOKMARKS, session.id)
    with storage_errors("capture the tool calls"):
        if session.why_not_captured:
            # Without a bookmark, a later read skips what was said while capture was off.
            bookmark.unlink(missing_ok=True)
        if session.why_not_captured or not file.is_file():
            return answer
        start = _position(bookmark, name)
        messages, end = _read(host, Transcript(file, session.id, position=start or 0, is_live=True), answer)
        logged = TurnLog(folder.home, folder.config.capture).last_exchange(session.id) if messages else []
        request = logged[0] if logged and logged[0].role == "user" else None
        due = _to_capture(messages, logged, answer, is_first_read=start is None)
        for message in _work(due, logged):
            # Hermes reports a request only after its turn, and work must not be dated before its request.
            at = max(message.at, request.at) if request and message.role != "summary" else message.at
            session.capture(
                message.text,
                message.role,
                message.speaker,
                at,
                final=False,
                argument=message.argument,
                failed=message.failed,
            )
        overwrite(bookmark, msgspec.json.encode(_Bookmark(1, name, end)))
    if is_ending and logged and logged[-1].role in ("user", "tool") and due and due[-1].role == "assistant":
        return due[-1].text
    # Gemini CLI joins all that the model said in the turn.
    return (host == "gemini" and _closing(messages, answer)) or answer


def _position(bookmark: Path, transcript: str) -> int | None:
    try:
        kept = msgspec.json.decode(read_if_present(bookmark) or b"", type=_Bookmark)
    except ValueError:
        return None
    return kept.position if kept.transcript == transcript and kept.position >= 0 else None


def _read(host: str, start: Transcript, answer: str) -> tuple[list[Message], int]:
    """Return (the new messages, where they end). It waits a little for the answer to be among them."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while True:
        transcript = msgspec.structs.replace(start, problems=[])
        messages = list(reader(host).read(transcript))
        if not answer or _closing(messages, answer) or time.monotonic() > deadline:
            return messages, transcript.position
        time.sleep(0.03)


def _closing(messages: list[Message], answer: str) -> str:
    """Return the model's last message, if the answer ends with it."""
    last = next((message for message in reversed(messages) if message.role != "summary"), None)
    is_closing = last and last.role == "assistant" and answer.strip().endswith(last.text.strip())
    return last.text if last and is_closing else ""


def _to_capture(
    messages: list[Message], logged: list[Turn], answer: str, *, is_first_read: bool
) -> list[Message]:
    """Pick the rest of the exchange that the last read ended in, the current exchange, and summaries.

    Any other exchange is a fork's copy, or ran while capture was off or not installed.
    """
    requests = [index for index, message in enumerate(messages) if message.role == "user"]
    last = next((turn.role for turn in reversed(logged) if turn.role != "summary"), None)
    start = end = len(messages)
    if requests and (answer or last in ("user", "tool")):
        # The person may have typed more while the model worked, which may send no event.
        asked = (n for n in requests[:-_RECENT_REQUESTS:-1] if logged and _is_same(messages[n], logged[0]))
        start = next(asked, requests[-1])
        end = end if answer else next((n for n in requests if n > start), end)
    if is_first_read and requests:
        return messages[start:end] or [message for message in messages[-1:] if message.role == "summary"]
    rest = requests[0] if requests else len(messages)
    return [each for n, each in enumerate(messages) if n < rest or start <= n < end or each.role == "summary"]


def _is_same(message: Message, request: Turn) -> bool:
    return cleaned(without_host_text(message.text), "user") == request.text


def _work(messages: list[Message], logged: list[Turn]) -> Iterator[Message]:
    """Yield tool calls, narration and summaries, except those that an import has logged already."""
    known = {(turn.role, turn.at, turn.argument) for turn in logged}
    said = {turn.text for turn in logged if turn.role == "assistant"}
    for index, message in enumerate(messages):
        if message.role == "user":
            continue
        if message.role == "assistant":
            later = (messages[n].role for n in range(index + 1, len(messages)))
            is_answer = next((role for role in later if role != "summary"), "user") == "user"
            if is_answer or (said and cleaned(message.text, "assistant") in said):
                continue
        argument = message.argument and cleaned(message.argument, "tool")
        if (message.role, message.at, argument or None) not in known:
            yield message
