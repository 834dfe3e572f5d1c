"""Run each test that is marked `real_host` in a network namespace that has only loopback.

The test runs in a forked copy of pytest, so its fixtures, its scripted model and every process that it
starts are inside. One marked `real_host(downloads=True)` starts outside, and calls `enter()` itself.
It fails after five minutes, or after the marker's `seconds`. Its process group is killed when it ends.

`python -m tests.support.namespace` says whether this machine can make such a namespace. Given a command,
it runs that inside one.
"""

import ctypes
import json
import os
import select
import signal
import socket
import struct
import sys
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

# A test that uses a fixture of one of these names needs no marker.
HOST_FIXTURES = {"pi", "hermes", "opencode", "hook_host"}
_SECONDS = 300
_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def enter():
    """Move this process, which must have one thread, into a new namespace. It keeps its user id."""
    if sys.platform != "linux":
        raise OSError("only Linux has them")
    import fcntl

    user, group, libc = os.geteuid(), os.getegid(), ctypes.CDLL(None, use_errno=True)
    if libc.unshare(_NEW_NETWORK):
        if libc.unshare(_NEW_USER | _NEW_NETWORK):
            raise OSError(os.strerror(ctypes.get_errno()))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # A proxy cannot be reached from here, and some hosts would use it even for loopback.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["BOUNDMEM_TEST_NAMESPACE"] = os.readlink("/proc/self/ns/net")


def is_inside():
    return sys.platform == "linux" and (
        os.environ.get("BOUNDMEM_TEST_NAMESPACE") == os.readlink("/proc/self/ns/net")
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "real_host: runs a real host, in a network namespace of its own")


def pytest_itemcollected(item):
    if HOST_FIXTURES & set(item.fixturenames):
        item.add_marker("real_host")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item, nextitem):
    if not item.get_closest_marker("real_host"):
        return None
    # Made before the fork, so that all tests share it and pytest cleans it up.
    item.config._tmp_path_factory.getbasetemp()
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in _reports(item):
        item.ihook.pytest_runtest_logreport(report=report)
    item.session._setupstate.teardown_exact(nextitem)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _reports(item):
    config, seconds = item.config, item.get_closest_marker("real_host").kwargs.get("seconds", _SECONDS)
    reading, writing = os.pipe()
    # Python warns of forking beside xdist's thread, which the child never needs.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            os.close(reading)
            os.setpgid(0, 0)
            # The alarm fails the test where it waits. The parent's limit is for a teardown that hangs too.
            signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"The test took over {seconds} s."))
            signal.alarm(seconds)
            reports = _run_inside(item)
            data = [config.hook.pytest_report_to_serializable(config=config, report=each) for each in reports]
            with open(writing, "w") as pipe:
                json.dump(data, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading) as pipe:
            has_ended = select.select([pipe], [], [], seconds * 1.1 + 1)[0]
            data = json.loads((has_ended and pipe.read()) or "[]")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
    status = os.waitpid(child, 0)[1]
    reports = [config.hook.pytest_report_from_serializable(config=config, data=each) for each in data]
    return reports or [_failure(item, f"The test gave no result within {seconds} s (status {status}).")]


def _run_inside(item):
    try:
        if not item.get_closest_marker("real_host").kwargs.get("downloads"):
            enter()
    except OSError as error:
        return [_failure(item, f"No network namespace can be made ({error}). Use: -m 'not real_host'")]
    try:
        # Only the test's own fixtures are torn down here: wider ones may belong to the parent.
        return runtestprotocol(item, log=False, nextitem=item.parent)
    except Exception:
        return [_failure(item, traceback.format_exc())]


def _failure(item, message):
    return pytest.TestReport(item.nodeid, item.location, {}, "failed", message, "call")


if __name__ == "__main__":
    try:
        enter()
    except OSError as error:
        sys.exit(f"No network namespace can be made here ({error}).")
    if command := sys.argv[1:]:
        os.execvp(command[0], command)
