"""Fit the weights of `boundmem.recall.correction_odds`: python -m tests.bench.recall_corrections LOCOMO.json

For each question the choice is between keeping the best hit and each later passage that may correct it. The
weights make the labelled choices most likely. Only the tuning part of the coding sessions is read, and in
LoCoMo nothing counts as a correction. This reaches inside, as the ablation does.
"""

from typing import NamedTuple

import numpy as np
from boundmem.recall.correction_odds import Signs

from boundmem.disk.sqlite import with_database
from boundmem.folder.folder import Folder
from boundmem.recall.index.tables import Index
from boundmem.recall.maintenance import update_index
from boundmem.recall.rank.corrections import suspects
from boundmem.recall.rank.finder import Finder, Method
from boundmem.recall.rank.query import parse_query
from boundmem.recall.semantic.modes import load_models
from tests.bench.recall_data import coding_projects, read_conversations, short_histories
from tests.bench.recall_quality import bench_parser, home_with

# Questions of other kinds only show what is no correction, and there are many of them.
SHARES = {"correction": 1, "one value": 1}
OTHER_SHARE = 0.4
SHRINKAGE = 0.6
STEPS = 60


class Choice(NamedTuple):
    # The first row is for keeping the best hit, and is all zero.
    signs: np.ndarray
    right: np.ndarray
    share: float


def choice_for(finder, asked):
    finding = finder.find(parse_query(asked["question"]), finder.index.everything(), 20)
    found = [] if finding.query.asks_formerly else suspects(finding, finder.index, finder.is_current)
    kind = asked.get("kind")
    if kind not in SHARES:
        found = [one for one in found if one.hit.passage.ref not in asked["evidence"]]
    if not found:
        return None
    hits = [finding.ranked[0], *(one.hit for one in found)]
    right = np.array([hit.passage.ref in asked["evidence"] for hit in hits])
    right[0] |= kind != "correction" and not right.any()
    signs = np.array([Signs(), *(one.signs for one in found)], float)
    return Choice(signs, right, SHARES.get(kind, OTHER_SHARE)) if right.any() else None


def choices_in(history, mode):
    questions = [asked for asked in history["questions"] if asked.get("part") != "held out"]
    with home_with(history["turns"], mode) as root:
        folder = Folder.open(root)
        update_index(folder, mode)
        models = load_models(folder.config.recall, mode)

        def work(database):
            finder = Finder(Index(database), folder, models, Method(corrections=False))
            return [choice for asked in questions if (choice := choice_for(finder, asked))]

        return with_database(folder.home, work)


def fitted(choices):
    """By Newton's method, in half steps. Each sign's weight is shrunk in proportion to its spread."""
    penalty = 2 * SHRINKAGE * (np.concatenate([one.signs for one in choices]).std(axis=0) + 1e-3) ** 2
    weights = np.zeros(len(penalty))
    for _ in range(STEPS):
        slope, curve = penalty * weights, np.diag(penalty)
        for signs, right, share in choices:
            chances = np.exp(signs @ weights)
            chances /= chances.sum()
            slope += share * (chances - chances * right / (chances @ right)) @ signs
            centred = signs - chances @ signs
            curve += share * centred.T * chances @ centred
        weights -= np.linalg.solve(curve, slope) / 2
    return Signs(*np.round(weights, 2).tolist())


if __name__ == "__main__":
    options = bench_parser(__doc__).parse_args()
    histories = [*coding_projects().values(), *short_histories(), *read_conversations(options.data)]
    for mode in options.modes:
        print(
            f"{mode}: {fitted([choice for one in histories for choice in choices_in(one, mode)])}", flush=True
        )
