"""Settings that an earlier release wrote stay in people's hosts. Their commands must go on working."""

import json
import shutil
import sys
import tomllib

import pytest

from boundmem.logs.turns import TurnLog
from tests.support.basics import ROOT, run_cli
from tests.support.hooks import HookHost
from tests.support.mcp_client import connected

FIXTURE = ROOT / "tests" / "fixtures" / "hook-install-v1"
# The fixture's commands are for a POSIX shell.
pytestmark = pytest.mark.posix


@pytest.fixture(autouse=True)
def released(user_home):
    shutil.copytree(FIXTURE, user_home, dirs_exist_ok=True)
    for path in filter(lambda path: path.is_file(), user_home.rglob("*")):
        text = path.read_text().replace("/opt/venv/bin/python", sys.executable)
        path.write_text(text.replace("/home/user", str(user_home)))


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_the_released_hooks_and_server_still_do_their_job(name, folder, tmp_path):
    host = HookHost(name, tmp_path)
    assert host.server["args"] == ["-P", "-m", "boundmem", "mcp", "--host", name, "--no-snapshot"]
    with connected(host.server) as client:
        assert client.call("memory", action="add", content="Likes tea.")["success"]
    assert host.start().context.count("Likes tea.") == 1
    host.turn("Where is the NAS?", "In the attic.")
    assert host.fire("PreCompact").printed == host.fire("SessionEnd").printed == [""]
    said = [turn.text for turn in TurnLog(folder.home, folder.config.capture)]
    assert said == ["Where is the NAS?", "In the attic."]


def test_installing_again_gives_what_a_fresh_install_gives_and_keeps_codexs_trust(user_home):
    def settings():
        paths = [user_home / path.relative_to(FIXTURE) for path in FIXTURE.rglob("*") if path.is_file()]
        return {path: (tomllib if path.suffix == ".toml" else json).loads(path.read_text()) for path in paths}

    def install():
        for name in ("claude-code", "codex"):
            assert run_cli("install", name).returncode == 0
        return settings()

    hooks = user_home / ".codex/hooks.json"
    before = settings()
    assert run_cli("doctor").stdout.count("Renew it with") == 2
    upgraded = install()
    for event, [group] in before[hooks]["hooks"].items():
        # Codex's hash of a hook leaves out the command for another system.
        assert upgraded[hooks]["hooks"][event][0]["hooks"][0].items() > group["hooks"][0].items()
    for path in before:
        path.unlink()
    assert install() == upgraded


def test_uninstall_knows_the_released_entries(user_home):
    for name in ("claude-code", "codex"):
        assert run_cli("uninstall", name).returncode == 0
    left = [user_home / path.relative_to(FIXTURE) for path in FIXTURE.rglob("*") if path.is_file()]
    assert len(left) == 4
    assert not [path for path in left if path.exists() and "boundmem" in path.read_text()]
