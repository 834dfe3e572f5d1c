import json
import sys

import pytest

from boundmem.errors import RefusedError
from boundmem.hosts import HOSTS
from boundmem.hosts.installers import check_hosts, installer
from boundmem.hosts.installing import apply_plan
from boundmem.places import agent_dir
from tests.support.basics import configure, run_cli
from tests.support.model import call
from tests.support.pi import Pi

OFFERS_MEMORY = 'export default (pi) => pi.registerTool({\n  name: "memory",\n});'


def write(name, text):
    path = agent_dir() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_install_and_uninstall_are_idempotent_and_touch_nothing_else(user_home, home):
    write("settings.json", '{ "theme":"dark" }')
    write("extensions/mine.ts", "// mine")
    before = files(user_home)
    assert run_cli("install", "pi", "--dry-run").returncode == 0
    assert files(user_home) == before

    assert run_cli("install", "pi").returncode == 0
    installed = files(user_home)
    assert {path.parent for path in installed.keys() - before.keys()} == {agent_dir() / "extensions/boundmem"}
    assert check_hosts(home) == {"pi": []}
    assert run_cli("install", "pi").returncode == 0
    assert files(user_home) == installed

    assert [run_cli("uninstall", "pi").returncode for _ in range(2)] == [0, 0]
    assert {
        path: data for path, data in files(user_home).items() if home.backups not in path.parents
    } == before
    assert not (agent_dir() / "extensions/boundmem").exists()
    assert not installer("pi", home).is_installed()


def test_install_says_whether_capture_is_on_and_how_to_switch_it_off(home):
    said = "\n".join(installer("pi", home).plan_install().notes)
    assert "Capture is on" in said
    assert f"in {home.logs}. To stop it: boundmem config set capture.enabled false" in said
    configure(home.root, capture={"enabled": False})
    assert "Capture is off" in "\n".join(installer("pi", home).plan_install().notes)


def test_a_changed_extension_is_reported_then_backed_up_and_renewed(home):
    apply_plan(installer("pi", home).plan_install(), home)
    write("extensions/boundmem/tools.ts", "// from another release")
    assert "boundmem install pi" in check_hosts(home)["pi"][0]
    [backup] = apply_plan(installer("pi", home).plan_install(), home)
    assert backup.read_text() == "// from another release"
    assert not check_hosts(home)["pi"]


def test_a_python_that_is_gone_is_reported(home, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/gone/python")
    apply_plan(installer("pi", home).plan_install(), home)
    assert "python, which is gone" in check_hosts(home)["pi"][0]


def test_a_file_that_changes_after_the_plan_stops_it(home):
    plan = installer("pi", home).plan_install()
    mine = write("extensions/boundmem/index.ts", "// mine")
    with pytest.raises(RefusedError, match="has just changed"):
        apply_plan(plan, home)
    assert files(mine.parent) == {mine: b"// mine"}


def test_someone_elses_extension_of_our_name_is_left_alone():
    theirs = write("extensions/boundmem/index.ts", "// theirs")
    refused = run_cli("install", "pi")
    assert refused.returncode == 1
    assert "did not write" in refused.stderr
    assert run_cli("uninstall", "pi").returncode == 0
    assert files(theirs.parent) == {theirs: b"// theirs"}


@pytest.mark.parametrize(
    ("settings", "file", "named"),
    [
        ({}, "extensions/other.ts", "other.ts"),
        ({}, "extensions/other/src/tool.js", "extensions/other"),
        ({"extensions": ["elsewhere/tool.ts"]}, "elsewhere/tool.ts", "elsewhere/tool.ts"),
        ({"packages": ["npm:@henryqw/pi-memory@1.2.0"]}, "unrelated.ts", "pi remove npm:@henryqw/pi-memory"),
        ({"packages": [{"source": "npm:@a/b"}]}, "npm/node_modules/@a/b/index.ts", "pi remove npm:@a/b"),
        ({"packages": ["git:example.com/a/b@v1"]}, "git/example.com/a/b/index.ts", "example.com/a/b"),
        ({"packages": ["https://example.com/a/b.git"]}, "git/example.com/a/b/index.ts", "example.com/a/b"),
    ],
)
def test_install_warns_of_another_memory_tool(home, settings, file, named):
    write("settings.json", json.dumps(settings))
    write(file, OFFERS_MEMORY)
    [warning] = installer("pi", home).plan_install().warnings
    assert named in warning.replace("\\", "/")


@pytest.mark.parametrize(
    "settings", ["", "[]", '{"packages": 5}', '{"packages": [null, {}, "\\u0000", "/"]}']
)
def test_odd_settings_and_other_tools_give_no_warning(home, settings):
    write("settings.json", settings)
    write("extensions/search.ts", OFFERS_MEMORY.replace("memory", "memory_find"))
    write("extensions/command.ts", 'pi.registerCommand("memory", {})')
    assert not installer("pi", home).plan_install().warnings


@pytest.mark.real_host
def test_a_home_chosen_at_install_is_used_when_pi_is_started_without_the_variable(
    model, tmp_path, monkeypatch
):
    chosen = tmp_path / "mémoire \\1 'of' \"mine\""
    monkeypatch.setenv("BOUNDMEM_HOME", str(chosen))
    pi = Pi(model, tmp_path).install()
    monkeypatch.delenv("BOUNDMEM_HOME")
    model.script(call("memory", action="add", content="Likes tea."))
    pi.print("I like tea.")
    assert "Likes tea." in (chosen / "memory" / "MEMORY.md").read_text()


def test_a_pi_older_than_the_oldest_says_so_at_its_start_and_goes_on(pi, model, monkeypatch):
    monkeypatch.setitem(HOSTS, "pi", HOSTS["pi"]._replace(oldest="1.100.0"))
    assert "is too old, so memory is off. Update it to 1.100.0" in pi.install().print("Hello").stderr
    assert "memory" not in model.requests[0].tools
