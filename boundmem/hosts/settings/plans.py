"""How a host is installed, uninstalled and checked, given its settings files."""

from collections.abc import Sequence

from boundmem.hosts.installing import FileChange, Health, InstallPlan, capture_note
from boundmem.hosts.settings.file import SettingsFile
from boundmem.places import Home


def plan_adding(files: Sequence[SettingsFile], home: Home, note: str) -> InstallPlan:
    return InstallPlan([change for file in files for change in file.install()], [note, capture_note(home)])


def plan_removing(files: Sequence[SettingsFile], home: Home) -> InstallPlan:
    changes = [change for file in files if file.holds_ours() for change in file.uninstall(home)]
    return InstallPlan(changes, [kept_note(home)])


def health(files: Sequence[SettingsFile], host: str) -> Health:
    if not any(file.holds_ours() for file in files):
        return Health(installed=False)
    return outdated([change for file in files for change in file.install()], host)


def outdated(changes: Sequence[FileChange], host: str) -> Health:
    """An installed host is sound if installing it again would change nothing."""
    paths = " and ".join(str(change.path) for change in changes)
    problem = (
        f"What stands in {paths} does not match this boundmem, its home or its caps. "
        f"Renew it with: boundmem install {host}"
    )
    return Health(installed=True, problems=[problem] if changes else [])


def kept_note(home: Home) -> str:
    return f"Your memory is untouched. Its home is {home.root}"
