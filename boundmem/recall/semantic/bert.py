"""The forward pass of a BERT sequence classifier, in NumPy.

Cross-encoders are published as safetensors. Running one this way takes no PyTorch, which is a thousand
times the size of this package. Sequences are laid end to end, so no work is spent on padding.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]


class BertClassifier:
    def __init__(self, weights: Mapping[str, Matrix], *, layers: int, heads: int) -> None:
        self._weights = {
            name.removeprefix("bert."): value.astype(np.float32, copy=False)
            for name, value in weights.items()
        }
        self._layers = layers
        self._heads = heads

    def logits(self, tokens: Sequence[Sequence[int]], segments: Sequence[Sequence[int]]) -> list[float]:
        """One score for each sequence of token ids."""
        spans = [slice(*pair) for pair in pairwise(accumulate(map(len, tokens), initial=0))]
        states = self._embed(tokens, segments)
        for layer in range(self._layers - 1):
            states = self._layer(layer, states, spans, states, spans)
        # The classifier reads each sequence's first token, so the last layer computes no other.
        firsts = states[[span.start for span in spans]]
        rows = [slice(row, row + 1) for row in range(len(spans))]
        states = self._layer(self._layers - 1, firsts, rows, states, spans)
        scores = self._dense("classifier", np.tanh(self._dense("pooler.dense", states)))
        return [float(score) for score in scores[:, -1]]

    def _embed(self, tokens: Sequence[Sequence[int]], segments: Sequence[Sequence[int]]) -> Matrix:
        positions = [np.arange(len(sequence)) for sequence in tokens]
        states = self._weights["embeddings.word_embeddings.weight"][np.concatenate(tokens)]
        states += self._weights["embeddings.position_embeddings.weight"][np.concatenate(positions)]
        states += self._weights["embeddings.token_type_embeddings.weight"][np.concatenate(segments)]
        return self._normalize("embeddings.LayerNorm", states)

    def _layer(
        self, number: int, states: Matrix, rows: list[slice], context: Matrix, spans: list[slice]
    ) -> Matrix:
        name = f"encoder.layer.{number}"
        queries = self._dense(f"{name}.attention.self.query", states)
        keys = self._dense(f"{name}.attention.self.key", context)
        values = self._dense(f"{name}.attention.self.value", context)
        attended = np.concatenate(
            [
                self._attend(queries[row], keys[span], values[span])
                for row, span in zip(rows, spans, strict=True)
            ]
        )
        states = states + self._dense(f"{name}.attention.output.dense", attended)
        states = self._normalize(f"{name}.attention.output.LayerNorm", states)
        widened = _gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._normalize(
            f"{name}.output.LayerNorm", states + self._dense(f"{name}.output.dense", widened)
        )

    def _attend(self, queries: Matrix, keys: Matrix, values: Matrix) -> Matrix:
        def by_head(matrix: Matrix) -> Matrix:
            return matrix.reshape(len(matrix), self._heads, -1).transpose(1, 0, 2)

        shares = by_head(queries) @ by_head(keys).transpose(0, 2, 1)
        shares *= (queries.shape[1] // self._heads) ** -0.5
        shares -= shares.max(axis=-1, keepdims=True)
        np.exp(shares, out=shares)
        shares /= shares.sum(axis=-1, keepdims=True)
        return (shares @ by_head(values)).transpose(1, 0, 2).reshape(len(queries), -1)

    def _dense(self, name: str, states: Matrix) -> Matrix:
        result = states @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalize(self, name: str, states: Matrix) -> Matrix:
        states -= states.mean(axis=-1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(axis=-1, keepdims=True) + 1e-12)
        states *= self._weights[f"{name}.weight"]
        states += self._weights[f"{name}.bias"]
        return states


def _gelu(states: Matrix) -> Matrix:
    """The tanh form, since NumPy has no erf. It works in place, on a few rows at a time, to stay in cache."""
    for start in range(0, len(states), 64):
        rows = states[start : start + 64]
        gate = np.square(rows)
        gate *= 0.0356774081
        gate += 0.7978845608
        gate *= rows
        np.tanh(gate, out=gate)
        gate += 1
        gate *= 0.5
        rows *= gate
    return states
