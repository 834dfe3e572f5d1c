"""Whether a passage answers a prompt well enough to be given unasked.

A passage passes when it, with the turns beside it, covers enough of one of the prompt's sentences or
clauses, each term weighing by its rarity. A term that was never said is the rarest of all, so another topic
fails even if it shares some words. With embeddings it passes when it is close in meaning, and must be
somewhat close in any case.
"""

from collections.abc import Iterable
from math import inf, log

from boundmem.language import vocabulary
from boundmem.language.dates import Period
from boundmem.language.words import words
from boundmem.recall.excerpt import excerpt, match_spans
from boundmem.recall.finding import Ranking
from boundmem.recall.index.passage import ONLY_ASKS, SUPERSEDED
from boundmem.recall.rank.matches import Match, Matches
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Ranked
from boundmem.recall.turn.focus import Focus

# The closeness that is enough for a question, and what is added to it: a task seldom asks anything of the
# past; with a name that was never said, what is close is about someone else; and among more passages the
# closest is closer by chance (so much for each e-fold between these sizes).
_CLOSE = 0.35
_FOR_A_TASK = 0.08
_FOR_A_STRANGER = 0.12
_FOR_SIZE, _SIZES = 0.03, (300, 10_000)
# The closeness that covering the terms makes up for.
_COVERING = 0.1
# The share of that closeness which a passage must have by itself, not through its neighbours.
_OWN_SHARE = 0.6
_SCORE_MARGIN = 3.5
# The coverage that is needed: with several shared terms, and with one. Sharing is more often chance in a
# long passage, and less so in an index that is too small to hold many words at all.
_COVERAGE = 0.4, 0.5
_LONG_COVERAGE = 0.6, 0.8
_SMALL_INDEX = 100
_LONG_WORDS = 60
_TOGETHER_CHARS = 240
_STEERING_WEIGHT = 0.5
_BESIDE_SHARE = 0.8
_REMARK_WORDS = 8


def passing(finding: Ranking, focus: Focus) -> list[Ranked]:
    """Those that are good enough, and not far behind the best of them."""
    ranked, matches, meaning = finding.ranked, finding.matches, finding.meaning
    if focus.is_question and (period := _lone_period(focus.query)):
        return [
            one
            for one in ranked
            if _may_be_given(one) and period.first <= (one.passage.day or 0) <= period.last
        ]
    sentences, clauses = (
        [[match for match in matches.terms if match.term.text in terms] for terms in parts]
        for parts in (focus.sentences, focus.clauses)
    )
    enough = _enough_closeness(focus, matches) if meaning.is_legible else inf

    def is_good(one: Ranked) -> bool:
        if ranked[0].signals.literal >= 1 and not one.signals.literal and one.held:
            # It shares words with the prompt, but is about another order, host or key than the best hit.
            return False
        if meaning.is_legible and meaning.covers(one.passage):
            closeness = (one.signals.meaning + one.signals.window + one.signals.like_words) / 3
            if closeness >= enough or closeness < enough - _COVERING:
                return closeness >= enough
        # A clause leaves out much of the prompt, so the passage itself must hold two of its words.
        held = [terms for terms in clauses if len(_topical(terms) & one.held) > 1]
        return any(_covers(one, terms, matches.searched) for terms in [*sentences, *held])

    good = [one for one in ranked if _may_be_given(one) and is_good(one)]
    anchors = {one.passage.address for one in good if not _is_bystander(one, enough)}
    good = [one for one in good if one.passage.address in anchors or _adds_to(one, anchors)]
    # A correction is as good as the fact that it corrects, whatever its words.
    addresses = {one.passage.address for one in good}
    good = [one for one in ranked if one.passage.address in addresses or one.corrects in addresses]
    close = [one for one in good if one.score >= good[0].score - _SCORE_MARGIN or _completes(one, good[0])]
    # Replies to the same question, asked before, may be guesses. They must not push out the statement.
    statement = max(good, key=lambda one: len(one.held), default=None)
    if statement and len(statement.held) > max(len(one.held) for one in close[:2]):
        return [close[0], statement, *(one for one in close[1:] if one is not statement)]
    return close


