"""Scoring passages. A score is a weighted sum of signals, each of which the benchmark can switch off.

Terms count by their rarity, as in BM25, and at three sizes: in the passage, in its exchange and those
round it, and in its stretch of the session. The larger two find the work that a query is about. Within
that work the passage's own words, and its place in the exchange, find the part that tells the outcome.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import inf, log
from operator import mul
from typing import NamedTuple

import msgspec

from boundmem.language.words import plain, words
from boundmem.recall.index import passage as traits
from boundmem.recall.index.passage import CHANGES, EXCHANGE, PART_SHIFT, STRETCH_SHIFT, Passage
from boundmem.recall.index.tables import Index, Shape
from boundmem.recall.rank.matches import AFTERMATH_DAYS, Match, Matches, between, candidates, densities
from boundmem.recall.rank.query import Query, has_literal


class Signals(NamedTuple):
    own: float = 0  # the terms that it holds, or in part the passages beside it
    exchange: float = 0  # the terms that its exchange holds, or in part those round it
    stretch: float = 0  # how dense the terms are in its stretch
    reply: float = 0  # the terms of a question that it answers
    lead: float = 0  # a message opens with its gist
    outcome: float = 0  # it is the answer that ends some tool calls
    narration: float = 0  # it is a remark between tool calls
    user: float = 0  # the person said it
    failure: float = 0  # it is a failed call, and holds most of the query
    command: float = 0  # it is a command, and the query asks for one
    change: float = 0  # it changed a file that the query names
    speaker: float = 0  # it is by or about the person named
    role: float = 0  # it is by the "I" or the "you" of the query
    date: float = 0  # it is from the period named
    expected: float = 0  # it holds the time, name or number asked for
    substance: float = 0  # it is more than a few words, unless those are the ones asked for
    specific: float = 0  # it holds a name or a time
    asking: float = 0  # it ends in a question
    saved: float = 0  # it was saved on purpose, and is not superseded
    literal: float = 0  # it holds the identifiers of the query exactly
    meaning: float = 0  # its embedding is like the query's
    window: float = 0  # its embedding and those round it, added up, are like the query's
    like_words: float = 0  # it or the passages round it hold words that are like the terms


# For a query that no model has read, or in a language that the model does not know.
WEIGHTS = Signals(
    own=2.4, exchange=4, stretch=6.2, reply=4.6, lead=2.7, outcome=2, narration=-2.6, user=1.2, failure=7,
    command=3.2, change=8, speaker=1.1, role=1.2, date=3.8, expected=1.5, substance=2.9, specific=0.6,
    asking=-1.6, saved=2, literal=5, meaning=3,
)  # fmt: skip
WEIGHTS_WITH_MEANING = WEIGHTS._replace(
    own=0.2,
    exchange=0.4,
    stretch=3.7,
    reply=2.4,
    narration=-4.4,
    literal=11,
    meaning=0.5,
    window=8,
    like_words=16,
)

# The share of a term that reaches so many passages, or exchanges, after the one that holds it.
PASSAGE_REACH = {-1: 0.5, 2: 0.5, 1: 0.7, 0: 1.0}
EXCHANGE_REACH = {-4: 0.2, -3: 0.25, 4: 0.35, 3: 0.35, -2: 0.4, -1: 0.5, 2: 0.6, 1: 0.65, 0: 1.0}
_LEAST_SIMILARITY = 0.2
_FEW_WORDS = 14


class Surroundings(NamedTuple):
    window: float
    like_words: float


class Meaning(msgspec.Struct, frozen=True):
    """The similarity to the query of the most similar passages, the best first."""

    similarity: dict[int, float] = {}
    # What any other passage is taken to have, if it has a vector.
    floor: float = 0.0
    embedded_through: int = 0
    # Whether the model could read the query.
    is_legible: bool = False
    # A closer look, which only the candidates are worth.
    surroundings: Callable[[list[Passage]], dict[int, Surroundings]] | None = None

    def covers(self, passage: Passage) -> bool:
        return (passage.serial or 0) <= self.embedded_through and passage.role != "tool"


class Ranked(msgspec.Struct, frozen=True, gc=False):
    passage: Passage
    score: float
    signals: Signals
    # The query's terms that the passage holds.
    held: frozenset[str]


def rank(
    index: Index, query: Query, matches: Matches, meaning: Meaning, seeds: int, hidden: Sequence[range]
) -> list[Ranked]:
    """Return passages by their score, and the newer of two equals first. `hidden` addresses are left out."""
    similar = [address for address, value in meaning.similarity.items() if value >= _LEAST_SIMILARITY]
    addresses, shapes = candidates(index, query, matches, similar, seeds, hidden)
    passages = index.passages(addresses)
    scorer = _Scorer(index, query, matches, meaning, passages, shapes)
    return sorted(
        map(scorer.score, passages),
        key=lambda one: (round(one.score, 6), one.passage.day or inf, one.passage.serial),
        reverse=True,
    )


class _Scorer:
    def __init__(
        self,
        index: Index,
        query: Query,
        matches: Matches,
        meaning: Meaning,
        passages: list[Passage],
        shapes: dict[int, Shape],
    ) -> None:
        self._query, self._matches, self._meaning, self._shapes = query, matches, meaning, shapes
        self._weights = WEIGHTS_WITH_MEANING if meaning.is_legible else WEIGHTS
        self._named = list(map(plain, matches.speakers))
        self._requests = {one.address: one.text for one in passages if one.role == "user"}
        found = [match for match in matches.terms if match.passages]
        known = sum(match.weight for match in found) or 1
        unknown = sum(match.weight for match in matches.terms if not (match.passages or match.term.optional))
        # Words that were never said suggest a paraphrase, in which the other words may match by chance.
        self._whole = known + unknown * bool(meaning.similarity)
        # A long query has more to match, but its matches should not drown all the other signals.
        self._scale = 0.36 / max(known, 1) ** 0.5 * known / self._whole

        # The weight of the terms: by address, by the start of an exchange, and by the number of a part.
        self._own: dict[int, float] = defaultdict(float)
        self._beside: dict[int, float] = defaultdict(float)
        self._round: dict[int, float] = defaultdict(float)
        self._asked: dict[int, float] = defaultdict(float)
        self._held: dict[int, set[str]] = defaultdict(set)
        addresses = {one.address - step for one in passages for step in PASSAGE_REACH}
        regions = _regions(sorted(shapes))
        for match in found:
            self._spread(match, addresses, regions)
        earlier = {one.exchange - EXCHANGE for one in passages if one.role == "user"}
        asking = [start for start in earlier if self._asked.get(start >> PART_SHIFT)]
        self._askers = {one.address: one.speaker for one in index.passages(asking)}
        stretches = {one.address >> STRETCH_SHIFT << STRETCH_SHIFT for one in passages}
        self._stretches = densities(index, found, stretches)

        self._surroundings = meaning.surroundings(passages) if meaning.surroundings and passages else {}

    def _spread(self, match: Match, addresses: set[int], regions: list[tuple[int, int]]) -> None:
        near = [address for start, stop in regions for address in match.within(start, stop)]
        holders = addresses.intersection(near)
        for address in holders:
            self._own[address] += match.weight
            self._held[address].add(match.term.text)
        for address, share in _reach(holders, PASSAGE_REACH, 1).items():
            self._beside[address] += match.weight * share
        holding = {address & -EXCHANGE for address in near}
        for start, share in _reach(holding, EXCHANGE_REACH, EXCHANGE).items():
            self._round[start] += match.weight * share
        asked = (between(match.asked, start, stop) for start, stop in regions) if match.asked else ()
        for part in {address >> PART_SHIFT for some in asked for address in some}:
            self._asked[part] += match.weight

    def score(self, passage: Passage) -> Ranked:
        address, exchange, has, scale = passage.address, passage.exchange, passage.traits, self._scale
        query, shape = self._query, self._shapes.get(exchange) or Shape()
        own = self._own[address]
        share = own / self._whole
        # Who said it, or that it holds a time, matters only in a passage that is about the right thing.
        aptness = min((own + self._round[exchange]) / self._whole, 1)
        work_follows = (shape.last_call or 0) > (passage.serial or 0)
        is_narration = passage.is_narration(shape.last_call)
        is_answer = address - passage.piece == shape.last_reply and not (is_narration or work_follows)
        signals = Signals(
            self._beside[address] * scale,
            self._round[exchange] * scale,
            self._stretches[address >> STRETCH_SHIFT] * scale,
            0 if has & traits.ONLY_ASKS else self._question_before(passage, is_answer) * scale,
            passage.piece == 0 and passage.role != "summary",
            is_answer and bool(shape.last_call),
            is_narration,
            passage.role == "user" and passage.origin in (None, "person") and not self._named,
            share**3 * bool(has & traits.FAILED),
            bool(has & query.expects & traits.COMMAND),
            passage.part == CHANGES and any(_is_same_file(passage.text, path) for path in query.paths),
            self._speaker(passage) if self._named else 0,
            not self._named and query.role == (passage.role or passage.kind),
            self._date(passage) if query.period else 0,
            aptness * bool(has & query.expects & ~traits.COMMAND),
            (1 - share**2) * log(min(passage.length / _FEW_WORDS, 1)) if passage.kind == "turn" else 0,
            aptness * (has & (traits.TELLS_NAME | traits.TELLS_TIME)).bit_count(),
            bool(has & traits.ENDS_ASKING) + bool(has & traits.ONLY_ASKS),
            -3 if has & traits.SUPERSEDED else aptness * (passage.kind != "turn"),
            self._literal(passage, is_answer, aptness) if query.literals else 0,
            *self._meanings(passage, aptness),
        )
        score = sum(map(mul, signals, self._weights))
        return Ranked(passage, score, signals, frozenset(self._held[address]))

    def _question_before(self, passage: Passage, is_answer: bool) -> float:
        """The weight of the terms in the questions of the message that this one replies to."""
        if is_answer and not passage.piece:
            return self._asked[passage.exchange >> PART_SHIFT]
        if passage.role != "user":
            return 0
        before = passage.exchange - EXCHANGE
        shape = self._shapes.get(before)
        if shape and shape.last_reply:
            return self._asked[shape.last_reply >> PART_SHIFT]
        # In a chat the next person answers. One who goes on after their own question does not.
        return self._asked[before >> PART_SHIFT] * (self._askers.get(before) != passage.speaker)

    def _literal(self, passage: Passage, is_answer: bool, aptness: float) -> float:
        literals = self._query.literals
        # An answer is about the identifiers of its request, without repeating them.
        text = f"{self._requests.get(passage.exchange, '')} {passage.text}" if is_answer else passage.text
        # A short one, such as 20, turns up by chance: it counts only in a passage about the rest.
        return sum(1 if len(one) > 3 else aptness for one in literals if has_literal(text, one)) / len(
            literals
        )

    def _speaker(self, passage: Passage) -> float:
        if passage.address in self._matches.mentions:
            return 1
        name = _name_words(passage.speaker or "")
        return 1 if self._named[0] in name else 0.2 * any(word in name for word in self._named)

    def _date(self, passage: Passage) -> float:
        period = self._query.period
        if not period or not passage.day or not period.first <= passage.day <= period.last + AFTERMATH_DAYS:
            return 0
        late = passage.day - period.last
        return self._matches.date_weight * (1 if late <= 0 else 0.6 if late == 1 else 0.4)

    def _meanings(self, passage: Passage, aptness: float) -> tuple[float, ...]:
        similarity, floor = self._meaning.similarity, self._meaning.floor
        if not similarity:
            return ()
        window, like_words = self._surroundings[passage.address]
        if self._meaning.covers(passage):
            own = similarity.get(passage.address, floor)
        else:
            # With no vector, its words must stand in for its meaning.
            share = (aptness + self._own[passage.address] / self._whole) / 2
            own = window = floor + share * (next(iter(similarity.values())) - floor)
        return own, window, like_words


def _regions(exchanges: list[int]) -> list[tuple[int, int]]:
    """The starts and stops of the addresses from which a term reaches these exchanges, which are in order."""
    regions: list[tuple[int, int]] = []
    before, after = max(EXCHANGE_REACH) * EXCHANGE, (1 - min(EXCHANGE_REACH)) * EXCHANGE
    for exchange in exchanges:
        start = regions.pop()[0] if regions and exchange - before <= regions[-1][1] else exchange - before
        regions.append((start, exchange + after))
    return regions


def _reach(holders: set[int], shares: dict[int, float], distance: int) -> dict[int, float]:
    """For each address, the largest share that reaches it. `shares` has the largest last."""
    return {holder + step * distance: share for step, share in shares.items() for holder in holders}


def _is_same_file(changed: str, named: str) -> bool:
    """Whether one path ends in the other: a host may give it whole, and a person only its end."""
    one, other = ("/" + path.replace("\\", "/").removeprefix("./").lstrip("/") for path in (changed, named))
    one = one.rstrip("\n").lower()
    return one.endswith(other) or (other.endswith(one) and one.count("/") > 1)


@lru_cache(maxsize=64)
def _name_words(speaker: str) -> list[str]:
    return words(plain(speaker))
