"""Embeddings: making them, keeping them as int8, and exact search over all of them.

A vector is kept by its text's digest, so a text is embedded once, however often it is said or indexed.
Tool calls are found by their words only. The rest are embedded in the order of their serials; the index's
state says how far that has got, and with which model. A process holds the vectors in memory, and reads only
the new ones for each search.
"""

import threading
import time
from functools import lru_cache, partial
from math import inf

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from boundmem.disk.sqlite import writing
from boundmem.language.words import seems_foreign, words
from boundmem.recall.index.catchup import Progress, no_progress
from boundmem.recall.index.tables import Index, Scope
from boundmem.recall.rank.matches import Match
from boundmem.recall.rank.ranking import Meaning
from boundmem.recall.semantic.models import Embedder
from boundmem.recall.semantic.surroundings import surroundings, word_bits

_BATCH = 64
_MOST_SIMILAR = 1000
# So many rows, widened to floats, still fit the processor's cache.
_ROWS_AT_ONCE = 256
_reading = threading.Lock()


def embed_pending(
    index: Index, embedder: Embedder, *, patience: float = inf, progress: Progress = no_progress
) -> bool:
    """Embed what has no vector yet, for about `patience` seconds at most, and say whether that was all."""
    deadline = time.monotonic() + patience
    if index.state("model") != embedder.key:
        with writing(index.database):
            statement = "DELETE FROM vectors WHERE model != ? OR digest NOT IN (SELECT digest FROM passages)"
            index.database.execute(statement, [embedder.key])
            index.set_state("model", embedder.key)
            index.set_state("embedded", 0)
    total = index.unembedded()
    for done in range(0, total, _BATCH):
        if done and time.monotonic() > deadline:
            return False
        _embed_batch(index, embedder)
        progress("Embedding", min(done + _BATCH, total), total)
    return True


def _embed_batch(index: Index, embedder: Embedder) -> None:
    generation = index.state("generation")
    statement = """SELECT serial, digest, iif(vector IS NULL AND role IS NOT 'tool', text, NULL)
        FROM passages LEFT JOIN vectors USING (digest) WHERE serial > ? ORDER BY serial LIMIT ?"""
    rows = index.database.execute(statement, (index.state("embedded") or 0, _BATCH)).fetchall()
    texts = {digest: text for _, digest, text in rows if text is not None}
    made = dict(zip(texts, embedder.embed_all([*texts.values()]), strict=True))
    vectors = [(digest, embedder.key, _as_int8(one.vector)) for digest, one in made.items()]
    bits = [(digest, word_bits(one)) for digest, one in made.items()]
    with writing(index.database):
        if rows and (index.state("generation"), index.state("model")) == (generation, embedder.key):
            index.database.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", vectors)
            index.database.executemany("REPLACE INTO word_bits VALUES (?, ?)", bits)
            # A passage may have gone while it was embedded.
            index.drop_vectors([*made])
            index.set_state("embedded", max(rows[-1][0], index.state("embedded")))


def _as_int8(vector: NDArray[np.float32]) -> bytes:
    return bytes(np.rint(vector * 127 / (np.abs(vector).max() or 1)).astype(np.int8).tobytes())


def meaning_of(index: Index, embedder: Embedder, text: str, terms: list[Match], scope: Scope) -> Meaning:
    if index.state("model") != embedder.key:
        return Meaning()
    wanted = embedder.embed(text, is_query=True)
    with _reading:
        table = _table(index.state("generation"), embedder)
        table.follow(index)
        nearest = table.nearest(wanted.vector, scope, *embedder.text_scale)
    if not nearest.similarity:
        return nearest
    is_foreign = embedder.knows_only_english and seems_foreign(words(text.lower()))
    return replace(
        nearest,
        is_legible=wanted.is_legible and not is_foreign,
        surroundings=partial(surroundings, index, embedder, wanted, terms),
    )


@lru_cache(maxsize=1)
def _table(generation: str, embedder: Embedder) -> "_Table":
    return _Table(embedder.dimensions)


class _Table:
    """One row for each address. The row of a passage that is gone stays, and leads nowhere."""

    def __init__(self, dimensions: int) -> None:
        self._through = 0
        self._addresses = np.empty(0, np.int64)
        self._lengths = np.empty(0, np.float32)
        self._vectors = np.empty((0, dimensions), np.int8)

    def follow(self, index: Index) -> None:
        through = index.state("embedded")
        statement = """SELECT address, vector FROM passages JOIN vectors USING (digest)
            WHERE serial > ? AND serial <= ? AND role IS NOT 'tool'"""
        if rows := index.database.execute(statement, (self._through, through)).fetchall():
            addresses = np.array([address for address, _ in rows], np.int64)
            vectors = np.frombuffer(b"".join(vector for _, vector in rows), np.int8).reshape(len(rows), -1)
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
            kept = ~np.isin(self._addresses, addresses)
            self._addresses = np.concatenate([self._addresses[kept], addresses])
            self._lengths = np.concatenate([self._lengths[kept], np.maximum(lengths, 1)])
            self._vectors = np.concatenate([self._vectors[kept], vectors])
        self._through = max(through, self._through)

    def nearest(self, wanted: NDArray[np.float32], scope: Scope, slope: float, shift: float) -> Meaning:
        inside = np.zeros(len(self._addresses), bool)
        for span in scope.ranges:
            inside |= (self._addresses >= span[0]) & (self._addresses <= span[-1])
        rows = np.flatnonzero(inside)
        if not len(rows):
            return Meaning()
        blocks = (
            self._vectors[rows[start : start + _ROWS_AT_ONCE]] for start in range(0, len(rows), _ROWS_AT_ONCE)
        )
        similarity = (
            np.concatenate([block.astype(np.float32) @ wanted for block in blocks]) / self._lengths[rows]
        )
        similarity = slope * similarity + shift
        best = np.argpartition(-similarity, min(_MOST_SIMILAR, len(rows)) - 1)[:_MOST_SIMILAR]
        best = best[np.argsort(-similarity[best], kind="stable")]
        found = dict(zip(self._addresses[rows[best]].tolist(), similarity[best].tolist(), strict=True))
        return Meaning(found, float(similarity[best[-1]]), self._through)
