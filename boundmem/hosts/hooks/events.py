"""What each hook event does, and the reply that it prints.

An event is a few steps. One that fails or overruns its time is reported to the person, and the next still
runs. No reply holds a decision, so none can block a prompt, a stop or a compaction. All that a hook gives
stays in the transcript, so the memory check comes once, with the snapshot, and not with every turn.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.hosts.hooks import DIALECTS, Dialect
from boundmem.logs.injected import CLOSE, OPEN, injected, without_host_text, without_injected
from boundmem.store.encoding import as_utf8

MAX_PAYLOAD_BYTES = 16 * 1024 * 1024
_MAX_NOTICE_CHARS = 2000
_PART_SECONDS = 5
COMMANDS = ("remember", "dream", "memory-review")


class HookCall(msgspec.Struct, frozen=True):
    """`part` is (number, count), for a host that limits what one hook may print."""

    event: str
    host: str
    home: str | None
    part: tuple[int, int] | None


class Hook:
    """One event in one process. `_output` is for the model, `notices` are for the person."""

    def __init__(self, call: HookCall, read_payload: Callable[[int], bytes]) -> None:
        self.notices: list[str] = []
        self._output: dict[str, object] = {}
        self._call = call
        self._dialect = DIALECTS.get(call.host) or Dialect()
        self._read_payload = read_payload
        self._payload: dict[str, Any] = {}

    def run(self) -> None:
        event = EVENTS[self._call.event]
        if not self._attempt(_Step("read the event", Hook._open, event.steps[0].seconds)):
            if self._is_later_part:
                self.notices.clear()
            return
        for step in event.steps:
            self._attempt(step)
        if event.takes_reply and not self._is_later_part:
            self._attempt(_Step("gather notices", Hook._gather_notices, event.steps[-1].seconds))

    def reply(self) -> str:
        """Return the line for stdout, or "" if there is nothing to say or the event takes no reply."""
        reply: dict[str, object] = {}
        if self._output:
            reply["hookSpecificOutput"] = {"hookEventName": self._call.event, **self._output}
        if self.notices:
            reply["systemMessage"] = self.said()
        if not (reply and EVENTS[self._call.event].takes_reply):
            return ""
        import msgspec

        with suppress(UnicodeEncodeError):
            if (line := msgspec.json.encode(reply)).isascii() or not self._dialect.needs_ascii:
                return line.decode() + "\n"
        # json is slow to import, but it escapes what is not ASCII, and takes lone surrogates.
        import json

        return json.dumps(reply, ensure_ascii=self._dialect.needs_ascii) + "\n"

    def said(self) -> str:
        from boundmem.store.screen import printable

        return printable("\n".join(f"boundmem: {notice}" for notice in self.notices)[:_MAX_NOTICE_CHARS])

    @property
    def _is_later_part(self) -> bool:
        """Only the first part's hook shows notices, so that the person sees each once."""
        return self._call.part is not None and self._call.part[0] > 1

    def _attempt(self, step: "_Step") -> bool:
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
        folder = Folder.open(self._call.home)
        self._session = Session(
            folder,
            cwd=cwd if cwd and "\0" not in cwd else None,
            id=self._text("session_id")[:200],
            host=self._call.host,
            one_shot=True,
            kept=self._dialect.keeps_session(self._payload, folder.config.capture),
        )

    def _text(self, field: str) -> str:
        value = self._payload.get(field)
        # A host that cuts text inside an emoji leaves half a surrogate pair.
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""

    def _start(self) -> None:
        source, transcript = self._text("source"), self._text("transcript_path")
        is_fork = source == "fork"
        is_held = (is_fork or source == "resume") and self._dialect.holds_snapshot(
            transcript, is_fork=is_fork
        )
        # Loading it also starts the session, and finds the warnings for the person.
        snapshot = self._snapshot(with_check=not self._is_subagent)
        if not (is_held or self._dialect.snapshot_per_request):
            self._give(snapshot)

    def _start_subagent(self) -> None:
        transcript = self._text("transcript_path") if self._dialect.subagent_has_transcript else ""
        if not self._dialect.holds_snapshot(transcript, is_fork=self._text("agent_type") == "fork"):
            self._give(self._snapshot(with_check=False, is_started=True))

    def _add_to_request(self) -> None:
        """Put the snapshot before the request's first message. Gemini CLI keeps neither in its history."""
        first = self._payload["llm_request"]["messages"][0]
        is_main_agent = "<session_context>" in first["content"]
        snapshot = injected(self._snapshot(with_check=is_main_agent, is_started=True))
        message = {**first, "content": f"{snapshot}\n{first['content']}"}
        self._output = {"llm_request": {"messages": [message]}}

    def _snapshot(self, *, with_check: bool, is_started: bool = False) -> str:
        """The first part starts the session and freezes its prompt. The other parts wait for that."""
        from boundmem.logs.frozen import kept_prompt

        home, session = self._session.folder.home, self._session.id
        deadline = time.monotonic() + _PART_SECONDS
        prompt = kept_prompt(home, session) if is_started else None
        while not prompt and self._is_later_part and time.monotonic() < deadline:
            if not (prompt := kept_prompt(home, session)):
                time.sleep(0.01)
        check = [self._session.check, self._dialect.own_memory_note] if with_check else []
        return _unmarked(prompt or self._session.prompt, *check)

    def _give(self, text: str) -> None:
        """Give the model the text, or this hook's part of it."""
        from boundmem.hosts.hooks.parts import in_parts, wait_for_turn

        if not self._call.part:
            self._add_context(injected(text))
            return
        number, count = self._call.part
        parts, left_out = in_parts(text, count)
        self._add_context("".join(parts[number - 1 : number]))
        if left_out and not self._is_later_part:
            self.notices.append(
                f"Memory has outgrown its hooks, and {left_out:,} characters are not in the prompt. "
                f"Add more with: boundmem install {self._call.host}"
            )
        if number <= len(parts):
            conversation = self._text("agent_id") or self._session.id
            wait_for_turn(self._session.folder.home, conversation, number, len(parts), _PART_SECONDS)

    def _add_context(self, text: str) -> None:
        self._output = {"additionalContext": text} if text else {}

    @property
    def _is_subagent(self) -> bool:
        """A subagent's prompts and answers are not captured: no person typed or read them."""
        return bool(self._text("agent_id"))

    @cached_property
    def _typed(self) -> str:
        prompt = self._text("prompt")
        if self._is_subagent or self._dialect.is_scheduled(prompt, self._text("transcript_path")):
            return ""
        return without_host_text(without_injected(prompt)).strip()

    def _task(self, name: str, argument: str) -> str:
        from boundmem.hosts.tasks import command_task

        # A review may settle an item, so only one of a host's parallel hooks runs it. It fits one part.
        if name == "memory-review" and self._is_later_part:
            return ""
        task = _unmarked(command_task(self._session, name, argument, self._call.host, self._dialect.sigil))
        # Only a task's JSON has these signs, and there the escapes mean the same.
        return task.replace("<", "\\u003c").replace(">", "\\u003e") if self._dialect.escapes_tags else task

    def _command(self) -> tuple[str, str]:
        """Return the name of our command that was typed, or "", and the rest of what was typed."""
        typed = self._typed
        word = typed.split(maxsplit=1)[0] if typed else ""
        if word[:1] != self._dialect.sigil or word[1:] not in COMMANDS:
            return "", typed
        # Gemini CLI repeats the name: our command file ends with it, and what was typed follows.
        return word[1:], typed.removeprefix(f"{word}\n\n").removeprefix(word).strip()

    def _expand_command(self) -> None:
        if (name := self._text("command_name")) in COMMANDS:
            self._give(self._task(name, self._text("command_args")))

    def _recall(self) -> None:
        name, words = self._command()
        if words and not name:
            self._add_context(self._session.begin_turn(words))
        elif name and not self._dialect.expands_commands:
            self._add_context(injected(self._task(name, words)))

    def _capture_prompt(self) -> None:
        name, words = self._command()
        if words and name in ("", "remember"):
            is_headless = self._dialect.is_headless(self._text("transcript_path"))
            self._session.capture(words, role="user", origin="script" if is_headless else None)

    def _capture_work(self, *, is_ending: bool = False) -> None:
        host, path = self._call.host, self._text("transcript_path")
        if path and host in DIALECTS and not self._is_subagent:
            from boundmem.hosts.transcripts.live import capture_work

            field = self._dialect.answer_field
            answer = self._text(field)
            self._payload[field] = capture_work(self._session, host, path, answer, is_ending=is_ending)

    def _capture_last_turn(self) -> None:
        """Quitting right after an answer can cancel the hook that would have captured it."""
        self._payload.pop(self._dialect.answer_field, None)
        self._capture_work(is_ending=True)
        if self._text(self._dialect.answer_field):
            self._capture_answer()

    def _capture_interrupted_work(self) -> None:
        """Capture the last turn's work if the person interrupted it, since no event ended that turn."""
        from boundmem.logs.turns import TurnLog

        folder = self._session.folder
        last = TurnLog(folder.home, folder.config.capture).last_exchange(self._session.id)
        if last and last[-1].role in ("user", "tool"):
            self._capture_work()

    def _capture_answer(self) -> None:
        if not self._is_subagent:
            self._session.capture(self._text(self._dialect.answer_field), role="assistant", final=True)

    def _gather_notices(self) -> None:
        command = f" {self._dialect.sigil}memory-review"
        self.notices += (line.replace(" /memory-review", command) for line in self._session.notices)

    def _compact(self) -> None:
        if not self._is_subagent:
            self._session.compact()

    def _close(self) -> None:
        self._session.close()


