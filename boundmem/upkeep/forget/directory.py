"""Erasing from the memory directory.

Readable files are changed in a commit, so that other devices see a removal on purpose. The rest is erased
in place: text that a sealed folder does not trust, files with odd names, and the directory that `init` left.
In a directory that may be a whole vault, only our own files are changed.
The search for the text takes no lock; only changing the files that hold it does.
"""

import os
from contextlib import suppress
from typing import NamedTuple

from boundmem.curate.dream.replica import erase_from_block
from boundmem.disk.atomic import write_atomic
from boundmem.disk.walk import walk
from boundmem.errors import StorageError
from boundmem.folder.draft import Draft, readable_entries
from boundmem.folder.files import Files, Found, Tree, usable_name
from boundmem.folder.history import FORGOTTEN
from boundmem.folder.removals import Key, Removals, is_shared
from boundmem.folder.seal.envelope import Strays, holds_entries, opened, original_name, sealed
from boundmem.folder.seal.key import Key as SealKey
from boundmem.folder.seal.key import current_key, retired_keys
from boundmem.folder.seal.signs import header_of
from boundmem.folder.settled import drop_stale_records
from boundmem.store.copies import PAGES, is_ours
from boundmem.store.encoding import Content, decode
from boundmem.store.entry import STORE_OF_FILE, without
from boundmem.upkeep.forget.job import Job
from boundmem.upkeep.forget.needle import is_husk


class _Erasure(NamedTuple):
    was: Content | None
    clean: Content | None
    gone: list[str]


def our_names(files: Files, tree: Tree) -> list[str]:
    names = (*tree.names, *tree.placeholders, *tree.odd)
    return [name for name in names if not files.configured or is_ours(original_name(name))]


def directories(job: Job) -> list[Files]:
    """Return the directory in use, after the default one if `init` has left that behind."""
    home, files = job.home, job.folder.files
    is_default = os.path.realpath(files.directory) == os.path.realpath(home.default_directory)
    return [files] if is_default else [Files(home, home.default_directory), files]


def erase_in_a_commit(job: Job) -> list[str]:
    files = job.folder.files
    job.history.catch_up()
    planned: dict[str, _Erasure] = {}
    for name in our_names(files, files.tree(without=PAGES)._replace(odd=[])):
        # `erase_in_place` deals with a file that cannot be read this way.
        if (found := _read(files, name)) and (erasure := _erased(job, name, found.content)).gone:
            planned[name] = erasure
    if job.dry_run:
        return _erase_in_draft(job, Draft(files, job.folder.cap), planned)
    return job.folder.commit(job.author, FORGOTTEN, lambda draft: _erase_in_draft(job, draft, planned)).value


def erase_in_place(job: Job) -> list[str]:
    gone = []
    for files in directories(job):
        tree = files.tree()
        job.problems.extend(tree.unreadable.values())
        for name in (name for name in our_names(files, tree) if not name.startswith(PAGES)):
            is_committed = files is job.folder.files and name not in tree.odd
            found = _read(files, name) if is_committed else None
            if not found or found.notices:
                # A dry run has already listed what the commit takes from a file that opens.
                gone += erase_file(job, files, name, only_strays=job.dry_run and bool(found))
        if not job.dry_run:
            _tidy(job, files, tree)
    return gone


def erase_file(job: Job, files: Files, name: str, *, only_strays: bool = False) -> list[str]:
    """Erase from one file in place. Return what went, each line led by the file's name."""
    label = usable_name(name) if files is job.folder.files else files.path(usable_name(name))
    with job.reporting(f"erase from {label}"), job.locked(f"erase from {label}"):
        return [f"{label}: {text}" for text in _rewrite(job, files, name, only_strays)]
    return []


