"""Cutting a text down to the part that matches a query."""

import re
from collections.abc import Iterable
from functools import lru_cache

from boundmem.language.words import is_unspaced, plain, plain_with_places
from boundmem.recall.rank.query import Term


def excerpt(text: str, terms: Iterable[Term], width: int, whole: str = "") -> str:
    """At most `width` characters on one line, round the place where the most terms are.

    "…" marks each cut, also those that took `text` out of `whole`.
    """
    before, found, after = whole.partition(text) if text else ("", "", "")
    line = " ".join(text.split())
    if found:
        line = "…" * bool(before.strip()) + line + "…" * bool(after.strip())
    if len(line) <= width:
        return line
    start = _best_start(line, terms, width - 2)
    end = start + width - 1 - bool(start)
    if end + 1 >= len(line):
        return "…" + line[start:]
    if (gap := line.rfind(" ", end - 15, end + 1)) > start:
        end = gap
    return "…" * bool(start) + line[start:end] + "…"


def match_spans(text: str, terms: Iterable[Term]) -> list[tuple[int, int, Term]]:
    """Where the terms stand in a text, roughly as the index's stemmer would have it."""
    lower, places = plain_with_places(text)
    spans = []
    for term in terms:
        for stem in filter(None, map(_stem, term.forms)):
            place = lower.find(stem)
            while place >= 0:
                inside_word = place and lower[place - 1].isalnum() and not text[places[place]].isupper()
                if not inside_word or is_unspaced(stem[0]):
                    spans.append((places[place], places[place + len(stem)], term))
                place = lower.find(stem, place + len(stem))
    return sorted(spans, key=lambda span: span[:2])


@lru_cache(maxsize=256)
def _stem(form: str) -> str:
    form = plain(form)
    if " " in form:
        return form.replace(" ", "") if is_unspaced(form[0]) else form
    return re.sub(r"(?<=\w{3})(?:ation|ing|ies|ed|es|[sey])$", "", form)


def _best_start(line: str, terms: Iterable[Term], width: int) -> int:
    spans = match_spans(line, terms)[:200]
    if not spans:
        return 0

    def covered(first: int) -> list[tuple[int, int, Term]]:
        return [span for span in spans if span[0] >= first and span[1] <= first + width]

    first = max(
        (span[0] for span in spans), key=lambda at: sum(t.weight for t in {s[2] for s in covered(at)})
    )
    spare = first + width - max((span[1] for span in covered(first)), default=first + width)
    # The fact tends to follow the words that name it, and its sentence is the best place to begin.
    sentence = max(line.rfind(mark, 0, first) for mark in (". ", "! ", "? "))
    start = sentence + 2 if sentence >= 0 else 0
    if first - start > spare * 2 // 3:
        start = first - spare // 3
    start = max(min(start, len(line) - width - 1), 0)
    return gap + 1 if start and (gap := line.find(" ", start - 1, first)) >= 0 else start
