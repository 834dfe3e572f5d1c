"""From ranked passages to a list of hits: each turn once, no empty remarks, and near-copies last."""

from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.rank.ranking import Ranked

_FILLER = (vocabulary.STOP_WORDS | vocabulary.STEERING_WORDS) - vocabulary.DENIALS
_REMARK_WORDS = 3


def worth_showing(ranked: list[Ranked]) -> list[Ranked]:
    """The best piece of each turn or entry; but no "Noted." that only stands beside a match."""
    best: dict[int, Ranked] = {}
    for one in ranked:
        passage = one.passage
        if one.held or one.signals.reply or passage.length > _REMARK_WORDS or telling_words(passage.text):
            best.setdefault(passage.start, one)
    return list(best.values())


def diversified(ranked: list[Ranked], wanted: int) -> list[Ranked]:
    """Of turns that differ only in filler words, all but the best go to the end."""
    kept: list[Ranked] = []
    copies: list[Ranked] = []
    seen: set[object] = set()
    for place, one in enumerate(ranked):
        if len(kept) >= wanted:
            return kept + ranked[place:] + copies
        digest = one.passage.digest
        gist = digest if digest in seen else telling_words(one.passage.text) or digest
        (copies if gist in seen and one.passage.kind == "turn" else kept).append(one)
        seen |= {digest, gist}
    return kept + copies


def telling_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(text.lower()) if word not in _FILLER)
