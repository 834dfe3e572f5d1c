"""What is related to some hits: the rest of their exchanges, and turns about the same entities.

The graph has turns on one side and entities (names, identifiers, paths) on the other. Its edges are
already in the full-text index, so the part round the hits is read from there when it is needed.
Personalised PageRank, started from the hits, then ranks the turns in that part.
"""

import re
from collections import Counter, defaultdict
from heapq import nlargest

from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.index.passage import ENDS_ASKING, Passage
from boundmem.recall.index.tables import Index, Scope
from boundmem.recall.rank.ranking import Ranked

_ENTITY = re.compile(
    r"(?<=[a-z,] )[A-Z][\w-]+(?: [A-Z][\w-]+){0,3}"
    r"|(?<![\w./-])\w{2,80}(?:[./_]\w{1,80}){1,8}"
    r"|\b[A-Za-z][a-z]{1,40}[A-Z]\w{1,80}"
)
_SEEDS = 5
_ENTITIES_PER_TURN = 8
# An entity in more turns than this links everything to everything.
_HUB = 50
_HOPS = 2
_FOLLOWED = 20
_DAMPING = 0.5
_ROUNDS = 8


def related_passages(
    index: Index, hits: list[Ranked], scope: Scope, limit: int
) -> list[tuple[Passage, float]]:
    """Up to `limit` turns that are no hits: the closure first, then the graph's best."""
    seeds = [one.passage for one in hits[:_SEEDS]]
    ranks = page_rank(index, seeds, scope)
    by_rank = sorted(
        index.passages(nlargest(limit + len(hits), ranks, key=ranks.__getitem__)),
        key=lambda one: -ranks[one.address],
    )
    taken = {one.passage.key for one in hits}
    related = []
    for passage in [*closure(index, seeds), *by_rank]:
        if passage.kind == "turn" and passage.key not in taken:
            taken.add(passage.key)
            related.append((passage, ranks.get(passage.address, 0.0)))
    return related[:limit]


def closure(index: Index, seeds: list[Passage]) -> list[Passage]:
    """For each seed, the question that it answers and the answer to the question that it asks."""
    found = []
    for seed in seeds:
        for other in index.passages([seed.address - 1, seed.address + 1]):
            asker = other if other.address < seed.address else seed
            if asker.traits & ENDS_ASKING:
                found.append(other)
    return found


def page_rank(index: Index, seeds: list[Passage], scope: Scope) -> dict[int, float]:
    """How much of a random walk that keeps returning to the seeds is spent at each address."""
    turns_of = _neighbourhood(index, seeds, scope)
    degrees = Counter(address for addresses in turns_of.values() for address in addresses)
    total = sum(1 / place for place in range(1, len(seeds) + 1))
    start = {seed.address: 1 / place / total for place, seed in enumerate(seeds, 1)}
    ranks = start
    for _ in range(_ROUNDS):
        following = defaultdict(float, {address: (1 - _DAMPING) * share for address, share in start.items()})
        for addresses in turns_of.values():
            reaching = sum(ranks.get(address, 0) / degrees[address] for address in addresses)
            for address in addresses:
                following[address] += _DAMPING * reaching / len(addresses)
        ranks = following
    return dict(ranks)


def entities(text: str) -> list[str]:
    names = (" ".join(words(found.lower())) for found in _ENTITY.findall(text))
    ordinary = vocabulary.STOP_WORDS | vocabulary.TIME_WORDS
    return [name for name in dict.fromkeys(names) if name and name not in ordinary][:_ENTITIES_PER_TURN]


def _neighbourhood(index: Index, seeds: list[Passage], scope: Scope) -> dict[str, set[int]]:
    """Each entity within reach of the seeds, with the addresses that hold it."""
    turns_of: dict[str, set[int]] = {}
    frontier = seeds
    for _ in range(_HOPS):
        names = {name for passage in frontier for name in entities(passage.text)} - turns_of.keys()
        found = {name: index.holding([name], scope) for name in sorted(names)}
        turns_of |= {
            name: addresses if len(addresses) <= _HUB else set() for name, addresses in found.items()
        }
        reached = Counter(address for name in found for address in sorted(turns_of[name]))
        frontier = index.passages(address for address, _ in reached.most_common(_FOLLOWED))
    return turns_of
