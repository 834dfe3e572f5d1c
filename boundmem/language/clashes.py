"""Which of many texts may contradict or repeat a text. The person or a model decides.

`compare` is slow, so it is asked only about the few texts whose sentences share most with the new one.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from heapq import nlargest
from itertools import chain
from typing import Literal, NamedTuple

from boundmem.language.compare import Sign, compare, repeats, signs

_NEAREST = 5
# The part of the shorter sentence that the two must share.
_SHARED = 0.4
# For two sentences: the old one's text, its count of signs, the new one's count, and how many they share.
_Overlap = tuple[str, int, int, int]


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


class Shelf:
    """Texts, indexed by the words of their sentences."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._texts: set[str] = set()
        # For each sentence: its text, and how many signs it has.
        self._sentences: list[tuple[str, int]] = []
        self._positions: dict[Sign, list[int]] = defaultdict(list)
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        if text not in self._texts:
            self._texts.add(text)
            for sentence in signs(text):
                for sign in sentence:
                    self._positions[sign].append(len(self._sentences))
                self._sentences.append((text, len(sentence)))

    def clashing(self, new: str) -> dict[str, Clash]:
        """Return the texts that clash with the new one, the most alike first."""
        overlaps = (
            (*self._sentences[position], len(sentence), count)
            for sentence in signs(new)
            for position, count in self._sharing(sentence).items()
        )
        return _clashes(new, overlaps, is_held=new in self._texts)

    def _sharing(self, sentence: frozenset[Sign]) -> Counter[int]:
        """Count the signs that the sentence at each position shares with this one."""
        return Counter(chain.from_iterable(self._positions.get(sign, ()) for sign in sentence))


def clashing(new: str, texts: Collection[str]) -> dict[str, Clash]:
    """As `Shelf.clashing`, for one new text: an index would cost more than it saves."""
    overlaps = (
        (text, len(theirs), len(ours), len(ours & theirs))
        for ours in signs(new)
        for text in texts
        for theirs in signs(text)
        if not ours.isdisjoint(theirs)
    )
    return _clashes(new, overlaps, is_held=new in texts)


def _clashes(new: str, overlaps: Iterable[_Overlap], *, is_held: bool) -> dict[str, Clash]:
    likeness = {new: 2.0} if is_held else {}
    for text, theirs, ours, shared in overlaps:
        if shared >= _SHARED * min(theirs, ours):
            likeness[text] = max(likeness.get(text, 0), shared / (theirs + ours - shared))
    nearest = nlargest(_NEAREST, sorted(likeness), key=likeness.__getitem__)
    return {old: found for old in nearest if (found := clash(new, old))}
