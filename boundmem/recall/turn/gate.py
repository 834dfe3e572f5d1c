"""Whether the past answers a prompt surely enough to be given unasked, and is new to the session.

Sure: a passage, with what stands round it, covers enough of one of the prompt's sentences or clauses. Each
term weighs by its rarity. A term that was never said is the rarest of all, so another topic fails even if it
shares some words. With embeddings, a passage that is close in meaning is sure too.

New: it covers clearly more than any exchange of this session does. A follow-up speaks of the work at hand,
in that work's words, and the model already has all that it needs.
"""

import re
from collections import defaultdict
from math import log

import msgspec

from boundmem.language import vocabulary
from boundmem.language.dates import Period
from boundmem.language.sentences import clauses, is_question
from boundmem.language.words import small_words, words
from boundmem.recall.index.passage import CHANGES, EXCHANGE, ONLY_ASKS, OUTPUT, SUPERSEDED
from boundmem.recall.rank.finder import Ranking
from boundmem.recall.rank.matches import Match, rarity
from boundmem.recall.rank.query import Query, parse_query
from boundmem.recall.rank.ranking import Ranked
from boundmem.recall.turn.focus import asks

_TERMS = 16
# One of the first few must be new for any to be given.
_DECIDING, _CANDIDATES = 3, 10
# The coverage that is needed: of the whole prompt, or else of a part, which more often matches by chance.
_COVERAGE, _PART_COVERAGE = 0.36, 0.55
# The share of a term that a passage gets from a passage beside it, and from the rest of its exchange.
_BESIDE, _IN_EXCHANGE = 0.8, 0.3
# What a passage must cover beyond the session, counted in words that were said once; the whole prompt counts
# as two more. Less will do if the prompt is in the past tense, or the index too young to match by chance.
_NEW, _LESS_NEW, _WHOLE = 2.2, 0.7, 2
_YOUNG = 100
# How much more a term that was never said weighs, for each e-fold by which the index has grown.
_NEVER_SAID = 0.3
_REMARK_WORDS = 8
# The closeness in meaning that is enough for a question, and what is added to it: a task seldom asks anything
# of the past; with a name that was never said, what is close is about someone else; and among more passages
# the closest is closer by chance (so much for each e-fold between these sizes).
_CLOSE, _FOR_A_TASK, _FOR_A_STRANGER = 0.35, 0.08, 0.12
_FOR_SIZE, _SIZES = 0.03, (300, 10_000)
# The coverage that such closeness stands for, and how much less close a passage with the terms may be.
_CLOSE_COVERAGE, _LESS_CLOSE = 0.5, 0.1


class Focus(msgspec.Struct, frozen=True):
    query: Query
    # The terms of each sentence that may ask something, and of each clause where a sentence has several.
    sentences: list[frozenset[str]]
    clauses: list[frozenset[str]]
    is_question: bool
    is_past: bool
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
    text = " ".join(kept)
    is_past = not vocabulary.PAST_TENSE.isdisjoint(words(text.lower()))
    return Focus(parse_query(text), asking, parts, any(map(asks, kept)), is_past, names)


def _clauses(sentence: str) -> list[str]:
    """In a question "and" mostly joins names: "what did Ana and her family see?"."""
    return re.split(r"[,;:] ", sentence) if asks(sentence) else clauses(sentence)


def _terms(text: str) -> frozenset[str]:
    small = small_words(words(text.lower()))
    return frozenset(term.text for term in parse_query(text).terms if small.isdisjoint(term.text.split()))


def passing(ranking: Ranking, focus: Focus, said: set[int]) -> list[Ranked]:
    """Return the passages to give, the best first. `said` are the addresses of the session's own."""
    ranked = [one for one in ranking.ranked if _may_be_given(one)]
    if period := _lone_period(focus):
        return [one for one in ranked if period.first <= (one.passage.day or 0) <= period.last]
    judge, ranked = _Judge(ranking, focus, said), [one for one in ranked if not _is_bystander(one)]
    exact = next((one for one in ranked if ranking.matches.is_exact(one.held)), None)
    if exact and exact not in ranked[:_DECIDING]:
        ranked = [exact, *(one for one in ranked if one is not exact)]
    ranked = [one for one in ranked if not judge.is_sibling(one, ranked[0])]
    news = [(one, judge.news_in(one)) for one in ranked[:_CANDIDATES]]
    sure = [(one, value) for one, value in news if value is not None]
    needed = _LESS_NEW if focus.is_past or ranking.matches.searched < _YOUNG else _NEW
    if not any(value >= needed for _, value in sure[:_DECIDING]):
        return []
    good = [one for one, _ in sure]
    # A message's opening, or a guess in reply to the same question, must not push out the statement.
    first = good[0] if good[0].held else max(good, key=lambda one: len(one.held))
    return [first, *(one for one in good if one is not first)]


def _may_be_given(one: Ranked) -> bool:
    passage = one.passage
    return not (
        passage.traits & (ONLY_ASKS | SUPERSEDED | OUTPUT) or passage.part == CHANGES or one.signals.narration
    )


