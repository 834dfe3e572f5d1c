"""`boundmem bridge`: sessions behind JSON lines on stdio, for hosts that cannot import boundmem.

Each line that is not blank gets exactly one reply, in order. No line and no fault ends the process: only
the end of its input does, which also closes the sessions.
"""

import os
import sys
from contextlib import suppress
from typing import IO, Any, assert_never

import msgspec

from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.folder import Folder
from boundmem.hosts import messages
from boundmem.hosts.effects import Confirm, Effect, Invocation, Send, Show, SlashCommand, Steps, Warn
from boundmem.hosts.lines import request_lines
from boundmem.logs.injected import injected, without_host_text
from boundmem.session import Session
from boundmem.store.screen import defused, printable
from boundmem.tools import definitions

Result = dict[str, Any]
MAX_OPEN_SESSIONS = 16
_NOT_FOR_GUESTS = "Call no tool, and say that /memory-review works only in a direct message."


def serve_stdio() -> None:
    # Only replies may reach stdout, so whatever a library prints goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(sys.stdin.buffer, replies)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    bridge = Bridge()
    try:
        for line in request_lines(requests):
            reply = bridge.answer(line)
            # A host that has left no longer reads, but the turns that it sent are still to be kept.
            # A closed pipe is EPIPE, and on Windows EINVAL.
            with suppress(OSError):
                replies.write(reply + b"\n")
                replies.flush()
    finally:
        bridge.close()


class _OpenSession:
    """A subagent reads memory and may call tools. Nobody reads its notices, and no person speaks in it."""

    def __init__(self, start: messages.Start) -> None:
        self._host, self._origin = start.host, start.origin
        self.is_subagent = start.subagent
        # A scheduled job reads memory as a subagent does, but its turns are captured.
        self._is_logged = not start.subagent or start.origin == "script"
        self.notices_told = 0
        self.session = Session(
            Folder.open(),
            cwd=start.cwd,
            id=start.session,
            host=start.host,
            parent=start.parent,
            host_prompt=start.host_prompt,
            origin=start.origin,
            kept=start.kept,
        ).start()

    def handle(self, request: messages.InSession) -> Result:
        match request:
            case messages.GetPrompt():
                return self.prompt()
            case messages.Turn(prompt):
                said = "" if self.is_subagent else self.session.begin_turn(without_host_text(prompt))
                return {"text": said}
            case messages.Call(name, arguments):
                return self.session.call(name, arguments)
            case messages.Brief("memory-review") if self._origin == "guest":
                return {"text": injected(_NOT_FOR_GUESTS)}
            case messages.Brief(name, text):
                from boundmem.hosts.tasks import command_task

                return {"text": command_task(self.session, name, text, self._host)}
            case messages.Capture() if self._is_logged:
                self._capture(request)
            case messages.Compact() if not self.is_subagent:
                self.session.compact()
            case messages.Transcript(path) if self._is_logged:
                from boundmem.hosts.transcripts.live import capture_work

                capture_work(self.session, self._host, path)
        return {}

    def prompt(self) -> Result:
        return {"prompt": self.session.prompt, "check": "" if self.is_subagent else self.session.check}

    def new_notices(self) -> list[str]:
        notices = [] if self.is_subagent else list(self.session.notices)
        new, self.notices_told = notices[self.notices_told :], len(notices)
        return [printable(notice) for notice in new]

    def _capture(self, said: messages.Capture) -> None:
        self.session.capture(
            without_host_text(said.text) if said.role == "user" else said.text,
            role=said.role,
            speaker=said.speaker,
            at=said.at,
            final=said.final,
            argument=said.argument,
            failed=said.failed,
            origin=said.origin,
        )


