"""The base of every host's installer, whose class is `INSTALLER` in `hosts/<host>/install.py`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from boundmem.hosts.installing import HostFileChange, InstallPlan, capture_note
from boundmem.hosts.settings.file import File, OwnFile
from boundmem.hosts.settings.launch import Launch, launch
from boundmem.places import Home

if TYPE_CHECKING:
    from boundmem.folder.folder import Folder
    from boundmem.upkeep.importers import ImportPlan


class HostMemory(NamedTuple):
    """A host's own memory. `plan_import` returns None if it holds nothing."""

    name: str
    plan_import: "Callable[[Folder], ImportPlan | None]"


class BaseInstaller:
    """An installer lists its `files`, or else overrides `changes`, `removals` and `is_installed`."""

    # Shown after an install: when the host loads boundmem, and what it will run without asking.
    NOTE = ""
    APPROVALS: Sequence[str] = ()
    # Whether the host has a memory of its own, which an install switches off unless it is to be kept.
    HAS_MEMORY = keep_host_memory = False

    def __init__(self, host: str, home: Home) -> None:
        self.host, self.home = host, home

    def files(self) -> Sequence[File]:
        return ()

    def changes(self) -> list[HostFileChange]:
        return [change for file in self.files() for change in file.install()]

    def removals(self) -> list[HostFileChange]:
        return [change for file in self.files() if file.holds_ours() for change in file.uninstall(self.home)]

    def is_installed(self) -> bool:
        return any(file.holds_ours() for file in self.files())

    def hindrances(self) -> list[str]:
        """Describe the person's own settings that keep boundmem from working, each with its fix."""
        return []

    def host_memory(self) -> HostMemory | None:
        """Return the host's own memory, unless there is none left to take over."""
        return None

    def plan_install(self) -> InstallPlan:
        warnings = [
            f"{file.path} is yours, and is left as it is. To get boundmem's, rename yours and install again."
            for file in self.files()
            if isinstance(file, OwnFile) and file.is_theirs()
        ]
        changes, notes = self.changes(), [self.NOTE, capture_note(self.home)]
        return InstallPlan(changes, notes, warnings + self.hindrances(), self.APPROVALS)

    def plan_uninstall(self) -> InstallPlan:
        return InstallPlan(self.removals(), [f"Your memory is untouched. Its home is {self.home.root}"])

    def problems(self) -> list[str]:
        """Describe what is wrong with an installed host, each problem with its fix."""
        return self.outdated(self.changes()) + self.hindrances()

    def outdated(self, changes: Sequence[HostFileChange]) -> list[str]:
        paths = ", ".join(str(change.path) for change in changes)
        problem = f"These files do not match this boundmem, its home or its caps: {paths}. {self.renew}"
        return [problem] if changes else []

    @property
    def renew(self) -> str:
        return f"Renew it with: boundmem install {self.host}"

    @property
    def mcp_server(self) -> Launch:
        """The MCP server for a host whose hooks give the snapshot."""
        return launch(self.home, "mcp", "--host", self.host, "--no-snapshot")
