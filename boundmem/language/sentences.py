"""Splitting text into sentences, and a sentence into parts.

A sentence ends at a line break, or at a full stop, question mark or exclamation mark before a space.
The next one may start in lower case, as people type. A stop inside a word (v1.2) or after a common
abbreviation ends nothing.
"""

import re

_NO_ABBREVIATION = (
    r"(?<!\b[Ee]\.g\.)(?<!\b[Ii]\.e\.)(?<!\b(?:vs|[DdMm]r|M[sx])\.)(?<!\b[Mm]rs\.)(?<!\b[Pp]rof\.)"
    r"(?!(?<=\betc\.) [a-z])"
)
# It matches the end of a sentence. Starting with the punctuation keeps the scan fast.
_END = re.compile(rf"""[.!?]{_NO_ABBREVIATION}["'”’)]?(?=\s)|[。！？؟]+""")
_CLAUSE_END = r"[,;:]\s+(?:and |but )?| and | but "


def sentences(text: str) -> list[str]:
    """Return the sentences exactly as they stand in the text, without the space around them."""
    lines = _END.sub(lambda end: end[0] + "\n", text).split("\n")
    return [sentence for line in lines if (sentence := line.strip())]


def statements(text: str) -> list[str]:
    """Return the sentences, cut further at semicolons: each part can state a fact by itself."""
    return sentences(re.sub(r";\s", "\n", text))


def clauses(sentence: str) -> list[str]:
    return re.split(_CLAUSE_END, sentence)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!！\"'”’) \t").endswith(("?", "？", "؟"))
