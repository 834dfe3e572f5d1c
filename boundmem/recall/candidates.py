"""Choosing the few passages that are worth reading and scoring, from addresses alone.

A rough score picks the seeds, and each seed brings its neighbours. Terms are taken rarest first; once
there is plenty to choose from, a commoner term only adds to what is already found.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest

from boundmem.recall.index.passage import STRETCH_BITS, TOOL_OUTPUT
from boundmem.recall.rank.matches import Match, Matches

# Where a candidate may stand, counted from a seed.
_PLACES = (-1, 0, 1, 2)
_SEEDS = 50
_PLENTY = 2_000
_LEAST_SIMILARITY = 0.2


def stretch_scores(matches: Matches) -> dict[int, float]:
    """For each stretch, the weight of its terms. A term's further occurrences add less and less."""
    scores: dict[int, float] = defaultdict(float)
    for match in _rarest_first(matches):
        counts = Counter([address >> STRETCH_BITS for address in match.either])
        is_plenty = len(scores) >= _SEEDS and len(counts) > _PLENTY
        for stretch in counts.keys() & scores.keys() if is_plenty else counts:
            scores[stretch] += match.weight * counts[stretch] / (counts[stretch] + 1)
    return scores


def candidates(
    matches: Matches,
    stretches: dict[int, float],
    similarity: dict[int, float],
    wanted: int,
    hidden: Sequence[range],
) -> set[int]:
    count = max(_SEEDS, 2 * wanted)
    scores = _rough_scores(matches, stretches, hidden)
    seeds = [address for _, address in nlargest(count, zip(scores.values(), scores, strict=True))]
    similar = _visible(
        (address for address, value in similarity.items() if value >= _LEAST_SIMILARITY), hidden
    )
    return set(
        _visible((seed + place for seed in [*seeds, *similar[: count // 2]] for place in _PLACES), hidden)
    )


def _rough_scores(matches: Matches, stretches: dict[int, float], hidden: Sequence[range]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for match in _rarest_first(matches):
        is_plenty = len(scores) >= _SEEDS and len(scores) + len(match.either) > _PLENTY
        new = (match.either & matches.dated if is_plenty else match.either).difference(scores)
        for address in _visible(new, hidden):
            scores[address] = stretches.get(address >> STRETCH_BITS, 0)
        for address in match.either.intersection(scores):
            scores[address] += match.weight / 2 if address & TOOL_OUTPUT else match.weight
    if len(scores) < _SEEDS:
        # Few words match, or none: "what did Ana say yesterday?"
        spoken = [
            thread + place for thread in nlargest(5, matches.their_threads) for place in range(0, 40, 2)
        ]
        others = [*matches.dated, *spoken, *filter(matches.is_mention, matches.naming)]
        scores = dict.fromkeys(_visible(others, hidden), 0.0) | scores
    mentions = filter(matches.is_mention, matches.naming.intersection(scores))
    for addresses, bonus in (
        (matches.dated, 2 * matches.date_weight),
        (matches.aftermath, matches.date_weight),
        (mentions, 3),
    ):
        for address in scores.keys() & addresses:
            scores[address] += bonus
    return scores


def _rarest_first(matches: Matches) -> list[Match]:
    return sorted(matches.terms, key=lambda match: len(match.either))


def _visible(addresses: Iterable[int], hidden: Sequence[range]) -> list[int]:
    for span in hidden:
        start, stop = span.start, span.stop
        addresses = [address for address in addresses if not start <= address < stop]
    return list(addresses)
