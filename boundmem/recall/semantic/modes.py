"""The three modes of search. One whose extra or model is missing falls back to the one below, and says so."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from boundmem.config import RecallConfig
from boundmem.errors import LocalModelError, NotDownloadedError

if TYPE_CHECKING:
    from boundmem.recall.semantic.models import Embedder, Reranker

Mode = Literal["keyword", "semantic", "deep"]
MODES: tuple[Mode, ...] = get_args(Mode)
NO_EXTRA = "the extra is not installed. In boundmem's clone, run: pip install '.[semantic]'"


class Models(NamedTuple):
    embedder: Embedder | None = None
    reranker: Reranker | None = None
    notice: str | None = None

    @property
    def mode(self) -> Mode:
        return "deep" if self.reranker else "semantic" if self.embedder else "keyword"


def load_models(config: RecallConfig, mode: Mode) -> Models:
    loaded = Models()
    if mode == "keyword":
        return loaded
    try:
        from boundmem.recall.semantic.models import embedder, reranker

        loaded = Models(embedder(config.embedding_model))
        return Models(loaded.embedder, reranker(config.rerank_model)) if mode == "deep" else loaded
    except (ImportError, LocalModelError) as error:
        cause = NO_EXTRA if isinstance(error, ImportError) else str(error)
        if isinstance(error, NotDownloadedError):
            cause = f"{error} Get it with: boundmem index download --mode {mode}"
        return loaded._replace(notice=f"Search is by {loaded.mode}, not {mode}: {cause}")
