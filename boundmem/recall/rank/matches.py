"""Where in the index a query's terms, speakers and dates occur."""

from math import log

import msgspec

from boundmem.recall.index.passage import first_address
from boundmem.recall.index.tables import Index, Scope
from boundmem.recall.rank.query import Query, Term

# People tell of a day on the days after it.
AFTERMATH_DAYS = 10
_DATED_AT_MOST = 10_000
# Rarity is judged as if the index held this many more passages; in a young one every word looks common.
_UNSEEN_PASSAGES = 50


class Match(msgspec.Struct, frozen=True):
    """A term, its inverse document frequency times its weight, and the passages that state it or ask it."""

    term: Term
    weight: float
    told: set[int]
    asked: set[int]
    either: set[int]


class Matches(msgspec.Struct, frozen=True):
    terms: list[Match]
    # The speakers that the query names, first the first. Their names are not among the terms.
    speakers: list[str]
    their_threads: set[int]
    # Where they are named. Outside their threads that is talk about them; inside, mostly talk to them.
    naming: set[int]
    dated: set[int]
    aftermath: set[int]
    # How much it says of a passage that it is from the query's period.
    date_weight: float
    # How many passages were searched.
    searched: int

    def is_mention(self, address: int) -> bool:
        return address in self.naming and first_address(address) not in self.their_threads


def find_matches(index: Index, query: Query, scope: Scope) -> Matches:
    voices = {
        term.text: found for term in query.terms if (found := index.threads_with_voice(term.text, scope))
    }
    terms = [_match(index, term, scope) for term in query.terms if term.text not in voices]
    dated: set[int] = set()
    aftermath: set[int] = set()
    if period := query.period:
        dated = index.dated(period.first, period.last, scope, _DATED_AT_MOST)
        aftermath = index.dated(period.last + 1, period.last + AFTERMATH_DAYS, scope, _DATED_AT_MOST)
    return Matches(
        terms=terms,
        speakers=list(voices),
        their_threads=set().union(*voices.values()),
        naming=index.holding(voices, scope) if voices else set(),
        dated=dated,
        aftermath=aftermath,
        date_weight=_rarity(len(dated) + len(aftermath) + 20, scope),
        searched=scope.size,
    )


def _rarity(count: int, scope: Scope) -> float:
    return log((scope.size + _UNSEEN_PASSAGES) / (count + 0.5))


def _match(index: Index, term: Term, scope: Scope) -> Match:
    told, asked = index.holding(term.forms, scope, "told"), index.holding(term.forms, scope, "asked")
    either = told | asked if asked else told
    return Match(term, term.weight * _rarity(len(either), scope), told, asked, either)
