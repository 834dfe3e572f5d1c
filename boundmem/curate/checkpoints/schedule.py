"""When a session is checkpointed: every few turns, on compaction, on shutdown, and else at the next start.

Plain rules run in a thread with a short deadline. A configured model is asked by a background process.
Whatever does not finish stays due. Every hook loads this file, so it imports little.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from boundmem import places
from boundmem.curate.checkpoints.problems import last_problem, reporting
from boundmem.disk.atomic import overwrite, read_if_present, rename
from boundmem.disk.lock import is_held
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.turn import Turn, as_logged

# Messages of the user and of the agent: five exchanges.
EVERY = 10
_SESSIONS_AT_START = 8
_SECONDS, _COMPACTION_SECONDS = 1.0, 5.0
_WORKER_START_SECONDS = 10


class Schedule:
    def __init__(self, folder: Folder, session: str, *, restores: bool = True) -> None:
        """`restores` is true if the host restores the transcript, and any recap in it, on a resume."""
        self._folder = folder
        self._session = as_logged(session)
        self._restores = restores
        self._due = Due(folder.home)
        self._given = folder.home.session_file(places.GIVEN_RECAPS, session)
        self._owed = folder.home.session_file(places.OWED_RECAPS, session)

    def started(self) -> None:
        """Catch up with sessions that were killed. Call it before a fresh prompt is made."""
        from boundmem.logs.checkpoints.log import Checkpoints

        with reporting(self._folder.home):
            self._run(self._due.sessions(_SESSIONS_AT_START))
            is_known = Checkpoints(self._folder.home).latest(self._session) or self._if_due()
            if is_known and not (self._restores and self._given.exists()):
                self._owe_recap()

    def captured(self, turn: Turn | None) -> None:
        if turn and turn.is_speech:
            with reporting(self._folder.home):
                if self._due.add(turn.session, turn.id) % EVERY == 0:
                    self._run([turn.session])

    def compacting(self) -> None:
        with reporting(self._folder.home):
            self._owe_recap()
            self._run(self._if_due(), is_compaction=True)

    def closing(self) -> None:
        with reporting(self._folder.home):
            self._run(self._if_due())

    def recap(self, project: str | None) -> str:
        """Return the session's summary and open items once after each resume or compaction, else ""."""
        with suppress(OSError):
            awaited = read_if_present(self._owed)
            if awaited is not None:
                from boundmem.curate.briefing import recap

                # Hold the recap back while the model is still summarising the turns before it.
                is_late = awaited.decode(errors="replace") in self._due.turns(self._session)
                if is_late and self._folder.config.model and not last_problem(self._folder.home):
                    return ""
                rename(self._owed, self._given)
                return recap(self._folder, self._session, project)
        return ""

    def problems(self) -> list[str]:
        """Return the failure that the person has not been told of yet, if there is one."""
        untold = self._folder.home.path(places.UNTOLD_PROBLEM)
        try:
            problem = untold.read_text("utf-8", "replace")
            untold.unlink()
        except OSError:
            return []
        return [problem]

    def _if_due(self) -> list[str]:
        """Return a list of just this session if it has turns due, else an empty one."""
        return [self._session] if self._due.turns(self._session) else []

    def _owe_recap(self) -> None:
        """Mark that the next turn gets a recap. The mark holds the last due turn, which it should cover."""
        overwrite(self._owed, "".join(self._due.turns(self._session)[-1:]).encode())

    def _run(self, sessions: Sequence[str], *, is_compaction: bool = False) -> None:
        if not sessions:
            return
        by_model = self._folder.config.model is not None
        work = self._by_worker(sessions) if by_model else lambda: self._by_rules(sessions)
        # If the process ends before the thread does, the turns stay due.
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        thread.join(_COMPACTION_SECONDS if is_compaction else 0 if by_model else _SECONDS)

    def _by_rules(self, sessions: Sequence[str]) -> None:
        from boundmem.curate.checkpoints.making import checkpoint

        with reporting(self._folder.home):
            self._folder.home.path(places.LAST_PROBLEM).unlink(missing_ok=True)
            for session in sessions:
                checkpoint(self._folder, session)

    def _by_worker(self, sessions: Sequence[str]) -> Callable[[], object]:
        """Start a worker, unless one is next in line already. Return a function that waits for it."""
        home = self._folder.home
        for session in sessions:
            overwrite(home.session_file(places.WANTED_CHECKPOINTS, session), b"")
        starting = home.path(places.NEXT_WORKER)
        with suppress(FileNotFoundError):
            if abs(time.time() - starting.stat().st_mtime) < _WORKER_START_SECONDS:
                return self._await_checkpoint
        if is_held(home.lock(places.NEXT_WORKER)):
            return self._await_checkpoint

        from boundmem.disk.background import start_in_background

        overwrite(starting, b"starting\n")
        return start_in_background("boundmem.curate.checkpoints.worker", home.root).wait

    def _await_checkpoint(self) -> None:
        deadline = time.monotonic() + _COMPACTION_SECONDS
        with suppress(OSError):
            while self._if_due() and time.monotonic() < deadline:
                time.sleep(0.05)
