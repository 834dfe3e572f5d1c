"""How likely a later passage is to correct a fact, as log odds: a weighted sum of signs.

No sign decides alone. People name the subject or only its old value, say that it changed or only what it
is now, and leave half of it to the reply. `python -m tests.bench.recall_corrections` fits the weights.
"""

from collections.abc import Collection, Mapping
from functools import cached_property
from math import log
from operator import mul
from typing import NamedTuple

from boundmem.recall import english
from boundmem.recall.excerpt import match_spans
from boundmem.recall.finding import Finding
from boundmem.recall.index import Index
from boundmem.recall.literals import has_literal
from boundmem.recall.passage import Passage
from boundmem.recall.ranking import Ranked
from boundmem.recall.statement import content, statement_in, values_in
from boundmem.recall.words import words


class Signs(NamedTuple):
    prior: float = 0  # always 1
    behind: float = 0  # how far its score is below the fact's
    subject: float = 0  # the share of the terms in one clause of its exchange
    context: float = 0  # the share in it and the two passages before
    same_terms: float = 0  # the share of the fact's terms that it holds
    opens: float = 0  # its sentence opens with a term
    echo: float = 0  # the share of the fact's other words that its exchange repeats, by rarity
    rarest_echo: float = 0  # the rarity of the rarest that it repeats itself, often the old value
    disowns: float = 0  # "from npm", "not 5433"
    new_value: float = 0  # it has another value of the same sort
    change: float = 0  # its sentence tells of a change
    change_nearby: float = 0  # its exchange does
    recounts: float = 0  # it has all the terms of the fact's clause, and a new value in the same unit
    takes_back: float = 0  # it opens with "actually" or the like
    by_user: float = 0
    length: float = 0
    fact_subject: float = 0  # the share of the terms in the fact's clause
    fact_length: float = 0
    fact_is_news: float = 0  # the fact says "now", so it is a correction itself
    meaning: float = 0  # how much more like the query its exchange is than the fact's
    like_words: float = 0  # the same, word by word


WEIGHTS = Signs(
    prior=-6.54, behind=-0.12, subject=2.45, context=1.8, same_terms=0.71, opens=1.1, echo=1.93,
    rarest_echo=1.07, disowns=1.5, new_value=1.44, change=0.85, change_nearby=0.96, recounts=1.56,
    takes_back=0.6, by_user=0.92, length=-2.27, fact_subject=0.48, fact_length=-0.64, fact_is_news=-1.59,
)  # fmt: skip
WEIGHTS_WITH_MEANING = Signs(
    prior=-4.94, behind=-0.09, subject=0.63, context=0.18, same_terms=1.01, opens=0.52, echo=1.68,
    rarest_echo=1.73, disowns=1.57, new_value=1.56, change=0.9, change_nearby=1.21, recounts=0.81,
    takes_back=1.75, by_user=0.97, length=-2.01, fact_subject=2.31, fact_length=-1.77, fact_is_news=-2.65,
    meaning=4.66, like_words=4.35,
)  # fmt: skip

# A word in so many passages says nothing, and one in so few leads to those that speak of the same thing.
_COMMON, _RARE = 40, 8
_WORDS = 12
_SHORT_WORDS = 15
_FAR_BEHIND = 12
_UNLIKE = -0.3