class Bridge:
    def __init__(self) -> None:
        self._started: _OpenSession | None = None
        # The sessions that requests have named with `in`, least recently used first.
        self._named: dict[str, _OpenSession] = {}
        self._runs: dict[str, Steps] = {}

    def answer(self, line: bytes) -> bytes:
        try:
            return msgspec.json.encode(self._reply(messages.parse_request(line)))
        except BoundmemError as error:
            problem = str(error)
        except Exception as error:
            problem = f"A fault in boundmem ({type(error).__name__}: {error}). Check with: boundmem doctor"
        return msgspec.json.encode({"error": defused(problem)})

    def close(self) -> None:
        self._end_started()
        for name in list(self._named):
            self._end(name)

    @property
    def _current(self) -> _OpenSession:
        if not self._started:
            raise RefusedError('No session is open. Send "start" first.')
        return self._started

    def _reply(self, request: messages.Request) -> Result:
        if isinstance(request, messages.InSession):
            opened = self._open(request.within) if request.within else self._current
            return {"result": opened.handle(request), "notices": opened.new_notices()}
        match request:
            case messages.Start():
                result = self._start(request)
            case messages.End(name):
                return {"result": {}, "notices": self._end(name)}
            case messages.Tools():
                result = {"tools": definitions()}
            case messages.Commands():
                result = {"commands": [{"name": c.name, "description": c.description} for c in _commands()]}
            case messages.Command():
                result = self._begin_command(request)
            case messages.Resume(run, answer):
                result = self._advance(run, answer)
            case _:
                assert_never(request)
        return {"result": result, "notices": self._started.new_notices() if self._started else []}

    def _start(self, start: messages.Start) -> Result:
        _check_protocol(start)
        if not self._started or self._started.session.id != start.session:
            self._end_started()
            self._started = _OpenSession(start)
        # A host that asks again has given up on the first reply, and never saw its notices.
        self._started.notices_told = 0
        session = self._started.session
        return {"session": session.id, **self._started.prompt(), "tools": session.tools}

    def _end_started(self) -> None:
        started, self._started = self._started, None
        self._runs.clear()
        if started:
            started.session.close()

    def _open(self, start: messages.Start) -> _OpenSession:
        _check_protocol(start)
        if not start.session:
            raise RefusedError('"in" needs a "session".')
        known = self._named.pop(start.session, None)
        opened = self._named[start.session] = known or _OpenSession(start)
        if len(self._named) > MAX_OPEN_SESSIONS:
            self._end(next(iter(self._named)))
        return opened

    def _end(self, name: str) -> list[str]:
        """Close a named session, and return its last notices."""
        if not (opened := self._named.pop(name, None)):
            return []
        opened.session.close()
        return opened.new_notices()

    def _begin_command(self, typed: messages.Command) -> Result:
        command = next((each for each in _commands() if each.name == typed.name), None)
        if not command:
            raise RefusedError(f"There is no command /{typed.name}.")
        run = os.urandom(6).hex()
        session = self._current.session
        invocation = Invocation(session, typed.text.strip(), typed.tools, typed.interactive, typed.busy)
        self._runs[run] = _with_refusal_shown(command.run(invocation))
        return self._advance(run, None)

    def _advance(self, run: str, answer: bool | str | None) -> Result:
        steps = self._runs.pop(run, None)
        if not steps:
            raise RefusedError("That command is no longer running. Type it again.")
        try:
            effect = next(steps) if answer is None else steps.send(answer)
        except StopIteration:
            return {"run": run, "effect": None}
        self._runs[run] = steps
        return {"run": run, "effect": _safe(effect)}


def _check_protocol(start: messages.Start) -> None:
    if start.v != messages.PROTOCOL:
        raise RefusedError(
            f"The adapter in {start.host} speaks version {start.v} of the bridge, and this boundmem "
            f"{messages.PROTOCOL}. Renew it with: boundmem install {start.host}"
        )


def _commands() -> tuple[SlashCommand, ...]:
    from boundmem.hosts.pi.commands import COMMANDS

    return COMMANDS


def _with_refusal_shown(steps: Steps) -> Steps:
    try:
        yield from steps
    except BoundmemError as refusal:
        yield Warn(str(refusal))


def _safe(effect: Effect) -> Effect:
    match effect:
        case Show(text) | Warn(text) | Confirm(text=text):
            return msgspec.structs.replace(effect, text=printable(text))
        case Send(text):
            return Send(defused(text))
    return effect
