"""One search over an index that is up to date, in any mode: the steps, in their order."""

from collections.abc import Sequence
from typing import Protocol

import msgspec
from msgspec.structs import replace

from boundmem.folder.folder import Folder
from boundmem.language import vocabulary
from boundmem.language.words import words
from boundmem.recall.index.file_feed import is_unchanged
from boundmem.recall.index.passage import ONLY_ASKS, THREAD_SHIFT, Passage
from boundmem.recall.index.tables import TURN_LOG, Index, Scope
from boundmem.recall.rank.matches import SEEDS, Matches, find_matches
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Meaning, Ranked, rank

_DEPTH = 30
_EXACT_PLACE = 4
_FILLER = (vocabulary.STOP_WORDS | vocabulary.STEERING_WORDS) - vocabulary.DENIALS
_REMARK_WORDS = 3
# Longer passages are repeats only if they are the same to the letter.
_GIST_WORDS = 20


class Ranking(msgspec.Struct, frozen=True):
    """What a search has found, and what it went by."""

    query: Query
    scope: Scope
    matches: Matches
    meaning: Meaning
    hidden: Sequence[range]
    ranked: list[Ranked]


class ModelSteps(Protocol):
    """What the models of `semantic` add to a search."""

    def meaning(self, index: Index, query: Query, matches: Matches, scope: Scope) -> Meaning: ...

    def reranked(self, index: Index, query: Query, ranked: list[Ranked]) -> list[Ranked]: ...


class Finder(msgspec.Struct, frozen=True):
    index: Index
    folder: Folder
    models: ModelSteps | None = None

    def find(
        self, query: Query, scope: Scope, limit: int, hidden: Sequence[range] = (), *, hasty: bool = False
    ) -> Ranking:
        """Return the best passages, from at least `limit` turns, entries or sections if there are so many.

        A `hasty` search scores fewer, since a prompt waits for it and only the very best are used.
        """
        matches = find_matches(self.index, query, scope)
        meaning = self.models.meaning(self.index, query, matches, scope) if self.models else Meaning()
        scored = rank(self.index, query, matches, meaning, limit if hasty else max(SEEDS, 2 * limit), hidden)
        found = _best(_with_exact_match(scored, matches), max(limit, _DEPTH))
        threads = {one.passage.address >> THREAD_SHIFT: one.passage for one in found}
        current = {thread for thread, passage in threads.items() if self.is_current(passage)}
        ranked = [one for one in found if one.passage.address >> THREAD_SHIFT in current]
        if self.models:
            ranked = self.models.reranked(self.index, query, ranked)
        return Ranking(query, scope, matches, meaning, hidden, ranked)

    def is_current(self, passage: Passage) -> bool:
        """False for a passage of a file that has changed since it was indexed."""
        source = self.index.thread_at(passage.address).source
        if source != TURN_LOG and passage.kind == "turn":
            from boundmem.logs.sessions import following

            return following.is_unchanged(self.index.database, self.folder, source)
        return source == TURN_LOG or is_unchanged(self.index, self.folder, source)


def one_of_each(ranked: list[Ranked]) -> list[Ranked]:
    """Keep one passage of each turn, entry or section: that with the most terms, in the best one's place."""
    best: dict[object, Ranked] = {}
    for one in ranked:
        if len(one.held) > len((first := best.setdefault(one.passage.whole, one)).held):
            best[one.passage.whole] = replace(one, score=first.score)
    return list(best.values())


def telling_words(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(text.lower()) if word not in _FILLER)


def _with_exact_match(ranked: list[Ranked], matches: Matches) -> list[Ranked]:
    """Keep the best passage that states all of the terms among the first. Many like questions can bury it."""
    for place, one in enumerate(ranked):
        if matches.is_exact(one.held) and not (one.passage.traits & ONLY_ASKS or one.signals.narration):
            if place > _EXACT_PLACE:
                ranked.insert(_EXACT_PLACE, replace(ranked.pop(place), score=ranked[_EXACT_PLACE].score))
            break
    return ranked


def _best(ranked: list[Ranked], wholes: int) -> list[Ranked]:
    """Leave out a "Noted." that only stands beside a match, and put repeats of a better passage last."""
    kept: list[Ranked] = []
    repeats: list[Ranked] = []
    gists: set[object] = set()
    taken: set[object] = set()
    for one in ranked:
        passage = one.passage
        gist = passage.digest in gists or (
            telling_words(passage.text) if passage.length <= _GIST_WORDS else None
        )
        if not (one.held or one.signals.reply or gist or passage.length > _REMARK_WORDS):
            continue
        if (gist is True or gist in gists) and passage.kind == "turn" and not one.signals.change:
            repeats.append(one)
            continue
        kept.append(one)
        gists.update((passage.digest, gist or passage.digest))
        taken.add(passage.whole)
        if len(taken) >= wholes:
            return kept
    return kept + repeats[:wholes]
