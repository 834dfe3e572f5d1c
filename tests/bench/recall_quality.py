"""How often search finds the evidence: python -m tests.bench.recall_quality LOCOMO.json [--modes keyword ...]

hit@5 is the share of all questions with an evidence turn among the first five hits. Each conversation
has a home of its own, filled and searched through the public API. The peer is a plain FTS5 table of the
same turns, asked for its best five by BM25 with the question's words less its stop words.
"""

import argparse
import re
import sqlite3
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from boundmem import Memory
from boundmem.language.vocabulary import STOP_WORDS
from tests.bench.recall_data import (
    in_first_person,
    in_short_messages,
    read_conversations,
    with_a_wordy_assistant,
)
from tests.support.basics import configure
from tests.support.recall import capture_all, model_folders

FORMS = {
    "as published": lambda same: same,
    "short messages": in_short_messages,
    "first person": in_first_person,
    "wordy assistant": with_a_wordy_assistant,
}


def bench_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="locomo10.json, or conversations reshaped to turns and questions"
    )
    parser.add_argument("--modes", nargs="+", choices=["keyword", "semantic", "deep"], default=["keyword"])
    return parser


@contextmanager
def home_with(turns, mode, **settings):
    """A new home that has captured the turns. A mode that falls back is an error here."""
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        models = {} if mode == "keyword" else model_folders()
        configure(Path(root), recall={"mode": mode, **models, **settings})
        capture_all(Memory.open(root), turns)
        yield root


def bare_search(turns, path=":memory:"):
    """Return a function that gives the refs of plain FTS5's best five turns for a question."""
    database = sqlite3.connect(path)
    with database:
        database.execute(
            "CREATE VIRTUAL TABLE turns USING fts5 (text, ref UNINDEXED, tokenize = 'porter unicode61')"
        )
        database.executemany("INSERT INTO turns VALUES (:text, :ref)", turns)

    def search(question):
        words = [f'"{word}"' for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
        statement = "SELECT ref FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT 5"
        return [ref for (ref,) in database.execute(statement, [" OR ".join(words) or '""'])]

    return search


def found_by(memory, conversation, mode):
    """For each question, whether an evidence turn is among the first five hits."""
    return [
        any(hit.ref in asked["evidence"] for hit in memory.search(asked["question"], 5, mode))
        for asked in conversation["questions"]
    ]


def report(conversations, mode, form, settings):
    ours, plain = [], []
    for conversation in map(FORMS[form], conversations):
        with home_with(conversation["turns"], mode, **settings) as root:
            ours += found_by(Memory.open(root), conversation, mode)
        bare = bare_search(conversation["turns"])
        plain += [
            not set(asked["evidence"]).isdisjoint(bare(asked["question"]))
            for asked in conversation["questions"]
        ]
    print(f"{mode}, {form}: hit@5 {mean(ours):.3f} of {len(ours)}; plain FTS5 {mean(plain):.3f}", flush=True)


if __name__ == "__main__":
    parser = bench_parser(__doc__)
    parser.add_argument("--forms", nargs="*", choices=FORMS, default=["as published"])
    parser.add_argument("--embedding-model", help="a folder, or a downloaded model, in place of the default")
    options = parser.parse_args()
    settings = {"embeddingModel": options.embedding_model} if options.embedding_model else {}
    for mode in options.modes:
        for form in options.forms:
            report(read_conversations(options.data), mode, form, settings)
