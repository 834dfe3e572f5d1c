"""A project's id, such as `shop-3f9a1c2e-77b0d1aa`: a name, and hashes of what identifies the project.

A repository is identified by its first commit and by its remote, whichever it has; failing both, and
outside git, a project is its place. An id is kept once it is given, also when more becomes known.
A repository takes the id that its commit or its remote already has: among the folders in `projects/`,
which other devices made too, and then among this device's sightings.
A sighting records a project that this device has seen. Worktrees get one too, so that each keeps
its id while its link to the repository is broken.
"""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from boundmem import places
from boundmem.disk.jsonl import JsonLines
from boundmem.errors import StorageError, storage_errors
from boundmem.logs.repository import Link, Repository
from boundmem.logs.said import Holds, erase_said
from boundmem.places import Home

_OTHER_TOPS = (".hg", ".jj", ".svn")
_CLONE_HOPS = 4
_NO_PROJECTS = (".git/", "node_modules/", ".venv/")


class Sighting(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A project as this device saw it. `place`, `path`, `commit` and `remote` are hashes."""

    v: Literal[1]
    project: str = ""
    name: str
    place: str
    path: str
    commit: str | None = None
    remote: str | None = None
    # The repository's `history_stamp` when no first commit was found, so that git is not asked again.
    looked: str | None = None


def project_id(home: Home, directory: Path, cwd: str | os.PathLike[str]) -> str:
    """Return the id of the project that holds `cwd`. `directory` is the memory directory."""
    here = Path(os.path.realpath(os.path.expanduser(cwd)))
    top, repository, links = _top(here)
    chosen = repository and repository.chosen_id and _chosen(repository.chosen_id, directory)
    if chosen and not links:
        return chosen
    log = _sightings(home)
    earlier: list[Sighting] = []
    with suppress(OSError):
        earlier = list(log.newest_first())

    def keep(seen: Sighting) -> str:
        if seen != _last_at(seen.place, earlier):
            # A home that cannot be written still gets an id.
            with suppress(OSError, StorageError):
                log.append([seen], durable=False)
        return seen.project

    live = links.pop() if repository and links and links[-1].folder == top else None
    for link in links:
        if known := _id_of_broken(link, here, earlier):
            return keep(_sight_link(link, known))
    if not (project := chosen):
        seen = _sight(_original(repository), earlier) if repository else _sight_folder(top)
        project = keep(
            msgspec.structs.replace(seen, project=_choose_id(seen, earlier, _note_folders(directory)))
        )
    return keep(_sight_link(live, project)) if live else project


def projects_within(home: Home, directory: Path, folders: Iterable[str]) -> set[str]:
    """Return the ids of the projects seen in or below these folders, and of those that hold them."""
    paths, chosen = set(), set()
    for folder in folders:
        here = Path(os.path.realpath(folder))
        for place in (_top(here)[0], *_folders_below(here)):
            paths.add(_path_hash(place))
            if (repository := Repository.at(place)) and repository.chosen_id:
                chosen.add(_chosen(repository.chosen_id, directory))
    return chosen | {seen.project for seen in _sightings(home) if seen.path in paths}


def _folders_below(top: Path) -> Iterator[Path]:
    from boundmem.disk.walk import walk

    return (top / visit.prefix for visit in walk(top, enter=lambda prefix: not prefix.endswith(_NO_PROJECTS)))


def erase_sightings(home: Home, holds: Holds, *, dry_run: bool = False) -> list[str]:
    """Erase the sightings whose project name holds a text."""
    with storage_errors("erase the names of projects"):
        return erase_said(_sightings(home), holds, dry_run=dry_run)


def _sightings(home: Home) -> JsonLines[Sighting]:
    return JsonLines(home.path(places.PROJECTS), Sighting, home.lock(places.PROJECTS))


def _chosen(given: str, directory: Path) -> str:
    """Return the id for `git config boundmem.project`. A new one avoids names that Windows refuses."""
    from boundmem.store.portable import is_reserved

    id = _slug(given, 80)
    return f"{id}-project" if is_reserved(id) and id not in _note_folders(directory) else id


def _top(cwd: Path) -> tuple[Path, Repository | None, list[Link]]:
    """Return the project's top folder, its repository, and the `.git` files found on the way up.

    Each of those files is a broken link, unless it lies in the top folder.
    """
    user_home = _user_home()
    links: list[Link] = []
    for folder in (cwd, *cwd.parents):
        # A repository of dotfiles must not turn every folder below the user's home into one project.
        if folder == user_home != cwd:
            break
        if link := Link.at(folder):
            links.append(link)
        if repository := Repository.at(folder):
            return folder, repository, links
        if any(os.path.isdir(folder / name) for name in _OTHER_TOPS):
            return folder, None, links
    return cwd, None, links


def _original(repository: Repository) -> Repository:
    """Follow local clones back to the working folder that they came from. Stop at a bare repository."""
    for _ in range(_CLONE_HOPS):
        source = repository.source and Repository.at(repository.source)
        if not source or source.common.name != ".git":
            break
        repository = source
    return repository


def _sight_folder(top: Path) -> Sighting:
    return Sighting(v=1, name=_slug(top.name), place=_path_hash(top), path=_path_hash(top))


def _sight_link(link: Link, project: str) -> Sighting:
    place = _hash("link", link.birthmark, 16)
    return Sighting(
        v=1, project=project, name=_slug(link.folder.name), place=place, path=_path_hash(link.folder)
    )


def _id_of_broken(link: Link, cwd: Path, earlier: list[Sighting]) -> str | None:
    """Return the id that a broken worktree had, else that of the only repository seen at its target."""
    if before := _last_at(_sight_link(link, "").place, earlier):
        return before.project
    if _last_at(_path_hash(cwd), earlier):
        # It has been a plain folder, and has turns under that id.
        return None
    path = _path_hash(link.repository_top)
    there = {other.place: other.project for other in reversed(earlier) if other.path == path != other.place}
    return next(iter(there.values())) if len(there) == 1 else None


def _sight(repository: Repository, earlier: list[Sighting]) -> Sighting:
    place = _hash("place", repository.birthmark, 16)
    address = repository.address or (repository.source and repository.source.as_posix())
    remote = _hash("remote", address) if address else None
    last = _last_at(place, earlier)
    if last and last.remote == remote and (last.commit or last.looked == repository.history_stamp):
        return last
    looked, commit = repository.history_stamp, repository.first_commit()
    return Sighting(
        v=1,
        name=_slug((address or repository.top.name).rpartition("/")[2].removesuffix(".git")),
        place=place,
        path=_path_hash(repository.top),
        commit=commit and _hash("commit", commit),
        remote=remote,
        looked=None if commit else looked,
    )


def _choose_id(seen: Sighting, earlier: list[Sighting], folders: list[str]) -> str:
    before = _last_at(seen.place, earlier) or _related_sighting(seen, earlier)
    if before and before.project in folders:
        return before.project
    # Notes that arrive from another device win over an id that has none yet.
    if synced := next((name for name in folders if _is_folder_of(seen, name)), None):
        return synced
    if before:
        return before.project
    hashes = [known for known in (seen.commit, seen.remote) if known] or [seen.place[:8]]
    return "-".join([seen.name, *hashes])


def _last_at(place: str, earlier: list[Sighting]) -> Sighting | None:
    return next((other for other in earlier if other.place == place), None)


def _related_sighting(seen: Sighting, earlier: list[Sighting]) -> Sighting | None:
    """Return a sighting of another clone, or of this folder from before `git init`."""
    for other in earlier:
        if _is_same(seen, other.name, other.commit, other.remote):
            return other
    here = next((other for other in earlier if other.path == seen.path), None)
    return here if here and here.place == here.path and not seen.remote else None


def _is_folder_of(seen: Sighting, folder: str) -> bool:
    name, _, last = folder.rpartition("-")
    shorter, _, before_last = name.rpartition("-")
    return last == seen.commit or _is_same(seen, shorter, before_last, last)


def _is_same(seen: Sighting, name: str, commit: str | None, remote: str | None) -> bool:
    if seen.remote and seen.remote == remote:
        return True
    # Projects grown from one template share a first commit too. Unlike forks, they have names of their own.
    grew_apart = seen.remote and remote and seen.name != name
    return seen.commit is not None and seen.commit == commit and not grew_apart


def _note_folders(directory: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(directory / "projects") if name == _slug(name, 80))
    except OSError:
        return []


def _user_home() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def _path_hash(path: Path) -> str:
    """Hash a path, relative to the user's home if below it, so that `~/thesis` is one project anywhere."""
    with suppress(ValueError):
        path = path.relative_to(_user_home())
    return _hash("path", unicodedata.normalize("NFC", path.as_posix()), 16)


def _hash(kind: str, value: str, length: int = 8) -> str:
    return sha256(f"{kind} {value}".encode(errors="backslashreplace")).hexdigest()[:length]


def _slug(name: str, length: int = 32) -> str:
    """Reduce a name to lower-case ASCII, which every file system and sync client spells alike."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = "".join(character if character.isalnum() else " " for character in plain).split()
    return "-".join(words)[:length].rstrip("-") or "project"
