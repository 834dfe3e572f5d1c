"""Search results as a person reads them, in a terminal or in a host."""

from boundmem.logs.said import project_name
from boundmem.recall.hits import Hit
from boundmem.recall.rank.excerpt import excerpt
from boundmem.recall.search import Results
from boundmem.store.screen import preview

NOTHING = "Nothing matches."
_WIDTH = 300


def heading(hit: Hit) -> str:
    parts = [hit.day, preview(hit.source, 120), hit.id, project_name(hit.project or "")]
    return " · ".join(filter(None, parts))


def quotation(hit: Hit, results: Results) -> str:
    return excerpt(hit.passage, results.query.terms, _WIDTH)


def listing(results: Results) -> str:
    hits = [f"{heading(hit)}\n  {quotation(hit, results)}" for hit in results.hits]
    return "\n".join([*results.notices, *(hits or [NOTHING])])
