"""Words as people type them in a hurry, or on a foreign keyboard: without accents and special letters.

SQLite drops the accents of Latin letters, and no more. Marks that make another letter, as in Hindi,
Japanese or the Russian й, stay.
"""

import unicodedata
from collections.abc import Sequence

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


def plain(text: str) -> str:
    """In lower case too. Each letter is changed by itself, whatever stands beside it."""
    return text.lower() if text.isascii() else text.translate(_PLAIN)


def plain_with_places(text: str) -> tuple[str, Sequence[int]]:
    """The plain text, and for each of its places, and its end, the place in the text."""
    if text.isascii():
        return text.lower(), range(len(text) + 1)
    places = [place for place, letter in enumerate(text) for _ in _PLAIN[ord(letter)]]
    return plain(text), [*places, len(text)]
