"""What a search has found, and what it went by."""

import msgspec

from boundmem.recall.index import Scope
from boundmem.recall.matches import Matches
from boundmem.recall.query import Query
from boundmem.recall.ranking import Meaning, Ranked


class Ranking(msgspec.Struct, frozen=True):
    query: Query
    scope: Scope
    matches: Matches
    meaning: Meaning
    ranked: list[Ranked]
