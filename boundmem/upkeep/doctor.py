"""`doctor`: check the home and the memory directory, and name a fix for all that is wrong.

Examining changes no file of the directory and never raises. With a config that cannot be used, the
directory is unknown, so only the home is checked. A repair that changes a file's content is a revision.
"""

import codecs
import os
import shlex
import stat
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from boundmem import places
from boundmem.curate.dream import health
from boundmem.disk import atomic
from boundmem.errors import BoundmemError, ConfigError, RefusedError, storage_errors
from boundmem.folder.draft import Draft
from boundmem.folder.files import Tree, checked_name, odd_name_problem, usable_name
from boundmem.folder.folder import Folder
from boundmem.folder.history import History, Revision
from boundmem.folder.pending import pending_log
from boundmem.folder.seal.signs import key_file
from boundmem.places import Home
from boundmem.store import portable
from boundmem.store.conflict import conflict_problem
from boundmem.store.copies import TOP_FILES, as_copy, copies_among, is_ours
from boundmem.store.encoding import Content, encoding_problem, without_bom
from boundmem.store.entry import STORE_FILES, STORE_OF_FILE, Entry
from boundmem.store.format import LIST_ITEM, parse, render
from boundmem.store.merge import is_conflicted
from boundmem.store.screen import objection
from boundmem.store.snapshot import counted, fit
from boundmem.upkeep.diagnosis import Diagnosis, finding
from boundmem.upkeep.notices import copy_warning, returned_warning, vanished_warning
from boundmem.upkeep.review.listing import review, tally
from boundmem.upkeep.watch import Watch


