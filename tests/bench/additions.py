"""An `add` with its look for related entries, beside Hermes Agent's: python -m tests.bench.additions

Both stores are three quarters full of model-written instructions, and each added text is a new one of the
same kind. The contenders take turns, each in a process of its own.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

from tests.bench.stores import OPEN_HERMES, OPEN_OURS, environment
from tests.support.basics import cases
from tests.support.programs import hermes_python

WITHOUT_FLAGS = "import boundmem.tools.memory as tool\ntool.flags = lambda *_: []\n"
ADDER = """
import json, sys, time
for line in sys.stdin:
    text = json.loads(line)
    clock, cpu = time.perf_counter(), time.process_time()
    result = call({"action": "add", "content": text})
    took = [time.perf_counter() - clock, time.process_time() - cpu]
    assert result["success"], result
    call({"action": "remove", "old_text": text})
    print(json.dumps(took), flush=True)
"""


def texts(name):
    return list(dict.fromkeys(row["text"] for row in cases(name) if row["outcome"] == "saved"))


def fill(directory):
    """The instructions are short, so three make an entry."""
    directory.mkdir(parents=True)
    sentences = [row["text"].rstrip(".") + "." for row in cases("remember_tuned") if len(row["text"]) > 20]
    entries = iter(" ".join(sentences[start : start + 3]) for start in range(0, len(sentences), 3))
    for name, cap in (("MEMORY.md", 8800), ("USER.md", 5500)):
        text = next(entries)
        while len(text) < cap * 0.75:
            text += f"\n§\n{next(entries)}"
        (directory / name).write_text(text, encoding="utf-8")


def main(root):
    contenders = {
        "Hermes": (hermes_python(), OPEN_HERMES, "HERMES_HOME", "memories"),
        "boundmem": (sys.executable, OPEN_OURS, "BOUNDMEM_HOME", "memory"),
        "without the look": (sys.executable, WITHOUT_FLAGS + OPEN_OURS, "BOUNDMEM_HOME", "memory"),
    }
    workers = {}
    for name, (python, code, variable, below) in contenders.items():
        fill(root / name / below)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = environment(root, **{variable: root / name})
        workers[name] = subprocess.Popen([python, "-c", code + ADDER], env=env, **pipes)
    times = {name: [] for name in workers}
    for text in texts("remember_unseen"):
        for name, worker in workers.items():
            print(json.dumps(text), file=worker.stdin, flush=True)
            times[name].append(json.loads(worker.stdout.readline()))
    peer = median(clock for clock, _ in times["Hermes"][1:])
    for name, (first, *later) in times.items():
        workers[name].communicate()
        clock, cpu = median(clock for clock, _ in later), mean(cpu for _, cpu in later)
        print(
            f"{name}: median {clock * 1000:.2f} ms ({clock / peer:.2f}x), mean CPU {cpu * 1000:.2f} ms; "
            f"a process's first add {first[1] * 1000:.0f} ms of CPU"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
