"""`remember`: judge an instruction against the live stores, then save it or say why not.

The screen comes first, so a secret reaches no model. `force` overrules the judgement, never the screen.
"""

import shlex
from dataclasses import dataclass, field
from typing import Literal

from boundmem.curate.prompts import prompt_text
from boundmem.curate.remember.verdict import Known, Verdict, instruction_data, judge_by_model, judge_by_rules
from boundmem.errors import RefusedError
from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.language.instructions import store_for, stripped
from boundmem.logs.injected import injected
from boundmem.store.admission import FullError, admit
from boundmem.store.edits import Operation
from boundmem.store.entry import STORE_FILES, Store

USAGE = "Usage: /remember <instruction>, for example: /remember I prefer tabs over spaces"
_FORCE = "To save it all the same, add --force."


@dataclass(frozen=True)
class Remembered:
    outcome: Literal["saved", "duplicate", "conflict", "refused"]
    # The store that holds it, or would have.
    target: Store
    reason: str
    # The entry as it was saved, or would have been. Empty if the screen refused it.
    text: str = ""
    known: Known | None = field(default=None, repr=False)


def remember(
    folder: Folder, author: str, instruction: str, target: Store | None = None, *, force: bool = False
) -> Remembered:
    if target is not None and target not in STORE_FILES:
        raise RefusedError(f"Unknown target {target!r}. Use one of: {', '.join(STORE_FILES)}.")
    try:
        whole = admit(instruction).text
        text = admit(stripped(whole) or whole).text
    except RefusedError as error:
        return Remembered("refused", target or "memory", str(error))
    states = folder.read_stores()
    if force:
        verdict = Verdict("new", text, target or store_for(text))
    elif folder.config.model:
        verdict = judge_by_model(text, target, states, folder.config.model)
    elif stripped(whole):
        verdict = judge_by_rules(text, target, states)
    else:
        verdict = Verdict("trivial", text, "memory")
    if verdict.kind == "new":
        return _save(folder, author, Operation("add", verdict.target, verdict.text))
    outcome = verdict.kind if verdict.kind in ("duplicate", "conflict") else "refused"
    return Remembered(outcome, verdict.target, _reason(verdict), verdict.text, verdict.known)


def correct(folder: Folder, author: str, text: str, known: Known) -> Remembered:
    """Settle a conflict in favour of the new text. The entry's other sentences stay."""
    operation = Operation("replace", known.store, _corrected(text, known), id=known.entry.id)
    return _save(folder, author, operation)


def remember_prompt(folder: Folder, instruction: str) -> str:
    """Return the prompt for a host's agent. Raise if the instruction is empty or fails the screen."""
    if not instruction.strip():
        raise RefusedError(USAGE)
    data = instruction_data(admit(instruction).text, folder.read_stores())
    return injected("\n\n".join([prompt_text("remember/task"), prompt_text("remember/in_host"), data]))


def _save(folder: Folder, author: str, operation: Operation) -> Remembered:
    store, text = operation.target, operation.content
    try:
        revision = apply_batch(folder, author, [operation]).revision
    except FullError as error:
        way_out = "The text is kept as pending: make room, then run `boundmem pending admit`."
        return Remembered("refused", store, f"{error} {way_out}", text)
    if revision is None:
        return Remembered("duplicate", store, f"Already in {STORE_FILES[store]}: {text}", text)
    return Remembered("saved", store, f"Saved in {STORE_FILES[store]}: {text}", text)


def _corrected(text: str, known: Known) -> str:
    if known.span != known.entry.text and known.span[-1] in ".!" and text[-1].isalnum():
        text += known.span[-1]
    return known.entry.text.replace(known.span, text, 1)


def _reason(verdict: Verdict) -> str:
    name, known = STORE_FILES[verdict.target], verdict.known
    if known and verdict.kind == "duplicate":
        return f"Already in {name}: {known.entry.text}"
    if known:
        corrected = _corrected(verdict.text, known)
        command = _command("replace", ["--target", known.store], known.entry.id, corrected)
        return (
            f"This differs from an entry in {name}, so it was not saved.\n"
            f"  saved: {known.span}\n  new:   {verdict.text}\n"
            f"To replace it: {command}\nTo keep both, add --force."
        )
    if verdict.kind == "project":
        words = ["".join(filter(str.isalnum, word)) for word in verdict.text.lower().split()]
        note = "-".join([word for word in words if len(word) > 2 and word != "this"][:4])[:40] or "fact"
        command = _command("note add", ["--type", "project"], note, verdict.text)
        return (
            "Not saved: it is project-specific, and the stores go to every project.\n"
            f"Keep it as a note of this project: {command}\n{_FORCE}"
        )
    if verdict.kind == "temporary":
        return f"Not saved: it is temporary, and would soon be wrong in every session. {_FORCE}"
    return f"Not saved: it is trivial; a later session could not use it. {_FORCE}"


def _command(name: str, flags: list[str], subject: str, text: str) -> str:
    """Return a boundmem command, quoted for a shell."""
    arguments = [*flags, "--", subject, text] if text.startswith("-") else [subject, text, *flags]
    return f"boundmem {name} {shlex.join(arguments)}"
