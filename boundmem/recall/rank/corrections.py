"""Finding the later passage that corrects a fact, so that an old value is not given as today's.

A later passage surely corrects a fact if it takes it back at once ("no wait, 25 MB"), or if the comparator
says that both cannot hold. One about a sibling never does: "the production database moved" leaves "the
staging database" alone. The rest are weighed by a few signs, because no sign decides alone: people name the
subject or only its old value, and say that it changed or only what it is now.
"""

import re
from datetime import datetime
from functools import cached_property
from math import log
from operator import mul
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from boundmem.language import vocabulary
from boundmem.language.sentences import is_question, sentences
from boundmem.language.words import words
from boundmem.logs.ageing import Clock, read_clock
from boundmem.recall.index.passage import EXCHANGE, ONLY_ASKS, SUPERSEDED, Passage
from boundmem.recall.index.tables import Scope
from boundmem.recall.rank.excerpt import match_spans
from boundmem.recall.rank.finder import Finder, Ranking, telling_words
from boundmem.recall.rank.query import Term, has_literal
from boundmem.recall.rank.ranking import Ranked, Signals


class Signs(NamedTuple):
    prior: float  # always 1
    subject: float  # the share of the fact's query terms that the sentence has
    opens: float  # the sentence opens with one of them
    echo: float  # it repeats a rare word of the fact, often the old value
    disowns: float  # "from npm", "not 5433"
    new_value: float  # it has another value of the same sort
    change: float  # it tells of a change
    by_user: float
    length: float
    fact_length: float
    fact_is_news: float  # the fact says "now", so it is a correction itself


# They give log odds. A doubtful correction is shown from about one chance in six.
WEIGHTS = Signs(-5.7, 3.0, 1.3, 1.8, 1.5, 1.6, 1.6, 1.0, -2.0, -0.8, -1.5)
_SURE, _DOUBTFUL = 9.0, -1.6

_ORDINARY = vocabulary.STOP_WORDS.union(vocabulary.CHANGE)
_SHORT_WORDS, _LONGEST_WORDS = 15, 35
_WEIGHED = 12
_LIKELY_ORIGINALS = 5
# A word in so few passages leads to those that speak of the same thing.
_RARE = 8
_FOLLOWED_WORDS = 8


class Correction(msgspec.Struct, frozen=True):
    passage: Passage
    odds: float


def corrections_first(finder: Finder, ranking: Ranking) -> list[Ranked]:
    """Put a correction before the best hit, and a doubtful one just after it. It need not be a hit yet."""
    ranked = ranking.ranked
    if not ranked or ranking.query.period:
        return ranked
    if ranking.query.asks_formerly:
        return original_first(finder, ranking, ranked)
    best = ranked[0]
    found = Fact(best, finder, ranking, ranking.scope).correction()
    if not found or not found.passage.at or any(found.passage.address in span for span in ranking.hidden):
        return ranked
    known = next((one for one in ranked if one.passage.address == found.passage.address), None)
    hit = replace(known or Ranked(found.passage, 0, Signals(), frozenset()), score=best.score)
    return [
        *([hit, best] if found.odds > 0 else [best, hit]),
        *(one for one in ranked[1:] if one is not known),
    ]


def original_first(finder: Finder, ranking: Ranking, ranked: list[Ranked]) -> list[Ranked]:
    """For a query that asks for the fact as it was: put the fact that the best hit corrects before it."""
    best, *others = ranked
    corrected = [
        one
        for one in others[:_LIKELY_ORIGINALS]
        if Fact(one, finder, ranking, ranking.scope).odds(best.passage) > 0
    ]
    clock = read_clock(finder.folder.home, save=False)
    if not (first := min(corrected, key=lambda one: _moment(one.passage, clock), default=None)):
        return ranked
    return [replace(first, score=best.score), *(one for one in ranked if one is not first)]


