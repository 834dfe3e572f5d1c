"""What each part of the ranking is worth: python -m tests.bench.recall_ablation LOCOMO.json

Each row is hit@5 with one part taken out or put in. The switches are not public, so unlike the other
recall benchmarks this one reaches inside. "Relational" are the questions with several evidence turns.
"""

from collections import defaultdict
from statistics import mean

from boundmem.disk.sqlite import with_database
from boundmem.folder.folder import Folder
from boundmem.recall.index.tables import Index
from boundmem.recall.maintenance import update_index
from boundmem.recall.rank.finder import Finder, Method
from boundmem.recall.rank.query import parse_query
from boundmem.recall.rank.ranking import WEIGHTS, WEIGHTS_WITH_MEANING, Signals
from boundmem.recall.rank.related import closure, page_rank
from boundmem.recall.semantic.modes import load_models
from tests.bench.recall_data import in_short_messages, read_conversations
from tests.bench.recall_quality import bench_parser, home_with

PARTS = {
    "neighbouring turns": ("nearby", "reply", "window"),
    "the stretch of the session": ("stretch", "stretch_meaning"),
    "like words": ("like_words",),
    "speakers": ("speaker",),
    "dates": ("date",),
    "the kind of answer expected": ("expected",),
    "length": ("substance", "sprawl", "fullness"),
    "the form of the turn": ("personal", "naming", "asking"),
}
GRAPH_WEIGHT = 10


def weighted(change):
    return Method(change(WEIGHTS), change(WEIGHTS_WITH_MEANING))


def without(names):
    def change(weights):
        # A passage's own terms count through `nearby` as well, and must go on counting.
        own = weights.own + weights.nearby * ("nearby" in names)
        return weights._replace(own=own, **dict.fromkeys(names, 0))

    return weighted(change)


METHODS = {
    "all of it": Method(),
    **{f"without {part}": without(names) for part, names in PARTS.items()},
    "without diversity": Method(diversity=False),
    "without corrections": Method(corrections=False),
    "a turn's own words alone": weighted(lambda weights: Signals(own=1, meaning=weights.meaning / 3)),
}


def top_fives(finder, question):
    index, query = finder.index, parse_query(question)
    scope = index.everything()
    for name, method in METHODS.items():
        ranked = Finder(index, finder.folder, finder.models, method).find(query, scope, 5).ranked
        yield name, [one.passage for one in ranked]
    ranked = finder.find(query, scope, 20).ranked
    best = [one.passage for one in ranked[:5]]
    ranks = page_rank(index, best, scope)
    mixed = sorted(ranked, key=lambda one: -one.score - GRAPH_WEIGHT * ranks.get(one.passage.address, 0))
    yield "with PageRank added to the score", [one.passage for one in mixed[:5]]
    reached = [address for address in ranks if address not in {passage.address for passage in best}]
    farther = index.passages(sorted(reached, key=ranks.get)[-1:])
    yield "with the graph's best turn fifth", [*best[:4], *farther, *best[4:]][:5]
    closing = [passage for passage in closure(index, best[:4]) if passage not in best]
    yield "with evidence closure fifth", [*best[:4], *closing, *best[4:]][:5]


def measure(conversation, mode):
    with home_with(conversation["turns"], mode) as root:
        folder = Folder.open(root)
        update_index(folder, mode)

        def work(database):
            finder = Finder(Index(database), folder, load_models(folder.config.recall, mode))
            return [
                (name, len(asked["evidence"]) > 1, any(passage.ref in asked["evidence"] for passage in top))
                for asked in conversation["questions"]
                for name, top in top_fives(finder, asked["question"])
            ]

        return with_database(folder.home, work)


def main(conversations, mode):
    table = defaultdict(lambda: ([], [], []))
    for conversation in conversations:
        for name, is_relational, found in measure(conversation, mode):
            table[name][0].append(found)
            table[name][1].extend([found] * is_relational)
        for name, _, found in measure(in_short_messages(conversation), mode):
            table[name][2].append(found)
    print(f"| `{mode}` | All questions | Relational | Short messages |\n|---|---|---|---|")
    for name, columns in table.items():
        print(f"| {name} | {' | '.join(f'{mean(column):.3f}' for column in columns)} |")


if __name__ == "__main__":
    options = bench_parser(__doc__).parse_args()
    for mode in options.modes:
        main(read_conversations(options.data), mode)
