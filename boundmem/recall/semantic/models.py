"""The two small models: finding their files, downloading them, and running them.

A model is a folder or a name on the Hugging Face Hub. Only `download` uses the network, and only the
person's command calls it. This module needs the `semantic` extra.
"""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import tokenizers
from numpy.typing import NDArray
from safetensors.numpy import load_file

from boundmem.errors import LocalModelError, NotDownloadedError
from boundmem.language.vocabulary import STOP_WORDS
from boundmem.recall.index.passage import digest_of
from boundmem.recall.semantic.bert import BertClassifier
from boundmem.recall.semantic.profiles import (
    DEFAULT_GRAPH_BYTES,
    PROBES,
    TEXT_SCALE,
    WORD_SCALE,
    Profile,
    Scale,
    profile_of,
)
from boundmem.store.screen import preview

_MAX_TOKENS = 256
_THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Layout:
    """The files of a kind of model. Each may have several names; the first that exists is taken."""

    setting: str
    files: tuple[tuple[str, ...], ...]


EMBEDDER = Layout(
    "recall.embeddingModel",
    (
        ("tokenizer.json",),
        ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"),
    ),
)
RERANKER = Layout(
    "recall.rerankModel",
    (("tokenizer.json",), ("config.json",), ("model.safetensors",)),
)


@dataclass(frozen=True)
class Embedding:
    # The pooled states, at unit length.
    vector: NDArray[np.float32]
    # Each token's text in lower case, and its state. None of either from a model that pools by itself.
    tokens: list[str]
    states: NDArray[np.float32]

    @property
    def telling(self) -> list[int]:
        """Where each distinct word first stands, but for stop words."""
        firsts = {token: place for place, token in reversed(list(enumerate(self.tokens)))}
        return [place for token, place in firsts.items() if token.isalnum() and token not in STOP_WORDS]

    @property
    def is_legible(self) -> bool:
        """A model spells out a script that it does not know, and then finds all texts in it alike."""
        lengths = [len(token) for token in self.tokens if token.isalpha()]
        return lengths.count(1) <= sum(lengths) / 2 and (bool(lengths) or not self.tokens)


class Embedder:
    def __init__(self, tokenizer: Path, graph: Path, key: int, profile: Profile) -> None:
        # Vectors are comparable only if this is the same.
        self.key = key
        self.profile = profile
        self._tokenizer = _tokenizer(tokenizer)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self._token_text = cache(
            lambda token: self._tokenizer.decode([token]).strip().removeprefix("##").lower()
        )
        english, russian = self.embed("Yesterday we measured everything"), self.embed("Вчера мы всё измерили")
        self.dimensions = len(english.vector)
        self.knows_only_english = {"yesterday", "measured"} <= set(english.tokens) and not russian.is_legible
        # The slope and the shift that turn its cosines into those of the default model.
        self.text_scale = self.word_scale = 1.0, 0.0
        if graph.stat().st_size != DEFAULT_GRAPH_BYTES:
            texts, words = self.scales()
            self.text_scale, self.word_scale = texts.onto(TEXT_SCALE), words.onto(WORD_SCALE)

    def scales(self) -> tuple[Scale, Scale]:
        """Measure how alike it finds the probes: as whole texts, and word by word."""
        questions = [self.embed(question, is_query=True) for question, _ in PROBES]
        answers = [self.embed(answer) for _, answer in PROBES]
        is_related = np.eye(len(PROBES), dtype=bool)
        texts = np.array([[one.vector @ other.vector for other in answers] for one in questions])
        words = np.array([[_word_likeness(one, other) for other in answers] for one in questions])
        whole, by_word = (
            Scale(float(table[~is_related].mean()), float(table[is_related].mean()))
            for table in (texts, words)
        )
        return whole, by_word

    def embed(self, text: str, *, is_query: bool = False) -> Embedding:
        prefix = self.profile.query_prefix if is_query else self.profile.passage_prefix
        ids = np.array([self._tokenizer.encode(prefix + text).ids], dtype=np.int64)
        offered = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: offered[name] for name in self._inputs})[0][0]
        states = np.atleast_2d(output).astype(np.float32, copy=False)
        vector = states[0] if self.profile.pools_first else states.mean(axis=0)
        tokens = list(map(self._token_text, ids[0].tolist())) if output.ndim == 2 else []
        # The prefix follows the start token, and the two special tokens are no part of it.
        first = len(self._tokenizer.encode(prefix).ids) - 1 if prefix else 0
        return Embedding(vector / (np.linalg.norm(vector) or 1), tokens[first:], states[first : len(tokens)])

    def embed_all(self, texts: Sequence[str]) -> list[Embedding]:
        # One at a time: in a batch, a quantised model makes each text's vector depend on the others.
        with ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(self.embed, texts))


