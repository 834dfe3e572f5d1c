"""Markers for tests that cannot hold on every system. Where one does not hold, its tests are deselected."""

import sys
from functools import partialmethod
from pathlib import Path

import pytest

MARKERS = {
    "posix": "needs what Windows lacks: fork, signals, file modes, links, FIFOs, a pty, sh or its tools",
    "linux": "needs what only Linux has, such as file names that differ in letter case or are not UTF-8",
    "windows": "needs Windows, or wine",
    "wine": "runs wine or PowerShell; only `tests/run --windows` selects these",
}


def posix(*values):
    """One row of a parametrized test, with that marker."""
    return pytest.param(*values, marks=pytest.mark.posix)


def pytest_configure(config):
    if sys.platform == "win32":
        # The tests' files get the line ends that the tests spell out.
        Path.write_text = partialmethod(Path.write_text, newline="\n")
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    unfit = set() if config.option.markexpr == "wine" else {"wine"}
    if sys.platform != "linux":
        unfit |= {"linux", "real_host", "wine"}
    unfit.add("posix" if sys.platform == "win32" else "windows")
    left_out = dict.fromkeys(
        item for item in items if any(mark.name in unfit for mark in item.iter_markers())
    )
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
