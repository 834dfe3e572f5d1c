"""What each hook event does, and the reply that it prints.

An event is a few steps. One that fails or overruns its time is reported to the person, and the next still
runs. No reply holds a decision, so none can block a prompt, a stop or a compaction. All that a hook gives
stays in the transcript, so the memory check comes once, with the snapshot, and not with every turn.
"""

import json
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.logs.injected import CLOSE, OPEN, injected

MAX_PAYLOAD_BYTES = 16 * 1024 * 1024
_MAX_NOTICE_CHARS = 2000
_FIRST_PART_SECONDS = 3


class Invocation(NamedTuple):
    """`part` is (number, count), for a host that limits what one hook may print."""

    event: str
    host: str
    home: str | None
    part: tuple[int, int] | None


class Hook:
    """One event in one process. `context` is for the model, `notices` are for the person."""

    def __init__(self, invocation: Invocation, read_payload: Callable[[int], bytes]) -> None:
        self.context = ""
        self.notices: list[str] = []
        self._invocation = invocation
        self._read_payload = read_payload
        self._payload: dict[str, Any] = {}

    def run(self) -> None:
        event = EVENTS[self._invocation.event]
        if not self._attempt(Step("read the event", Hook._open, event.steps[0].seconds)):
            if self._is_later_part:
                self.notices.clear()
            return
        for step in event.steps:
            self._attempt(step)
        if event.takes_reply and not self._is_later_part:
            self._attempt(Step("gather notices", Hook._gather_notices, event.steps[-1].seconds))

    def reply(self) -> str:
        """The line for stdout, or "" if there is nothing to say or the event takes no reply."""
        reply: dict[str, object] = {}
        if self.context:
            name = self._invocation.event
            reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": self.context}
        if self.notices:
            reply["systemMessage"] = self.said()
        speaks = EVENTS[self._invocation.event].takes_reply
        return json.dumps(reply, ensure_ascii=False) + "\n" if reply and speaks else ""

    def said(self) -> str:
        from boundmem.store.screen import printable

        return printable("\n".join(f"boundmem: {notice}" for notice in self.notices)[:_MAX_NOTICE_CHARS])

    @property
    def _is_later_part(self) -> bool:
        """The first part speaks to the person for all of them."""
        return self._invocation.part is not None and self._invocation.part[0] > 1

    def _attempt(self, step: "Step") -> bool:
        problems: list[str] = []

        def work() -> None:
            try:
                with storage_errors(step.doing):
                    step.action(self)
            except BoundmemError as error:
                problems.append(str(error))
            except Exception as error:
                problems.append(f"Could not {step.doing} ({error!r:.200}). Check with: boundmem doctor")

        # A thread that overruns ends with the process. Every write of ours survives that.
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join(step.seconds)
        if thread.is_alive():
            problems.append(f"Could not {step.doing} within {step.seconds:g} s. Check with: boundmem doctor")
        self.notices += problems
        return not problems

    def _open(self) -> None:
        from boundmem.folder.folder import Folder
        from boundmem.session import Session

        self._payload = _parse(self._read_payload(MAX_PAYLOAD_BYTES + 1))
        cwd = self._text("cwd")
        self._session = Session(
            Folder.open(self._invocation.home),
            cwd=cwd if cwd and "\0" not in cwd else None,
            id=self._text("session_id")[:200],
            host=self._invocation.host,
            one_shot=True,
        )

    def _text(self, field: str) -> str:
        value = self._payload.get(field)
        # A host that cuts text inside an emoji leaves half a surrogate pair.
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""

    def _give_snapshot(self) -> None:
        from boundmem.hosts.hooks.parts import in_parts

        blocks = (self._prompt(), self._session.check)
        text = "\n\n".join(block.removeprefix(OPEN).removesuffix(CLOSE).strip("\n") for block in blocks)
        if not self._invocation.part:
            self.context = injected(text)
            return
        number, count = self._invocation.part
        parts, left_out = in_parts(text, count)
        self.context = "".join(parts[number - 1 : number])
        if left_out and not self._is_later_part:
            self.notices.append(
                f"Memory has outgrown its hooks, and {left_out:,} characters are not in the prompt. "
                f"Add more with: boundmem install {self._invocation.host}"
            )

    def _prompt(self) -> str:
        """The first part starts the session and learns its warnings. The others wait for its prompt."""
        from boundmem.logs.frozen import kept_prompt

        deadline = time.monotonic() + _FIRST_PART_SECONDS
        while self._is_later_part and time.monotonic() < deadline:
            if kept := kept_prompt(self._session.folder.home, self._session.id):
                return kept
            time.sleep(0.01)
        return self._session.prompt

    def _recall(self) -> None:
        self.context = self._session.begin_turn(self._text("prompt"))

    def _capture_prompt(self) -> None:
        self._session.capture(self._text("prompt"), role="user")

    def _capture_answer(self) -> None:
        self._session.capture(self._text("last_assistant_message"), role="assistant", final=True)

    def _gather_notices(self) -> None:
        self.notices += self._session.notices

    def _compact(self) -> None:
        self._session.compact()

    def _close(self) -> None:
        self._session.close()


class Step(NamedTuple):
    doing: str
    action: Callable[[Hook], None]
    seconds: float


class Event(NamedTuple):
    """`timeout` is for the host's settings: its own limit, should the process never get as far as ours."""

    steps: tuple[Step, ...]
    timeout: int
    takes_reply: bool = True


EVENTS = {
    "SessionStart": Event((Step("load memory", Hook._give_snapshot, 15),), 35),
    "UserPromptSubmit": Event(
        (Step("recall", Hook._recall, 3), Step("capture the prompt", Hook._capture_prompt, 2)), 10
    ),
    "Stop": Event((Step("capture the answer", Hook._capture_answer, 4),), 10),
    # Claude Code would take what this one prints as instructions for the summary.
    "PreCompact": Event((Step("save a checkpoint", Hook._compact, 20),), 45, takes_reply=False),
    # Claude Code allows it 1.5 s by default, and Codex 3 s at most.
    "SessionEnd": Event((Step("save a checkpoint", Hook._close, 1.2),), 3, takes_reply=False),
}


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise RefusedError(f"The event is over {MAX_PAYLOAD_BYTES // 2**20} MiB, and was ignored.")
    text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
    try:
        payload = json.loads(text.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise RefusedError("The event on standard input is not a JSON object, and was ignored.")
    return payload
