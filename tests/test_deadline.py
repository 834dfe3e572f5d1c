"""A test of a real host ends by itself, also when the host hangs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HANGING = """
import subprocess, time, pytest

@pytest.mark.real_host(seconds=1)
def test_waits():
    time.sleep(600)

@pytest.mark.real_host(seconds=1)
def test_waits_for_its_host_while_it_fails():
    with subprocess.Popen(["sleep", "600"]):
        time.sleep(600)
"""


@pytest.mark.linux
def test_a_hanging_test_fails(tmp_path):
    (tmp_path / "test_hanging.py").write_text(HANGING)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "tests.support.namespace", "--basetemp=temp"]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
    assert "2 failed" in done.stdout
    assert "no result within 1 s" in done.stdout
