"""The part of a prompt that may ask something of the past.

Only prose counts: not code, logs or stack traces, and of a long prompt only the start and the end.
A sentence that merely steers the work ("ok, try again") asks nothing. Of the rest, a few terms' worth
is taken, so a long prompt costs no more than a short one.
"""

import re

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import clauses, is_question, sentences
from boundmem.language.words import small_words, words
from boundmem.recall.rank.query import Query, ends_of, parse_query

_PROMPT_CHARS = 1_200
_TERMS = 12
_CODE_MARKS = frozenset("{}[]<>=|\\;")
_REPORT_STARTS = ("Traceback ", "Exception ", "at ", "File ", "panic:", "fatal:", "error:", "error[", "$ ")


class Focus(msgspec.Struct, frozen=True):
    query: Query
    # The terms of each sentence that may ask something.
    sentences: list[frozenset[str]]
    # Those of each clause, where such a sentence has several.
    clauses: list[frozenset[str]]
    is_question: bool
    # The words with a capital inside a sentence, in lower case.
    names: frozenset[str]


def focus_of(prompt: str) -> Focus | None:
    found = [sentence for line in _prose(ends_of(prompt, _PROMPT_CHARS)) for sentence in sentences(line)]

    def urgency(place: int) -> tuple[bool, float]:
        """Questions first; then the last sentence, the first, and so inwards."""
        return not is_question(found[place]), min(place + 0.5, len(found) - 1 - place)

    chosen: dict[int, frozenset[str]] = {}
    for place in sorted(range(len(found)), key=urgency):
        if _only_steers(found[place]):
            continue
        terms = _terms(found[place])
        if chosen and len(terms.union(*chosen.values())) > _TERMS:
            break
        chosen[place] = terms
    if not chosen:
        return None
    # One stray word among other sentences ("Hi Claude.") is no request; a lone one or a question is.
    asking = [
        terms for n, terms in chosen.items() if len(terms) > 1 or len(chosen) == 1 or is_question(found[n])
    ]
    kept = [found[place] for place in sorted(chosen)]
    names = frozenset(word.lower() for sentence in kept for word in words(sentence)[1:] if word.istitle())
    parts = [_terms(part) for split in map(_clauses, kept) if len(split) > 1 for part in split]
    return Focus(parse_query(" ".join(kept)), asking, parts, any(map(_asks, kept)), names)


def _clauses(sentence: str) -> list[str]:
    """In a question "and" mostly joins names: "what did Ana and her family see?"."""
    return re.split(r"[,;:] ", sentence) if _asks(sentence) else clauses(sentence)


def _terms(text: str) -> frozenset[str]:
    small = small_words(words(text.lower()))
    return frozenset(term.text for term in parse_query(text).terms if small.isdisjoint(term.text.split()))


def _asks(sentence: str) -> bool:
    """People leave out the question mark."""
    opening = words(sentence.lower())[:2]
    return is_question(sentence) or not vocabulary.QUESTION_OPENINGS.isdisjoint(
        [*opening[:1], " ".join(opening)]
    )


def _only_steers(sentence: str) -> bool:
    found = words(sentence.lower())
    rest = set(found) - vocabulary.IDLE_WORDS
    if not rest or not rest <= vocabulary.WORK_WORDS:
        return not rest
    is_personal = vocabulary.has_phrase(found, vocabulary.ABOUT_ONESELF)
    return vocabulary.QUESTION_WORDS.isdisjoint(found) or (len(rest) == 1 and not is_personal)


def _prose(text: str) -> list[str]:
    lines = [line for line in "\n".join(text.split("```")[::2]).splitlines() if line.strip()]
    if len(lines) == 1 or not any(map(_is_pasted, lines)):
        return lines
    # Beside something pasted, a line without a single small word is more of the same.
    return [
        line
        for line in lines
        if is_question(line)
        or not (_is_pasted(line) or vocabulary.IDLE_WORDS.isdisjoint(line.lower().split()))
    ]


def _is_pasted(line: str) -> bool:
    label = line.partition(":")[0]
    return (
        line.startswith(("  ", "\t", *_REPORT_STARTS))
        or (" " not in label and label.endswith(("Error", "Exception", "Warning")))
        or sum(letter in _CODE_MARKS for letter in line) >= 2
        or sum(map(str.isalpha, line)) < 0.6 * len(line)
    )
