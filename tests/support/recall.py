"""Conversations to search, and the real models to search them with."""

import time
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path

from boundmem.config import RecallConfig
from boundmem.recall.index.tables import with_index
from tests.support.basics import ROOT

MODEL_CACHE = ROOT / ".tools" / "huggingface"
_MODEL_FILES = {
    "embeddingModel": (RecallConfig().embedding_model, ["onnx/model_quantized.onnx", "tokenizer.json"]),
    "rerankModel": (RecallConfig().rerank_model, ["model.safetensors", "config.json", "tokenizer.json"]),
}


@cache
def model_folders():
    """The `recall` settings that name the default models as folders. They are downloaded once."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name, file):
        cached = try_to_load_from_cache(name, file, cache_dir=MODEL_CACHE)
        return Path(cached or hf_hub_download(name, file, cache_dir=MODEL_CACHE))

    return {
        key: str([fetch(name, file) for file in files][-1].parent)
        for key, (name, files) in _MODEL_FILES.items()
    }


def say(memory, *texts, session=None, cwd=None, **details):
    """Capture the texts in one session, which is given back."""
    opened = memory.session(cwd=cwd, id=session)
    for text in texts:
        opened.capture(text, **details)
    return opened


def found(memory, query, **options):
    return [hit.text for hit in memory.search(query, **options)]


def write_note(folder, name, text):
    """As an editor or a sync client would."""
    path = folder.directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def capture_all(memory, turns):
    for name, of_session in groupby(turns, key=lambda turn: turn["session"]):
        session = memory.session(id=name)
        for turn in of_session:
            session.capture(
                turn["text"],
                role=turn.get("role", "user"),
                speaker=turn.get("speaker"),
                at=datetime.fromisoformat(turn["at"]),
                ref=turn["ref"],
            )


def indexed(home):
    """How many passages the index holds, without bringing it up to date."""
    return with_index(home, lambda index: index.everything().size)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
