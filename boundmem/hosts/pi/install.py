"""Put the extension in `<agent dir>/extensions/boundmem/`, where pi finds it. Nothing else is touched."""

from pathlib import Path

from boundmem.hosts.installing import Health, InstallPlan, capture_note
from boundmem.hosts.pi.rivals import other_memory_extensions
from boundmem.hosts.settings.plans import kept_note
from boundmem.hosts.typescript.adapter import Adapter
from boundmem.places import Home, agent_dir


def plan_install(home: Home) -> InstallPlan:
    notes = ["pi loads boundmem at its next start, or on /reload.", capture_note(home)]
    return InstallPlan(_adapter().install(home), notes, _clashes())


def plan_uninstall(home: Home) -> InstallPlan:
    return InstallPlan(_adapter().uninstall(), [kept_note(home)])


def check(home: Home) -> Health:
    if not _adapter().is_installed():
        return Health(installed=False)
    return Health(installed=True, problems=[*_clashes(), *_adapter().problems()])


def _adapter() -> Adapter:
    return Adapter("pi", Path(__file__).parent / "extension", agent_dir() / "extensions" / "boundmem")


def _clashes() -> list[str]:
    return [
        f"{other} also offers a memory tool, and boundmem's stays off while pi loads it. {remedy}"
        for other, remedy in other_memory_extensions(agent_dir(), _adapter().target)
    ]
