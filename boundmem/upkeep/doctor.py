"""`doctor`: check the home and the memory directory, and name a fix for all that is wrong.

Examining changes no file of the directory and never raises. With a config that cannot be used, the
directory is unknown, so only the home is checked.
"""

import os
import shlex
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from boundmem import places
from boundmem.curate.dream import health
from boundmem.errors import BoundmemError, ConfigError, storage_errors
from boundmem.folder.files import Tree, checked_name, odd_name_problem
from boundmem.folder.folder import Folder
from boundmem.folder.history import History
from boundmem.folder.pending import pending_log
from boundmem.places import Home
from boundmem.store.conflict import conflict_problem
from boundmem.store.copies import TOP_FILES, as_copy, copies_among, is_ours
from boundmem.store.encoding import encoding_problem
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE
from boundmem.store.format import parse
from boundmem.store.merge import is_conflicted
from boundmem.store.screen import objection
from boundmem.store.snapshot import counted, fit
from boundmem.upkeep.diagnosis import Diagnosis, finding
from boundmem.upkeep.notices import copy_warning, returned_warning, vanished_warning
from boundmem.upkeep.repairs import convert, known_encoding, rename, split_list
from boundmem.upkeep.seal.check import seal_problems
from boundmem.upkeep.watch import Watch


def examine(home: Home, encoding: str | None = None) -> list[Diagnosis]:
    """With an `encoding`, files that are not UTF-8 get a repair that converts them from it."""
    codec = encoding and known_encoding(encoding)
    found = _run({"permissions": partial(_home_permissions, home), "history": partial(_history, home)})
    try:
        folder = Folder.open(home.root)
        tree = folder.files.tree()
    except BoundmemError as error:
        return [finding("config" if isinstance(error, ConfigError) else "directory", str(error)), *found]
    return found + _run(
        {
            "permissions": partial(_directory_permissions, folder),
            "seal": partial(_seal, folder),
            "file": partial(_files, folder, tree, codec),
            "cap": partial(_stores, folder),
            "conflict": partial(_copies, tree),
            "vanished": partial(_entries, folder),
            "dream": partial(_dreams, folder),
            "pending": partial(_pending, home),
        }
    )


def _run(checks: dict[str, Callable[[], Iterable[Diagnosis]]]) -> list[Diagnosis]:
    found: list[Diagnosis] = []
    for name, check in checks.items():
        try:
            with storage_errors(f"finish the {name} check"):
                found.extend(check())
        except BoundmemError as error:
            found.append(finding(name, str(error)))
    # Two checks can trip over the same fault.
    first: dict[str, Diagnosis] = {}
    return [each for each in found if first.setdefault(each.cause, each) is each]


def _home_permissions(home: Home) -> Iterator[Diagnosis]:
    own = [place for place in places.PLACES if not place.synced]
    paths = [home.root, *map(home.folder, own), *(home.path(place) for place in own if "*" not in place.path)]
    yield from _access(dict.fromkeys(paths))
    folders = {home.folder(place) for place in own if place.holds_text}
    for path in sorted(folder for folder in {*folders, home.index} if folder.parent == home.root):
        if (
            sys.platform != "win32"
            and path.is_dir()
            and path.stat().st_mode & home.root.stat().st_mode & 0o011
        ):
            yield Diagnosis(
                "permissions",
                f"Other users of this computer can enter {path}, which holds your text.",
                "Close it to them with: boundmem doctor --fix",
                partial(_make_private, path),
                advisory=True,
            )


def _make_private(path: Path, author: str) -> None:
    with storage_errors(f"change the mode of {path}"):
        path.chmod(0o700)


def _directory_permissions(folder: Folder) -> Iterator[Diagnosis]:
    yield from _access([folder.directory, *(folder.directory / name for name in STORE_OF_FILE)])
    if Path(os.path.realpath(folder.home.root)).is_relative_to(os.path.realpath(folder.directory)):
        yield Diagnosis(
            "config",
            "The home lies inside the memory directory, so its history, logs and key may be synced.",
            "Choose a folder of its own with: boundmem init --directory PATH",
            advisory=True,
        )


