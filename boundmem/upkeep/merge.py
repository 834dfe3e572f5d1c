"""`merge`: conflict copies, git's markers, vanished and returned entries, settled in one revision.

A plan can be shown and decided entry by entry. Applying it plans again under the lock, and goes ahead only
if the result is what the person saw. Merged text was on disk already, so it skips the screen.
A copy that cannot be read is left where it is.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from boundmem.errors import BoundmemError, RefusedError, StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import MERGE, Revision
from boundmem.folder.removals import Removals
from boundmem.logs.sessions import page
from boundmem.store.copies import PAGES, Copy, copies_among, is_certain_copy, is_ours
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Entry, Store, is_made_of_entries, without
from boundmem.store.format import parse, render, usual_line_end
from boundmem.store.merge import is_conflicted, merge_entries, merge_lines, versions_in
from boundmem.upkeep.watch import Vanished, Watch

Outcome = Literal["keep", "archive", "drop"]
Origin = Literal["copy", "git", "vanished", "store"]
ALL_VANISHED = "vanished"
_ORIGINS: dict[Origin, str] = {
    "copy": "from the other copy",
    "git": "from one side of the conflict",
    "vanished": "had vanished",
    "store": "kept, although it was removed",
}


@dataclass(frozen=True)
class Choices:
    """The doubtful copies to merge too, and the ids whose outcome the person has decided."""

    files: tuple[str, ...] = ()
    keep: frozenset[str] = frozenset()
    drop: frozenset[str] = frozenset()


_UNDECIDED = Choices()


@dataclass(frozen=True)
class DisputedEntry:
    """An entry that only some versions of its store have, or that is there although it was removed."""

    store: Store
    entry: Entry
    origin: Origin
    outcome: Outcome
    # Whether a device's record says that it was removed on purpose.
    removed: bool = False

    @property
    def reason(self) -> str:
        if self.outcome == "drop":
            return "a device removed it on purpose" if self.removed else "dropped for good"
        return _ORIGINS[self.origin] + ("; no room, so to the archive" if self.outcome == "archive" else "")


@dataclass(frozen=True)
class FileMerge:
    name: str
    before: str
    after: str
    # The merged conflict copies. They are deleted, and stay in the history.
    copies: tuple[str, ...] = ()
    had_markers: bool = False
    items: tuple[DisputedEntry, ...] = ()


@dataclass(frozen=True)
class MergePlan:
    choices: Choices
    files: tuple[FileMerge, ...] = ()
    # Why a file is left as it is; each names its fix.
    problems: tuple[str, ...] = ()
    # Files that may be conflict copies, and were not named.
    doubtful: tuple[str, ...] = ()

    @property
    def items(self) -> list[DisputedEntry]:
        return [item for file in self.files for item in file.items]


def plan_merge(folder: Folder, choices: Choices = _UNDECIDED) -> MergePlan:
    """Plan a merge. It changes no file of the memory directory."""
    return folder.commit("merge", MERGE, lambda draft: _plan(folder, draft, choices)).value


def apply_merge(folder: Folder, author: str, plan: MergePlan) -> Revision | None:
    def change(draft: Draft) -> None:
        if _plan(folder, draft, plan.choices).files != plan.files:
            raise RefusedError("The files have changed since the preview. Nothing was changed. Merge again.")
        carry_out(draft, plan.files)

    return folder.commit(author, MERGE, change).revision


def merge_file(
    draft: Draft,
    removals: Removals,
    name: str,
    texts: Sequence[str],
    vanished: Sequence[Vanished] = (),
    choices: Choices = _UNDECIDED,
) -> FileMerge:
    """Merge the draft's version of a file with other `texts` of it."""
    before = draft.text(name) or ""
    ours, *theirs = versions_in(name, before)
    others = [version for text in texts for version in versions_in(name, text)]
    merged = FileMerge(name, before, before, had_markers=is_conflicted(name, before))
    if theirs:
        ours = ours.replace("\n", usual_line_end(before))
    if not is_made_of_entries(name):
        for other in [*theirs, *others]:
            ours = merged_note(name, ours, other)
        return replace(merged, after=ours)

    has = parse(ours).entries
    versions: list[tuple[Origin, Sequence[Entry]]] = [("git", parse(text).entries) for text in theirs]
    versions += [("copy", parse(text).entries) for text in others]
    if store := STORE_OF_FILE.get(name):
        entries, items = _merge_store(store, draft.cap(store), has, versions, vanished, removals, choices)
    else:
        entries, items = merge_entries(has, [each for _, each in versions], (), None).entries, ()
    # A file that is not there yet takes its title and frontmatter from the copy.
    after = ours if entries == has else render(ours or next(iter(others), ""), entries)
    return replace(merged, after=after, items=items)


def merged_note(name: str, ours: str, theirs: str) -> str:
    """Merge two versions of a note. Lines of both stay, but a turn erased from either page stays out."""
    sessions = {head and (head.session, head.device) for head in map(page.head_of, (ours, theirs))}
    is_one_page = name.startswith(PAGES) and len(sessions) == 1 and None not in sessions
    return page.merged(ours, theirs) if is_one_page else merge_lines(ours, theirs)


