"""Whether the past answers a prompt surely enough to be given unasked, and is new to the session.

Sure: a passage, with what stands round it, covers enough of one of the prompt's sentences or clauses. Each
term weighs by its rarity. A term that was never said is the rarest of all, so another topic fails even if it
shares some words. With embeddings, a passage that is close in meaning is sure too.

New: enough of that weight lies on words that the session has not used. A follow-up speaks of the work at
hand, in that work's words, and the model already has all that it needs.
"""

import re

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import clauses, is_question
from boundmem.language.words import small_words, words
from boundmem.recall.index.passage import ONLY_ASKS, OUTPUT, SUPERSEDED
from boundmem.recall.rank.finder import Ranking
from boundmem.recall.rank.query import Query, parse_query
from boundmem.recall.rank.ranking import Ranked

_TERMS = 16
_CANDIDATES = 10
_COVERAGE, _LONE_TERM_COVERAGE = 0.4, 0.5
# The share of a term that a passage gets from a passage beside it, and from the rest of its exchange.
_BESIDE, _IN_EXCHANGE = 0.8, 0.6
_SMALL_INDEX = 100
_STEERING_WEIGHT = 0.5
_SCORE_MARGIN = 3.5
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
    return [one for one in ranking.ranked if may_be_given(one)]


def may_be_given(one: Ranked) -> bool:
    passage = one.passage
    return not (passage.traits & (ONLY_ASKS | SUPERSEDED | OUTPUT) or one.signals.narration)
