"""Splitting text into words, in the same way for the index and for queries.

A word is a run of letters and digits, so paths and snake_case fall into their parts. In scripts written
without spaces each character is a word, and a query asks for them in pairs. What punctuation or letter
case would lose (#tags, [[links]], C++, camelCase) is added as further words.

Words match without accents or special letters. Marks that make another letter, as in Hindi, Japanese or
the Russian й, stay.
"""

import re
import unicodedata
from collections.abc import Sequence

from boundmem.language.vocabulary import FOREIGN_STOP_WORDS, STOP_WORDS, UNSPACED_STOP_WORDS

_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
)
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
# Punctuation, arrows, box drawing and emoji.
_SIGNS = ("\u2010\u2027", "\u2190\u245f", "\u2500\u2775", "\ufe0f\ufe0f", "\U0001f300\U0001faff")
_WORD = re.compile(r"[^\W_]+")
_GROUPED_NUMBER = r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)"
_SPELT_OUT = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ħ": "h", "ı": "i",
    "ς": "σ", "ё": "е",
}  # fmt: skip


class _PlainLetters(dict[int, str]):
    """A table for `str.translate` that fills as letters turn up."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        is_latin_or_greek = letter < "\u0400" or "\u1e00" <= letter < "\u2000"
        # Hebrew and Arabic are mostly written without their vowel points.
        if is_latin_or_greek or ("\u0591" <= letter < "\u0671" and unicodedata.combining(letter)):
            letter = "".join(
                part for part in unicodedata.normalize("NFD", letter) if not unicodedata.combining(part)
            )
        self[code] = "".join(_SPELT_OUT.get(part, part) for part in letter.lower())
        return self[code]


_PLAIN = _PlainLetters()


def words(text: str) -> list[str]:
    """Return the words in order, in their original letter case."""
    if _is_latin(text):
        return _WORD.findall(text)
    text = unicodedata.normalize("NFKC", text)
    return re.findall(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+", text)


def is_unspaced(word: str) -> bool:
    return len(word) == 1 and word >= "\u0e00" and bool(re.match(f"[{_UNSPACED}]", word))


def humps(word: str) -> list[str]:
    """Return the parts of a camelCase word, or [] for any other word."""
    if word.islower() or word.istitle() or word.isupper() or word.isdigit() or not word.isascii():
        return []
    parts = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", word)
    return parts if len(parts) > 1 else []


def marked_words(text: str) -> list[str]:
    """Return one word for each #tag, [[link]] and name such as C++ or F#, and for a number such as 1,500."""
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
    """Return the text in the form that the full-text index stores."""
    found = words(text)
    parts = [part for word in found if not word.islower() for part in humps(word)]
    return plain(" ".join([*found, *parts, *marked_words(text)]))


def plain(text: str) -> str:
    """Return the text in lower case and without accents. Each letter is converted on its own."""
    return text.lower() if text.isascii() else text.translate(_PLAIN)


def plain_with_places(text: str) -> tuple[str, Sequence[int]]:
    """Return the plain text, and a map from its offsets (including its end) to offsets in the original."""
    if text.isascii():
        return text.lower(), range(len(text) + 1)
    places = [place for place, letter in enumerate(text) for _ in _PLAIN[ord(letter)]]
    return plain(text), [*places, len(text)]


def seems_foreign(words: list[str]) -> bool:
    """True if the lower-case words hold at least as many foreign stop words as English ones."""
    foreign = sum(word in FOREIGN_STOP_WORDS for word in words)
    return foreign > 0 and foreign >= sum(word in STOP_WORDS for word in words)


def small_words(words: list[str]) -> set[str]:
    """Return the foreign stop words among the lower-case words."""
    found = {word for word in words if word in FOREIGN_STOP_WORDS} if seems_foreign(words) else set()
    unspaced = "".join(filter(is_unspaced, words))
    return found.union(*re.findall(UNSPACED_STOP_WORDS, unspaced)) if unspaced else found


def _joined(text: str) -> str:
    return "".join(words(text))


def _is_latin(text: str) -> bool:
    # The patterns for other scripts take milliseconds to compile. A dash or an emoji should not cost that.
    return text.isascii() or all(
        letter < "\u0250" or any(span[0] <= letter <= span[1] for span in _SIGNS) for letter in set(text)
    )
