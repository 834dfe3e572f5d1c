"""Sealing and unsealing a memory directory.

Neither changes what a file says, so neither is a revision. Each holds the write lock, replaces one file
at a time, and can be killed at any step: the files stay readable, and running it again finishes it.
Accepting or discarding doubtful text does change a file, and enters the history as an outside edit.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from boundmem.disk.atomic import make_private_directory, stage, sync_directory
from boundmem.errors import RefusedError, StorageError
from boundmem.folder.files import byte_limit
from boundmem.folder.folder import Folder
from boundmem.folder.seal import progress
from boundmem.folder.seal.envelope import Strays, sealed
from boundmem.folder.seal.guard import JOIN, Guard, set_aside
from boundmem.folder.seal.key import Key, current_key, retired_keys, use_key
from boundmem.folder.seal.signs import header_of, is_marker
from boundmem.store.encoding import Content, decode
from boundmem.upkeep.seal.survey import SurveyedFile, survey

Verdict = Literal["accept", "discard"]


@dataclass(frozen=True)
class SealPlan:
    """What the person is shown. `key` is None where the folder is not sealed on this device."""

    key: Key | None
    is_marked: bool
    items: Sequence[SurveyedFile]

    @property
    def doubtful(self) -> list[SurveyedFile]:
        return [item for item in self.items if item.doubt]


def plan_seal(folder: Folder) -> SealPlan:
    plan = _plan(folder, current_key(folder.home))
    if plan.key is None and (plan.is_marked or any(not (item.opens or item.is_plain) for item in plan.items)):
        raise RefusedError(
            f"The memory directory is already sealed, and this device has no key. Nothing was changed. {JOIN}"
        )
    return plan


def plan_join(folder: Folder, key: Key) -> SealPlan:
    marked = Guard(folder.home, folder.directory).marker_key_id()
    plan = SealPlan(key, bool(marked), survey(folder, key))
    headers = (header_of(decode(item.data).text) for item in plan.items)
    in_use = Counter(header.key_id for header in headers if header)
    wanted = marked or max(in_use, key=in_use.__getitem__, default=None)
    if wanted is None:
        raise RefusedError(
            f"Nothing in {folder.directory} is sealed. Nothing was changed. Wait until it has synced, "
            "or point this device at the right folder with: boundmem init --directory PATH"
        )
    if wanted != key.id:
        raise RefusedError(
            f"This code is for key {key.id}, but the memory directory is sealed with key {wanted}. Nothing "
            "was changed. On a device that can read it, `boundmem seal --show-code` prints the right code."
        )
    return plan


def plan_unseal(folder: Folder) -> SealPlan:
    plan = _plan(folder, current_key(folder.home))
    marked = Guard(folder.home, folder.directory).marker_key_id()
    is_ours = marked is None or marked in {key.id for key in retired_keys(folder.home)}
    if plan.key is None and not (is_ours and all(item.opens or item.is_plain for item in plan.items)):
        raise RefusedError(f"This device has no key to unseal with. Nothing was changed. {JOIN}")
    return plan


def seal(folder: Folder, plan: SealPlan, verdict: Verdict | None = None) -> Key:
    """Seal the directory and return its key. Without a verdict, doubtful files stay as they are."""
    home, guard, key = folder.home, Guard(folder.home, folder.directory), plan.key or Key.new()
    with folder.locked("seal the memory directory"):
        fresh = plan_join(folder, key) if plan.key and not _has_key(folder, key) else plan_seal(folder)
        if (fresh.key and fresh.key.id) != (plan.key and plan.key.id):
            raise RefusedError("The folder was sealed or unsealed meanwhile. Nothing was changed. Try again.")
        settled = _settled(fresh, plan.doubtful if verdict else [])
        items = [item for item in settled if item.is_plain or item.doubt or not plan.key]
        results = [(item, _sealed_bytes(key, item, _outcome(item, verdict))) for item in items]
        make_private_directory(folder.directory)
        progress.begin(home, "seal", {item.name: item.data for item in items if not item.doubt})
        use_key(home, key)
        if guard.marker_key_id() != key.id:
            guard.mark(key)
        for item, data in results:
            _replace(folder, item, data, verdict)
        _sweep(folder)
        progress.finish(home)
    folder.read_stores()
    return key


def unseal(folder: Folder, plan: SealPlan, verdict: Verdict | None = None) -> None:
    """Unseal the directory. If another device has done so already, its plain files are accepted."""
    with folder.locked("unseal the memory directory"):
        fresh = plan_unseal(folder)
        items = _settled(fresh, plan.doubtful)
        if len(items) < len(fresh.items):
            raise RefusedError("The folder changed meanwhile. Nothing was changed. Try again.")
        if needs_verdict(fresh) and not verdict:
            raise RefusedError(
                "Unsealing would make that text trusted. Nothing was changed. "
                "Add --accept to keep it, or --discard to move it to the home."
            )
        outcomes = [(item, _outcome(item, verdict or "accept")) for item in items]
        results = [(item, content.encode() if content else None) for item, content in outcomes]
        progress.begin(folder.home, "unseal", {item.name: data for item, data in results if data is not None})
        for item, data in results:
            _replace(folder, item, data, verdict or "accept")
        _sweep(folder)
        for path in folder.directory.glob("*.md"):
            if is_marker(path.name):
                path.unlink()
        sync_directory(folder.directory)
        use_key(folder.home, None)
        progress.finish(folder.home)
    folder.read_stores()


def needs_verdict(plan: SealPlan) -> bool:
    """True if there is doubtful text besides the plain files that another device's unsealing left."""
    return any(plan.is_marked or not item.is_plain for item in plan.doubtful)