class Fact:
    """A hit, as the answer to the query."""

    def __init__(self, hit: Ranked, finding: Finding, index: Index) -> None:
        self.hit, self._finding, self._index = hit, finding, index
        self._matches = [match for match in finding.matches.terms if not match.term.optional]
        self._weights = {match.term: match.weight for match in self._matches}
        self._whole = sum(self._weights.values()) or 1
        self._statement = statement_in(hit.passage.text, self._weights)

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        """Where else the words stand that the fact adds to the query. The answer is among them."""
        said = dict.fromkeys(words(self._statement.clause.lower()))
        added = [
            word for word in said if not (word in english.IDLE_WORDS or match_spans(word, self._weights))
        ]
        return {
            word: self._index.holding([word], self._finding.scope, most=_COMMON) for word in added[:_WORDS]
        }

    def leads(self) -> set[int]:
        """The passages that share a rare word with it: "we went from npm to pnpm" matches no query term."""
        return {address for found in self._holders.values() if len(found) <= _RARE for address in found}

    def signs(self, later: Ranked, beside: Mapping[int, Passage]) -> Signs:
        """`beside` has the neighbours of both, by address."""
        new, old = later.passage, self.hit.passage
        exchange, old_exchange = _exchange(new, beside), _exchange(old, beside)
        text, old_text = " ".join(exchange.values()), " ".join(old_exchange.values())
        was, now = self._statement, statement_in(new.text, self._weights)
        rarity = {
            word: 1 - log(min(len(found), _COMMON) or 1, _COMMON) for word, found in self._holders.items()
        }
        echoed = [word for word, found in self._holders.items() if not found.isdisjoint(exchange)]
        repeated = [word for word in echoed if new.address in self._holders[word]]
        fresh = {
            sort
            for value, sort in values_in(new.text, self._weights).items()
            if not has_literal(old_text, value)
        }
        new_value = not fresh.isdisjoint(was.values.values())
        said = words(new.text.lower())
        held = self._weight_in([old.address])
        return Signs(
            1,
            min(max(self.hit.score - later.score, 0), _FAR_BEHIND),
            sum(map(self._weights.__getitem__, statement_in(text, self._weights).terms)) / self._whole,
            self._weight_in(range(new.address - 2, new.address + 1)) / self._whole,
            sum(m.weight for m in self._matches if {old.address, new.address} <= m.either) / (held or 1),
            any(match_spans(word, self._weights) for word in content(now.sentence)[:1]),
            sum(map(rarity.__getitem__, echoed)) / (sum(rarity.values()) or 1),
            max(map(rarity.__getitem__, repeated), default=0),
            english.has_phrase(
                said, tuple(f"{mark} {word}" for mark in english.DISOWNING for word in repeated)
            ),
            new_value,
            _tells_change(now.sentence),
            _tells_change(text),
            new_value and now.terms >= was.terms and not was.units.isdisjoint(now.units),
            english.has_phrase(said[:2], english.TAKING_BACK),
            new.role == "user",
            _length(new),
            sum(map(self._weights.__getitem__, was.terms)) / self._whole,
            _length(old),
            "now" in words(was.sentence.lower()),
            *self._meanings(later, exchange, old_exchange),
        )

    def odds(self, signs: Signs) -> float:
        return float(
            sum(map(mul, signs, WEIGHTS_WITH_MEANING if self._finding.meaning.is_legible else WEIGHTS))
        )

    def _weight_in(self, addresses: Collection[int]) -> float:
        return sum(match.weight for match in self._matches if not match.either.isdisjoint(addresses))

    def _meanings(
        self, later: Ranked, exchange: Collection[int], old_exchange: Collection[int]
    ) -> tuple[float, ...]:
        meaning = self._finding.meaning
        if not (meaning.is_legible and meaning.covers(later.passage) and meaning.covers(self.hit.passage)):
            return ()
        new, old = (
            max(meaning.similarity.get(address, meaning.floor) for address in addresses)
            for addresses in (exchange, old_exchange)
        )
        return new - old, max(later.signals.like_words - self.hit.signals.like_words, _UNLIKE)


def _exchange(passage: Passage, beside: Mapping[int, Passage]) -> dict[int, str]:
    """The texts of a prompt and its reply, by address."""
    other = beside.get(passage.address + (-1 if passage.role == "assistant" else 1))
    pair = [passage, other] if other and other.voice != passage.voice else [passage]
    return {one.address: one.text for one in pair}


def _tells_change(text: str) -> bool:
    return english.has_phrase(words(text.lower()), english.CHANGE)


def _length(passage: Passage) -> float:
    return log(max(passage.length / _SHORT_WORDS, 1))
