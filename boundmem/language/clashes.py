"""Which of many texts may contradict or repeat a text. The person or a model decides.

`compare` is slow, so it is asked only about the few texts whose sentences share most with the new one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest
from itertools import chain
from typing import Literal, NamedTuple

from boundmem.language.compare import Sign, compare, repeats, signs

_NEAREST = 5
# The part of the shorter sentence that the two must share.
_SHARED = 0.4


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
        likeness = {new: 2.0} if new in self._texts else {}
        for sentence in signs(new):
            shared = Counter(chain.from_iterable(self._positions.get(sign, ()) for sign in sentence))
            for position, count in shared.items():
                text, size = self._sentences[position]
                if count >= _SHARED * min(size, len(sentence)):
                    likeness[text] = max(likeness.get(text, 0), count / (size + len(sentence) - count))
        nearest = nlargest(_NEAREST, sorted(likeness), key=likeness.__getitem__)
        return {old: found for old in nearest if (found := clash(new, old))}


def clashing(new: str, texts: Iterable[str]) -> dict[str, Clash]:
    """Compare one text with many, without indexing those that share no word with it."""
    ours = frozenset().union(*signs(new))
    near = (text for text in texts if text == new or not all(map(ours.isdisjoint, signs(text))))
    return Shelf(near).clashing(new)
