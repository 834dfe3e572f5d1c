"""Loading our prompts, which are .md files beside the code, and quoting users' text in them as data."""

import json
from pathlib import Path

from boundmem.language.vocabulary import STOP_WORDS
from boundmem.language.words import plain, words
from boundmem.store.snapshot import StoreState, fit, for_model


def prompt_text(name: str) -> str:
    return (Path(__file__).parent / f"{name}.md").read_text(encoding="utf-8").strip()


def as_data(value: object) -> str:
    """Return one line of JSON, so that nothing in it can pass for a line of our prompt."""
    text = json.dumps(value, ensure_ascii=False)
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def entry_rows(state: StoreState) -> list[dict[str, str]]:
    """Return the id and text of each entry that fits the store's cap."""
    overflow = set(fit(state.entries, state.cap).overflow)
    return [{"id": entry.id, "text": for_model(entry)} for entry in state.entries if entry not in overflow]


def may_reword(wording: str, source: str) -> bool:
    """False if the two share only stop words, as when a small model repeats the example in our prompt."""
    new, old = (
        {word[:4] for word in words(plain(text)) if word not in STOP_WORDS} for text in (wording, source)
    )
    return not old or bool(new & old)
