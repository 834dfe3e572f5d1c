"""Which of many texts may contradict or repeat a text. The person or a model decides.

`compare` is slow, so it is asked only about the few texts whose sentences share most with the new one.
"""

from collections import Counter, defaultdict
from collections.abc import Set
from functools import lru_cache
from heapq import nlargest
from itertools import chain
from threading import get_ident
from typing import Literal, NamedTuple

from boundmem.language.compare import Sign, compare, repeats, signs

_NEAREST = 5
# The part of the shorter sentence that the two must share.
_SHARED = 0.4
# How many texts that are no longer asked about a thread's shelf may hold.
_MOST_STALE = 1000


class Clash(NamedTuple):
    # "differs" is a doubt: the two are about one thing, and may or may not agree.
    relation: Literal["contradicts", "differs", "repeats"]
    # Unless it repeats: the sentence of the old text that is in question.
    sentence: str = ""


def clash(new: str, old: str) -> Clash | None:
    relation, sentence = compare(new, old)
    if relation == "corrects":
        return Clash("contradicts", sentence)
    if relation == "same" or repeats(old, new):
        return Clash("repeats")
    return Clash("differs", sentence) if relation == "unsure" else None


def clashing(new: str, texts: Set[str]) -> dict[str, Clash]:
    """Return the texts that clash with the new one, the most alike first."""
    if len(_shelf(get_ident()).texts) > len(texts) + _MOST_STALE:
        _shelf.cache_clear()
    shelf = _shelf(get_ident())
    for text in texts - shelf.texts:
        shelf.add(text)
    likeness = {new: 2.0} if new in texts else {}
    for ours in signs(new):
        sharing = Counter(chain.from_iterable(shelf.positions.get(sign, ()) for sign in ours))
        for position, shared in sharing.items():
            text, theirs = shelf.sentences[position]
            if shared >= _SHARED * min(theirs, len(ours)) and text in texts:
                likeness[text] = max(likeness.get(text, 0), shared / (theirs + len(ours) - shared))
    nearest = nlargest(_NEAREST, sorted(likeness), key=likeness.__getitem__)
    return {old: found for old in nearest if (found := clash(new, old))}


class _Shelf:
    """The texts that were asked about so far, indexed by the signs of their sentences."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        # For each sentence: its text, and how many signs it has.
        self.sentences: list[tuple[str, int]] = []
        self.positions: dict[Sign, list[int]] = defaultdict(list)

    def add(self, text: str) -> None:
        self.texts.add(text)
        for sentence in signs(text):
            for sign in sentence:
                self.positions[sign].append(len(self.sentences))
            self.sentences.append((text, len(sentence)))


@lru_cache(maxsize=8)
def _shelf(thread: int) -> _Shelf:
    """One for each thread, so that none needs a lock."""
    return _Shelf()
