"""Paraphrases in other languages: python -m tests.bench.recall_languages [MODEL ...]

Each language has a home of model-written facts, and a question for each in other words. A MODEL is a folder
or a downloaded model. Each cell counts the questions whose fact is the first hit.
"""

import sys

from boundmem import Memory
from tests.bench.recall_quality import home_with
from tests.support.basics import cases


def first_places(rows, mode, **settings):
    turns = [
        {"session": fact, "ref": fact, "text": fact, "at": "2026-03-01T09:00:00+00:00"} for fact, _ in rows
    ]
    with home_with(turns, mode, **settings) as root:
        memory = Memory.open(root)
        return sum(hit.text == fact for fact, question in rows for hit in memory.search(question, 1, mode))


if __name__ == "__main__":
    ways = {"keyword": ("keyword", {}), "the default model": ("semantic", {})}
    ways |= {model: ("semantic", {"embeddingModel": model}) for model in sys.argv[1:]}
    for name, (mode, settings) in ways.items():
        cells = [
            f"{language} {first_places(rows, mode, **settings)} of {len(rows)}"
            for language, rows in cases("languages")["languages"].items()
        ]
        print(f"{name}: {', '.join(cells)}", flush=True)