class _Step(msgspec.Struct, frozen=True):
    doing: str
    action: Callable[[Hook], None]
    seconds: float


class Event(msgspec.Struct, frozen=True):
    """`timeout` goes into the host's settings, in case the process hangs before our own limits apply."""

    steps: tuple[_Step, ...]
    timeout: int
    takes_reply: bool = True


_WORK = "capture the tool calls"
_PROMPT = Event(
    (
        _Step("recall", Hook._recall, 3),
        _Step(_WORK, Hook._capture_interrupted_work, 2),
        _Step("capture the prompt", Hook._capture_prompt, 2),
    ),
    10,
)
_ANSWER = Event(
    (_Step(_WORK, Hook._capture_work, 4), _Step("capture the answer", Hook._capture_answer, 4)), 10
)
# Claude Code would take what this one prints as instructions for the summary.
_COMPACTION = Event((_Step("save a checkpoint", Hook._compact, 20),), 45, takes_reply=False)
EVENTS = {
    "SessionStart": Event((_Step("load memory", Hook._start, 15),), 35),
    "SubagentStart": Event((_Step("load memory", Hook._start_subagent, 15),), 35),
    "UserPromptExpansion": Event((_Step("prepare the command", Hook._expand_command, 15),), 35),
    "UserPromptSubmit": _PROMPT,
    "Stop": _ANSWER,
    "PreCompact": _COMPACTION,
    # Claude Code allows it 1.5 s by default, and Codex 3 s at most.
    "SessionEnd": Event(
        (_Step(_WORK, Hook._capture_last_turn, 1.2), _Step("save a checkpoint", Hook._close, 1.2)),
        3,
        takes_reply=False,
    ),
    # Gemini CLI's names
    "BeforeModel": Event((_Step("load memory", Hook._add_to_request, 15),), 35),
    "BeforeAgent": _PROMPT,
    "AfterAgent": _ANSWER,
    "PreCompress": _COMPACTION,
}


def _unmarked(*texts: str) -> str:
    """Join texts of ours, without their marks."""
    joined = "\n".join(texts).replace(CLOSE, OPEN)
    return "\n\n".join(filter(None, (block.strip("\n") for block in joined.split(OPEN))))


def _parse(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise RefusedError(f"The event is over {MAX_PAYLOAD_BYTES // 2**20} MiB, and was ignored.")
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=dict[str, Any])
    # json is slow to import, but takes what msgspec does not: raw control characters and lone surrogates.
    import json

    text = as_utf8(data).decode("utf-8", "replace")
    try:
        payload = json.loads(text.strip() or "{}", strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise RefusedError("The event on standard input is not a JSON object, and was ignored.")
    return payload
