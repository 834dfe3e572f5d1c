"""How a host is installed, uninstalled and checked, given its settings files."""

from collections.abc import Sequence

from boundmem.hosts.installing import FileChange, Health, InstallPlan, capture_note
from boundmem.hosts.settings.file import OwnFile, SettingsFile
from boundmem.places import Home

File = SettingsFile | OwnFile


def plan_adding(files: Sequence[File], home: Home, note: str) -> InstallPlan:
    warnings = [
        f"{file.path} is yours, and is left as it is. To get boundmem's, rename yours and install again."
        for file in files
        if isinstance(file, OwnFile) and file.is_theirs()
    ]
    changes = [change for file in files for change in file.install()]
    return InstallPlan(changes, [note, capture_note(home)], warnings)


def plan_removing(files: Sequence[File], home: Home) -> InstallPlan:
    changes = [change for file in files if file.holds_ours() for change in file.uninstall(home)]
    return InstallPlan(changes, [kept_note(home)])


def health(files: Sequence[File], host: str) -> Health:
    if not any(file.holds_ours() for file in files):
        return Health(installed=False)
    return outdated([change for file in files for change in file.install()], host)


def outdated(changes: Sequence[FileChange], host: str) -> Health:
    """An installed host is sound if installing it again would change nothing."""
    paths = ", ".join(str(change.path) for change in changes)
    problem = (
        f"These files do not match this boundmem, its home or its caps: {paths}. "
        f"Renew it with: boundmem install {host}"
    )
    return Health(installed=True, problems=[problem] if changes else [])


def kept_note(home: Home) -> str:
    return f"Your memory is untouched. Its home is {home.root}"
