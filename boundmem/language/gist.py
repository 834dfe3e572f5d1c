"""A sentence reduced to what it says, so that two wordings can be compared.

Levelling drops person, articles and politeness, and gives a few synonyms one spelling. It keeps order,
negation, numbers, symbols and names, because any of them could be the point of a correction.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from boundmem.language import vocabulary
from boundmem.language.vocabulary import (
    COPULAS,
    FILLER,
    LINKS,
    NEGATIONS,
    NUMBERS,
    OPENERS,
    QUALIFIERS,
)
from boundmem.store.matching import folded

# A dream compares every pair of entries, so the caches must hold both stores at their largest cap.
CACHED = 32_768
_UNSPACED = re.compile(r"([\u3040-\u30ff\u3400-\u9fff])")
_HYPHENATED = re.compile(r"(?:[A-Za-z]{2,}|\d+)(?:-[a-z]{2,})+\W?")
_EDGES = ",;:!?\"'`()“”«»¿¡。，、！？：；"
# Punctuation that stands alone or in quotes is a value, as in `Separate with ","`.
_SIGN = re.compile(r"""(?<= )(?:(["'`])[^\w\n]{1,8}?\1|[,;:!?"'`]{1,3})(?=\.?(?: |$))""")
_NAMED_FIRST = re.compile(r"(?i)(.{1,40}?) (?:is|are) (my .{1,40}?)\.?")
_ATTRIBUTE = re.compile(r"(?i)(?:my |(?:the )?user's )[^,]{1,40}? (?:is|are) |[\w ]{1,30}: ")
_ANY_REWORDING = "|".join(phrase for phrase, _ in vocabulary.REWORDINGS)


class Gist(NamedTuple):
    words: tuple[str, ...]
    # How many of the words stand before "is" or a colon.
    subject: int = 0
    # True if it gives the one value of something: "my editor is ...", "Editor: ...".
    attribute: bool = False
    # True if it starts with "I" or "the user", and so is not an order.
    personal: bool = False

    @property
    def negated(self) -> bool:
        return not NEGATIONS.isdisjoint(self.words)

    def says_the_same(self, other: "Gist") -> bool:
        if not self.words or not other.words or abs(len(self.words) - len(other.words)) > 1:
            return False
        ours, theirs = (
            ["like" if word == "prefer" else word for word in said.words] for said in (self, other)
        )
        return ours == theirs or _restates(ours, theirs) or _restates(theirs, ours)


def _restates(words: list[str], others: list[str]) -> bool:
    """True if only a moved phrase or a small word differs: "On Mondays I work", "I work (on) Mondays"."""
    if len(words) != len(others):
        inner = range(1, len(words) - 1)
        return any(
            words[cut] in ("on", "of", "be") and words[:cut] + words[cut + 1 :] == others for cut in inner
        )
    return words[0] in OPENERS and any(words[cut:] + words[:cut] == others for cut in range(2, len(words)))


@lru_cache(maxsize=CACHED)
def gist(sentence: str) -> Gist:
    text = folded(sentence).replace("**", "")
    text = _SIGN.sub(lambda sign: "sign" + sign[0].encode().hex(), text)
    if turned := _NAMED_FIRST.fullmatch(text):
        text = f"{turned[2]} is {turned[1]}"
    attribute = bool(_ATTRIBUTE.match(text))
    text = text.strip(" ,:")
    # Most sentences need none, and one search for all is much faster than one for each.
    for phrase, plain in vocabulary.REWORDINGS if _phrase(_ANY_REWORDING).search(text) else ():
        text = _phrase(phrase).sub(plain, text).strip(" ,:")
    words: list[str] = []
    subject = 0
    tokens = _tokens(text)
    for position, token in enumerate(tokens):
        bare = token.rstrip(_EDGES + ".").lstrip(_EDGES)
        previous = tokens[position - 1].lower() if position else ""
        if bare.lower() not in COPULAS and not _is_filler(bare, previous, position == len(tokens) - 1):
            words.append(_levelled(bare, previous, words))
        if not subject and (bare.lower() in COPULAS or token.endswith(":")):
            subject = len(words)
    return Gist(tuple(words), subject, attribute, text[:2].lower() == "i ")


@cache
def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![\w/.-])|(?=[' ]))(?:{pattern})(?![\w/-])", re.IGNORECASE)


def stem(word: str) -> str:
    if word in ("using", "writing", "making", "having", "living"):
        return word[:-3] + "e"
    if word.endswith("ing") and word not in NEGATIONS and re.search("[aeiouy].", word[:-3]):
        return re.sub(r"([tnp])\1$", r"\1", word[:-3])
    return _singular(word)


def _singular(word: str) -> str:
    if word in NEGATIONS or word in QUALIFIERS or word in LINKS:
        return word
    if len(word) < 4 or not word.isalpha() or not word.endswith("s") or word.endswith(("ss", "us", "as")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    bare = word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "goes")) else word[:-1]
    # Without a vowel it is an abbreviation, such as https.
    return bare if re.search("[aeiouy]", bare) else word


def _tokens(text: str) -> list[str]:
    tokens = _UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text)).split()
    return [part for one in tokens for part in (one.split("-") if _HYPHENATED.fullmatch(one) else [one])]


def _is_filler(word: str, previous: str, last: bool) -> bool:
    if word.lower() == "always":
        return previous != "not"
    # The letter is a value in "Plan A" and "my blood type is A".
    if word in ("A", "a", "I") and previous and (last or word == "A"):
        return False
    return not word or word in "-–—" or word.lower() in FILLER


def _levelled(word: str, previous: str, said: list[str]) -> str:
    """Return the form in which a word is compared. `said` holds the words before it."""
    word = word.removesuffix("'s")
    # Letter case tells -v from -V, and one path from another.
    if word.startswith(("-", "/", "~", ".", "$")):
        return word
    lower = word.lower()
    if lower in NUMBERS:
        return NUMBERS[lower]
    # A name keeps its ending: Andrea is not Andreas.
    if (said and word != lower and not lower.endswith("days")) or previous in COPULAS or previous == "me":
        return lower
    return stem(lower) if said[:1] == ["not"] and len(said) < 3 else _singular(lower)
