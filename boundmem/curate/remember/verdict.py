"""Judging an instruction as new, a duplicate, a conflict or unfit: by plain rules, or by the model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from boundmem.config import ModelConfig
from boundmem.curate.prompts import as_data, entry_rows, may_reword, prompt_text
from boundmem.errors import RefusedError
from boundmem.language.compare import compare, repeats
from boundmem.language.instructions import Unfit, store_for, unfit
from boundmem.store.admission import admit
from boundmem.store.entry import Entry, Store
from boundmem.store.screen import objection
from boundmem.store.snapshot import StoreState

States = Mapping[Store, StoreState]
_TARGETS: dict[str | None, Store] = {"user": "user", "memory": "memory"}


@dataclass(frozen=True)
class Known:
    """An entry that the text repeats or corrects. A correction takes the place of `span`."""

    store: Store
    entry: Entry
    span: str


@dataclass(frozen=True)
class Verdict:
    kind: Literal["new", "duplicate", "conflict"] | Unfit
    text: str
    target: Store
    known: Known | None = None


@dataclass(frozen=True)
class _Reply:
    verdict: Literal["new", "duplicate", "conflict", "project", "temporary", "trivial"]
    content: str | None = None
    target: str | None = None
    id: str | None = None


def judge_by_rules(text: str, target: Store | None, states: States) -> Verdict:
    target = target or store_for(text)
    entries = _entries(states)
    if same := next((known for known in entries if repeats(text, known.span)), None):
        return Verdict("duplicate", text, same.store, same)
    if kind := unfit(text):
        return Verdict(kind, text, target)
    corrected = [replace(each, span=span) for each in entries if (span := compare(text, each.span).sentence)]
    if not corrected:
        return Verdict("new", text, target)
    words = set(text.lower().split())
    nearest = max(corrected, key=lambda known: len(words & set(known.span.lower().split())))
    return Verdict("conflict", text, nearest.store, nearest)


def judge_by_model(text: str, target: Store | None, states: States, model: ModelConfig) -> Verdict:
    from boundmem.curate.model import UnusableReplyError, ask

    instructions = prompt_text("remember/task") + "\n\n" + prompt_text("remember/by_endpoint")
    reply = ask(model, instructions, instruction_data(text, states), _Reply)
    target = target or _TARGETS.get(reply.target) or store_for(text)
    if reply.verdict not in ("new", "duplicate", "conflict"):
        return Verdict(reply.verdict, text, target)
    try:
        content = admit(reply.content or text).text
    except RefusedError as error:
        raise UnusableReplyError(model, f"gave an entry that cannot be saved ({error})") from None
    if reply.verdict != "duplicate" and not may_reword(content, text):
        raise UnusableReplyError(model, "gave an entry that has nothing to do with your text")
    if reply.verdict == "new":
        return Verdict("new", content, target)
    known = next((known for known in _entries(states) if known.entry.id == reply.id), None)
    if known is None:
        raise UnusableReplyError(model, "named an entry that does not exist")
    # If the rules see a correction, the model's "duplicate" must not drop it.
    if reply.verdict == "duplicate" and (span := compare(text, known.entry.text).sentence):
        return Verdict("conflict", text, known.store, replace(known, span=span))
    return Verdict(reply.verdict, content, known.store, known)


def instruction_data(text: str, states: States) -> str:
    stores: dict[str, object] = {
        store: "unavailable" if state.problem else entry_rows(state) for store, state in states.items()
    }
    return as_data({"instruction": text, **stores})


def _entries(states: States) -> list[Known]:
    """Return the entries that reach a prompt, so not those that fail the screen."""
    held = (Known(store, entry, entry.text) for store, state in states.items() for entry in state.entries)
    return [known for known in held if not objection(known.span)]