def _plan(folder: Folder, key: Key | None) -> SealPlan:
    guard = Guard(folder.home, folder.directory)
    marked = guard.marker_key_id()
    if key and marked not in (None, key.id):
        raise StorageError(guard.folder_problem(key))
    return SealPlan(key, bool(marked), survey(folder, key))


def _has_key(folder: Folder, key: Key) -> bool:
    with suppress(StorageError):
        return (held := current_key(folder.home)) is not None and held.id == key.id
    return False


def _settled(plan: SealPlan, shown: Collection[SurveyedFile]) -> list[SurveyedFile]:
    """Leave out the doubtful files that the person was not shown with these very bytes."""
    covered = {(item.name, item.data) for item in shown}
    return [item for item in plan.items if not item.doubt or (item.name, item.data) in covered]


def _outcome(item: SurveyedFile, verdict: Verdict | None) -> Content | None:
    return item.doubt.accepted if item.doubt and verdict == "accept" else item.trusted


def _sealed_bytes(key: Key, item: SurveyedFile, content: Content | None) -> bytes | None:
    data = sealed(key, item.name, content, Strays()) if content else None
    if data and len(data) > byte_limit(item.name):
        raise RefusedError(
            f"{item.name} would be over {byte_limit(item.name):,} bytes once sealed. Nothing was changed. "
            "Move part of its text to another note."
        )
    return data


def _replace(folder: Folder, item: SurveyedFile, data: bytes | None, verdict: Verdict | None) -> None:
    if data == item.data:
        return
    if item.doubt and (aside := item.doubt.unusable if verdict == "accept" else item.doubt.doubted):
        set_aside(folder.home, item.name, aside)
    path = folder.files.path(item.name)
    staged = stage(path, data) if data is not None else None
    try:
        if folder.files.read_bytes(item.name) != item.data:
            raise StorageError(f"{item.name} was saved meanwhile. Nothing was lost. Run the command again.")
        if staged:
            staged.publish()
        else:
            path.unlink()
    finally:
        if staged:
            staged.discard()
    sync_directory(path.parent)


def _sweep(folder: Folder) -> None:
    """Delete temp files, in which a killed write may have left plain text."""
    for path in map(folder.files.path, folder.files.tree().temps):
        path.unlink()
