"""Turns that go with some hits without matching the query: they finish an exchange, or share an entity.

An entity is a name, an identifier or a path. A link counts for less the more turns share its entity, and
the further it is from the hits.
"""

import re
from collections import defaultdict
from heapq import nlargest

from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.index.passage import ENDS_ASKING, EXCHANGE, REPLIES, Passage
from boundmem.recall.index.tables import Index, Scope

_ENTITY = re.compile(
    r"(?<=[a-z,] )[A-Z][\w-]+(?: [A-Z][\w-]+){0,3}"
    r"|(?<![\w./-])\w{2,80}(?:[./_]\w{1,80}){1,8}"
    r"|\b[A-Za-z][a-z]{1,40}[A-Z]\w{1,80}"
)
_SEEDS = 5
_ENTITIES_PER_TURN = 8
# An entity in more passages than this links everything to everything.
_HUB = 50
_HOPS = 2


def related_passages(
    index: Index, hits: list[Passage], scope: Scope, limit: int
) -> list[tuple[Passage, float]]:
    """Return up to `limit` turns that are no hits, each with the strength of its links."""
    strength: dict[int, float] = defaultdict(float)
    frontier = [(hit, 1 / place) for place, hit in enumerate(hits[:_SEEDS], 1)]
    for hit, weight in frontier:
        for other in _question_or_answer(index, hit):
            strength[other.address] += weight
    followed: set[str] = set()
    for _ in range(_HOPS):
        for passage, weight in frontier:
            for name in set(_entities(passage.text)) - followed:
                followed.add(name)
                holders = index.holding([name], scope, most=_HUB + 1)
                for address in holders if len(holders) <= _HUB else ():
                    strength[address] += weight / len(holders) / 2
        best = index.passages(nlargest(limit + len(hits), strength, key=strength.__getitem__))
        frontier = sorted(((one, strength[one.address]) for one in best), key=lambda pair: -pair[1])
    taken = {hit.whole for hit in hits}
    related = []
    for passage, weight in frontier:
        if passage.kind == "turn" and passage.role != "tool" and passage.whole not in taken:
            taken.add(passage.whole)
            related.append((passage, weight))
    return related[:limit]


def _question_or_answer(index: Index, hit: Passage) -> list[Passage]:
    """The question that a hit answers, and the answer to the question that it asks."""
    start = hit.exchange
    beside = index.passages(
        [start - EXCHANGE, start - EXCHANGE + REPLIES, start, start + REPLIES, start + EXCHANGE]
    )
    before = [one for one in beside if one.address < hit.address - hit.piece][-1:]
    after = [one for one in beside if one.address > hit.address][:1]
    return [one for one in before if one.traits & ENDS_ASKING] + (after if hit.traits & ENDS_ASKING else [])


def _entities(text: str) -> list[str]:
    names = (" ".join(words(found.lower())) for found in _ENTITY.findall(text))
    ordinary = vocabulary.STOP_WORDS | vocabulary.TIME_WORDS
    return [name for name in dict.fromkeys(names) if name and name not in ordinary][:_ENTITIES_PER_TURN]
