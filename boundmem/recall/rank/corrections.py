"""Putting a correction before the fact that it corrects, and a doubtful one just after it.

A later passage is surely a correction if it takes the best hit back at once ("no wait, 25 MB"), repeats it
with another value, or only announces one. One about a sibling is surely none: "the production database moved"
leaves "the staging database" alone. The rest are weighed.
"""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.correction_odds import Fact, Signs
from boundmem.recall.excerpt import match_spans
from boundmem.recall.finding import Ranking
from boundmem.recall.index.passage import ONLY_ASKS, SUPERSEDED, TELLS_NAME, TELLS_NUMBER, TELLS_TIME, Passage
from boundmem.recall.index.tables import Index
from boundmem.recall.literals import has_literal
from boundmem.recall.ordering import telling_words
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Ranked, Signals
from boundmem.recall.statement import ORDINARY, content

_SHORT_WORDS = 25
_FEW_WORDS = 3
_WEIGHED = 20
_LIKELY_ORIGINALS = 5
# As log odds. A doubtful correction is shown from about one chance in eight.
_SURE, _DOUBTFUL = 9.0, -2.0


class Suspect(NamedTuple):
    hit: Ranked
    signs: Signs
    odds: float


def corrections_first(finding: Ranking, index: Index, admits: Callable[[Passage], bool]) -> list[Ranked]:
    """But the fact as it was, if that is what the query asks for. A correction need not be a hit yet."""
    ranked = finding.ranked
    if finding.query.asks_formerly:
        return ranked if finding.query.period else _original_first(finding, index)
    found = [one for one in suspects(finding, index, admits) if one.odds > _DOUBTFUL]
    if not found:
        return ranked
    likeliest = max(found, key=lambda one: one.odds)
    # It may have been corrected in its turn. What directly follows it mostly confirms it.
    again = [one for one in found if one.odds > 0 and _is_afterwards(one.hit.passage, likeliest.hit.passage)]
    hit, _, odds = max(again, key=lambda one: _moment(one.hit.passage), default=likeliest)
    fact, correction = ranked[0], replace(hit, score=ranked[0].score, corrects=ranked[0].passage.address)
    pair = [correction, fact] if odds > 0 else [fact, correction]
    return pair + [one for one in ranked[1:] if one.passage.start != hit.passage.start]


def suspects(finding: Ranking, index: Index, admits: Callable[[Passage], bool]) -> list[Suspect]:
    """The passages that may correct the best hit."""
    ranked = finding.ranked
    if not (ranked and ranked[0].held and ranked[0].passage.at) or finding.query.period:
        return []
    fact, weighed = Fact(ranked[0], finding, index), ranked[:_WEIGHED]
    known = {one.passage.address: one for one in ranked}
    leads = index.passages(fact.leads() - {one.passage.address for one in weighed})
    weighed += [
        known.get(lead.address) or Ranked(lead, weighed[-1].score, Signals(), frozenset())
        for lead in leads
        if admits(lead)
    ]
    return _weigh(fact, weighed, finding, index)


def _original_first(finding: Ranking, index: Index) -> list[Ranked]:
    ranked = finding.ranked
    corrected = [
        one
        for one in ranked[1:_LIKELY_ORIGINALS]
        if one.held
        and any(odds > 0 for *_, odds in _weigh(Fact(one, finding, index), ranked[:1], finding, index))
    ]
    if not corrected:
        return ranked
    first = min(corrected, key=lambda one: _moment(one.passage))
    return [replace(first, score=ranked[0].score), *(one for one in ranked if one is not first)]


def _weigh(fact: Fact, hits: list[Ranked], finding: Ranking, index: Index) -> list[Suspect]:
    old = fact.hit
    later = [one for one in hits if _could_correct(one, old, finding)]
    around = {one.passage.address + step for one in [old, *later] for step in (-1, 1)}
    beside = {passage.address: passage for passage in index.passages(around)} if later else {}
    literals = [literal for literal in finding.query.literals if has_literal(old.passage.text, literal)]
    found = []
    for one in later:
        signs = fact.signs(one, beside)
        has_literals = all(has_literal(one.passage.text, literal) for literal in literals)
        if _takes_back(one, old, signs) or (has_literals and (_restates(one, old) or _announces(one, signs))):
            found.append(Suspect(one, signs, _SURE))
        elif has_literals:
            odds = fact.odds(signs)
            found.append(Suspect(one, signs, odds if _may_go_first(signs) else min(odds, 0)))
    return found


