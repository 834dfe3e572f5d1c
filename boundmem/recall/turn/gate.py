"""Whether the past answers a prompt surely enough to be given unasked, and is new to the session.

Sure: a passage, with what stands round it, covers enough of one of the prompt's sentences or clauses. Each
term weighs by its rarity. A term that was never said is the rarest of all, so another topic fails even if it
shares some words. With embeddings, a passage that is close in meaning is sure too.

New: enough of that weight lies on words that the session has not used. A follow-up speaks of the work at
hand, in that work's words, and the model already has all that it needs.
"""

import re
from collections.abc import Iterable
from math import inf, log

import msgspec

from boundmem.language import vocabulary
from boundmem.language.dates import Period
from boundmem.language.sentences import clauses, is_question
from boundmem.language.words import small_words, words
from boundmem.recall.index.passage import EXCHANGE_SHIFT, ONLY_ASKS, OUTPUT, SUPERSEDED, span_of
from boundmem.recall.rank.finder import Ranking, one_of_each
from boundmem.recall.rank.matches import Match, Matches
from boundmem.recall.rank.query import Query, parse_query
from boundmem.recall.rank.ranking import Ranked

_TERMS = 16
_CANDIDATES = 10
_COVERAGE, _LONE_TERM_COVERAGE = 0.4, 0.5
# The share of a term that a passage gets from a passage beside it, and from the rest of its exchange.
_BESIDE, _IN_EXCHANGE = 0.8, 0.6
_NEW = 0.6
_SMALL_INDEX = 100
_STEERING_WEIGHT = 0.5
_SCORE_MARGIN = 6
_REMARK_WORDS = 8
# The closeness in meaning that is enough for a question, and what is added to it: a task seldom asks anything
# of the past; with a name that was never said, what is close is about someone else; and among more passages
# the closest is closer by chance (so much for each e-fold between these sizes).
_CLOSE, _FOR_A_TASK, _FOR_A_STRANGER = 0.35, 0.08, 0.12
_FOR_SIZE, _SIZES = 0.03, (300, 10_000)
# The closeness that covering the terms makes up for.
_COVERING = 0.1


class Focus(msgspec.Struct, frozen=True):
    query: Query
    # The terms of each sentence that may ask something.
    sentences: list[frozenset[str]]
    # Those of each clause, where such a sentence has several.
    clauses: list[frozenset[str]]
    is_question: bool
    # The words with a capital inside a sentence, in lower case.
    names: frozenset[str]


def focus_on(found: list[str]) -> Focus:
    """Take a few terms' worth of a prompt's sentences, so that a long one costs no more than a short one."""

    def urgency(place: int) -> tuple[bool, float]:
        """Questions first; then the last sentence, the first, and so inwards."""
        return not is_question(found[place]), min(place + 0.5, len(found) - 1 - place)

    chosen: dict[int, frozenset[str]] = {}
    for place in sorted(range(len(found)), key=urgency):
        terms = _terms(found[place])
        if chosen and len(terms.union(*chosen.values())) > _TERMS:
            break
        chosen[place] = terms
    # One stray word among other sentences ("Hi Claude.") is no request; a lone one or a question is.
    asking = [
        terms for n, terms in chosen.items() if len(terms) > 1 or len(chosen) == 1 or is_question(found[n])
    ]
    kept = [found[place] for place in sorted(chosen)]
    names = frozenset(word.lower() for sentence in kept for word in words(sentence)[1:] if word.istitle())
    parts = [_terms(part) for split in map(_clauses, kept) if len(split) > 1 for part in split]
    return Focus(parse_query(" ".join(kept)), asking, parts, any(map(_asks, kept)), names)


def _clauses(sentence: str) -> list[str]:
    """In a question "and" mostly joins names: "what did Ana and her family see?"."""
    return re.split(r"[,;:] ", sentence) if _asks(sentence) else clauses(sentence)


def _terms(text: str) -> frozenset[str]:
    small = small_words(words(text.lower()))
    return frozenset(term.text for term in parse_query(text).terms if small.isdisjoint(term.text.split()))


def _asks(sentence: str) -> bool:
    """People leave out the question mark."""
    opening = words(sentence.lower())[:2]
    return is_question(sentence) or not vocabulary.QUESTION_OPENINGS.isdisjoint(
        [*opening[:1], " ".join(opening)]
    )


