"""Lessons: what a model proposes to keep from the person's messages, each with checked evidence.

A lesson adds an entry, adds to a project note or a skill, or replaces or archives an outdated entry.
Nothing is lost by one: a note only grows, and an entry that goes is archived.
"""

from collections.abc import Mapping

from boundmem.curate.dream.evidence import MAX_CITATIONS, checked
from boundmem.curate.dream.live import Live
from boundmem.curate.dream.plan import DreamChange, Evidence, NoteAddition, Proposal, add_to_note
from boundmem.curate.dream.schedule import SOURCES
from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.language.compare import repeats
from boundmem.logs.turn import Turn
from boundmem.notes.files import inside
from boundmem.notes.lookup import find_note, folders_of, new_note
from boundmem.notes.names import NOTE_TYPES, short_name
from boundmem.store.admission import admit
from boundmem.store.edits import Operation
from boundmem.store.screen import defused, preview

TARGETS = ("memory", "user", "feedback", "project", "reference", "skill")


def lesson(live: Live, proposal: Proposal, turns: Mapping[str, Turn]) -> DreamChange:
    """Return the proposal as an item, or raise with the reason for dropping it."""
    if not proposal.evidence:
        raise RefusedError("It has no evidence.")
    evidence = tuple(dict.fromkeys(checked(each, turns) for each in proposal.evidence[:MAX_CITATIONS]))
    target = (proposal.target or "memory").strip().lower().removesuffix(".md")
    if proposal.action != "add":
        return _correction(live, proposal, evidence)
    if target not in (*TARGETS, "note"):
        raise RefusedError(f"Its target must be one of: {', '.join(TARGETS)}.")
    if store := next((store for store in SOURCES if store == target), None):
        text = admit(proposal.content or "").text
        if any(repeats(text, known.text) for known in (*live.rules, *(entry for _, entry in live.sources))):
            raise RefusedError("Memory says that already.")
        title = f"Add an entry{proposal.why}: {preview(text)}"
        return DreamChange("learn", title, (Operation("add", store, text),), evidence=evidence)
    project = next(filter(None, (turns[each.turn].project for each in evidence)), None)
    addition = _addition(live, proposal, target, project)
    kind = "skill" if target == "skill" else "note"
    doing = "Add to the" if live.draft.text(addition.name) else "Write the"
    title = f"{doing} {kind} {defused(short_name(addition.name)).removeprefix('skills/')}{proposal.why}"
    return DreamChange(kind, f"{title}: {preview(addition.text)}", notes=(addition,), evidence=evidence)


def _correction(live: Live, proposal: Proposal, evidence: tuple[Evidence, ...]) -> DreamChange:
    sources = list(dict.fromkeys(source for name in proposal.entries or () for source in live.find(name)))
    if not sources:
        raise RefusedError("It names no entry.")
    operations = [Operation("archive", store, id=entry.id) for store, entry in sources]
    store, old = sources[0]
    if proposal.action == "archive":
        title = f"Archive an outdated entry{proposal.why}: {preview(old.text)}"
        return DreamChange("update", title, tuple(operations), evidence=evidence)
    text = admit(proposal.content or "").text
    if any(text == entry.text for _, entry in live.sources):
        raise RefusedError("Memory says that already.")
    operations[0] = Operation("replace", store, text, id=old.id)
    title = f"Update an entry{proposal.why}: {preview(text)}"
    return DreamChange("update", title, tuple(operations), archived=(old.text,), evidence=evidence)


def _addition(live: Live, proposal: Proposal, target: str, project: str | None) -> NoteAddition:
    """A note belongs to the project in which its evidence was said, wherever the dream runs."""
    folder, area = live.folder, "skill" if target == "skill" else "project"
    if area == "project" and not project:
        raise RefusedError("Its evidence belongs to no project, so it cannot be a project note.")
    given = proposal.name or ""
    existing = find_note(folder, project, given, area)
    name = existing or folder.files.spelt_on_disk(new_note(project, given, area))
    if not inside(folder, name).startswith(f"{folders_of(project, area)[0]}/"):
        raise RefusedError("Its name must be a plain one, such as deploy-steps.")
    note_type = next((known for known in NOTE_TYPES if known == target), None)
    addition = NoteAddition(name, (proposal.content or "").strip(), proposal.description or "", note_type)
    trial = Draft(folder.files, folder.cap)
    add_to_note(trial, addition)
    trial.check()
    if addition.text in (live.draft.text(name) or ""):
        raise RefusedError("The note says that already.")
    return addition