def carry_out(draft: Draft, files: Sequence[FileMerge]) -> None:
    """Write the merges. Copies are deleted last, so that a crash halfway loses none of their text."""
    items = [item for file in files for item in file.items]
    for file in files:
        if file.after != file.before:
            draft.put_text_verbatim(file.name, file.after)
    if overflow := [item.entry for item in items if item.outcome == "archive"]:
        draft.archive(overflow)
    removed = [(item.store, item.entry.id) for item in items if item.outcome != "keep" and not item.removed]
    added = [(item.store, item.entry.id) for item in items if item.outcome == "keep" and item.removed]
    Removals(draft).record(removed=removed, added=added)
    for file in files:
        for copy in file.copies:
            draft.put_verbatim(copy, None)


def _plan(folder: Folder, draft: Draft, choices: Choices) -> MergePlan:
    tree = folder.files.tree()
    names = tree.names
    copies = _chosen_copies(folder, names, choices.files)
    readable: dict[str, dict[str, str]] = {name: {} for name in STORE_OF_FILE}
    problems = list(tree.unreadable.values())
    for copy in copies:
        try:
            if os.path.islink(folder.files.path(copy.name)):
                way_out = "Put the file itself there, or remove the link."
                raise StorageError(f"{copy.name} is a link, so it is not merged. {way_out}")
            text = draft.text(copy.name) or ""
            readable.setdefault(copy.original, {})[copy.name] = text
        except BoundmemError as error:
            problems.append(str(error))
    merging = {copy.name for copy in copies}
    readable = {name: {} for name in names if name not in merging and _has_markers(folder, name)} | readable

    removals, vanished = Removals(draft), Watch(folder, draft).vanished()
    files = []
    for name, texts in readable.items():
        lost = [each for each in vanished if STORE_FILES[each.store] == name]
        try:
            merged = merge_file(draft, removals, name, list(texts.values()), lost, choices)
        except BoundmemError as error:
            problems.append(str(error))
        else:
            if texts or merged.items or merged.had_markers:
                files.append(replace(merged, copies=tuple(texts)))
    doubtful = tuple(copy.name for copy in copies_among(names) if copy.name not in merging)
    plan = MergePlan(choices, tuple(files), tuple(dict.fromkeys(problems)), doubtful)
    _refuse_unknown_ids(plan)
    return plan


def _has_markers(folder: Folder, name: str) -> bool:
    with suppress(BoundmemError):
        return (
            is_ours(name) and not is_certain_copy(name) and is_conflicted(name, folder.read_text(name) or "")
        )
    return False


def _chosen_copies(folder: Folder, names: Sequence[str], named: Sequence[str]) -> list[Copy]:
    """Return the certain copies, and the doubtful ones that the person has named."""
    copies = {copy.name: copy for copy in copies_among(names)}
    wanted = {_name_in_directory(folder, path, names) for path in named}
    if others := sorted(wanted - copies.keys()):
        raise RefusedError(
            f"{others[0]} is not a conflict copy in {folder.directory}. Nothing was changed. "
            "`boundmem doctor` lists those that there are."
        )
    return [copy for copy in copies.values() if copy.certain or copy.name in wanted]


def _name_in_directory(folder: Folder, path: str, names: Sequence[str]) -> str:
    if path in names:
        return path
    # The file itself may be a link, so only its folder is resolved.
    given = Path(os.path.abspath(path))
    with suppress(ValueError):
        real = Path(os.path.realpath(given.parent), given.name)
        return real.relative_to(os.path.realpath(folder.directory)).as_posix()
    return path


def _merge_store(
    store: Store,
    cap: int,
    has: Sequence[Entry],
    versions: Sequence[tuple[Origin, Sequence[Entry]]],
    vanished: Sequence[Vanished],
    removals: Removals,
    choices: Choices,
) -> tuple[tuple[Entry, ...], tuple[DisputedEntry, ...]]:
    # The store as it was before entries vanished says where they belong.
    wanted = {*has, *(entry for each in vanished for entry in each.entries)}
    versions = list(versions)
    versions += [("vanished", [entry for entry in each.among if entry in wanted]) for each in vanished]
    origins: dict[Entry, Origin] = dict.fromkeys(has, "store")
    for origin, version in versions:
        origins |= dict.fromkeys(without(version, origins), origin)
        if origin == "git":
            origins |= dict.fromkeys(without(has, version), origin)

    removed = {entry_id for _, entry_id in removals.among((store, entry.id) for entry in origins)}
    decidable = {entry.id for entry in origins if origins[entry] != "store"} | removed
    dropping = removed | (choices.drop & decidable)
    if ALL_VANISHED in choices.drop:
        # A vanished entry that a conflict copy also has is kept: the conflict explains its loss.
        dropping |= {entry.id for entry in origins if origins[entry] == "vanished"}
    dropping -= choices.keep
    merged = merge_entries(has, [version for _, version in versions], dropping, cap)
    outcomes: list[tuple[Outcome, Sequence[Entry]]] = [
        ("keep", merged.entries),
        ("archive", merged.overflow),
        ("drop", merged.dropped),
    ]
    return merged.entries, tuple(
        DisputedEntry(store, entry, origins[entry], outcome, entry.id in removed)
        for outcome, entries in outcomes
        for entry in entries
        if entry.id in decidable
    )


def _refuse_unknown_ids(plan: MergePlan) -> None:
    choices, known = plan.choices, {item.entry.id for item in plan.items}
    if unknown := sorted((choices.keep | (choices.drop - {ALL_VANISHED})) - known):
        raise RefusedError(
            f"The merge has no entry {unknown[0][:40]!r} to decide. Nothing was changed. "
            "`boundmem merge --dry-run` shows the ids."
        )
    if both := sorted(choices.keep & choices.drop):
        raise RefusedError(f"Entry {both[0]} cannot be both kept and dropped. Nothing was changed.")
