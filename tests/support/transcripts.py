"""The hosts' transcripts: those that real releases wrote for a scripted model, and lines made by hand."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from boundmem.config import CaptureConfig
from boundmem.hosts.transcripts import importing
from boundmem.logs.turns import TurnLog

RECORDED = Path(__file__).parents[1] / "fixtures" / "transcripts"
START = 1_772_357_400


def recorded(release, target):
    """Lay a release's transcripts out in `target`. Databases are kept as SQL, and small files as one list."""
    shutil.copytree(RECORDED / release, target, dirs_exist_ok=True)
    for dump in target.glob("*.sql"):
        run_sql(dump.with_suffix(".db"), dump.read_text(encoding="utf-8"))
    for listing in target.glob("files.jsonl"):
        for name, value in map(json.loads, listing.read_text(encoding="utf-8").splitlines()):
            write_lines(target / name, value)
    return target


def run_sql(file, script):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database:
        database.executescript(f"BEGIN; {script}; COMMIT")
    return file


def write_lines(file, *entries, mode="w"):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open(mode, encoding="utf-8") as lines:
        lines.writelines(json.dumps(entry) + "\n" for entry in entries)
    return file


def iso(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def claude(kind, content, second=0, **more):
    envelope = {"type": kind, "sessionId": "s1", "cwd": "/srv/shop", "timestamp": iso(second)}
    return envelope | {"message": {"role": kind, "content": content}} | more


def claude_call(tool, given, output, second, failed=False):
    id = f"call{second}"
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
    call = {"type": "tool_use", "id": id, "name": tool, "input": given}
    return [claude("assistant", [call], second), claude("user", [result], second + 0.5)]


def imported(host, folder, path=None):
    planned = importing.plan(host, folder, path)
    planned.apply()
    return planned


def logged(folder):
    return list(TurnLog(folder.home, CaptureConfig()))


def story(folder):
    """A line for each turn: "role: text", or for a tool call its name, argument and outcome."""
    return [
        f"{turn.speaker} {turn.argument}{' FAILED' * turn.failed}"
        if turn.role == "tool"
        else f"{turn.role}: {turn.text}"
        for turn in logged(folder)
    ]
