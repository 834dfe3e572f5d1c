"""The hosts that have an installer, and the oldest version of each that works."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import NamedTuple, cast

from boundmem.disk.background import on_path
from boundmem.errors import BoundmemError
from boundmem.hosts.installing import Health, Installer
from boundmem.places import Home

_VERSION_SECONDS = 20


class Host(NamedTuple):
    title: str
    module: str
    program: str
    oldest: str


HOSTS = {
    "pi": Host("pi", "pi.install", "pi", "1.2.0"),
    "claude-code": Host("Claude Code", "claude_code.install", "claude", "2.1.143"),
    "codex": Host("Codex", "codex.install", "codex", "0.156.0"),
    "hermes": Host("Hermes Agent", "hermes.install", "hermes", "0.19.0"),
    "gemini": Host("Gemini CLI", "gemini.install", "gemini", "0.52.0"),
    "opencode": Host("opencode", "opencode.install", "opencode", "1.17.0"),
}


def installer(host: str) -> Installer:
    return cast(Installer, import_module(f"boundmem.hosts.{HOSTS[host].module}"))


def check_hosts(home: Home) -> dict[str, Health]:
    """Each host that boundmem is installed in, or whose files cannot be read to tell."""
    found = {host: health for host in HOSTS if (health := _check(host, home)).installed}
    # A host may take seconds to print its version.
    with ThreadPoolExecutor() as pool:
        ages = dict(zip(found, pool.map(too_old, found), strict=True))
    return {host: Health(installed=True, problems=[*found[host].problems, *ages[host]]) for host in found}


def too_old(host: str) -> list[str]:
    """A sentence if the host on PATH is older than we support. A host that does not answer gets none."""
    title, _, program, oldest = HOSTS[host]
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


def _check(host: str, home: Home) -> Health:
    try:
        return installer(host).check(home)
    except BoundmemError as error:
        return Health(installed=True, problems=[str(error)])