def _word_likeness(query: Embedding, text: Embedding) -> float:
    """The mean cosine of each telling word of a query with the most similar one of a text."""
    ours, theirs = (unit(one.states[one.telling]) for one in (query, text))
    return float((ours @ theirs.T).max(axis=1).mean()) if len(ours) and len(theirs) else 0.0


def unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9), np.float32)


class Reranker:
    def __init__(self, tokenizer: Path, config: Path, weights: Path) -> None:
        shape = json.loads(config.read_bytes())
        if shape.get("model_type") != "bert":
            raise ValueError("it is not a BERT cross-encoder")
        self._tokenizer = _tokenizer(tokenizer)
        self._model = BertClassifier(
            load_file(weights), layers=shape["num_hidden_layers"], heads=shape["num_attention_heads"]
        )
        self.scores("A trial?", ["A trial."])

    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        pairs = [self._tokenizer.encode((question, text)) for text in texts]
        return self._model.logits([pair.ids for pair in pairs], [pair.type_ids for pair in pairs])


def embedder(name: str) -> Embedder:
    tokenizer, graph = _files(name, EMBEDDER)
    with _loading(name, EMBEDDER):
        facts = graph.stat()
        profile = profile_of(name, facts.st_size)
        key = digest_of(f"{graph.resolve()} {facts.st_size} {facts.st_mtime_ns}{profile.passage_prefix}")
        return _embedder(tokenizer, graph, key, profile)


def reranker(name: str) -> Reranker:
    files = _files(name, RERANKER)
    with _loading(name, RERANKER):
        return _reranker(*files)


_embedder = lru_cache(maxsize=1)(Embedder)
_reranker = lru_cache(maxsize=1)(Reranker)


def download(name: str, layout: Layout) -> None:
    """Fetch a model's files into the Hub's cache. A folder needs nothing."""
    if _folder(name):
        return
    for names in layout.files:
        problems = []
        for file in names:
            try:
                huggingface_hub.hf_hub_download(name, file)
                break
            # The client raises the errors of its HTTP library as well as its own.
            except Exception as error:
                problems.append(preview(str(error), 200))
        else:
            raise LocalModelError(
                f"Could not download {names[0]} of {name}: {problems[0]}\n"
                f'Check the network and "{layout.setting}", which may also name a folder.'
            )


def _files(name: str, layout: Layout) -> list[Path]:
    found = []
    for names in layout.files:
        if path := next(filter(None, (_local_file(name, file) for file in names)), None):
            found.append(path)
        elif _folder(name):
            raise LocalModelError(f'the folder {name} has no {names[0]}. Correct "{layout.setting}".')
        else:
            raise NotDownloadedError(f"the model {name} is not downloaded.")
    return found


def _local_file(name: str, file: str) -> Path | None:
    if folder := _folder(name):
        return folder / file if os.path.isfile(folder / file) else None
    try:
        cached = huggingface_hub.try_to_load_from_cache(name, file)
    except (ValueError, OSError):
        return None
    return Path(cached) if isinstance(cached, str) else None


def _folder(name: str) -> Path | None:
    path = Path(os.path.expanduser(name))
    return path if path.is_absolute() else None


def _tokenizer(path: Path) -> tokenizers.CompiledTokenizer:
    tokenizer = tokenizers.Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
    return tokenizer.compile()


@contextmanager
def _loading(name: str, layout: Layout) -> Iterator[None]:
    try:
        yield
    # ONNX Runtime and safetensors raise classes that share no base but this.
    except Exception as error:
        cause = preview(str(error), 200)
        raise LocalModelError(
            f'the model {name} cannot be run ({cause}). Check "{layout.setting}".'
        ) from error
