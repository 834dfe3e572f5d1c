"""What a search has found, and what it went by."""

import msgspec

from boundmem.recall.index.tables import Scope
from boundmem.recall.rank.matches import Matches
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Meaning, Ranked


class Ranking(msgspec.Struct, frozen=True):
    query: Query
    scope: Scope
    matches: Matches
    meaning: Meaning
    ranked: list[Ranked]
