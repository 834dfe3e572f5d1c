"""What a git repository says about itself. All is read from its files, except its first commit."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from boundmem.store.encoding import as_utf8

_ROOT_COMMIT = ("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
_GIT_SECONDS = 3
_READ_BYTES = 256 * 1024


class Link(msgspec.Struct, frozen=True):
    """The `.git` file of a worktree or a submodule. The repository that it points to may be gone."""

    folder: Path
    target: Path

    @classmethod
    def at(cls, folder: Path) -> "Link | None":
        text = _text(folder / ".git")
        return (
            cls(folder, folder / text.removeprefix("gitdir:").strip()) if text.startswith("gitdir:") else None
        )

    @property
    def birthmark(self) -> str:
        return _stamp(self.folder / ".git")

    @property
    def repository_top(self) -> Path:
        """Where the repository was when the link was written."""
        git = Path(os.path.realpath(self.target))
        return Repository(git.parent.parent if git.parent.name == "worktrees" else git, None, None).top


class Repository(msgspec.Struct, frozen=True):
    # The folder that all worktrees share: `.git` in the main one.
    common: Path
    remote: str | None
    chosen_id: str | None

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """Return the repository if this folder is the top of a worktree, or a bare repository."""
        git = folder / ".git"
        if link := Link.at(folder):
            git = link.target
        elif not os.path.isdir(git) and os.path.isdir(folder / "refs"):
            git = folder
        if not os.path.lexists(git / "HEAD"):
            return None
        common = Path(os.path.realpath(git / _text(git / "commondir").strip()))
        settings = _settings(_text(common / "config"))
        remotes = [
            url for (section, key), url in settings.items() if (section[:7], key) == ("remote ", "url")
        ]
        remote = settings.get(('remote "origin"', "url")) or next(iter(remotes), None)
        return cls(common, remote, settings.get(("boundmem", "project")))

    @property
    def top(self) -> Path:
        return self.common.parent if self.common.name in (".git", ".bare") else self.common

    @property
    def birthmark(self) -> str:
        """A mark that stays when the repository moves, and changes with a new `git init` in its place."""
        return _stamp(self.common / "description") or _stamp(self.common / "config") or str(self.common)

    @property
    def history_stamp(self) -> str:
        """A mark that changes when the first commit is made, or a shallow clone is completed."""
        if os.path.exists(self.common / "shallow"):
            return "shallow"
        return "".join(_stamp(self.common / name) for name in ("refs/heads", "logs/HEAD", "reftable")) or "-"

    @property
    def address(self) -> str | None:
        """The remote as `host/path`, the same for its ssh and https forms. None for a folder."""
        scheme, has_scheme, rest = (self.remote or "").partition("://")
        if has_scheme:
            host, _, path = rest.partition("/")
        else:
            host, _, path = scheme.partition(":")
        if not path or scheme == "file" or len(host) < 2 or "/" in host:
            return None
        host = host.rpartition("@")[2].partition(":")[0].removeprefix("ssh.").removeprefix("www.")
        return f"{host}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()

    @property
    def source(self) -> Path | None:
        """The folder that this repository was cloned from."""
        if not self.remote or self.address:
            return None
        path = Path(os.path.normpath(self.top / self.remote.removeprefix("file://")))
        return path.parent if path.name == ".git" else path

    def first_commit(self) -> str | None:
        """Ask git for the root commit. None if there is none, the clone is shallow, or git fails."""
        if self.history_stamp == "shallow":
            return None
        import subprocess

        from boundmem.disk.background import on_path

        if not (git := on_path("git")):
            return None
        command = [git, "-C", str(self.common), *_ROOT_COMMIT]
        # Inside a git hook, variables such as GIT_DIR would point git at another repository.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
        with suppress(OSError, subprocess.SubprocessError):
            found = subprocess.run(
                command, env=environment, input=b"", capture_output=True, timeout=_GIT_SECONDS, check=True
            )
            return found.stdout.decode("ascii", "replace").strip() or None
        return None


def _settings(config: str) -> dict[tuple[str, str], str]:
    settings: dict[tuple[str, str], str] = {}
    section = ""
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            section = line[1:].partition("]")[0].lower()
        elif "=" in line:
            key, _, value = line.partition("=")
            settings.setdefault((section, key.strip().lower()), value.strip().strip('"'))
    return settings


def _text(path: Path) -> str:
    if os.path.isfile(path):
        with suppress(OSError), path.open("rb") as file:
            return as_utf8(file.read(_READ_BYTES)).decode("utf-8", "surrogateescape").replace("\0", "")
    return ""


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_mtime_ns} "