def _could_correct(hit: Ranked, fact: Ranked, finding: Ranking) -> bool:
    new, old = hit.passage, fact.passage
    if not (new.at and old.at) or new.role == "tool" or new.traits & (ONLY_ASKS | SUPERSEDED):
        return False
    is_reply = new.address == old.address + 1 and new.voice != old.voice
    of_another = finding.matches.speakers and new.speaker != old.speaker
    if is_reply or of_another or new.start == old.start or _moment(new) <= _moment(old):
        return False
    adds_words = set(telling_words(new.text)).difference(telling_words(old.text))
    return bool(adds_words) and not _is_sibling(hit, fact, finding.query)


def _may_go_first(signs: Signs) -> bool:
    """It must share a word with the fact, and do more than come back to it."""
    return bool((signs.subject or signs.echo) and (signs.new_value or signs.change_nearby or signs.disowns))


def _is_sibling(hit: Ranked, fact: Ranked, query: Query) -> bool:
    """Whether another word stands where the fact has a term: "tax API" for "shipping API"."""
    missing = [term for term in query.terms if term.text in fact.held - hit.held]
    said = _in_place(fact.passage.text)
    places = {(before, after) for before, word, after in said if match_spans(word, missing)}
    heads = {after for _, after in places if after.isalpha()} - ORDINARY
    known = ORDINARY.union(word for _, word, _ in said)
    is_short = _are_short(hit.passage, fact.passage)
    return any(
        word.isalpha() and word not in known and (after in heads or (is_short and (before, after) in places))
        for before, word, after in _in_place(hit.passage.text)
    )


def _takes_back(hit: Ranked, fact: Ranked, signs: Signs) -> bool:
    """At once, and with no other subject: not "sorry, I was away for 10 minutes"."""
    new, old = hit.passage, fact.passage
    if not (signs.takes_back and new.address - old.address in (1, 2) and new.voice == old.voice):
        return False
    others = set(content(new.text)) - set(content(old.text)) - vocabulary.TAKING_BACK_WORDS
    is_bare = len(others) <= 1 or all(len(word) <= 2 or not word.isalpha() for word in others)
    return bool(hit.held & fact.held or (is_bare and _same_sort(new, old)))


def _restates(hit: Ranked, fact: Ranked) -> bool:
    """The same words but for a few, and in particular the same subject."""
    new, old = hit.passage, fact.passage
    if new.voice != old.voice or not _are_short(new, old) or not fact.held <= hit.held:
        return False
    if len(fact.held) == 1 and not _same_sort(new, old):
        return False
    said, says = content(old.text), content(new.text)
    gone, come = set(said) - set(says), set(says) - set(said)
    return gone.isdisjoint(said[:1]) and 0 < len(gone) <= len(said) / 3 + 0.5 and 0 < len(come) <= _FEW_WORDS


def _announces(hit: Ranked, signs: Signs) -> bool:
    """Subject, change, value, and little else: "Staging moved to 6000"."""
    return (
        bool(signs.opens and signs.change and signs.new_value)
        and len(content(hit.passage.text)) <= _FEW_WORDS
    )


def _same_sort(new: Passage, old: Passage) -> int:
    return new.traits & old.traits & (TELLS_NUMBER | TELLS_NAME | TELLS_TIME)


def _are_short(new: Passage, old: Passage) -> bool:
    return max(new.length, old.length) <= _SHORT_WORDS


def _in_place(text: str) -> list[tuple[str, str, str]]:
    """Each word, between its neighbours."""
    said = ["", *(word for word in words(text.lower()) if word not in vocabulary.ASIDES), ""]
    return list(zip(said, said[1:], said[2:], strict=False))


def _is_afterwards(one: Passage, other: Passage) -> bool:
    return _moment(one) > _moment(other) and (one.address != other.address + 1 or one.voice == other.voice)


def _moment(passage: Passage) -> tuple[datetime, int]:
    return datetime.fromisoformat(passage.at or ""), passage.serial or 0
