"""Finding a host's installer, and doctor's checks of the installed hosts."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, cast

from boundmem.disk.background import on_path
from boundmem.errors import BoundmemError
from boundmem.hosts import HOSTS, host_module
from boundmem.hosts.settings.installer import BaseInstaller
from boundmem.places import Home

if TYPE_CHECKING:
    from boundmem.upkeep.diagnosis import Diagnosis

_VERSION_SECONDS = 20


def installer(host: str, home: Home) -> BaseInstaller:
    return cast(BaseInstaller, host_module(host, "install").INSTALLER(host, home))


def examine_all(home: Home, encoding: str | None = None) -> "list[Diagnosis]":
    """Run all of doctor's checks: those of the memory, and those of the hosts."""
    from boundmem.upkeep.diagnosis import finding
    from boundmem.upkeep.doctor import examine

    found = examine(home, encoding)
    for host, problems in check_hosts(home).items():
        found += [finding("host", f"{host}: {problem}") for problem in problems]
    return found


def check_hosts(home: Home) -> dict[str, list[str]]:
    """Return the problems of each host that boundmem is installed in, or whose files cannot be read."""
    found = {}
    for host in HOSTS:
        try:
            if (each := installer(host, home)).is_installed():
                found[host] = each.problems()
        except BoundmemError as error:
            found[host] = [str(error)]
    # A host may take seconds to print its version.
    with ThreadPoolExecutor() as pool:
        return {host: found[host] + old for host, old in zip(found, pool.map(too_old, found), strict=True)}


def too_old(host: str) -> list[str]:
    """Return a warning if the host on PATH is older than we support. One that does not answer gets none."""
    title, program, oldest = HOSTS[host]
    version = _version(program)
    if not version or _numbers(version) >= _numbers(oldest):
        return []
    return [f"{title} {version} is older than {oldest}, the oldest that boundmem works with. Update {title}."]


def _version(program: str) -> str | None:
    if not (path := on_path(program)):
        return None
    try:
        done = subprocess.run([path, "--version"], input=b"", capture_output=True, timeout=_VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(rb"\d{1,9}\.\d{1,9}\.\d{1,9}", done.stdout or done.stderr)
    # A build from source calls itself 0.0.0.
    return found[0].decode() if found and not done.returncode and found[0] != b"0.0.0" else None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]
