"""How likely a later passage is to correct a fact, as log odds: a weighted sum of signs.

No sign decides alone. People name the subject or only its old value, say that it changed or only what it
is now, and leave half of it to the reply. `python -m tests.bench.recall_corrections` fits the weights.
"""

from collections.abc import Collection, Mapping
from functools import cached_property
from math import log
from operator import mul
from typing import NamedTuple

from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.excerpt import match_spans
from boundmem.recall.finding import Ranking
from boundmem.recall.index.passage import Passage
from boundmem.recall.index.tables import Index
from boundmem.recall.literals import has_literal
from boundmem.recall.rank.matches import Match
from boundmem.recall.rank.ranking import Ranked
from boundmem.recall.statement import Clause, content, statement_in, values_in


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
    prior=-6.93, behind=-0.1, subject=2.32, context=2.02, same_terms=0.83, opens=1.12, echo=1.98,
    rarest_echo=1.23, disowns=1.47, new_value=1.53, change=0.9, change_nearby=0.91, recounts=1.53,
    takes_back=0.89, by_user=1.04, length=-2.28, fact_subject=0.47, fact_length=-0.61, fact_is_news=-1.62,
)  # fmt: skip
WEIGHTS_WITH_MEANING = Signs(
    prior=-5.01, behind=-0.08, subject=0.39, context=0.4, same_terms=1.02, opens=0.57, echo=1.69,
    rarest_echo=1.73, disowns=1.58, new_value=1.57, change=0.88, change_nearby=1.24, recounts=0.83,
    takes_back=1.74, by_user=0.96, length=-2.05, fact_subject=2.34, fact_length=-1.73, fact_is_news=-2.6,
    meaning=4.64, like_words=4.49,
)  # fmt: skip

# A word in so many passages says nothing, and one in so few leads to those that speak of the same thing.
_COMMON, _RARE = 40, 8
_WORDS = 12
_SHORT_WORDS = 15
_FAR_BEHIND = 12
_UNLIKE = -0.3


class Fact:
    """A hit, as the answer to the query."""

    def __init__(self, hit: Ranked, finding: Ranking, index: Index) -> None:
        self.hit, self._finding, self._index = hit, finding, index
        self._matches = [match for match in finding.matches.terms if not match.term.optional]
        self._weights = {match.term: match.weight for match in self._matches}
        self._held = [match for match in self._matches if hit.passage.address in match.either]
        self._statement = statement_in(hit.passage.text, self._weights)

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        """Where else the words stand that the fact adds to the query. The answer is among them."""
        said = dict.fromkeys(words(self._statement.clause.lower()))
        added = [
            word for word in said if not (word in vocabulary.IDLE_WORDS or match_spans(word, self._weights))
        ]
        return {
            word: self._index.holding([word], self._finding.scope, most=_COMMON) for word in added[:_WORDS]
        }

    @cached_property
    def _rarity(self) -> dict[str, float]:
        return {
            word: 1 - log(min(len(found), _COMMON) or 1, _COMMON) for word, found in self._holders.items()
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
        rarity = self._rarity
        echoed = [word for word, found in self._holders.items() if not found.isdisjoint(exchange)]
        repeated = [word for word in echoed if new.address in self._holders[word]]
        fresh = {
            sort
            for value, sort in values_in(new.text, self._weights).items()
            if not has_literal(old_text, value)
        }
        new_value = not fresh.isdisjoint(was.values.values())
        said = words(new.text.lower())
        disowning = tuple(f"{mark} {word}" for mark in vocabulary.DISOWNING for word in repeated)
        meaning, like_words = self._meanings(later, exchange, old_exchange)
        return Signs(
            prior=1,
            behind=min(max(self.hit.score - later.score, 0), _FAR_BEHIND),
            subject=self._share_in(statement_in(text, self._weights)),
            context=_share_at(self._matches, range(new.address - 2, new.address + 1)),
            same_terms=_share_at(self._held, [new.address]),
            opens=any(match_spans(word, self._weights) for word in content(now.sentence)[:1]),
            echo=sum(rarity[word] for word in echoed) / (sum(rarity.values()) or 1),
            rarest_echo=max((rarity[word] for word in repeated), default=0),
            disowns=vocabulary.has_phrase(said, disowning),
            new_value=new_value,
            change=_tells_change(now.sentence),
            change_nearby=_tells_change(text),
            recounts=new_value and now.terms >= was.terms and not was.units.isdisjoint(now.units),
            takes_back=vocabulary.has_phrase(said[:2], vocabulary.TAKING_BACK),
            by_user=new.role == "user",
            length=_length(new),
            fact_subject=self._share_in(was),
            fact_length=_length(old),
            fact_is_news="now" in words(was.sentence.lower()),
            meaning=meaning,
            like_words=like_words,
        )

    def odds(self, signs: Signs) -> float:
        weights = WEIGHTS_WITH_MEANING if self._finding.meaning.is_legible else WEIGHTS
        return float(sum(map(mul, signs, weights)))

    def _share_in(self, statement: Clause) -> float:
        return sum(self._weights[term] for term in statement.terms) / (sum(self._weights.values()) or 1)

    def _meanings(
        self, later: Ranked, exchange: Collection[int], old_exchange: Collection[int]
    ) -> tuple[float, float]:
        meaning = self._finding.meaning
        if not (meaning.is_legible and meaning.covers(later.passage) and meaning.covers(self.hit.passage)):
            return 0, 0
        new, old = (
            max(meaning.similarity.get(address, meaning.floor) for address in addresses)
            for addresses in (exchange, old_exchange)
        )
        return new - old, max(later.signals.like_words - self.hit.signals.like_words, _UNLIKE)


def _share_at(matches: list[Match], addresses: Collection[int]) -> float:
    found = sum(match.weight for match in matches if not match.either.isdisjoint(addresses))
    return found / (sum(match.weight for match in matches) or 1)


def _exchange(passage: Passage, beside: Mapping[int, Passage]) -> dict[int, str]:
    """The texts of a prompt and its reply, by address."""
    other = beside.get(passage.address + (-1 if passage.role == "assistant" else 1))
    pair = [passage, other] if other and other.voice != passage.voice else [passage]
    return {one.address: one.text for one in pair}


def _tells_change(text: str) -> bool:
    return vocabulary.has_phrase(words(text.lower()), vocabulary.CHANGE)


def _length(passage: Passage) -> float:
    return log(max(passage.length / _SHORT_WORDS, 1))
