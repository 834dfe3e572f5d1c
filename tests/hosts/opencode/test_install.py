import pytest

from tests.support.basics import run_cli


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "opencode/plugins").mkdir(parents=True)
    return tmp_path / "opencode/plugins"


def test_doctor_sees_a_damaged_plugin_and_uninstall_leaves_only_the_persons(plugins):
    (plugins / "mine.ts").write_text("export {};")
    assert run_cli("install", "opencode").returncode == 0
    assert "Nothing to change" in run_cli("install", "opencode").stderr
    assert run_cli("doctor").returncode == 0
    (plugins / "boundmem.ts").unlink()
    assert "boundmem install opencode" in run_cli("doctor").stdout
    assert run_cli("uninstall", "opencode").returncode == 0
    assert list(plugins.iterdir()) == [plugins / "mine.ts"]


def test_a_plugin_of_our_name_that_we_did_not_write_stays(plugins):
    (plugins / "boundmem.ts").write_text("export {};")
    assert "did not write" in run_cli("install", "opencode").stderr
    run_cli("uninstall", "opencode")
    assert (plugins / "boundmem.ts").read_text() == "export {};"
