"""All of `doctor`: its checks of the memory, and those of the installed hosts, which lie in this layer."""

from boundmem.hosts.installers import check_hosts
from boundmem.places import Home
from boundmem.upkeep.diagnosis import Diagnosis, finding
from boundmem.upkeep.doctor import examine


def examine_all(home: Home, encoding: str | None = None) -> list[Diagnosis]:
    found = examine(home, encoding)
    for host, health in check_hosts(home).items():
        found += [finding("host", f"{host}: {problem}") for problem in health.problems]
    return found
