"""Each session's frozen prompt, kept in the home so that it outlives the process that made it.

Only the most recently active sessions keep their prompt, or any other file in `sessions/`.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from boundmem import places
from boundmem.disk.atomic import read_if_present, stage
from boundmem.places import Home
from boundmem.store.encoding import as_utf8

KEPT_SESSIONS = 200


def kept_prompt(home: Home, session: str) -> str | None:
    """Return the session's prompt, and mark the session as active."""
    path = home.session_file(places.KEPT_PROMPTS, session)
    with suppress(OSError):
        os.utime(path)
    return _read(path)


def keep_prompt(home: Home, session: str, prompt: str) -> str:
    """Save a session's prompt and return it. If another process saved one first, return that one."""
    with suppress(OSError):
        _make_room(home, session)
    path = home.session_file(places.KEPT_PROMPTS, session)
    staged = stage(path, msgspec.json.encode({"v": 1, "prompt": prompt}), durable=False)
    try:
        os.link(staged.temp, path)
    except OSError:
        if (first := _read(path)) is not None:
            return first
        staged.publish()
    finally:
        staged.discard()
    return prompt


def latest_prompt(home: Home) -> str | None:
    """Return the prompt of the session that was active last."""
    paths = sorted(home.files(places.KEPT_PROMPTS), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return next((prompt for path in paths if (prompt := _read(path)) is not None), None)


def prompt_in(data: bytes) -> str | None:
    """Return the prompt in a kept file's bytes, or None if they are damaged."""
    with suppress(ValueError, KeyError, TypeError):
        prompt = msgspec.json.decode(as_utf8(data))["prompt"]
        if isinstance(prompt, str):
            return prompt
    return None


def _make_room(home: Home, session: str) -> None:
    """Delete the files of the sessions that have been idle longest. Any other file is left alone."""
    files: dict[str, list[os.DirEntry[str]]] = {}
    with os.scandir(home.sessions) as entries:
        for entry in entries:
            if ours := re.match(r"\.?([0-9a-f]{24})\.", entry.name):
                files.setdefault(ours[1], []).append(entry)
    files.pop(places.session_name(session), None)
    if len(files) >= KEPT_SESSIONS:
        idle = sorted(files.values(), key=lambda group: max(map(_last_active, group)))
        for entry in (entry for group in idle[: 1 - KEPT_SESSIONS] for entry in group):
            with suppress(OSError):
                os.unlink(entry)


def _last_active(entry: os.DirEntry[str]) -> float:
    with suppress(OSError):
        if (changed := entry.stat().st_mtime) <= time.time():
            return changed
        # A file from a clock that was ahead would otherwise outrank every later session.
        os.utime(entry)
        return time.time()
    return 0


def _read(path: Path) -> str | None:
    with suppress(OSError):
        return prompt_in(read_if_present(path) or b"")
    return None
