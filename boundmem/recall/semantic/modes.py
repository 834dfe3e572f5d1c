"""The three modes of search. One whose extra or model is missing falls back to the one below, and says so."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from msgspec.structs import replace

from boundmem.config import RecallConfig
from boundmem.errors import LocalModelError, NotDownloadedError
from boundmem.language.sentences import is_question, sentences
from boundmem.recall.index.passage import EXCHANGE, Passage
from boundmem.recall.index.tables import Index, Scope
from boundmem.recall.rank.matches import Matches
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Meaning, Ranked

if TYPE_CHECKING:
    from boundmem.recall.semantic.models import Embedder, Reranker

Mode = Literal["keyword", "semantic", "deep"]
MODES: tuple[Mode, ...] = get_args(Mode)
_UNKNOWN = (
    "The embedding model {} is not one that boundmem knows. It is used with no prefixes and with mean "
    "pooling; if its card asks for others, search will be worse. The known ones are in docs/recall.md."
)
_RERANKED = 20
_RERANKER_WEIGHT = 0.5
NO_EXTRA = "the extra is not installed. In boundmem's clone, run: pip install '.[semantic]'"


class Models(NamedTuple):
    embedder: Embedder | None = None
    reranker: Reranker | None = None
    notice: str | None = None

    @property
    def mode(self) -> Mode:
        return "deep" if self.reranker else "semantic" if self.embedder else "keyword"

    def meaning(self, index: Index, query: Query, matches: Matches, scope: Scope) -> Meaning:
        if not (self.embedder and query.terms):
            return Meaning()

        from boundmem.recall.semantic.vectors import meaning_of

        # A speaker says "I" where the query has their name.
        text = query.text
        for name in map(re.escape, matches.speakers):
            text = re.sub(rf"(?i)\b{name}\b(['’]s)?", lambda found: "my" if found[1] else "I", text)
        return meaning_of(index, self.embedder, text, matches.terms, scope)

    def reranked(self, index: Index, query: Query, ranked: list[Ranked]) -> list[Ranked]:
        if not (self.reranker and ranked):
            return ranked
        best = ranked[:_RERANKED]
        before = {one.address: one for one in index.passages(_before(one.passage) for one in best)}
        texts = [_in_context(one.passage, before.get(_before(one.passage))) for one in best]
        scores = self.reranker.scores(query.text, texts)
        # Counted from the lowest, so that no reranked passage falls below one that was not.
        mixed = [
            replace(one, score=one.score + _RERANKER_WEIGHT * (score - min(scores)))
            for one, score in zip(best, scores, strict=True)
        ]
        return sorted(mixed, key=lambda one: one.score, reverse=True) + ranked[_RERANKED:]


def load_models(config: RecallConfig, mode: Mode) -> Models:
    loaded = Models()
    if mode == "keyword":
        return loaded
    try:
        from boundmem.recall.semantic.models import embedder, reranker

        model = embedder(config.embedding_model)
        loaded = Models(
            model, notice=None if model.profile.pattern else _UNKNOWN.format(config.embedding_model)
        )
        return loaded._replace(reranker=reranker(config.rerank_model)) if mode == "deep" else loaded
    except (ImportError, LocalModelError) as error:
        cause = NO_EXTRA if isinstance(error, ImportError) else str(error)
        if isinstance(error, NotDownloadedError):
            cause = f"{error} Get it with: boundmem index download --mode {mode}"
        return loaded._replace(notice=f"Search is by {loaded.mode}, not {mode}: {cause}")


def _before(passage: Passage) -> int:
    """The address of what a passage replies to: its request, or for a request the one before."""
    return passage.exchange - EXCHANGE * (passage.role == "user")


def _in_context(passage: Passage, before: Passage | None) -> str:
    """A passage with its speaker, after the question that it answers."""
    asked = filter(is_question, sentences(before.text)) if before else ()
    return " ".join([*asked, f"{passage.speaker}: {passage.text}" if passage.speaker else passage.text])
