"""Where in the index a query's terms, speakers and dates occur, and which passages are worth scoring.

The candidates are chosen from addresses alone. A rough score picks the seeds, and each seed brings its
neighbours, its request and the start of its answer. Terms are taken rarest first; once there is plenty to
choose from, a commoner term only adds to what is already found.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from heapq import nlargest
from math import log

import msgspec

from boundmem.recall.index.passage import (
    CALLS,
    CHANGES,
    EXCHANGE,
    EXCHANGE_SHIFT,
    REPLIES,
    REQUEST,
    STRETCH_SHIFT,
    THREAD_SHIFT,
    start_of,
)
from boundmem.recall.index.tables import Index, Scope, Shape
from boundmem.recall.rank.query import Query, Term

# People tell of a day on the days after it.
AFTERMATH_DAYS = 10
_DATED_AT_MOST, _MENTIONS_AT_MOST = 10_000, 1_000
# Rarity is judged as if the index held this many more passages; in a young one every word looks common.
_UNSEEN_PASSAGES = 50
# A word in so few passages names one thing.
_RARE = 20
SEEDS = 50
_SEEDS_PER_EXCHANGE = 3
_PLENTY = 2_000
# Looking one address up takes as long as reading so many.
_LOOK_UP_COST = 30
# In a stretch of so many passages, it takes one more with a term to be as dense.
_STRETCH_PASSAGES = 15


class Match(msgspec.Struct, frozen=True):
    """A term, its inverse document frequency times its weight, and where it stands."""

    term: Term
    weight: float
    # In order. A common term has thousands, so they are searched, and never all looked at.
    passages: list[int]
    # Those in which it is part of a question.
    asked: list[int]

    @property
    def is_rare(self) -> bool:
        return len(self.passages) <= _RARE

    def within(self, start: int, stop: int) -> list[int]:
        return between(self.passages, start, stop)

    def among(self, addresses: Set[int]) -> Iterable[int]:
        """Those of the addresses that hold the term. A few are looked up, which spares reading them all."""
        if len(addresses) * _LOOK_UP_COST < len(self.passages):
            return [address for address in addresses if self.within(address, address + 1)]
        return set(addresses).intersection(self.passages)


class Matches(msgspec.Struct, frozen=True):
    terms: list[Match]
    # The speakers that the query names, in its order. Their names are not among the terms.
    speakers: list[str]
    # Passages that name them outside their threads. Inside, a name is mostly a form of address.
    mentions: set[int]
    their_threads: list[int]
    dated: set[int]
    aftermath: set[int]
    # How much it says of a passage that it is from the query's period.
    date_weight: float
    # How many passages were searched.
    searched: int

    def is_exact(self, held: frozenset[str]) -> bool:
        """Whether these are all of the terms, and one of them is rare."""
        for one in self.terms:
            if not (one.term.optional or one.term.text in held):
                return False
        return any(one.is_rare and not one.term.optional for one in self.terms)


def find_matches(index: Index, query: Query, scope: Scope) -> Matches:
    speakers = [term.text for term in query.terms if index.has_voice(term.text, scope)]
    threads = sorted(index.threads_with_voices(speakers, scope)) if speakers else []
    theirs = {thread >> THREAD_SHIFT for thread in threads}
    naming = index.holding(speakers, scope, most=_MENTIONS_AT_MOST) if speakers else []
    dated: set[int] = set()
    aftermath: set[int] = set()
    if period := query.period:
        dated = set(index.dated(period.first, period.last, scope, _DATED_AT_MOST))
        aftermath = set(index.dated(period.last + 1, period.last + AFTERMATH_DAYS, scope, _DATED_AT_MOST))
    return Matches(
        terms=[_match(index, term, scope) for term in query.terms if term.text not in speakers],
        speakers=speakers,
        their_threads=threads,
        mentions={address for address in naming if address >> THREAD_SHIFT not in theirs},
        dated=dated,
        aftermath=aftermath,
        date_weight=rarity(len(dated) + len(aftermath) + 20, scope.size),
        searched=scope.size,
    )


def rarity(count: int, searched: int) -> float:
    return log((searched + _UNSEEN_PASSAGES) / (count + 0.5))


def _match(index: Index, term: Term, scope: Scope) -> Match:
    found = index.holding(term.forms, scope)
    asked = index.holding(term.forms, scope, "questions") if found else []
    return Match(term, term.weight * rarity(len(found), scope.size), found, asked)


def between(addresses: list[int], start: int, stop: int) -> list[int]:
    return addresses[bisect_left(addresses, start) : bisect_left(addresses, stop)]


def candidates(
    index: Index, query: Query, matches: Matches, similar: Iterable[int], count: int, hidden: Sequence[range]
) -> tuple[set[int], dict[int, Shape]]:
    """Return the addresses round the `count` likeliest passages, and the shapes of their exchanges.

    `similar` has the best first.
    """
    scores = _rough_scores(index, query, matches, hidden)
    seeds: list[int] = []
    taken: Counter[int] = Counter()
    for _, address in nlargest(4 * count, zip(scores.values(), scores, strict=True)):
        taken[address >> EXCHANGE_SHIFT] += 1
        if len(seeds) < count and taken[address >> EXCHANGE_SHIFT] <= _SEEDS_PER_EXCHANGE:
            seeds.append(address)
    seeds += _visible(similar, hidden)[: count // 2]
    # The rarest word's passages are always scored, however many others have the commoner words.
    rarest = min((one.passages for one in matches.terms if one.passages and one.is_rare), key=len, default=[])
    seeds += _visible(rarest, hidden)
    exchanges = {start_of(seed, EXCHANGE_SHIFT) + step * EXCHANGE for seed in seeds for step in (-1, 0, 1, 2)}
    shapes = index.shapes(exchanges)
    replies = {shape.last_reply for shape in shapes.values() if shape.last_reply}
    beside = {seed + step for seed in seeds for step in (-1, 0, 1)}
    found = beside | exchanges | replies | {reply + piece for reply in replies for piece in (1, 2)}
    return set(_visible(found, hidden)), shapes


def _rough_scores(index: Index, query: Query, matches: Matches, hidden: Sequence[range]) -> dict[int, float]:
    terms = sorted(matches.terms, key=lambda match: len(match.passages))
    stretches = _rough_stretches(index, terms)
    shares = {REQUEST: 1, REPLIES: 1, CALLS: 0.6, CHANGES: 1.5 if query.paths else 0.3}
    scores: dict[int, float] = {}
    for match in terms:
        is_plenty = len(scores) >= SEEDS and len(scores) + len(match.passages) > _PLENTY
        new = (matches.dated and matches.dated.intersection(match.passages)) if is_plenty else match.passages
        for address in _visible(new, hidden):
            if address not in scores:
                scores[address] = stretches.get(address >> STRETCH_SHIFT, 0)
        for address in match.among(scores.keys()):
            scores[address] += match.weight * shares[address & CHANGES]
    if len(scores) < SEEDS:
        # Few words match, or none: "what did Ana say yesterday?"
        threads = matches.their_threads[-5:]
        spoken = [thread + step * EXCHANGE for thread in threads for step in range(0, 40, 2)]
        requests = [address for address in matches.dated if address % EXCHANGE == 0]
        scores = dict.fromkeys(_visible([*requests, *spoken, *matches.mentions], hidden), 0.0) | scores
    for addresses, bonus in (
        (matches.dated, 2 * matches.date_weight),
        (matches.aftermath, matches.date_weight),
        (matches.mentions, 3),
    ):
        for address in scores.keys() & addresses:
            scores[address] += bonus
    return scores


def _rough_stretches(index: Index, rarest_first: list[Match]) -> dict[int, float]:
    scores: dict[int, float] = defaultdict(float)
    for match in rarest_first:
        if len(scores) >= SEEDS and len(match.passages) > _PLENTY:
            break
        for stretch, count in Counter([address >> STRETCH_SHIFT for address in match.passages]).items():
            scores[stretch] += match.weight * count / (count + 1)
    best = [stretch << STRETCH_SHIFT for stretch in nlargest(SEEDS, scores, key=scores.__getitem__)]
    return {stretch: 2 * value for stretch, value in densities(index, rarest_first, best).items()}


def densities(index: Index, terms: list[Match], starts: Iterable[int]) -> dict[int, float]:
    """For each stretch, the weight of its terms. Repeats add less and less, and less in a long stretch."""
    found = {}
    for start, size in index.sizes(starts, 1 << STRETCH_SHIFT).items():
        damping, stop = 0.5 + size / _STRETCH_PASSAGES, start + (1 << STRETCH_SHIFT)
        counts = [
            (one.weight, bisect_left(one.passages, stop) - bisect_left(one.passages, start)) for one in terms
        ]
        found[start >> STRETCH_SHIFT] = sum([weight * count / (count + damping) for weight, count in counts])
    return found


def _visible(addresses: Iterable[int], hidden: Sequence[range]) -> list[int]:
    for span in hidden:
        start, stop = span.start, span.stop
        addresses = [address for address in addresses if not start <= address < stop]
    return list(addresses)
