"""The hosts that have an installer."""

from importlib import import_module
from typing import cast

from boundmem.errors import BoundmemError
from boundmem.hosts.installing import Health, Installer
from boundmem.places import Home

HOSTS = {"pi": "pi.install", "claude-code": "claude_code", "codex": "codex", "hermes": "hermes.install"}


def installer(host: str) -> Installer:
    return cast(Installer, import_module(f"boundmem.hosts.{HOSTS[host]}"))


def check_hosts(home: Home) -> dict[str, Health]:
    """Each host that boundmem is installed in, or whose files cannot be read to tell."""
    found = {host: _check(host, home) for host in HOSTS}
    return {host: health for host, health in found.items() if health.installed}


def _check(host: str, home: Home) -> Health:
    try:
        return installer(host).check(home)
    except BoundmemError as error:
        return Health(installed=True, problems=[str(error)])