def _access(paths: Iterable[Path]) -> Iterator[Diagnosis]:
    for path in filter(os.path.exists, paths):
        mode, quoted = path.stat().st_mode, shlex.quote(str(path))
        # A read-only config only stops `config set`.
        wanted = os.R_OK if path.suffix == ".json" else os.R_OK | os.W_OK
        if not os.access(path, wanted):
            yield Diagnosis("permissions", f"You may not read or write {path}.", f"Run: chmod u+rwX {quoted}")
        elif sys.platform != "win32" and mode & stat.S_IWOTH:
            cause = f"Every user of this computer can write to {path}, and so to your agent's prompt."
            yield Diagnosis("permissions", cause, f"Run: chmod o-w {quoted}")


def _history(home: Home) -> Iterator[Diagnosis]:
    log = History(home).log
    if not log.path.exists():
        return
    with log.path.open("rb") as file:
        damaged = [number for number, line in enumerate(file, 1) if line.strip() and not log.decode(line)]
    if damaged:
        yield Diagnosis(
            "history",
            f"{log.path} has {counted(len(damaged), 'damaged line', 'damaged lines')}, "
            f"from line {damaged[0]}. The stores are sound, but revisions near it may not be restorable.",
            "If you need those, put the file back from a backup. Otherwise nothing is needed.",
            advisory=True,
        )


def _files(folder: Folder, tree: Tree, encoding: str | None) -> Iterator[Diagnosis]:
    yield from (finding("directory", problem) for problem in tree.unreadable.values())
    for name in tree.odd:
        yield replace(finding("file", odd_name_problem(name)), repair=partial(rename, folder, name=name))
    names = [*tree.names, *tree.placeholders]
    for name in dict.fromkeys([*STORE_OF_FILE, *(name for name in names if is_ours(name) or as_copy(name))]):
        try:
            content = folder.files.read(checked_name(name)).content
        except BoundmemError as error:
            yield finding("file", str(error))
            continue
        if content is None:
            continue
        if problem := encoding_problem(name, content):
            repair = partial(convert, folder, name=name, encoding=encoding) if encoding else None
            yield replace(finding("encoding", problem), repair=repair)
        elif is_conflicted(name, content.text) and not as_copy(name):
            yield finding("conflict", conflict_problem(name))
        elif name in STORE_OF_FILE and parse(content.text).lone_list:
            yield Diagnosis(
                "format",
                f"{name} is a list with no § delimiter, so it counts as one entry.",
                "Split it with: boundmem doctor --fix",
                partial(split_list, folder, name=name),
            )


def _stores(folder: Folder) -> Iterator[Diagnosis]:
    for store, state in folder.read_stores().items():
        name, fitted = STORE_FILES[store], fit(state.entries, state.cap)
        if fitted.overflow:
            archive = f"boundmem archive ID --target {store}"
            yield Diagnosis(
                "cap",
                f"{name} is over its cap ({state.usage}): the prompt lacks {counted(len(fitted.overflow))}.",
                f"Shorten entries in the file{'' if store == 'rules' else f', or make room with: {archive}'}",
            )
        for entry in fitted.screened:
            yield Diagnosis(
                "screen",
                f"Entry {entry.id} of {name} is left out of the prompt: it holds {objection(entry.text)}.",
                "Take that out of the file. Erase a secret from the history too, with: boundmem forget TEXT",
            )


def _copies(tree: Tree) -> Iterator[Diagnosis]:
    for copy in copies_among(tree.names):
        likely = copy.certain or copy.original in TOP_FILES
        yield replace(finding("conflict", copy_warning(copy)), advisory=not likely)


def _entries(folder: Folder) -> Iterator[Diagnosis]:
    watch = Watch(folder)
    warnings = {"vanished": vanished_warning(watch), "returned": returned_warning(watch)}
    return (finding(check, warning) for check, warning in warnings.items() if warning)


def _seal(folder: Folder) -> Iterator[Diagnosis]:
    return (finding("seal", problem) for problem in seal_problems(folder))


def _dreams(folder: Folder) -> Iterator[Diagnosis]:
    for message in health.findings(folder):
        yield replace(finding("dream", message), advisory=not message.startswith(health.CANNOT_RUN))


def _pending(home: Home) -> Iterator[Diagnosis]:
    if count := sum(1 for _ in pending_log(home)):
        cause = f"{counted(count)} refused for space, and kept as pending."
        yield Diagnosis("pending", cause, "See them with: boundmem pending list", advisory=True)
