"""The one `boundmem bridge` of a Hermes process: one request at a time, and never an endless wait.

All sessions share it, because Hermes's API server makes a provider for each request and never shuts it
down. A bridge that dies or hangs is replaced at the next request. A request is never sent twice.
"""

import atexit
import json
import os
import queue
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from agent.runtime_cwd import resolve_agent_cwd

_PROTOCOL = 1
_PATIENCE_SECONDS = 30
# Hermes's Python has other versions of our dependencies.
_NOT_PASSED_ON = ("PYTHONPATH", "PYTHONHOME")

Reply = dict[str, Any]


def session_named(session: str, parent: str | None = None, *, subagent: bool = False) -> dict[str, Any]:
    """Build the `in` field of a request, which names its session."""
    named = {"v": _PROTOCOL, "host": "hermes", "session": session, "parent": parent, "subagent": subagent}
    with suppress(OSError):
        named["cwd"] = str(resolve_agent_cwd())
    return named


class Connection:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bridge: _Bridge | None = None
        atexit.register(self._close)

    def ask(self, request: dict[str, Any]) -> Reply:
        """Return the bridge's reply. A fault is a reply too, with an `error` that names the way out."""
        with self._lock:
            if not self._bridge or self._bridge.process.poll() is not None:
                try:
                    self._bridge = _Bridge()
                except (OSError, ValueError, LookupError, TypeError) as error:
                    return {"error": f"It could not start ({error}). Renew it with: boundmem install hermes"}
            return self._bridge.ask(request)

    def _close(self) -> None:
        if self._bridge:
            self._bridge.close()


class _Bridge:
    def __init__(self) -> None:
        launch = json.loads(Path(__file__).with_name("install.json").read_bytes())
        env = {name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON}
        # In a session of its own (on Windows, a hidden console), so that Ctrl-C stops only the agent.
        self.process = subprocess.Popen(
            launch["command"],
            env=env | launch["env"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self.process.stdin and self.process.stdout
        self._requests = self.process.stdin
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(self.process.stdout,), daemon=True).start()

    def ask(self, request: dict[str, Any]) -> Reply:
        # Killing it ends both waits: for a full pipe, and for the reply.
        deadline = threading.Timer(_PATIENCE_SECONDS, self.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()
            return dict(json.loads(self._replies.get()))
        except BaseException as error:
            # Its late reply would be taken for the next request's.
            self.process.kill()
            self.process.wait()
            if not isinstance(error, OSError | ValueError):
                raise
            return {"error": "It stopped answering. Check with: boundmem doctor"}
        finally:
            deadline.cancel()

    def close(self) -> None:
        """Close the bridge's input, which ends its sessions. A slow bridge is left to finish."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self._requests.close()
            self.process.wait(5)

    def _read(self, replies: IO[bytes]) -> None:
        with replies:
            for line in replies:
                self._replies.put(line)
        self._replies.put(b"")