def examine(home: Home, encoding: str | None = None) -> list[Diagnosis]:
    """With an `encoding`, files that are not UTF-8 get a repair that converts them from it."""
    codec = encoding and _known_encoding(encoding)
    found = _run({"permissions": partial(_home_permissions, home), "history": partial(_history, home)})
    try:
        folder = Folder.open(home.root)
        tree = folder.files.tree()
    except BoundmemError as error:
        return [finding("config" if isinstance(error, ConfigError) else "directory", str(error)), *found]
    return found + _run(
        {
            "permissions": partial(_directory_permissions, folder),
            "seal": partial(_key_mode, home),
            "file": partial(_files, folder, tree, codec),
            "cap": partial(_stores, folder),
            "conflict": partial(_copies, tree),
            "vanished": partial(_entries, folder),
            "dream": partial(_dreams, folder),
            "pending": partial(_pending, home),
            "review": partial(_review, folder),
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
    # Two checks can find the same fault.
    first: dict[str, Diagnosis] = {}
    return [each for each in found if first.setdefault(each.cause, each) is each]


def _home_permissions(home: Home) -> Iterator[Diagnosis]:
    own = [place for place in places.PLACES if not place.synced]
    paths = [home.root, *map(home.folder, own), *(home.path(place) for place in own if "*" not in place.path)]
    yield from _access(dict.fromkeys(paths))
    folders = {home.folder(place) for place in own if place.holds_text}
    for path in sorted(folder for folder in {*folders, home.index} if folder.parent == home.root):
        others_can_enter = path.is_dir() and path.stat().st_mode & home.root.stat().st_mode & 0o011
        if others_can_enter and sys.platform != "win32":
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
    directory, home = Path(os.path.realpath(folder.directory)), folder.home
    for own in (home.backups, home.logs, home.index, home.sessions, home.stages):
        if directory.is_relative_to(os.path.realpath(own)):
            yield Diagnosis(
                "config",
                f"The memory directory lies in {own}, among files that boundmem overwrites and deletes.",
                "Move it to a folder of its own with: boundmem init --directory PATH",
            )
    if Path(os.path.realpath(home.root)).is_relative_to(directory):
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
        yield replace(finding("file", odd_name_problem(name)), repair=partial(_rename, folder, name=name))
    names = [*tree.names, *tree.placeholders]
    # A vault's own folder counts too if it clashes with one of ours.
    for path, cause in portable.problems(name for name in names if is_ours(name) or is_ours(name.lower())):
        yield Diagnosis("name", f"{path} may not reach other devices: {cause}.", "Rename it.", advisory=True)
    for name in dict.fromkeys([*STORE_OF_FILE, *(name for name in names if is_ours(name) or as_copy(name))]):
        try:
            _, content, notices = folder.files.read(checked_name(name))
        except BoundmemError as error:
            yield finding("seal" if folder.files.is_sealed() else "file", str(error))
            continue
        yield from (finding("seal", notice) for notice in notices)
        if content is None:
            continue
        if problem := encoding_problem(name, content):
            repair = partial(_convert, folder, name=name, encoding=encoding) if encoding else None
            yield replace(finding("encoding", problem), repair=repair)
        elif is_conflicted(name, content.text) and not as_copy(name):
            yield finding("conflict", conflict_problem(name))
        elif name in STORE_OF_FILE and parse(content.text).lone_list:
            yield Diagnosis(
                "format",
                f"{name} is a list with no § delimiter, so it counts as one entry.",
                "Split it with: boundmem doctor --fix",
                partial(_split_list, folder, name=name),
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


def _key_mode(home: Home) -> Iterator[Diagnosis]:
    if os.path.exists(path := key_file(home)) and sys.platform != "win32" and path.stat().st_mode & 0o077:
        yield finding(
            "seal", f"Other users can read the key {path}. Make it yours alone with: chmod 600 {path}"
        )


def _dreams(folder: Folder) -> Iterator[Diagnosis]:
    for message in health.findings(folder):
        yield replace(finding("dream", message), advisory=not message.startswith(health.CANNOT_RUN))


def _pending(home: Home) -> Iterator[Diagnosis]:
    if count := sum(1 for _ in pending_log(home)):
        cause = f"{counted(count)} refused for space, and kept as pending."
        yield Diagnosis("pending", cause, "See them with: boundmem pending list", advisory=True)


def _review(folder: Folder) -> Iterator[Diagnosis]:
    """Conflict copies and pending text have checks of their own."""
    found = review(folder)
    yield from (finding("review", problem) for problem in found.problems)
    if items := [item for item in found.items if item.kind not in ("copy", "pending")]:
        is_sure = any(item.kind in ("said", "contradicts") for item in items)
        cause = f"Memory needs you: {tally(items)}."
        yield Diagnosis("review", cause, "Settle with: boundmem review", advisory=not is_sure)


def _known_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise RefusedError(
            f"{name[:40]!r} is not a text encoding. Nothing was changed. Try one such as cp1252 or utf-16-le."
        ) from None
    return codecs.lookup(name).name


def _convert(folder: Folder, author: str, name: str, encoding: str) -> Revision | None:
    def change(draft: Draft) -> None:
        content = draft.content(name)
        if content and not content.is_text:
            text = _decoded(content.encode(), encoding)
            if text is None:
                raise RefusedError(f"{name} cannot be read as {encoding}, so it was not converted.")
            draft.put_verbatim(name, Content(text.replace("\0", "")))

    return folder.commit(author, f"convert from {encoding}", change).revision


def _rename(folder: Folder, author: str, name: str) -> None:
    """Give a file whose name cannot be used its percent-encoded name."""
    old, new = folder.files.path(name), folder.files.path(usable_name(name))
    with folder.locked("rename the file"):
        if os.path.lexists(new):
            raise RefusedError(f"{new} is there already. Nothing was changed. Rename one of them yourself.")
        atomic.make_private_directory(new.parent)
        atomic.rename(old, new)


def _split_list(folder: Folder, author: str, name: str) -> Revision | None:
    def change(draft: Draft) -> None:
        content = draft.content(name)
        if content and (document := parse(content.text)).lone_list:
            text = render(content.text, list_entries(document.entries[0].text))
            draft.put_verbatim(name, Content(text, content.encoding))

    return folder.commit(author, f"split the list in {name}", change).revision


def list_entries(text: str) -> list[Entry]:
    """Make an entry of each outermost item, without its bullet. A heading joins the item after it."""
    depth = min(len(item[0]) - len(item[0].lstrip()) for item in LIST_ITEM.finditer(text))
    blocks: list[list[str]] = [[]]
    has_item = fenced = False
    for line in text.split("\n"):
        item = None if fenced or line[depth : depth + 1].isspace() else LIST_ITEM.match(line)
        if has_item and (item or (line.startswith("#") and not fenced)):
            blocks.append([])
            has_item = False
        blocks[-1].append(line[item.end() :] if item else line)
        has_item = has_item or bool(item)
        fenced ^= line.lstrip().startswith(("```", "~~~"))
    texts = (f"{first}\n{textwrap.dedent(chr(10).join(rest))}".strip() for first, *rest in blocks)
    return [Entry(each) for each in texts if each]


def _decoded(data: bytes, encoding: str) -> str | None:
    """Decode the bytes, or return None if the result shows that the encoding is wrong."""
    with suppress(UnicodeError):
        if encoding.startswith(("utf-16", "utf-32")):
            text = data[: len(data) // 2 * 2].decode(encoding)
            keeps_lines = b"\n" not in data or "\n" in text
            is_wide = b"\0" in data and keeps_lines and "\n§".encode() not in data
            return without_bom(text) if is_wide else None
        # A crash leaves NUL bytes at the end. Elsewhere they rule out a code page.
        if encoding == "utf-8" or b"\0" not in data.rstrip(b"\0"):
            return "".join(_decoded_line(line, encoding) for line in data.splitlines(keepends=True))
    return None


def _decoded_line(line: bytes, encoding: str) -> str:
    # Another program may have appended to a file that was UTF-8 until then.
    try:
        return without_bom(line.decode())
    except UnicodeDecodeError:
        return line.decode(encoding)