def _erase_in_draft(job: Job, draft: Draft, planned: dict[str, _Erasure]) -> list[str]:
    gone, removed = [], set(job.history.entries)
    for name in dict.fromkeys([*planned, *STORE_OF_FILE]):
        try:
            content = draft.content(name)
        except StorageError:
            continue
        is_unchanged = name in planned and planned[name].was == content
        _, clean, texts = planned[name] if is_unchanged else _erased(job, name, content)
        if texts:
            draft.put_verbatim(name, clean)
            gone += [f"{name}: {text}" for text in texts]
            if store := STORE_OF_FILE.get(original_name(name)):
                went = without(readable_entries(content), readable_entries(clean))
                removed.update((store, entry.id) for entry in went)
    with job.reporting("erase from the rules block"):
        gone += [f"the rules block: {rule}" for rule in erase_from_block(draft, job.needle.holds)]
    drop_stale_records(draft)
    if not job.dry_run and is_shared(draft.files):
        _record(draft, removed)
    return gone


def _record(draft: Draft, removed: set[Key]) -> None:
    """Record the removal of entries that only a copy or the history held. The commit records the others."""
    in_stores = {(store, entry.id) for store, (had, _) in draft.changed_stores().items() for entry in had}
    with suppress(StorageError):
        Removals(draft).record(removed=sorted(removed - in_stores))


def _erased(job: Job, name: str, content: Content | None) -> _Erasure:
    if content and job.needle.is_in_name(name):
        job.traces.add(content.text.splitlines())
        whole = f"the whole note ({len(content.text):,} characters), because of its name"
        return _Erasure(content, None, [whole])
    clean, gone = job.needle.erased(name, content)
    if not holds_entries(name):
        # A prompt may hold a note's line cut short. It holds a store's entries whole.
        job.traces.add(line for text in gone for line in text.splitlines())
    return _Erasure(content, None if gone and is_husk(name, clean) else clean, gone)


def _read(files: Files, name: str) -> Found | None:
    with suppress(StorageError):
        return files.read(name)
    return None


def _rewrite(job: Job, files: Files, name: str, only_strays: bool) -> list[str]:
    data = files.read_bytes(name)
    if data is None:
        return []
    content, new_name = decode(data), job.needle.renamed(name)
    # Another version of the page may have that name already. It is then left as a conflict copy.
    if new_name != name and os.path.lexists(files.path(new_name)):
        new_name = f"{new_name[:-3]} (conflicted copy {os.urandom(3).hex()}).md"
    if sealing := _sealed_as(job, files, name, content.text):
        key, bound_name, opens, strays = sealing
        bound_name = bound_name if new_name == name else new_name
        clean, gone = (opens, []) if only_strays else _erased(job, name, opens)[1:]
        erased = [job.needle.erased_text(stray) for stray in (strays.above_header, *strays.plain)]
        above, *plain = (text.strip("\n") for text, _ in erased)
        gone += [line for _, lines in erased for line in lines]
        kept = Strays(above, tuple(filter(None, plain)), strays.damaged)
        result = sealed(key, bound_name, clean, kept) if clean else None
    else:
        _, clean, gone = _erased(job, name, content)
        result = clean.encode() if clean else None
    gone += ["the title in its name"] * (new_name != name and result is not None)
    if gone and not job.dry_run:
        if result is not None:
            write_atomic(files.path(new_name), result)
        if result is None or new_name != name:
            files.path(name).unlink()
    return gone


def _sealed_as(job: Job, files: Files, name: str, text: str) -> tuple[SealKey, str, Content, Strays] | None:
    """Return (key, the name it is bound to, content, strays) for a sealed file; None for a plain one."""
    header = header_of(text)
    bound_name = header.name if header else name
    for key in (*filter(None, [current_key(job.home)]), *retired_keys(job.home)):
        result = opened(text, [key], [bound_name])
        if result.content or (header and header.key_id == key.id):
            return key, bound_name, result.content or Content(""), result.strays
    if header:
        raise StorageError(
            f"{files.path(name)} is sealed with a key that this device lacks. See: boundmem seal --join"
        )
    return None


def _tidy(job: Job, files: Files, tree: Tree) -> None:
    """Delete temp files, and the emptied folders whose names hold the text."""
    with job.locked("delete temp files"):
        for name in tree.temps:
            files.path(name).unlink(missing_ok=True)
    for visit in reversed(list(walk(files.directory))):
        if job.needle.is_in_name(visit.prefix.rstrip("/")):
            with suppress(OSError):
                os.rmdir(files.path(visit.prefix))