def _is_bystander(one: Ranked) -> bool:
    """Whether only nearby passages match, and it is no answer to them or only a "Noted."."""
    is_answer = one.passage.role != "user" or one.signals.reply
    return not (
        one.held or one.signals.meaning > _CLOSE / 2 or (is_answer and one.passage.length >= _REMARK_WORDS)
    )


def _lone_period(focus: Focus) -> Period | None:
    """The period of a question such as "what did we do yesterday?", which names nothing else."""
    is_lone = all(term.optional or term.text in vocabulary.GENERIC_WORDS for term in focus.query.terms)
    return focus.query.period if focus.is_question and focus.is_past and is_lone else None


class _Part(msgspec.Struct, frozen=True):
    """The prompt, a sentence or a clause, with the coverage that it needs and how many words must be held."""

    matches: list[Match]
    coverage: float
    held: int


class _Judge:
    def __init__(self, ranking: Ranking, focus: Focus, said: set[int]) -> None:
        self._focus, self._meaning, self._matches = focus, ranking.meaning, ranking.matches
        few, many = _SIZES
        self._growth = log(min(max(ranking.matches.searched, few), many) / few)
        terms = {match.term.text: match for match in ranking.matches.terms}
        whole = frozenset().union(*focus.sentences)
        # A clause leaves out much of the prompt, so the passage itself must hold two of its words.
        needs = {
            **dict.fromkeys(focus.clauses, (_PART_COVERAGE, 2)),
            **dict.fromkeys(focus.sentences, (_PART_COVERAGE, 0)),
            whole: (_COVERAGE, 0),
        }
        self._parts = [_Part([terms[text] for text in part if text in terms], *needs[part]) for part in needs]
        used: dict[int, set[str]] = defaultdict(set)
        for text, match in terms.items():
            for address in match.among(said):
                used[address & -EXCHANGE].add(text)
        # The terms that each of the session's exchanges holds.
        self._used = [*used.values()] or [set()]
        rare = {text for text, match in terms.items() if match.is_rare}
        self._rare_and_unused = rare.difference(*self._used)

    def is_sibling(self, one: Ranked, best: Ranked) -> bool:
        """Whether it shares words with the prompt, but is about another order, host or key than the best."""
        if best.signals.literal >= 1 and not one.signals.literal:
            return bool(one.held)
        rare = (m for m in self._matches.terms if m.is_rare and not m.term.optional)
        return self._matches.is_exact(best.held) and not all(_share(one, match) for match in rare)

    def news_in(self, one: Ranked) -> float | None:
        """Return how much a passage covers beyond the session, or None if it is not sure."""
        by_meaning = 0.0
        if self._meaning.is_legible and self._meaning.covers(one.passage):
            closeness = (one.signals.meaning + one.signals.window + one.signals.like_words) / 3
            if closeness < (enough := self._enough_closeness()) - _LESS_CLOSE:
                return None
            by_meaning = _CLOSE_COVERAGE * (closeness >= enough)
        shares = {match.term.text: _share(one, match) for match in self._matches.terms}
        found = []
        for part in self._parts:
            terms = [match for match in part.matches if shares[match.term.text] or not match.term.optional]
            weights = {match.term.text: self._weight(match) for match in terms}
            whole, topical = sum(weights.values()) or 1, weights.keys() - vocabulary.GENERIC_WORDS
            # "Write a function that" opens any task.
            is_on_topic = any(shares[text] for text in topical or weights.keys() - vocabulary.IDLE_WORDS)
            covered = is_on_topic * sum(shares[text] * weight for text, weight in weights.items()) / whole
            covered = max(covered, by_meaning)
            if covered >= part.coverage and len(topical & one.held) >= part.held:
                known = max(sum(weights.get(text, 0) for text in used) for used in self._used) / whole
                rare_words = sum(match.weight for match in terms) / rarity(1, self._matches.searched)
                found.append((covered - known) * (rare_words + _WHOLE))
                # The session's last question, asked of another thing: only one word is new, but it is rare.
                if len(topical) > 1 and topical <= one.held and topical & self._rare_and_unused:
                    found.append(_NEW)
        return max(found, default=None)

    def _weight(self, match: Match) -> float:
        return match.weight * (1 if match.passages else 1 + _NEVER_SAID * self._growth)

    def _enough_closeness(self) -> float:
        focus = self._focus
        names_stranger = any(one.term.text in focus.names and not one.passages for one in self._matches.terms)
        return (
            _CLOSE
            + _FOR_A_TASK * (not focus.is_question)
            + _FOR_A_STRANGER * names_stranger
            + _FOR_SIZE * self._growth
        )


def _share(one: Ranked, match: Match) -> float:
    address, exchange = one.passage.address, one.passage.exchange
    if match.term.text in one.held:
        return 1
    if match.within(address - 1, address + 2) or match.within(exchange, exchange + 1):
        return _BESIDE
    return _IN_EXCHANGE * bool(match.within(exchange, exchange + EXCHANGE))
