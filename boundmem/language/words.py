"""What a word is, for the index and for queries alike.

A word is a run of letters and digits, so paths and snake_case fall into their parts. In scripts written
without spaces each character is a word, and a query asks for them in pairs. What punctuation or letter
case would lose (#tags, [[links]], C++, camelCase) is added as further words.
"""

import re
import unicodedata

from boundmem.language.spelling import plain

_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
)
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(r"[^\W_]+")
_GROUPED_NUMBER = r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)"
_CLAUSE_END = r"[,;:]\s+(?:and |but )?| and | but "
_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')]?\s+|\n")


def words(text: str) -> list[str]:
    """The words in order, in their own letter case."""
    if _is_latin(text):
        return _WORD.findall(text)
    text = unicodedata.normalize("NFKC", text)
    return re.findall(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+", text)


def is_unspaced(word: str) -> bool:
    return len(word) == 1 and word >= "\u0e00" and bool(re.match(f"[{_UNSPACED}]", word))


def humps(word: str) -> list[str]:
    """The parts of a camelCase word; none for any other."""
    if word.islower() or word.istitle() or word.isupper() or word.isdigit() or not word.isascii():
        return []
    parts = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", word)
    return parts if len(parts) > 1 else []


def marked_words(text: str) -> list[str]:
    """One word for each #tag, [[link]] and name such as C++ or F#, and for a number such as 1,500."""
    found = []
    if "#" in text:
        found += ["hashtag" + _joined(tag) for tag in re.findall(r"(?<![\w#&/])#(\w[\w/-]*)", text)]
        found += [name + "sharp" for name in re.findall(r"\b([A-Za-z])#(?!\w)", text)]
    if "[[" in text:
        found += ["wikilink" + _joined(link) for link in re.findall(r"\[\[([^\[\]|#\n]{1,200})", text)]
    if "++" in text:
        found += [name + "plusplus" for name in re.findall(r"\b([A-Za-z]{1,12})\+\+", text)]
    if "," in text:
        found += [number.replace(",", "") for number in re.findall(_GROUPED_NUMBER, text)]
    return [word.lower() for word in found]


def searchable(text: str) -> str:
    """The text as the full-text index takes it."""
    found = words(text)
    parts = [part for word in found if not word.islower() for part in humps(word)]
    return plain(" ".join([*found, *parts, *marked_words(text)]))


def sentences(text: str) -> list[str]:
    if not text.isascii():
        text = text.replace("？", "?\n").replace("؟", "?\n").replace("。", ".\n")
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def clauses(sentence: str) -> list[str]:
    return re.split(_CLAUSE_END, sentence)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("! \t").endswith("?")


def _joined(text: str) -> str:
    return "".join(words(text))


def _is_latin(text: str) -> bool:
    # Compiling the patterns for other scripts costs a hook some milliseconds; typography should not.
    return text.isascii() or all(letter < "\u0250" or letter in "‘’“”–—…→" for letter in set(text))
