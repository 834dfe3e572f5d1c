"""Speed at 100,000 turns: python -m tests.bench.recall_speed LOCOMO.json [--modes keyword semantic]

The turns are the conversations, repeated in new sessions. The peer is a bare FTS5 table of the same turns,
asked for its best five by BM25 with the question's words less its stop words. The two take turns.
"""

import subprocess
import sys
import time
from itertools import count, islice
from pathlib import Path
from statistics import median

from boundmem import Memory
from tests.bench.recall_data import read_conversations
from tests.bench.recall_quality import bare_search, bench_parser, home_with
from tests.bench.stores import PEAK_MEMORY, environment, report
from tests.support.basics import configure
from tests.support.recall import model_folders

TURNS = 100_000
SEARCHER = """
import sys
from boundmem import Memory
memory = Memory.open()
for question in sys.argv[2:]:
    memory.search(question, mode=sys.argv[1])
"""


def repeated(conversations, total):
    turns = (
        turn | {"session": f"{copy} {conversation['id']} {turn['session']}"}
        for copy in count()
        for conversation in conversations
        for turn in conversation["turns"]
    )
    return list(islice(turns, total))


def time_calls(contenders, arguments):
    times = {name: [] for name in contenders}
    for argument in arguments:
        for name, call in contenders.items():
            start = time.perf_counter()
            call(argument)
            times[name].append(time.perf_counter() - start)
    return {name: median(values) * 1000 for name, values in times.items()}


def report_search(root, mode, bare, questions):
    memory = Memory.open(root)
    start = time.perf_counter()
    memory.search("warm", mode=mode)
    print(f"{mode}, first search, which builds what is missing: {time.perf_counter() - start:.1f} s")
    times = time_calls({"ours": lambda text: memory.search(text, mode=mode), "bare FTS5": bare}, questions)
    report(f"{mode} search", times, "ours", "bare FTS5", 1.2 if mode == "keyword" else 5)
    command = [sys.executable, "-c", PEAK_MEMORY, sys.executable, "-c", SEARCHER, mode, *questions[:30]]
    peak = float(subprocess.check_output(command, env=environment(root, BOUNDMEM_HOME=root)))
    print(f"{mode}, peak memory: {peak:.0f} MB (target {150 if mode == 'keyword' else 500})")


def report_long_prompt(root, turns, questions):
    session = Memory.open(root).session()
    pasted = " ".join(turn["text"] for turn in turns[:2000])[:100_000]
    contenders = {
        "100 KB": lambda text: session.recall(f"{pasted}\n{text}"),
        "a short prompt": session.recall,
    }
    report("recall, 100 KB prompt", time_calls(contenders, questions), "100 KB", "a short prompt", 3)


def report_capture(root, turns):
    with home_with(turns[:1000], "keyword") as small:
        homes = {"at 100,000": root, "at 1,000": small}
        contenders = {name: Memory.open(home).session().capture for name, home in homes.items()}
        times = time_calls(contenders, [turn["text"] for turn in turns[:300]])
    report("capture at 100,000 turns", times, "at 100,000", "at 1,000", 1.2)


def main(data, modes):
    conversations = read_conversations(data)
    turns = repeated(conversations, TURNS)
    questions = [asked["question"] for conversation in conversations for asked in conversation["questions"]][
        ::5
    ]
    with home_with(turns, "keyword") as name:
        root = Path(name)
        bare = bare_search(turns, root / "bare.sqlite")
        for mode in modes:
            configure(root, recall={} if mode == "keyword" else model_folders())
            report_search(root, mode, bare, questions)
        (root / "config.json").unlink()
        report_long_prompt(root, turns, questions)
        report_capture(root, turns)


if __name__ == "__main__":
    options = bench_parser(__doc__).parse_args()
    main(options.data, options.modes)
