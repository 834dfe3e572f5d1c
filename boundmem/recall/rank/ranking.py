"""Ranking passages. A score is a weighted sum of signals, each of which the benchmark can switch off.

Terms count by their rarity, as in BM25, and each counts once for a passage: in full where the passage
states it, and in part where only its surroundings do. So a thought that is spread over several short
messages is found as one, while a word that a conversation keeps repeating gains little.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf, log
from operator import mul
from typing import NamedTuple

import msgspec

from boundmem.language.words import plain, words
from boundmem.recall.candidates import candidates, stretch_scores
from boundmem.recall.index import passage as traits
from boundmem.recall.index.passage import STRETCH_BITS, Passage
from boundmem.recall.index.tables import Index
from boundmem.recall.literals import literals_held
from boundmem.recall.rank.matches import AFTERMATH_DAYS, Match, Matches
from boundmem.recall.rank.query import Query


class Signals(NamedTuple):
    own: float = 0  # the share of the terms that the passage holds
    reply: float = 0  # the terms of a question just before it
    nearby: float = 0  # the terms that it or the passages round it hold
    stretch: float = 0  # the terms that its stretch of the thread holds
    sprawl: float = 0  # a long passage holds more terms by chance
    speaker: float = 0  # it is by or about the person named
    role: float = 0  # it is by the "I" or the "you" of the query
    date: float = 0  # it is from the period named
    expected: float = 0  # it holds the time, name or number asked for
    substance: float = 0  # it is more than a few words, unless those are the ones asked for
    personal: float = 0  # its speaker tells of themselves
    naming: float = 0  # it names something
    asking: float = 0  # it ends in a question
    source: float = 0  # it was saved on purpose, rather than said or printed by a tool
    literal: float = 0  # it holds the identifiers of the query exactly
    meaning: float = 0  # its embedding is like the query's
    paraphrase: float = 0  # the same, where the query's words fail
    stretch_meaning: float = 0  # the closest embedding in its stretch
    window: float = 0  # its embedding and those round it, added up, are like the query's
    like_words: float = 0  # it or the passages round it hold words that are like the terms
    fullness: float = 0  # a short text's embedding is more often close by chance


# For a query that no model has read, or in a language that the model does not know.
WEIGHTS = Signals(
    own=1.0, reply=2.1, nearby=6.5, stretch=5.0, sprawl=-1.0, speaker=1.4, role=1.0, date=3.6, expected=2.4,
    substance=3.5, personal=0.8, naming=0.6, asking=-0.8, source=1.0, literal=7, paraphrase=3,
)  # fmt: skip
WEIGHTS_WITH_MEANING = Signals(
    own=0.6, reply=3.4, nearby=1.5, stretch=0.5, sprawl=-0.3, speaker=1.4, role=1.2, date=3.0, expected=1.6,
    substance=1.8, asking=-1.2, source=1.0, literal=10, meaning=1.0, paraphrase=10, stretch_meaning=5.5,
    window=5.0, like_words=8.0, fullness=1.3,
)  # fmt: skip

# The share of a term that reaches the passage so many places after the one that holds it.
TOLD_REACH = {-4: 0.2, -3: 0.25, -2: 0.4, -1: 0.5, 0: 1.0, 1: 0.65, 2: 0.6, 3: 0.35, 4: 0.35}
_ASKED_REACH = {-2: 0.25, -1: 0.3, 0: 0.6, 1: 0.95, 2: 0.55, 3: 0.4, 4: 0.3}
_REPLY_REACH = {1: 1.0, 2: 0.15}
_ASKED_SHARE = 0.4


class Surroundings(NamedTuple):
    window: float
    like_words: float


class Meaning(msgspec.Struct, frozen=True):
    """The cosine similarity to the query of the most similar passages, the best first."""

    similarity: dict[int, float] = {}
    # What any other passage is taken to have, unless its serial is past `embedded_through`.
    floor: float = 0.0
    embedded_through: int = 0
    # Whether the model could read the query.
    is_legible: bool = False
    # A closer look, which only the candidates are worth.
    surroundings: Callable[[set[int]], dict[int, Surroundings]] | None = None

    def covers(self, passage: Passage) -> bool:
        return (passage.serial or 0) <= self.embedded_through


class Ranked(msgspec.Struct, frozen=True):
    passage: Passage
    score: float
    signals: Signals
    # The query's terms that the passage holds.
    held: frozenset[str]
    # The address of the fact that it corrects, or may.
    corrects: int | None = None


def rank(
    index: Index,
    query: Query,
    matches: Matches,
    meaning: Meaning,
    weights: Signals,
    *,
    wanted: int,
    hidden: Sequence[range] = (),
) -> list[Ranked]:
    """Passages by their score, and the newer of two equals first. `hidden` addresses are left out."""
    stretches = stretch_scores(matches)
    addresses = candidates(matches, stretches, meaning.similarity, wanted, hidden)
    scorer = _Scorer(query, matches, meaning, stretches, addresses)
    passages = index.passages(addresses)
    literals = literals_held(passages, query.literals)
    ranked = [scorer.score(passage, literals.get(passage.address, ()), weights) for passage in passages]
    return sorted(
        ranked,
        key=lambda one: (round(one.score, 6), one.passage.day or inf, one.passage.serial),
        reverse=True,
    )


class _Scorer:
    def __init__(
        self,
        query: Query,
        matches: Matches,
        meaning: Meaning,
        stretches: dict[int, float],
        addresses: set[int],
    ) -> None:
        self._query, self._matches, self._meaning, self._stretches = query, matches, meaning, stretches
        self._named = list(map(plain, matches.speakers))
        found = [match for match in matches.terms if match.either]
        known = sum(match.weight for match in found) or 1
        unknown = sum(match.weight for match in matches.terms if not (match.either or match.term.optional))
        # Words that were never said suggest a paraphrase, in which the other words may match by chance.
        self._whole = known + unknown * bool(meaning.similarity)
        # A long query has more to match, but its matches should not drown all the other signals.
        self._scale = 0.2 / max(known, 1) ** 0.3 * known / self._whole
        self._own: dict[int, float] = defaultdict(float)
        self._reply: dict[int, float] = defaultdict(float)
        self._nearby: dict[int, float] = defaultdict(float)
        self._held: dict[int, set[str]] = defaultdict(set)
        region = {address - place for address in addresses for place in TOLD_REACH}
        for match in found:
            self._spread(match, match.told & region, match.asked & region)
        self._unmatched = 1 - max(self._own.values(), default=0) / self._whole
        self._stretch_meaning = {
            address >> STRETCH_BITS: similarity
            for address, similarity in reversed(meaning.similarity.items())
        }
        self._surroundings = meaning.surroundings(addresses) if meaning.surroundings and addresses else {}

    def _spread(self, match: Match, told: set[int], asked: set[int]) -> None:
        for address in told | asked:
            self._own[address] += match.weight * (1 if address in told else _ASKED_SHARE)
            self._held[address].add(match.term.text)
        for address, share in _reach([(asked, _REPLY_REACH)]).items():
            self._reply[address] += match.weight * share
        for address, share in _reach([(told, TOLD_REACH), (asked, _ASKED_REACH)]).items():
            self._nearby[address] += match.weight * share

    def score(self, passage: Passage, literals: Sequence[str], weights: Signals) -> Ranked:
        address, scale, has = passage.address, self._scale, passage.traits
        own, reply = self._own[address], self._reply[address]
        share = own / self._whole
        # Holding a name or a time matters only in a passage that is about the right thing.
        aptness = min((max(own, reply) + self._nearby[address]) / self._whole, 1)
        signals = Signals(
            share,
            0 if has & traits.ONLY_ASKS else reply * scale,
            self._nearby[address] * scale,
            self._stretches.get(address >> STRETCH_BITS, 0) * scale,
            own * scale * log(max(passage.length / 40, 1)),
            self._speaker(passage),
            not self._matches.speakers and self._query.role == (passage.role or passage.kind),
            self._date(passage),
            aptness * bool(has & self._query.expects),
            _shortfall(passage, 14, share),
            aptness * bool(has & traits.PERSONAL),
            aptness * bool(has & traits.TELLS_NAME),
            bool(has & traits.ENDS_ASKING) + bool(has & traits.ONLY_ASKS),
            _standing(passage, aptness),
            self._literal(literals, aptness),
            *self._meanings(passage, share, aptness),
        )
        return Ranked(passage, sum(map(mul, signals, weights)), signals, frozenset(self._held[address]))

    def _literal(self, held: Sequence[str], aptness: float) -> float:
        """A short one, such as 20, turns up by chance: it counts only in a passage about the rest."""
        return sum(1 if len(one) > 3 else aptness for one in held) / (len(self._query.literals) or 1)

    def _speaker(self, passage: Passage) -> float:
        named = self._named
        if not named:
            return 0
        if self._matches.is_mention(passage.address):
            return 1
        name = _name_words(passage.speaker or "")
        return 1 if named[0] in name else 0.2 * any(word in name for word in named)

    def _date(self, passage: Passage) -> float:
        period = self._query.period
        if not period or not passage.day or not period.first <= passage.day <= period.last + AFTERMATH_DAYS:
            return 0
        late = passage.day - period.last
        return self._matches.date_weight * (1 if late <= 0 else 0.8 if late == 1 else 0.5)

    def _meanings(self, passage: Passage, share: float, aptness: float) -> tuple[float, ...]:
        similarity, floor = self._meaning.similarity, self._meaning.floor
        if not similarity:
            return ()
        window, like_words = self._surroundings[passage.address]
        if not self._meaning.covers(passage):
            own = stretch = window = floor + aptness * (next(iter(similarity.values())) - floor)
        else:
            own = similarity.get(passage.address, floor)
            stretch = self._stretch_meaning.get(passage.address >> STRETCH_BITS, floor)
        return own, own * self._unmatched, stretch, window, like_words, _shortfall(passage, 40, share)


@lru_cache(maxsize=64)
def _name_words(speaker: str) -> list[str]:
    return words(plain(speaker))


def _shortfall(passage: Passage, enough_words: int, share: float) -> float:
    """Below zero for a short turn, unless it holds all that was asked for."""
    return (1 - share**2) * log(min(passage.length / enough_words, 1)) if passage.kind == "turn" else 0


def _standing(passage: Passage, aptness: float) -> float:
    if passage.traits & traits.SUPERSEDED:
        return -3
    return -1.5 if passage.role == "tool" else aptness * (passage.kind != "turn")


def _reach(sources: list[tuple[set[int], dict[int, float]]]) -> dict[int, float]:
    """For each address, the largest share that reaches it."""
    steps = sorted(
        ((share, place, n) for n, (_, reach) in enumerate(sources) for place, share in reach.items())
    )
    return {address + place: share for share, place, n in steps for address in sources[n][0]}
