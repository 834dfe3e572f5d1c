"""One conversation of one agent. Every host is a thin adapter over this; it only wires the parts below.

Building a session reads nothing, and each part is imported when first used: a hook is a new process
for every event, and pays only for what that event needs.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from boundmem.config import is_off_the_record
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.logs.frozen import keep_prompt, kept_prompt
from boundmem.logs.injected import injected
from boundmem.store.screen import without_private

if TYPE_CHECKING:
    from datetime import datetime

    from boundmem.curate.checkpoints.schedule import Schedule
    from boundmem.curate.page_schedule import PageSchedule
    from boundmem.logs.turn import Recalled
    from boundmem.logs.turns import TurnLog
    from boundmem.recall.hits import Hit
    from boundmem.recall.turn.answers import Answer
    from boundmem.recall.turn.per_turn import Recall
    from boundmem.tools.call import Caller


class Session:
    """Get one from `Memory.session()`. Members that docs/python.md does not list serve our own hosts."""

    def __init__(
        self,
        folder: Folder,
        cwd: str | os.PathLike[str] | None = None,
        id: str | None = None,
        host: str = "python",
        parent: str | None = None,
        host_prompt: str = "",
        one_shot: bool = False,
        origin: str | None = None,
        kept: bool = True,
    ) -> None:
        """`origin` is that of the user's turns. `kept` is false if the host does not keep the session."""
        self.folder = folder
        self.id = id or os.urandom(8).hex()
        self.cwd = cwd
        self._notices: list[str] = []
        self._greeting_due = False
        self._host = host
        self._parent = parent
        self._host_prompt = host_prompt
        # This process serves one event and exits, so it loads no model and starts no thread.
        self._one_shot = one_shot
        self._origin = origin
        self._is_person = origin in (None, "person")
        self._kept = kept
        # The lines recalled for this turn. They are logged with the request, or else with the answer.
        self._recalled: tuple[Recalled, ...] = ()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> Self:
        """Freeze the prompt now, so that no write of this session gets into it."""
        _ = self.prompt
        if self._parent:
            _ = self._recall
        return self

    @cached_property
    def project(self) -> str | None:
        from boundmem.logs.project import project_id

        return None if self.cwd is None else project_id(self.folder.home, self.folder.directory, self.cwd)

    @property
    def why_not_captured(self) -> str | None:
        """None if this session's turns are kept. Memory is read either way."""
        if not self._kept:
            return "the host does not keep this session"
        return self.folder.config.capture.why_off(self.cwd)

    @cached_property
    def prompt(self) -> str:
        """The text for the system prompt: the same bytes for the whole session, resumes included."""
        self._greeting_due = True
        home = self.folder.home
        kept = kept_prompt(home, self.id)
        if not self._parent and self._pages:
            self._notices += self._pages.started()
        self._checkpoints.started()
        if kept is not None:
            return kept
        prompt = (self._parent and kept_prompt(home, self._parent)) or self._fresh_prompt()
        # A home that cannot be written must not stop the session from starting.
        with suppress(OSError):
            prompt = keep_prompt(home, self.id, prompt)
        return prompt

    @property
    def notices(self) -> list[str]:
        """Messages for the person, not the model. The list grows; a host shows the new ones."""
        # News is told once, so it is gathered only for a host that asks, and only at the start.
        if self._greeting_due:
            from boundmem.upkeep.greeting import greeting

            self._greeting_due = False
            told = greeting(self.folder, is_person=self._is_person)
            self._notices[:0] = [line for line in told if line not in self._notices]
            if self._one_shot:
                self._advise_a_dream()
        self._notices += self._checkpoints.problems()
        if self._answer:
            self._notices += self._answer.so_far()
        return self._notices

    @property
    def tools(self) -> list[dict[str, Any]]:
        """The tool definitions, each with a `name`, a `description` and JSON-schema `parameters`."""
        from boundmem.tools import definitions

        return definitions()

    def call(self, name: str, arguments: object = None) -> dict[str, Any]:
        """Run a tool. It never raises: a refusal has `"success": False` and an `"error"`."""
        from boundmem.tools import call_tool

        return call_tool(self._caller, name, arguments)

    @property
    def check(self) -> str:
        from boundmem.tools.guidance import MEMORY_CHECK

        return injected(MEMORY_CHECK)

    def recall(self, prompt: str) -> list[Hit]:
        """Return the hits worth giving for this prompt; often none."""
        return self._recall.hits(without_private(prompt))

    def begin_turn(self, prompt: str) -> str:
        """Start a turn. Return the recap and the recalled lines, which may stay in the transcript."""
        if "_caller" in vars(self):
            self._caller.refusals_in_a_row = 0
        prompt = without_private(prompt)
        recalled = self._recall.give(prompt)
        self._recalled = self._recall.given
        if self._answer:
            self._notices += self._answer.begin(prompt, recalled.splitlines())
        self._notices += self._recall.notices
        self._recall.notices.clear()
        # A hook advises with the greeting instead, since reading the stores would slow each turn.
        # A turn without a prompt is a command of ours, such as /dream itself.
        if prompt and not self._one_shot:
            self._advise_a_dream()
        return injected("\n".join(filter(None, [self._checkpoints.recap(self.project), recalled])))

    def context(self, prompt: str) -> str:
        """Start a turn. Return the text to put beside the user's message."""
        return "\n".join(filter(None, [self.check, self.begin_turn(prompt)]))

    def capture(
        self,
        text: str,
        role: str = "user",
        speaker: str | None = None,
        at: datetime | None = None,
        ref: str | None = None,
        *,
        final: bool | None = None,
        argument: str | None = None,
        failed: bool = False,
        origin: str | None = None,
    ) -> None:
        """Log a finished message, so that later sessions can find it.

        `final` tells the answer checks whether an assistant's message is the last of its turn.
        A tool call has its tool as `speaker`, and its command or path as `argument`.
        A user's turn is the person's, unless its `origin` is "script" or "guest".
        """
        if not self.why_not_captured:
            takes_recalled = role == "user" or (role == "assistant" and final is not False)
            turn = self._turns.capture(
                text,
                session=self.id,
                project=self.project,
                role=role,
                speaker=speaker,
                at=at,
                ref=ref,
                argument=argument,
                failed=failed,
                host=self._host,
                origin=origin or self._origin,
                recalled=self._recalled if takes_recalled else (),
            )
            if takes_recalled:
                self._recalled = ()
            if turn and self._pages:
                self._notices += self._pages.captured(turn, final)
            self._checkpoints.captured(turn)
        elif role == "user" and is_off_the_record():
            self._keep_out_of_imports()
        if self._answer:
            self._notices += self._answer.hear(text, role, final)

    def compact(self) -> None:
        """Call it before the host compacts the conversation."""
        self._recall.compacted()
        self._checkpoints.compacting()

    def close(self) -> None:
        """End the session. It can be resumed by its id."""
        if self._answer:
            self._notices += self._answer.end()
        if self._pages:
            self._notices += self._pages.write([self.id])
        self._checkpoints.closing()

    @cached_property
    def _answer(self) -> Answer | None:
        if not self.folder.config.recall.answer_checks:
            return None
        from boundmem.recall.turn.answers import Answer

        return Answer()

    @cached_property
    def _checkpoints(self) -> Schedule:
        from boundmem.curate.checkpoints.schedule import Schedule

        # Our hosts restore the transcript on a resume; someone's own program may not.
        return Schedule(self.folder, self.id, restores=self._host != "python")

    @cached_property
    def _turns(self) -> TurnLog:
        from boundmem.logs.turns import TurnLog

        return TurnLog(self.folder.home, self.folder.config.capture)

    @cached_property
    def _recall(self) -> Recall:
        from boundmem.curate.headings import without_continuity
        from boundmem.recall.turn.per_turn import Recall

        def in_prompt() -> str:
            return without_continuity(kept_prompt(self.folder.home, self.id) or "") + self._host_prompt

        return Recall(
            self.folder, self.id, self.project, in_prompt, parent=self._parent, one_shot=self._one_shot
        )

    @cached_property
    def _caller(self) -> Caller:
        from boundmem.tools.call import Caller

        return Caller(self.folder.in_session(self.id), f"tool:{self._host}", self.project, self.id)

    @cached_property
    def _pages(self) -> PageSchedule | None:
        if not self.folder.config.capture.sync:
            return None
        from boundmem.curate.page_schedule import PageSchedule

        return PageSchedule(self.folder)

    def _keep_out_of_imports(self) -> None:
        """The host's transcript does not show that capture was off, so the session's id is marked."""
        from boundmem.logs.turn import as_logged
        from boundmem.upkeep.forgotten import forget_session

        with suppress(OSError, StorageError):
            forget_session(self.folder, as_logged(self.id))

    def _advise_a_dream(self) -> None:
        from boundmem.curate.dream.advice import advise

        if self._is_person:
            self._notices += filter(None, [advise(self.folder, self.id, self._host)])

    def _fresh_prompt(self) -> str:
        from boundmem.tools.prompt import compose_prompt

        with suppress(StorageError):
            self._turns.expire()
        composed = compose_prompt(self.folder, self.project, self._host_prompt)
        self._notices += composed.warnings
        return composed.text
