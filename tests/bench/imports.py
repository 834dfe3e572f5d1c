"""Importing Claude Code's transcripts, beside parsing the same files with msgspec. Indexing is left out.

    python -m tests.bench.imports WORK_SESSIONS.jsonl [--megabytes 1000]
    python -m tests.bench.imports --transcripts ~/.claude/projects

The first form writes real sessions again as Claude Code records them, as often as the size needs. That data
set keeps no file contents, so what is read, searched and edited is taken from Python's standard library.
"""

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

USAGE = {
    "input_tokens": 3,
    "cache_creation_input_tokens": 1_204,
    "cache_read_input_tokens": 48_211,
    "cache_creation": {"ephemeral_5m_input_tokens": 1_204, "ephemeral_1h_input_tokens": 0},
    "output_tokens": 212,
    "service_tier": "standard",
}


def write_transcripts(data, folder, size):
    sessions = [json.loads(line)["turns"] for line in data.read_text(encoding="utf-8").splitlines()]
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = [file.read_text(encoding="utf-8")[:30_000] for file in modules]
    chance, written = random.Random(1), 0
    for number, turns in enumerate(itertools.cycle(sessions)):
        id, shift = str(uuid.UUID(int=number)), timedelta(days=-60 * (number // len(sessions)))
        envelope = {"isSidechain": False, "userType": "external", "cwd": f"/srv/project{number % 5}"}
        envelope |= {"sessionId": id, "version": "2.1.0", "gitBranch": "main", "entrypoint": "cli"}
        with (folder / f"{id}.jsonl").open("wb") as file:
            for turn in turns:
                at = (datetime.fromisoformat(turn["at"]) + shift).isoformat()
                for line in lines_of(turn, chance.choice(sources)):
                    ids = {"uuid": id, "parentUuid": id, "timestamp": at}
                    written += file.write(msgspec.json.encode(envelope | ids | line) + b"\n")
        if written >= size:
            return


def lines_of(turn, source):
    def reply(block):
        message = {"id": "msg_" + turn["ref"], "role": "assistant", "content": [block], "usage": USAGE}
        return {"type": "assistant", "requestId": "req_" + turn["ref"], "message": message}

    def user(content, **more):
        return {"type": "user", "message": {"role": "user", "content": content}, **more}

    if turn["role"] == "assistant":
        return [reply({"type": "text", "text": turn["text"]})]
    if turn["role"] != "tool":
        return [user(turn["text"], isCompactSummary=turn["role"] == "summary")]
    tool, argument, output = turn["tool"], turn["argument"], turn["text"]
    given, details = {"command": argument}, {"stdout": output, "stderr": "", "interrupted": False}
    if tool == "Read":
        given, output = {"file_path": argument}, output or source[:8_000]
        details = {"type": "text", "file": {"filePath": argument, "content": output}}
    elif tool in ("Edit", "Write"):
        given = {"file_path": argument, "old_string": source[:400], "new_string": source[400:900]}
        output, details = output or f"The file {argument} has been updated.", given | {"originalFile": source}
    elif tool in ("Grep", "Glob"):
        given, output = {"pattern": argument}, output or source[:1_000]
        details = {"mode": "content", "content": output}
    result = {
        "type": "tool_result",
        "tool_use_id": turn["ref"],
        "content": output,
        "is_error": turn["failed"],
    }
    call = {"type": "tool_use", "id": turn["ref"], "name": tool, "input": given}
    return [reply(call), user([result], toolUseResult=details)]


def measure(what, transcripts, home):
    """In a process of its own, so that the peak memory is this job's."""
    from boundmem.folder.folder import Folder
    from boundmem.hosts.transcripts.importing import plan

    started, count = time.process_time(), 0
    if what == "parse":
        decode = msgspec.json.Decoder().decode
        for path in transcripts.rglob("*.jsonl"):
            with path.open("rb") as file:
                count += sum(1 for line in file if line.strip() and decode(line))
    else:
        planned = plan("claude-code", Folder.open(home), transcripts)
        if count := planned.new:
            planned.apply()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([time.process_time() - started, peak / 1e6, count]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--megabytes", type=int, default=1_000)
    parser.add_argument("--transcripts", type=Path)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure(options.measure[0], options.transcripts, options.measure[1])
    if not (options.data or options.transcripts):
        parser.error("give the data set, or --transcripts")
    with tempfile.TemporaryDirectory() as scratch:
        transcripts = options.transcripts or Path(scratch, "projects")
        if not options.transcripts:
            transcripts.mkdir()
            write_transcripts(options.data, transcripts, options.megabytes * 10**6)
        print(f"{sum(os.path.getsize(file) for file in transcripts.rglob('*.jsonl')) / 1e6:,.0f} MB")
        parsing = None
        for what, unit in (("parse", "lines"), ("import", "new turns"), ("import again", "new turns")):
            command = [
                "-m",
                __spec__.name,
                "--transcripts",
                transcripts,
                "--measure",
                what,
                f"{scratch}/home",
            ]
            seconds, peak, count = json.loads(subprocess.check_output([sys.executable, *command]))
            parsing = parsing or seconds
            print(f"{what:13}{seconds:7.2f} s CPU {seconds / parsing:5.1f}× {peak:5.0f} MB {count:9,} {unit}")
    return None


if __name__ == "__main__":
    main()
