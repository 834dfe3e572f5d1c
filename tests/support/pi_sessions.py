"""Session files in pi's format, written without running pi."""

import json

from boundmem.places import agent_dir

START = 1_772_357_400


def message(role, content, second=0, **more):
    said = {"role": role, "content": content, "timestamp": (START + second) * 1000, **more}
    return {"type": "message", "message": said}


def write_session(session, *entries, cwd="/srv/shop"):
    file = agent_dir() / "sessions" / "--shop--" / f"2026-03-01T09-30-00-000Z_{session}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    header = {"type": "session", "version": 3, "id": session, "cwd": str(cwd)}
    file.write_text("".join(json.dumps(entry) + "\n" for entry in (header, *entries)))
    return file
