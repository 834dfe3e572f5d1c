"""Reading a query: its search terms, and what else it says about the answer.

Any string is a query. Of a long one only the start and the end are read, which is where people ask.

A literal is a part of a query that must be found as it is written: an identifier, a path, a number, a label.
The index stems words and cuts them at punctuation, and to a model 88213 is much like 88231. Neither can
tell `max_retries` from `max_retry_delay`, or server A from server B.
"""

from datetime import date
from functools import partial
from itertools import pairwise

import msgspec

from boundmem.errors import RefusedError
from boundmem.language import vocabulary
from boundmem.language.dates import Period, find_period
from boundmem.language.words import humps, is_unspaced, marked_words, words
from boundmem.recall.index.passage import COMMAND, TELLS_NAME, TELLS_NUMBER, TELLS_TIME

QUERY_CHARS = 2_000
_TERMS = 32
_WORD_CHARS = 200
_FRAME_WEIGHT = 0.4
_PHRASE_WEIGHT = 0.7
_AROUND = "\"'`“”‘’()[]{}<>,;:!?*"
_LITERALS = 8


class Term(msgspec.Struct, frozen=True):
    """A word or a phrase to look for."""

    text: str
    weight: float = 1.0
    # Another way to write what other terms say: finding it counts, and not finding it means nothing.
    optional: bool = False

    @property
    def forms(self) -> tuple[str, ...]:
        return vocabulary.FORMS.get(self.text, (self.text,))


class Query(msgspec.Struct, frozen=True):
    text: str
    terms: tuple[Term, ...]
    period: Period | None
    # The traits that an answer is likely to have.
    expects: int
    # Whose words are asked for, by "I" or "you".
    role: str | None
    asks_formerly: bool
    literals: tuple[str, ...]

    @property
    def paths(self) -> list[str]:
        """The literals that may name a file; and a lone word, such as Makefile."""
        if len(self.terms) == 1:
            return [self.text.strip().lower()]
        return [one for one in self.literals if "." in one or "/" in one or "\\" in one]


def parse_query(text: str, today: date | None = None) -> Query:
    text = ends_of(text, QUERY_CHARS).encode("utf-8", "replace").decode()
    written = words(text)
    lower = [word.lower() for word in written]
    period = find_period(lower, today or date.today())
    has = partial(vocabulary.has_phrase, lower)
    expects = (
        TELLS_TIME * (has(vocabulary.ASKS_TIME) or lower[:1] == ["when"])
        | TELLS_NAME * has(vocabulary.ASKS_NAME)
        | TELLS_NUMBER * has(vocabulary.ASKS_NUMBER)
        | COMMAND * has(vocabulary.ASKS_COMMAND)
    )
    role = "assistant" if has(vocabulary.ABOUT_ASSISTANT) else "user" if has(vocabulary.ABOUT_USER) else None
    dated = period.words if period else range(0)
    terms = _terms(text, written, dated)
    if not terms and not period:
        terms = [Term(word) for word in lower]
    distinct = list({term.text: term for term in terms if len(term.text) <= _WORD_CHARS}.values())
    if len(distinct) > _TERMS:
        distinct = distinct[: _TERMS // 2] + distinct[-_TERMS // 2 :]
    literals = _literals_in(text, {lower[place] for place in dated})
    return Query(
        text, tuple(distinct), period, expects, role, not vocabulary.FORMERLY.isdisjoint(lower), literals
    )


def ends_of(text: str, limit: int) -> str:
    if not isinstance(text, str):
        raise RefusedError(f"A query must be a string, not {type(text).__name__}.")
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"


def _terms(text: str, written: list[str], dated: range) -> list[Term]:
    terms = []
    for place, word in enumerate(written):
        lower = word.lower()
        # Inside a sentence a capital makes a name of a stop word: Will, May, US.
        is_name = (
            place and len(word) > 1 and word[0].isupper() and not text.isupper() and lower in vocabulary.NAMES
        )
        if place in dated or is_unspaced(word) or (lower in vocabulary.STOP_WORDS and not is_name):
            continue
        terms.append(Term(lower, _FRAME_WEIGHT if lower in vocabulary.FRAME_WORDS else 1.0))
        if parts := humps(word):
            terms.append(Term(" ".join(parts).lower(), optional=True))
    marked = [Term(word, optional=True) for word in marked_words(text)]
    # A date may also stand in the text: "the launch is on March 12".
    date_words = " ".join(written[dated.start : dated.stop]).lower()
    if date_words and vocabulary.RELATIVE_TIME.isdisjoint(date_words.split()):
        terms.append(Term(date_words, _PHRASE_WEIGHT, optional=True))
    return [*terms, *marked, *_pairs(written), *_compounds(text)]


def _pairs(written: list[str]) -> list[Term]:
    """For scripts without spaces: each two neighbouring characters, and more weakly each one."""
    unspaced = [word if is_unspaced(word) else "" for word in written]
    pairs = [Term(f"{first} {second}") for first, second in pairwise(unspaced) if first and second]
    return pairs + [Term(word, _FRAME_WEIGHT / 2 if pairs else 1.0) for word in unspaced if word]


def _compounds(text: str) -> list[Term]:
    """A path, a version or a snake_case name is also looked for whole."""
    chunks = (words(chunk.lower()) for chunk in text.split() if not chunk.isalnum() and chunk.isascii())
    return [
        Term(" ".join(parts), _PHRASE_WEIGHT, optional=True)
        for parts in chunks
        if len(parts) > 1 and parts[-1] not in vocabulary.CONTRACTIONS
    ]


def _literals_in(text: str, dated: set[str]) -> tuple[str, ...]:
    """In lower case, but for a label. The words of a date are none: it can be written in many ways."""
    found = []
    for place, chunk in enumerate(text.split()):
        chunk = chunk.rstrip(_AROUND + ".").lstrip(_AROUND).removesuffix("'s").removesuffix("’s")
        if place and _is_label(chunk) and not text.isupper():
            found.append(chunk)
        elif chunk.isascii() and _is_identifier(chunk) and not dated.issuperset(words(chunk.lower())):
            found.append(chunk.lower())
    return tuple(dict.fromkeys(found))[:_LITERALS]


def has_literal(text: str, literal: str) -> bool:
    """Whole: 25 is not in 125, 2.25 or 25:00, nor DB_PORT in TEST_DB_PORT."""
    line, place = f"  {text if literal.isupper() else text.lower()} ", 0
    while (place := line.find(literal, place + 1)) > 0:
        before, after = line[place - 2 : place], line[place + len(literal) :][:2]
        joins_before = before[1].isalnum() or before[1] == "_" or (before[1] in ".:" and before[0].isdigit())
        joins_after = after[0] == "_" or after.lstrip(".:")[:1].isdigit()
        # A unit may follow a number: 180g.
        if not (joins_before or joins_after or (after[0].isalpha() and not literal.isdigit())):
            return True
    return False


def _is_label(chunk: str) -> bool:
    """A stop word that capitals make a name of: plan A, the IT budget."""
    return chunk.isupper() and len(chunk) <= 2 and chunk != "I" and chunk.lower() in vocabulary.STOP_WORDS


def _is_identifier(chunk: str) -> bool:
    is_joined = len(words(chunk)) > 1 and not chunk.replace("-", "").replace("'", "").isalpha()
    return any(map(str.isdigit, chunk)) or (is_joined and len(chunk) > 3) or bool(humps(chunk))
