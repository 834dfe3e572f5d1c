"""Search results as a person reads them, in a terminal or in a host."""

from boundmem.logs.said import project_name
from boundmem.recall.hits import Hit
from boundmem.recall.index.passage import PASSAGE_CHARS
from boundmem.recall.rank.excerpt import excerpt, match_spans
from boundmem.recall.search import Results
from boundmem.store.screen import preview

NOTHING = "Nothing matches."
# A whole passage, with a mark at each end.
_WIDTH = PASSAGE_CHARS + 2


def heading(hit: Hit) -> str:
    parts = [hit.day, preview(hit.source, 120), hit.id, project_name(hit.project or "")]
    return " · ".join(filter(None, parts))


def quotation(hit: Hit, results: Results) -> str:
    return excerpt(hit.passage, results.query.terms, _WIDTH, hit.text)


def lacks_words(hit: Hit, results: Results) -> bool:
    """Whether a turn was found only by its neighbours or its meaning."""
    terms = results.query.terms
    return hit.kind == "turn" and bool(terms) and not match_spans(f"{hit.speaker or ''} {hit.text}", terms)


def listing(results: Results) -> str:
    hits = [f"{heading(hit)}\n  {quotation(hit, results)}" for hit in results.hits]
    return "\n".join([*results.notices, *(hits or [NOTHING])])