def passing(ranking: Ranking, focus: Focus, used: frozenset[str]) -> list[Ranked]:
    """Return the passages to give, the best first. `used` are the terms that the session has used."""
    ranked = [one for one in ranking.ranked if may_be_given(one)]
    if focus.is_question and (period := _lone_period(focus.query)):
        return [one for one in ranked if period.first <= (one.passage.day or 0) <= period.last]
    matches = ranking.matches
    sentences, clauses = (
        [[match for match in matches.terms if match.term.text in terms] for terms in parts]
        for parts in (focus.sentences, focus.clauses)
    )
    if used and _weight(one for one in matches.terms if one.term.text not in used) < _NEW * _weight(
        matches.terms
    ):
        return []
    enough = _enough_closeness(focus, matches) if ranking.meaning.is_legible else inf

    def is_sure(one: Ranked) -> bool:
        if ranked[0].signals.literal >= 1 and not one.signals.literal and one.held:
            # It shares words with the prompt, but is about another order, host or key than the best hit.
            return False
        if ranking.meaning.is_legible and ranking.meaning.covers(one.passage):
            closeness = (one.signals.meaning + one.signals.window + one.signals.like_words) / 3
            if closeness >= enough or closeness < enough - _COVERING:
                return closeness >= enough
        # A clause leaves out much of the prompt, so the passage itself must hold two of its words.
        held = [terms for terms in clauses if len(_topical(terms) & one.held) > 1]
        return any(_covers(one, terms, matches.searched) for terms in [*sentences, *held])

    sure = [one for one in one_of_each(ranked)[:_CANDIDATES] if not _is_remark(one) and is_sure(one)]
    close = [one for one in sure if one.score >= sure[0].score - _SCORE_MARGIN]
    # Replies to the same question, asked before, may be guesses. They must not push out the statement.
    statement = max(sure, key=lambda one: len(one.held), default=None)
    if statement and len(statement.held) > max(len(one.held) for one in close[:2]):
        return [close[0], statement, *(one for one in close[1:] if one is not statement)]
    return close


def _is_remark(one: Ranked) -> bool:
    return not (one.held or one.signals.meaning > _COVERING * 2 or one.passage.length >= _REMARK_WORDS)


def may_be_given(one: Ranked) -> bool:
    passage = one.passage
    return not (passage.traits & (ONLY_ASKS | SUPERSEDED | OUTPUT) or one.signals.narration)


def _lone_period(query: Query) -> Period | None:
    """The period of a question such as "what did we do yesterday?", which names nothing else."""
    is_past = not vocabulary.PAST_TENSE.isdisjoint(words(query.text.lower()))
    is_lone = all(term.optional or term.text in vocabulary.GENERIC_WORDS for term in query.terms)
    return query.period if is_past and is_lone else None


def _enough_closeness(focus: Focus, matches: Matches) -> float:
    names_stranger = any(match.term.text in focus.names and not match.passages for match in matches.terms)
    few, many = _SIZES
    growth = log(min(max(matches.searched, few), many) / few)
    return (
        _CLOSE + _FOR_A_TASK * (not focus.is_question) + _FOR_A_STRANGER * names_stranger + _FOR_SIZE * growth
    )


def _covers(one: Ranked, terms: list[Match], searched: int) -> bool:
    address, exchange = one.passage.address, one.passage.exchange
    shares = {}
    for match in terms:
        if address in match.passages:
            shares[match.term.text] = 1.0
        elif not match.passages.isdisjoint((address - 1, address + 1, exchange)):
            shares[match.term.text] = _BESIDE
        elif not match.passages.isdisjoint(span_of(exchange, EXCHANGE_SHIFT)):
            shares[match.term.text] = _IN_EXCHANGE
    counted = [match for match in terms if match.term.text in shares or not match.term.optional]
    if (topical := _topical(counted)) and topical.isdisjoint(shares):
        # "Write a function that" opens any task.
        return False
    telling = len(shares.keys() - vocabulary.IDLE_WORDS)
    needed = _COVERAGE if telling > 1 or searched < _SMALL_INDEX else _LONE_TERM_COVERAGE
    covered = sum(shares.get(match.term.text, 0) * _weight([match]) for match in counted)
    return telling > 0 and covered >= needed * _weight(counted)


def _topical(matches: Iterable[Match]) -> set[str]:
    return {match.term.text for match in matches} - vocabulary.GENERIC_WORDS


def _weight(matches: Iterable[Match]) -> float:
    return sum(
        one.weight * (_STEERING_WEIGHT if one.term.text in vocabulary.STEERING_WORDS else 1)
        for one in matches
    )
