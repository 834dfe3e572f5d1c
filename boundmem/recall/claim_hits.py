"""Claims as search hits, for callers that take only hits."""

import re

from boundmem.claims.lookup import look_up
from boundmem.folder.folder import Folder
from boundmem.recall.hits import Hit
from boundmem.recall.rank.query import ends_of

_QUERY_CHARS = 400
_ASKS_WHAT_IS_KNOWN = re.compile(r"(?i)\b(?:known?|remember|tell me|everything) about\b")


def claim_hits(folder: Folder, query: str) -> list[Hit]:
    """Return no hits unless the query asks what is known about something."""
    claims = look_up(folder, query) if _ASKS_WHAT_IS_KNOWN.search(ends_of(query, _QUERY_CHARS)) else []
    return [Hit(claim.told, None, claim.confidence, "claim", passage=claim.told) for claim in claims]
