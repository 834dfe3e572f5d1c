"""The words that identify a claim. FROZEN: never change what these functions return.

The claim logs hold only digests of these words, so they cannot be rebuilt. If a digest changed, a claim
that the person deleted could return. To judge whether two texts say the same, use `compare`.
"""

from functools import lru_cache

from boundmem.store.matching import folded

Words = tuple[str, ...]

_USER = frozenset({"i", "my", "me", "user", "user's", "i'm"})
_FILLER = _USER | {"a", "an", "the", "do", "does", "now", "currently", "also", "always", "any", "anymore"}
_SAME = {
    "am": "is",
    "are": "is",
    "has": "have",
    "don't": "not",
    "doesn't": "not",
    "never": "not",
    "no": "not",
}
_VERBS = frozenset({"prefer", "like", "love", "use", "want", "live", "work", "run", "listen"})


@lru_cache(maxsize=4096)
def key_words(text: str) -> Words:
    """Keep order and negation, and drop the speaker: "I prefer tabs" is "The user prefers tabs"."""
    plain = folded(text).casefold().replace("isn't", "is not").replace("no longer", "not")
    found = (word.strip(".,;:!?()[]\"'`*_§") for word in plain.split())
    said = (
        _SAME.get(word, word).removesuffix("'s") for word in found if word.strip("-") and word not in _FILLER
    )
    return tuple(_plain_verb(word, is_first=not position) for position, word in enumerate(said))


def _plain_verb(word: str, *, is_first: bool) -> str:
    """Only a verb loses its s: "https" is not "http"."""
    plain = word.removesuffix("s")
    return plain if plain in _VERBS or (is_first and len(word) > 3 and not plain.endswith("s")) else word


def is_about_user(text: str) -> bool:
    return next(iter(folded(text).casefold().removeprefix("the ").split()), "") in _USER


def key_of(text: str) -> str:
    """Return the key words of a value or a name, joined by spaces."""
    # `key_words` takes a first word for a verb, and would make "http" of "https".
    return " ".join(word for word in key_words(f"please {text}") if word != "please")
