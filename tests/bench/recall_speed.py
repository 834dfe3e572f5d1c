"""Speed at 100,000 turns: python -m tests.bench.recall_speed LOCOMO.json [--modes keyword semantic]

The turns are the conversations, repeated in new sessions. The peer is a bare FTS5 table of the same turns,
asked for its best five by BM25 with the question's words less its stop words. The two take turns.
"""

import re
import sqlite3
import subprocess
import sys
import time
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median

import msgspec

from boundmem import Memory
from boundmem.folder.folder import Folder
from boundmem.language.vocabulary import STOP_WORDS
from tests.bench.recall_data import read_conversations
from tests.bench.recall_quality import bench_parser, home_with
from tests.bench.stores import PEAK_MEMORY, environment, report
from tests.support.basics import configure
from tests.support.recall import model_folders, write_note

TURNS = 100_000
NOTES = 5_000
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


def bare_search(path, turns):
    database = sqlite3.connect(path)
    with database:
        database.execute("CREATE VIRTUAL TABLE turns USING fts5 (text, tokenize = 'porter unicode61')")
        database.executemany("INSERT INTO turns VALUES (?)", [(turn["text"],) for turn in turns])

    def search(question):
        words = [f'"{word}"' for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
        statement = "SELECT text FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 5"
        return database.execute(statement, [" OR ".join(words)]).fetchall()

    return search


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
    report(f"{mode} search", times, "ours", "bare FTS5", 2 if mode == "keyword" else 5)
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


def report_hook(root, label, questions):
    """Each run is a new process that captures the prompt, indexes it, and recalls."""
    Memory.open(root).search("warm")
    env = environment(root, BOUNDMEM_HOME=root)
    event = {"session_id": "hooked", "cwd": str(root), "hook_event_name": "UserPromptSubmit"}

    def hook(question):
        command = [sys.executable, "-m", "boundmem", "hook", "UserPromptSubmit"]
        sent = msgspec.json.encode(event | {"prompt": question})
        subprocess.run(command, input=sent, env=env, check=True, capture_output=True)

    def python(question):
        subprocess.run([sys.executable, "-c", "pass"], env=env, check=True, capture_output=True)

    times = time_calls({"ours": hook, "bare Python": python}, questions[:40])
    report(f"cold hook, {label}", times, "ours", "bare Python", 8)


def main(data, modes):
    conversations = read_conversations(data)
    turns = repeated(conversations, TURNS)
    questions = [asked["question"] for conversation in conversations for asked in conversation["questions"]][
        ::5
    ]
    with home_with(turns, "keyword") as name:
        root = Path(name)
        bare = bare_search(root / "bare.sqlite", turns)
        for mode in modes:
            configure(root, recall={} if mode == "keyword" else model_folders())
            report_search(root, mode, bare, questions)
        (root / "config.json").unlink()
        report_long_prompt(root, turns, questions)
        report_capture(root, turns)
        report_hook(root, "100,000 turns", questions)
        folder = Folder.open(root)
        for number, turn in zip(range(NOTES), cycle(turns)):
            write_note(folder, f"topics/group-{number % 50}/note-{number}.md", turn["text"])
        report_hook(root, "and 5,000 notes", questions)


if __name__ == "__main__":
    options = bench_parser(__doc__).parse_args()
    main(options.data, options.modes)
