"""Splitting text into sentences, and a sentence into parts.

A sentence ends at a line break, or at a full stop, question mark or exclamation mark before a space.
The next one may start in lower case, as people type. A stop inside a word (v1.2) or after a common
abbreviation ends nothing.
"""

import re
from functools import cache

_NO_ABBREVIATION = (
    r"(?<!\b[Ee]\.g\.)(?<!\b[Ii]\.e\.)(?<!\b(?:vs|[DdMm]r|M[sx])\.)(?<!\b[Mm]rs\.)(?<!\b[Pp]rof\.)"
    r"(?!(?<=\betc\.) [a-z])"
)
_STOPS = ".!?。！？؟"
_CLAUSE_END = r"[,;:]\s+(?:and |but )?| and | but "


def sentences(text: str) -> list[str]:
    """Return the sentences exactly as they stand in the text, without the space around them."""
    # Many prompts are one sentence, and their hooks need not compile the pattern.
    if any(map(text[:-1].__contains__, _STOPS)):
        text = _sentence_end().sub(lambda end: end[0] + "\n", text)
    return [sentence for line in text.split("\n") if (sentence := line.strip())]


@cache
def _sentence_end() -> re.Pattern[str]:
    """Starting with the punctuation keeps the scan fast."""
    return re.compile(rf"""[.!?]{_NO_ABBREVIATION}["'”’)]?(?=\s)|[。！？؟]+""")


def statements(text: str) -> list[str]:
    """Return the sentences, cut further at semicolons: each part can state a fact by itself."""
    return sentences(re.sub(r";\s", "\n", text))


def clauses(sentence: str) -> list[str]:
    return re.split(_CLAUSE_END, sentence)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!！\"'”’) \t").endswith(("?", "？", "؟"))
