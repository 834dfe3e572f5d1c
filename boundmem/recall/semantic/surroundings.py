"""How like a query a passage is, together with the passages round it: as a whole, and word by word.

One vector for a whole passage blurs a detail that it mentions in passing. So the model's state for each
of its telling words is kept too, as one bit for each dimension, and each term of a query is matched with
the word that is most like it: "vacation" with "holiday", whatever else the passage is about.
"""

from itertools import accumulate
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from boundmem.recall.index.passage import EXCHANGE, Passage
from boundmem.recall.index.tables import Index
from boundmem.recall.rank.matches import Match
from boundmem.recall.rank.ranking import EXCHANGE_REACH, PASSAGE_REACH, Surroundings
from boundmem.recall.semantic.models import Embedder, Embedding, unit

Matrix = NDArray[np.float32]

_WORDS_KEPT = 48
# A vector's cosine with its own signs is about this.
_SIGN_FIDELITY = 0.8
# What the term itself counts at least. A passage that is not embedded yet has nothing else.
_SAME_WORD = 0.7
_REQUEST_SHARE = 0.6
_ROWS_AT_ONCE = 512


def word_bits(embedding: Embedding) -> bytes:
    """The signs of the states of its distinct words; of many, those that weigh most in the mean."""
    states = embedding.states[embedding.telling]
    heaviest = np.argsort(-np.linalg.norm(states, axis=1), kind="stable")[:_WORDS_KEPT]
    return np.packbits(states[heaviest] > 0, axis=1).tobytes()


def surroundings(
    index: Index, embedder: Embedder, query: Embedding, matches: list[Match], passages: list[Passage]
) -> dict[int, Surroundings]:
    # For each kind of neighbour: its share, and its address for each passage.
    neighbours = [(share, [one.address - step for one in passages]) for step, share in PASSAGE_REACH.items()]
    neighbours += [
        (share * (1 if step else _REQUEST_SHARE), [one.exchange - step * EXCHANGE for one in passages])
        for step, share in EXCHANGE_REACH.items()
    ]
    region = {address for _, addresses in neighbours for address in addresses}
    stored = index.embedded(region)
    rows = {address: row for row, address in enumerate([*stored, *(region - stored.keys())])}
    round_them = [(share, [rows[address] for address in addresses]) for share, addresses in neighbours]

    vectors = np.zeros((len(rows), len(query.vector)), np.float32)
    joined = np.frombuffer(b"".join(vector for vector, _ in stored.values()), np.int8)
    vectors[: len(stored)] = unit(joined.reshape(-1, len(query.vector)).astype(np.float32))
    windows = unit(np.sum([share * vectors[places] for share, places in round_them], axis=0))
    slope, shift = embedder.text_scale
    whole = slope * (windows @ query.vector) + shift

    terms = [match for match in matches if not match.term.optional]
    likeness = np.zeros((len(rows), len(terms)), np.float32)
    slope, shift = embedder.word_scale
    best = _best_words(_term_states(query, terms), [bits for _, bits in stored.values()])
    likeness[: len(stored)] = np.clip(slope * best + shift, 0, 1)
    for column, match in enumerate(terms):
        holding = [rows[address] for address in region.intersection(match.passages)]
        likeness[holding, column] = np.maximum(likeness[holding, column], _SAME_WORD)
    reached = np.max([sqrt(share) * likeness[places] for share, places in round_them], axis=0)
    weights = np.array([match.weight for match in terms])

    by_word = reached @ weights / (weights.sum() or 1)
    found = map(Surroundings, whole.tolist(), by_word.tolist())
    return {passage.address: one for passage, one in zip(passages, found, strict=True)}


def _term_states(query: Embedding, terms: list[Match]) -> Matrix:
    """Each term as the model read it in the query. Zero for one that it did not read."""
    line = "".join(query.tokens)
    starts = list(accumulate(map(len, query.tokens), initial=0))
    states = np.zeros((len(terms), len(query.vector)), np.float32)
    for row, match in enumerate(terms):
        text = match.term.text.replace(" ", "")
        for start in starts:
            if line.startswith(text, start) and start + len(text) in starts:
                inside = [
                    place
                    for place, token in enumerate(query.tokens)
                    if token and 0 <= starts[place] - start < len(text)
                ]
                states[row] = query.states[inside].mean(axis=0)
                break
    return unit(states)


def _best_words(terms: Matrix, passages: list[bytes]) -> Matrix:
    """For each passage and term, about the cosine with the passage's most similar word."""
    dimensions = terms.shape[1]
    width = -(-dimensions // 8)
    best = np.zeros((len(passages), len(terms)), np.float32)
    if not (worded := [row for row, bits in enumerate(passages) if bits]):
        return best
    words = np.frombuffer(b"".join(passages), np.uint8).reshape(-1, width)
    set_bits = np.concatenate(
        [
            np.unpackbits(words[start : start + _ROWS_AT_ONCE], axis=1, count=dimensions).astype(np.float32)
            @ terms.T
            for start in range(0, len(words), _ROWS_AT_ONCE)
        ]
    )
    firsts = list(accumulate((len(passages[row]) // width for row in worded[:-1]), initial=0))
    signed = 2 * np.maximum.reduceat(set_bits, firsts) - terms.sum(axis=1)
    best[worded] = signed / (sqrt(dimensions) * _SIGN_FIDELITY)
    return best
