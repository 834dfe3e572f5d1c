"""One search over an index that is up to date, in any mode: the steps, in their order."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from boundmem.folder.folder import Folder
from boundmem.language.sentences import is_question, sentences
from boundmem.recall.finding import Ranking
from boundmem.recall.index.file_feed import is_unchanged
from boundmem.recall.index.passage import Passage
from boundmem.recall.index.tables import Index, Scope
from boundmem.recall.ordering import diversified, worth_showing
from boundmem.recall.rank.corrections import corrections_first
from boundmem.recall.rank.matches import Matches, find_matches
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import WEIGHTS, WEIGHTS_WITH_MEANING, Meaning, Ranked, Signals, rank
from boundmem.recall.semantic.modes import Models

_RERANKED = 20
_RERANKER_WEIGHT = 0.3


class Method(msgspec.Struct, frozen=True):
    """How to rank. Only the benchmark departs from the defaults, to measure each part."""

    weights: Signals = WEIGHTS
    weights_with_meaning: Signals = WEIGHTS_WITH_MEANING
    diversity: bool = True
    corrections: bool = True


class Finder(msgspec.Struct, frozen=True):
    index: Index
    folder: Folder
    models: Models
    method: Method = Method()

    def find(self, query: Query, scope: Scope, limit: int, hidden: Sequence[range] = ()) -> Ranking:
        matches = find_matches(self.index, query, scope)
        meaning = self._meaning(query, matches, scope)
        weights = self.method.weights_with_meaning if meaning.is_legible else self.method.weights
        ranked = worth_showing(
            rank(self.index, query, matches, meaning, weights, wanted=limit, hidden=hidden)
        )
        depth = max(limit, _RERANKED)
        if self.method.diversity:
            ranked = diversified(ranked, depth)
        ranked = [one for one in ranked[:depth] if self.is_current(one.passage)]
        ranked = self._reranked(query, ranked[:_RERANKED]) + ranked[_RERANKED:]
        finding = Ranking(query, scope, matches, meaning, ranked)

        def admits(passage: Passage) -> bool:
            return not any(passage.address in span for span in hidden) and self.is_current(passage)

        if self.method.corrections:
            ranked = corrections_first(finding, self.index, admits)
        return replace(finding, ranked=ranked[:limit])

    def is_current(self, passage: Passage) -> bool:
        """False for a passage of a file that has changed since it was indexed."""
        return passage.kind == "turn" or is_unchanged(
            self.index, self.folder, self.index.thread_name(passage.address)
        )

    def _meaning(self, query: Query, matches: Matches, scope: Scope) -> Meaning:
        if not self.models.embedder or not query.terms:
            return Meaning()

        from boundmem.recall.semantic.vectors import meaning_of

        # A speaker says "I" where the query has their name.
        text = query.text
        for name in map(re.escape, matches.speakers):
            text = re.sub(rf"(?i)\b{name}\b(['’]s)?", lambda found: "my" if found[1] else "I", text)
        return meaning_of(self.index, self.models.embedder, text, matches.terms, scope)

    def _reranked(self, query: Query, ranked: list[Ranked]) -> list[Ranked]:
        if not self.models.reranker or not ranked:
            return ranked
        before = {
            one.address + 1: one for one in self.index.passages(one.passage.address - 1 for one in ranked)
        }
        texts = [_in_context(one.passage, before.get(one.passage.address)) for one in ranked]
        scores = self.models.reranker.scores(query.text, texts)
        # Counted from the lowest, so that no reranked passage falls below one that was not.
        mixed = [
            replace(one, score=one.score + _RERANKER_WEIGHT * (score - min(scores)))
            for one, score in zip(ranked, scores, strict=True)
        ]
        return sorted(mixed, key=lambda one: one.score, reverse=True)


def _in_context(passage: Passage, before: Passage | None) -> str:
    """A passage with its speaker, after the question that it answers."""
    asked = filter(is_question, sentences(before.text)) if before else ()
    return " ".join([*asked, f"{passage.speaker}: {passage.text}" if passage.speaker else passage.text])