class Fact:
    """A hit as the answer to a query: the sentence of it that holds most of the query's terms."""

    def __init__(self, hit: Ranked, finder: Finder, ranking: Ranking, scope: Scope) -> None:
        self._old, self._finder, self._ranking, self._scope = hit.passage, finder, ranking, scope
        matches = [one for one in ranking.matches.terms if not one.term.optional]
        self._terms = [one.term for one in matches]
        self._weights = {one.term: one.weight for one in matches if one.term.text in hit.held}
        self._sentence = max(sentences(self._old.text), key=self._share_in, default="")
        self._literals = [one for one in ranking.query.literals if has_literal(self._old.text, one)]
        self._sorts = set(self._values_in(self._sentence).values())
        said = dict.fromkeys(words(self._sentence.lower())) if self._weights else {}
        added = [w for w in said if not (w in vocabulary.IDLE_WORDS or match_spans(w, self._terms))]
        holders = {w: finder.index.holding([w], scope, most=_RARE + 1) for w in added[:_FOLLOWED_WORDS]}
        # "We went from npm to pnpm" may match no term of the query, but it shares a rare word.
        self._rare = {word: found for word, found in holders.items() if len(found) <= _RARE}

    @cached_property
    def _clock(self) -> Clock:
        return read_clock(self._finder.folder.home, save=False)

    def correction(self) -> Correction | None:
        """Return its likeliest correction, or the last one if that was corrected in its turn."""
        if not (self._weights and self._old.at):
            return None
        found = [Correction(one, self.odds(one)) for one in self._suspects()]
        found = [one for one in found if one.odds > _DOUBTFUL and self._finder.is_current(one.passage)]
        if not (likeliest := max(found, key=lambda one: one.odds, default=None)):
            return None
        # The reply to a correction only confirms it.
        clock = self._clock
        again = [one for one in found if one.odds > 0 and _is_later(one.passage, likeliest.passage, clock)]
        return max(again, key=lambda one: _moment(one.passage, clock), default=likeliest)

    def odds(self, new: Passage) -> float:
        """The log odds that a passage corrects it."""
        old = self._old
        if not self._weights or new.role == "tool" or new.traits & (ONLY_ASKS | SUPERSEDED):
            return -_SURE
        of_another = self._ranking.matches.speakers and new.speaker != old.speaker
        if of_another or not _is_later(new, old, self._clock):
            return -_SURE
        if self._is_taken_back_by(new):
            odds = _SURE
        elif new.length > _LONGEST_WORDS or not all(has_literal(new.text, one) for one in self._literals):
            return -_SURE
        else:
            told = [sentence for sentence in sentences(new.text) if not is_question(sentence)]
            odds = max((self._weigh(sentence, new) for sentence in told), default=-_SURE)
            if odds <= _DOUBTFUL or self._is_sibling(new.text):
                return -_SURE
        return -_SURE if set(telling_words(new.text)) <= set(telling_words(old.text)) else odds

    def _signs(self, sentence: str, new: Passage) -> Signs | None:
        """None for a sentence that has neither the fact's subject nor a rare word of it."""
        said, subject = words(sentence.lower()), self._share_in(sentence)
        echoed = [word for word in self._rare if word in said]
        if not (subject or echoed):
            return None
        fresh = {
            sort
            for value, sort in self._values_in(sentence).items()
            if not has_literal(self._old.text, value)
        }
        return Signs(
            prior=1,
            subject=subject,
            opens=any(match_spans(word, self._weights) for word in _content(sentence)[:1]),
            echo=bool(echoed),
            disowns=vocabulary.has_phrase(
                said, tuple(f"{a} {b}" for a in vocabulary.DISOWNING for b in echoed)
            ),
            new_value=not fresh.isdisjoint(self._sorts),
            change=vocabulary.has_phrase(said, vocabulary.CHANGE),
            by_user=new.role == "user" or new.kind != "turn",
            length=_length(new),
            fact_length=_length(self._old),
            fact_is_news="now" in words(self._sentence.lower()),
        )

    def _weigh(self, sentence: str, new: Passage) -> float:
        if not (signs := self._signs(sentence, new)):
            return -_SURE
        odds = float(sum(map(mul, signs, WEIGHTS)))
        if signs.subject == 1 and odds <= 0 and not (signs.length or signs.fact_length):
            from boundmem.language.compare import compare

            if compare(sentence, self._sentence).relation == "corrects":
                return _SURE
        # To go first it must do more than come back to the subject.
        return odds if signs.new_value or signs.change or signs.disowns else min(odds, 0)

    def _suspects(self) -> list[Passage]:
        index, old = self._finder.index, self._old
        rarest = max(self._weights, key=self._weights.__getitem__)
        same_subject = index.holding(rarest.forms, self._scope, most=10 * _WEIGHED)
        # The stores belong to no project, so they have the lowest addresses.
        addresses = {
            *same_subject[:_RARE],
            *same_subject[-_WEIGHED:],
            old.exchange + EXCHANGE,
            old.exchange + 2 * EXCHANGE,
        }
        addresses.update(
            *self._rare.values(), (one.passage.address for one in self._ranking.ranked[:_WEIGHED])
        )
        return index.passages(addresses)

    def _share_in(self, sentence: str) -> float:
        found = {term for *_, term in match_spans(sentence, self._weights)}
        return sum(self._weights[term] for term in self._weights if term in found) / (
            sum(self._weights.values()) or 1
        )

    def _values_in(self, sentence: str) -> dict[str, str]:
        """Each number, day and name that is no term of the query, with its sort."""
        found = {}
        for place, chunk in enumerate(re.findall(r"[^\W_]+(?:[.:/_-]+[^\W_]+)*", sentence)):
            lower = chunk.lower()
            if any(map(str.isdigit, chunk)) or lower in vocabulary.NUMBER_WORDS:
                found[re.sub(r"(?<=\d)[a-z]+$", "", lower)] = "number"
            elif lower.removesuffix("s") in vocabulary.WEEKDAYS:
                found[lower.removesuffix("s")] = "day"
            elif lower not in _ORDINARY and ((place and not chunk.islower()) or not chunk.isalpha()):
                found[lower] = "name"
        return {value: sort for value, sort in found.items() if not match_spans(value, self._terms)}

    def _is_taken_back_by(self, new: Passage) -> bool:
        """At once, and with no other subject: not "sorry, I was away for 10 minutes"."""
        old = self._old
        if new.voice != old.voice or new.exchange - old.exchange not in (EXCHANGE, 2 * EXCHANGE):
            return False
        if not vocabulary.has_phrase(words(new.text.lower())[:2], vocabulary.TAKING_BACK):
            return False
        others = set(_content(new.text)) - set(_content(old.text)) - vocabulary.TAKING_BACK_WORDS
        is_bare = len(others) <= 1 or all(len(word) <= 2 or not word.isalpha() for word in others)
        same_sort = not self._sorts.isdisjoint(self._values_in(new.text).values())
        return (is_bare and same_sort) or (self._share_in(new.text) > 0 and not self._is_sibling(new.text))

    def _is_sibling(self, text: str) -> bool:
        """Whether another word stands where the fact has a term: "tax API" for "shipping API"."""
        missing: list[Term] = [term for term in self._weights if not match_spans(text, [term])]
        said, says = _in_place(self._old.text), _in_place(text)
        places = {(before, after) for before, word, after in said if match_spans(word, missing)}
        heads = {after for _, after in places if after.isalpha()} - _ORDINARY
        known = _ORDINARY.union(word for _, word, _ in said)
        is_short = max(len(said), len(says)) <= 2 * _SHORT_WORDS
        return any(
            word.isalpha()
            and word not in known
            and (after in heads or (is_short and (before, after) in places))
            for before, word, after in says
        )


def _content(text: str) -> list[str]:
    return [word for word in words(text.lower()) if word not in _ORDINARY]


def _in_place(text: str) -> list[tuple[str, str, str]]:
    """Return (previous, word, next) for each word."""
    said = ["", *(word for word in words(text.lower()) if word not in vocabulary.ASIDES), ""]
    return list(zip(said, said[1:], said[2:], strict=False))


def _length(passage: Passage) -> float:
    return log(max(passage.length / _SHORT_WORDS, 1))


def _is_later(new: Passage, old: Passage, clock: Clock) -> bool:
    """An entry has no date, so it may be later than anything. What replies to a passage does not count."""
    is_reply = (
        new.exchange - old.exchange == (EXCHANGE if new.role == old.role else 0) and new.voice != old.voice
    )
    if not old.at or is_reply or new.whole == old.whole:
        return False
    return not new.at or _moment(new, clock) > _moment(old, clock)


def _moment(passage: Passage, clock: Clock) -> tuple[float, int]:
    said = clock.when(datetime.fromisoformat(passage.at)).timestamp() if passage.at else 0
    return said, passage.serial or 0
