"""A session's start and a prompt's hook with 5,000 session pages, beside none: python -m tests.bench.pages

Both run as cold processes, in turns, and the ratio is the median of the pairs' ratios of CPU time. Both homes
have `capture.sync` on, and ten sessions of their own. The pages are another device's, spread evenly over
`--projects`. With `--sessions FILE`, their text and the prompts come from real sessions (docs/benchmarks.md).
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from boundmem import Memory
from boundmem.hosts.hooks.settings import hook_command
from boundmem.logs.sessions import page
from boundmem.logs.turn import Turn
from boundmem.places import Home
from tests.bench.hook import chatter
from tests.bench.recall_replay import read_lines
from tests.support.basics import configure

PAGES = 5000
ROUNDS = 30
OWN_SESSIONS = 10


def conversations(path):
    """Lists of (role, text)."""
    if path:
        rows = (session["turns"] for session in read_lines(path))
        return [
            [(t["role"], t["text"]) for t in turns if t["role"] == "user" or t.get("final")] for turns in rows
        ]
    chance = random.Random(0)

    def exchange():
        return [("user", chatter(chance)), ("assistant", " ".join(chatter(chance) for _ in range(5)))]

    return [[said for _ in range(chance.randint(1, 8)) for said in exchange()] for _ in range(500)]


def write_page(directory, number, said, project):
    at = datetime.now(UTC) - timedelta(hours=PAGES + 2 * ROUNDS - number)
    turns = [
        Turn(v=1, id="", session=f"far-{number}", project=project, role=role, at=at, text=text, host="pi")
        for role, text in said
    ]
    text = page.new_page(turns[0], "desktop", project_link=True)
    path = directory / page.page_name(turns[0], said[0][1], page.tag("desktop", turns[0].session)[:4])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page.appended(page.head_of(text), text, turns), encoding="utf-8")


def cpu(command, home, payload=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    env = os.environ | {"BOUNDMEM_HOME": str(home.root)}
    done = subprocess.run(
        command, input=json.dumps(payload), capture_output=True, text=True, check=True, env=env
    )
    # On a busy machine, a session's end may overrun its 1.2 s.
    assert "Could not" not in done.stderr or "SessionEnd" in command, done.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000, done.stdout


def measure(homes, cwd, talks, arrive):
    times = defaultdict(list)
    for number in range(ROUNDS):
        first, *_, last = [text[:2000] for role, text in talks[-1 - number] if role == "user"] * 2
        steps = [
            ("start, after a page arrived", "SessionStart", "one", ""),
            ("prompt", "UserPromptSubmit", "one", first),
            ("end", "SessionEnd", "one", ""),
            ("start", "SessionStart", "two", ""),
            ("prompt", "UserPromptSubmit", "two", last),
            ("prompt, after a page arrived", "UserPromptSubmit", "two", first),
            ("end", "SessionEnd", "two", ""),
        ]
        for step, event, session, prompt in steps:
            if step.endswith("arrived"):
                arrive(2 * number + (session == "two"))
                time.sleep(0.05)
            payload = {"session_id": f"{session}-{number}", "cwd": str(cwd), "prompt": prompt}
            (none, _), (pages, printed) = (
                cpu(hook_command(event, "codex", home), home, payload) for home in homes.values()
            )
            assert event != "SessionStart" or "Asked: " in printed, printed
            times[step].append((none, pages, pages / none))
    for step, rows in times.items():
        none, pages, ratio = map(median, zip(*rows, strict=True))
        print(f"{step:<30}{none:6.0f} ms with none {pages:6.0f} ms with pages {ratio:5.2f}x")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sessions")
    parser.add_argument("--projects", type=int, default=10)
    options = parser.parse_args()
    talks = conversations(options.sessions)
    # The last conversations only give prompts, so that none finds itself.
    known = talks[:-ROUNDS]
    with tempfile.TemporaryDirectory() as name:
        (cwd := Path(name, "shop")).mkdir()
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=name, PYTHONPYCACHEPREFIX=str(Path(name, "pyc")))
        homes = {
            label: Home(configure(Path(name, label), capture={"sync": True})) for label in ("none", "pages")
        }
        for home in homes.values():
            for said in known[:OWN_SESSIONS]:
                with Memory.open(home.root).session(cwd=cwd) as session:
                    for role, text in said:
                        session.capture(text, role=role)
        projects = [session.project, *(f"other{n}-1a2b3c4d" for n in range(1, options.projects))]
        directory = homes["pages"].default_directory
        for number in range(PAGES):
            write_page(directory, number, known[number % len(known)], projects[number % len(projects)])
        size = sum(path.stat().st_size for path in directory.glob("sessions/*"))
        print(f"{PAGES:,} pages, {size / 1e6:.0f} MB, in {len(projects)} projects")
        for command in (["index", "rebuild"], ["sessions"]):
            took = [cpu([sys.executable, "-m", "boundmem", *command], home)[0] for home in homes.values()]
            print(f"boundmem {' '.join(command)}: {took[1] / 1000:.1f} s")
        measure(homes, cwd, talks, lambda n: write_page(directory, PAGES + n, known[n], projects[0]))


if __name__ == "__main__":
    main()
