"""`boundmem bridge`: one Session behind JSON lines on stdio, for hosts that cannot import boundmem.

Each line that is not blank gets exactly one reply, in order. No line and no fault ends the process: only
the end of its input does, which also closes the session.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, assert_never

import msgspec

from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.folder import Folder
from boundmem.hosts import messages
from boundmem.hosts.effects import Confirm, Effect, Invocation, Send, Show, SlashCommand, Steps, Warn
from boundmem.session import Session
from boundmem.store.screen import defused, printable
from boundmem.tools import definitions

Result = dict[str, Any]


def serve_stdio() -> None:
    # Only replies may reach stdout, so whatever a library prints goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(sys.stdin.buffer, replies)


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    bridge = Bridge()
    try:
        for line in _lines(requests):
            reply = bridge.answer(line)
            # A host that has left no longer reads, but the turns that it sent are still to be kept.
            with suppress(BrokenPipeError):
                replies.write(reply + b"\n")
                replies.flush()
    finally:
        bridge.close()


def _lines(requests: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only enough is kept to show that it is."""
    while line := requests.readline(messages.MAX_LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = requests.readline(2**16)
        if not line.isspace() or len(line) > messages.MAX_LINE_BYTES:
            yield line


class Bridge:
    def __init__(self) -> None:
        self._session: Session | None = None
        self._notices_told = 0
        self._runs: dict[str, Steps] = {}

    def answer(self, line: bytes) -> bytes:
        try:
            result = self._handle(messages.parse_request(line))
            return msgspec.json.encode({"result": result, "notices": self._new_notices()})
        except BoundmemError as error:
            problem = str(error)
        except Exception as error:
            problem = f"A fault in boundmem ({type(error).__name__}: {error}). Check with: boundmem doctor"
        return msgspec.json.encode({"error": defused(problem)})

    def close(self) -> None:
        session, self._session = self._session, None
        self._notices_told = 0
        self._runs.clear()
        if session:
            session.close()

    @property
    def session(self) -> Session:
        if not self._session:
            raise RefusedError('No session is open. Send "start" first.')
        return self._session

    def _handle(self, request: messages.Request) -> Result:
        match request:
            case messages.Start():
                return self._start(request)
            case messages.Turn(prompt):
                return {"text": self.session.begin_turn(prompt)}
            case messages.Call(name, arguments):
                return self.session.call(name, arguments)
            case messages.Capture(text, role, speaker, at, final):
                self.session.capture(text, role=role, speaker=speaker, at=at, final=final)
                return {}
            case messages.Compact():
                self.session.compact()
                return {}
            case messages.Tools():
                return {"tools": definitions()}
            case messages.Commands():
                return {"commands": [{"name": c.name, "description": c.description} for c in _commands()]}
            case messages.Command():
                return self._begin_command(request)
            case messages.Resume(run, answer):
                return self._advance(run, answer)
            case _:
                assert_never(request)

    def _start(self, start: messages.Start) -> Result:
        if start.v != messages.PROTOCOL:
            raise RefusedError(
                f"The adapter in {start.host} speaks version {start.v} of the bridge, and this boundmem "
                f"{messages.PROTOCOL}. Renew it with: boundmem install {start.host}"
            )
        if not self._session or self._session.id != start.session:
            self.close()
            self._session = Session(
                Folder.open(),
                cwd=start.cwd,
                id=start.session,
                host=start.host,
                parent=start.parent,
                host_prompt=start.host_prompt,
            ).start()
        # A host that asks again has given up on the first reply, and never saw its notices.
        self._notices_told = 0
        session = self._session
        return {
            "session": session.id,
            "prompt": session.prompt,
            "check": session.check,
            "tools": session.tools,
        }

    def _begin_command(self, typed: messages.Command) -> Result:
        command = next((each for each in _commands() if each.name == typed.name), None)
        if not command:
            raise RefusedError(f"There is no command /{typed.name}.")
        run = os.urandom(6).hex()
        invocation = Invocation(self.session, typed.text.strip(), typed.tools, typed.interactive, typed.busy)
        self._runs[run] = _with_refusal_shown(command.run(invocation))
        return self._advance(run, None)

    def _advance(self, run: str, answer: bool | None) -> Result:
        steps = self._runs.pop(run, None)
        if not steps:
            raise RefusedError("That command is no longer running. Type it again.")
        try:
            effect = next(steps) if answer is None else steps.send(answer)
        except StopIteration:
            return {"run": run, "effect": None}
        self._runs[run] = steps
        return {"run": run, "effect": _safe(effect)}

    def _new_notices(self) -> list[str]:
        notices = list(self._session.notices) if self._session else []
        new, self._notices_told = notices[self._notices_told :], len(notices)
        return [printable(notice) for notice in new]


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