def _lone_period(query: Query) -> Period | None:
    """That of "what did we do yesterday?", which names nothing else."""
    if vocabulary.PAST_TENSE.isdisjoint(words(query.text.lower())):
        return None
    return (
        query.period
        if all(term.optional or term.text in vocabulary.GENERIC_WORDS for term in query.terms)
        else None
    )


def _may_be_given(one: Ranked) -> bool:
    return one.passage.role != "tool" and not one.passage.traits & (ONLY_ASKS | SUPERSEDED)


def _enough_closeness(focus: Focus, matches: Matches) -> float:
    names_stranger = any(match.term.text in focus.names and not match.either for match in matches.terms)
    few, many = _SIZES
    growth = log(min(max(matches.searched, few), many) / few)
    return (
        _CLOSE + _FOR_A_TASK * (not focus.is_question) + _FOR_A_STRANGER * names_stranger + _FOR_SIZE * growth
    )


def _is_bystander(one: Ranked, enough: float) -> bool:
    """It passes only on the words of its neighbours."""
    return not (one.held or one.signals.reply or one.signals.meaning >= enough * _OWN_SHARE)


def _completes(one: Ranked, best: Ranked) -> bool:
    """A prompt is much more like a later question than its answer is, and a reply may only acknowledge it."""
    roles = best.passage.role, one.passage.role
    if roles == ("assistant", "user"):
        return one.passage.address + 1 == best.passage.address and one.held >= best.held
    return roles == ("user", "assistant") and _adds_to(one, {best.passage.address})


def _adds_to(one: Ranked, anchors: set[int]) -> bool:
    """It follows a good passage, and is more than an "I will do that"."""
    return one.passage.address - 1 in anchors and one.passage.length >= _REMARK_WORDS


def _covers(one: Ranked, terms: list[Match], searched: int) -> bool:
    counted = [(match, share) for match, share in _shares(one, terms) if share or not match.term.optional]
    whole = sum(_weight(match) for match, _ in counted)
    covered = sum(share * _weight(match) for match, share in counted)
    shared = {match.term.text for match, share in counted if share} - vocabulary.IDLE_WORDS
    topical = _topical(match for match, _ in counted)
    if topical and topical.isdisjoint(shared):
        # "Write a function that" opens any task.
        return False
    telling = len(shared)
    several, one_term = _LONG_COVERAGE if one.passage.length > _LONG_WORDS else _COVERAGE
    needed = min(_COVERAGE) if searched < _SMALL_INDEX else several if telling > 1 else one_term
    return telling > 0 and covered >= needed * whole


def _topical(matches: Iterable[Match]) -> set[str]:
    return {match.term.text for match in matches} - vocabulary.GENERIC_WORDS


def _shares(one: Ranked, terms: list[Match]) -> list[tuple[Match, float]]:
    """How much of each term a passage has."""
    address, held, is_long = one.passage.address, one.held, one.passage.length > _LONG_WORDS
    if is_long:
        # Somewhere in a long text most words turn up. Only those that stand together count.
        found = [match.term for match in terms if match.term.text in held]
        together = {
            term for *_, term in match_spans(excerpt(one.passage.text, found, _TOGETHER_CHARS), found)
        }
        held = frozenset(term.text for term in found if term in together or term.optional)

    def share(match: Match) -> float:
        if match.term.text in held or address - 1 in match.asked:
            return 1
        return _BESIDE_SHARE * (not is_long and any(address + place in match.told for place in (-2, -1, 1)))

    return [(match, share(match)) for match in terms]


def _weight(match: Match) -> float:
    return match.weight * (_STEERING_WEIGHT if match.term.text in vocabulary.STEERING_WORDS else 1)
