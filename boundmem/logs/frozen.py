"""Each session's frozen prompt, kept in the home so that it outlives the process that made it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from boundmem import places
from boundmem.disk.atomic import read_if_present, stage
from boundmem.places import Home


def kept_prompt(home: Home, session: str) -> str | None:
    return _read(home.session_file(places.KEPT_PROMPTS, session))


def keep_prompt(home: Home, session: str, prompt: str) -> str:
    """Gives the prompt that holds: of two processes that start one session, the first wins."""
    path = home.session_file(places.KEPT_PROMPTS, session)
    staged = stage(path, json.dumps({"v": 1, "prompt": prompt}, ensure_ascii=False).encode(), durable=False)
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
    """The prompt of the session that started last."""
    paths = sorted(home.files(places.KEPT_PROMPTS), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return next((prompt for path in paths if (prompt := _read(path)) is not None), None)


def prompt_in(data: bytes) -> str | None:
    """The prompt in a kept file's bytes, or None if they are damaged."""
    with suppress(ValueError, KeyError, TypeError):
        prompt = json.loads(data)["prompt"]
        if isinstance(prompt, str):
            return prompt
    return None


def _read(path: Path) -> str | None:
    with suppress(OSError):
        return prompt_in(read_if_present(path) or b"")
    return None
