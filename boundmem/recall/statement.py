"""What a text says about a query's terms: the clause that holds most of them, and the values in it.

In "road bike 80 psi, gravel bike 40 psi" the statement about the gravel bike has the value 40, in psi.
"""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import clauses, sentences
from boundmem.language.words import words
from boundmem.recall.excerpt import match_spans
from boundmem.recall.rank.query import Term

Sort = Literal["number", "day", "name"]

ORDINARY = vocabulary.STOP_WORDS.union(vocabulary.CHANGE)
# A word, or words joined as in a path, a time or a version.
_CHUNK = r"[^\W_]+(?:[.:/_-]+[^\W_]+)*"
# Having a value outweighs a common term, in the choice of a clause.
_VALUE_WEIGHT = 2


class Clause(msgspec.Struct, frozen=True):
    # The whole sentence, if the clause has no value.
    clause: str
    sentence: str
    terms: frozenset[Term]
    values: dict[str, Sort]

    @property
    def units(self) -> set[str]:
        """What its numbers count: a word after one, or a sign beside one."""
        found = re.findall(r"\d\s?([^\W\d]+|%)", self.clause) + re.findall(r"([$£€])\d", self.clause)
        return {unit.lower() for unit in found} - ORDINARY


def statement_in(text: str, weights: Mapping[Term, float]) -> Clause:
    def read(clause: str, sentence: str) -> Clause:
        terms = frozenset(term for *_, term in match_spans(clause, weights))
        return Clause(clause, sentence, terms, values_in(clause, weights) if terms else {})

    found = [read(clause, whole) for whole in sentences(text) for clause in clauses(whole)]
    best = max(
        found or [read(text, text)],
        key=lambda one: sum(map(weights.__getitem__, one.terms)) + _VALUE_WEIGHT * bool(one.values),
    )
    return best if best.values else read(best.sentence, best.sentence)


def values_in(clause: str, terms: Mapping[Term, float]) -> dict[str, Sort]:
    found: dict[str, Sort] = {}
    for place, chunk in enumerate(re.findall(_CHUNK, clause)):
        lower = chunk.lower()
        if any(map(str.isdigit, chunk)) or lower in vocabulary.NUMBER_WORDS:
            found[re.sub(r"(?<=\d)[a-z]+$", "", lower)] = "number"
        elif lower.removesuffix("s") in vocabulary.WEEKDAYS:
            found[lower.removesuffix("s")] = "day"
        elif lower not in ORDINARY and ((place and not chunk.islower()) or not chunk.isalpha()):
            found[lower] = "name"
    return {value: sort for value, sort in found.items() if not match_spans(value, terms)}


def content(text: str) -> list[str]:
    return [word for word in words(text.lower()) if word not in ORDINARY]
