"""Whether an entry is a shortened, merged or reworded form of another. In doubt it is not."""

import re
from collections.abc import Sequence

from boundmem.store.entry import Entry
from boundmem.store.matching import folded

_FILLER = "a an and are as at be by for from i in is it its my of on or that the their this to user with"
_NEGATIONS = frozenset({"no", "not", "never", "don't", "avoid"})
# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['.]\w+)*"
_OPENING_WORDS = 3
_LONGEST_COMPARED = 20_000
_MOST_PAIRS = 100_000


def carries(saved: str, wanted: str) -> bool:
    """True if `saved` holds all of `wanted`, or is a shorter form of it.

    A shorter form keeps part of the opening and the same negation, and adds almost no word.
    """
    if saved == wanted or len(wanted) > _LONGEST_COMPARED:
        return saved == wanted
    in_order = _stems(wanted)
    has, needs, opening = set(_stems(saved)), set(in_order), set(in_order[:_OPENING_WORDS])
    if not has & opening or (has & _NEGATIONS and not needs & _NEGATIONS):
        return False
    if needs <= has:
        return True
    drops_the_negation = opening & _NEGATIONS and not has & _NEGATIONS
    has_a_new_value = any(not stem.isalpha() for stem in has - needs)
    is_shorter = len(saved) <= len(wanted) and len(has & needs) >= max(2, 0.75 * len(has), len(needs) / 10)
    return is_shorter and not drops_the_negation and not has_a_new_value


def rewordings(gone: Sequence[Entry], came: Sequence[Entry]) -> list[tuple[Entry, Entry]]:
    """Pair each removed entry with the new one that is an edit of it, the most alike first.

    A new entry stands for one old one, unless it holds several whole, as when two are joined.
    """
    if len(gone) * len(came) > _MOST_PAIRS:
        return []
    words = {entry: frozenset(_words(entry.text[:_LONGEST_COMPARED])) for entry in (*gone, *came)}
    scored = [(_likeness(words[old], words[new]), old, new) for old in gone for new in came]
    pairs: dict[Entry, Entry] = {}
    for score, old, new in sorted(scored, key=lambda each: -each[0]):
        if score and old not in pairs and (words[old] <= words[new] or new not in pairs.values()):
            pairs[old] = new
    return list(pairs.items())


def words_added(old: Entry, new: Entry) -> int:
    return len(set(_words(new.text)) - set(_words(old.text)))


def _likeness(old: frozenset[str], new: frozenset[str]) -> float:
    """Return the share of words in common, or 0 if the two are different entries."""
    shared, filler = old & new, _FILLER.split()
    if not (subject := shared.difference(filler)):
        return 0
    share = 2 * len(shared) / (len(old) + len(new))
    if old <= new or (new <= old and len(new) > 1):
        return share
    is_same_subject = 2 * len(subject) >= min(len(old.difference(filler)), len(new.difference(filler)))
    # "Step 1" and "Step 2" are two things of one kind.
    is_numbered = len(shared) == 1 and not all(map(str.isalpha, old ^ new))
    return share if share >= 0.5 and is_same_subject and not is_numbered else 0


def _words(text: str) -> list[str]:
    return re.findall(_WORD, folded(text).lower())


def _stems(text: str) -> list[str]:
    filler = _FILLER.split()
    words = (word for word in _words(text) if word not in filler)
    return [word.removesuffix("s")[:6] if word.isalpha() else word for word in words]
