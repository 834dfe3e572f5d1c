"""The hooks as cold processes over 100,000 turns, beside bare Python: python -m tests.bench.hook

`python -c pass` runs just before each hook, so a busy machine slows both alike, and their means are compared.
Every prompt asks for a fact in the log, and the hook must recall it. A short follow-up comes after each.
Bytecode is cached.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from pydoc_data.topics import topics
from statistics import mean

from boundmem import Memory
from boundmem.config import CaptureConfig
from boundmem.hosts.hooks.settings import hook_command
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from boundmem.places import Home
from tests.support.basics import configure

TURNS = 100_000
SESSION_TURNS = 6
TURN = ["UserPromptSubmit", "Stop"]
# Real technical English, with its natural word frequencies, that every Python has.
WORDS = re.findall(r"[a-z]{2,}", " ".join(topics.values()).lower())
SERVICES = [f"{first}{vowel}{last}osvc" for first in "bdfgklmnprst" for vowel in "aeiou" for last in "kr"]
FACTS = {service: 5000 + number for number, service in enumerate(SERVICES)}


def chatter(chance):
    return " ".join(chance.choices(WORDS, k=chance.randint(8, 60))).capitalize() + "."


def fill(home, project):
    chance = random.Random(0)
    texts = [chatter(chance) for _ in range(TURNS)]
    for number, service in enumerate(SERVICES):
        texts[number * 800] = f"The {service} module listens on port {FACTS[service]}."
    session = Memory.open(home.root).session(cwd=project)
    TurnLog(home, CaptureConfig()).add(
        new_turn(text, session=str(number // 50), project=session.project)
        for number, text in enumerate(texts)
    )
    Memory.open(home.root).apply([{"action": "add", "content": chatter(chance)} for _ in range(30)])
    subprocess.run([sys.executable, "-m", "boundmem", "index", "rebuild"], check=True, capture_output=True)


def timed(command, payload=None):
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True)
    assert "Could not" not in done.stderr, done.stderr
    return (time.perf_counter() - start) * 1000, done.stdout


def measure(home, project, label, services):
    chance, times = random.Random(label), defaultdict(list)

    def run(name, event, payload):
        bare = timed([sys.executable, "-c", "pass"])[0]
        took, printed = timed(hook_command(event, "codex", home), payload)
        times[name].append((took, bare))
        return printed

    for number, service in enumerate(services):
        payload = {
            "session_id": f"{label}-{number // SESSION_TURNS}",
            "cwd": str(project),
            "prompt": f"Which port does the {service} module listen on?",
            "last_assistant_message": chatter(chance),
        }
        ends = {0: ["SessionStart", *TURN], SESSION_TURNS - 1: [*TURN, "SessionEnd"]}
        for event in ends.get(number % SESSION_TURNS, TURN):
            printed = run(event, event, payload)
            assert event != "UserPromptSubmit" or str(FACTS[service]) in printed, printed
            if event == "Stop":
                follow_up = payload | {"prompt": "yes, do that"}
                run("a short follow-up", TURN[0], follow_up)
                run(event, event, follow_up)
    print(label)
    for name, pairs in times.items():
        took, bare = map(mean, zip(*pairs, strict=True))
        print(f"  {name:<18}{took:6.1f} ms, bare Python {bare:.1f} ms {took / bare:5.1f}x")


def main():
    with tempfile.TemporaryDirectory() as name:
        home, project = Home(Path(name, "home")), Path(name, "project")
        subprocess.run(["git", "init", "-q", project], check=True)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=name, BOUNDMEM_HOME=str(home.root), PYTHONPYCACHEPREFIX=str(Path(name, "pyc")))

        session = Memory.open(Path(name, "empty")).session(cwd=project)
        tools, standing = len(json.dumps(session.tools)), len(session.prompt + session.check)
        print(f"Tools {tools:,} + instructions {standing:,} = {tools + standing:,} characters")

        fill(home, project)
        # One turn compiles the bytecode.
        for event in ("SessionStart", *TURN, "SessionEnd"):
            payload = {
                "cwd": str(project),
                "prompt": f"Where does {SERVICES[0]} listen?",
                "session_id": "warm",
            }
            timed(hook_command(event, "codex", home), payload)
        measure(home, project, "no config file", SERVICES[::2])
        configure(home.root, memoryCharLimit=9000)
        measure(home, project, "with a config file", SERVICES[1::2])


if __name__ == "__main__":
    main()
