"""Splitting text into sentences and clauses."""

import re

_CLAUSE_END = r"[,;:]\s+(?:and |but )?| and | but "
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n")


def sentences(text: str) -> list[str]:
    if not text.isascii():
        text = text.replace("？", "?\n").replace("؟", "?\n").replace("。", ".\n")
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def clauses(sentence: str) -> list[str]:
    return re.split(_CLAUSE_END, sentence)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("! \t").endswith("?")
