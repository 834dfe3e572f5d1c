import json
import sys
import tomllib
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from boundmem.cli import main
from boundmem.errors import RefusedError
from boundmem.hosts.installers import check_hosts, installer
from boundmem.hosts.installing import apply_plan
from boundmem.places import Home
from tests.support.basics import configure, run_cli
from tests.support.hooks import HookHost
from tests.support.mcp_client import connected

THEIR_HOOKS = """{
    "model": "größer",
    "hooks": {
        "Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}],
        "PreToolUse": []
    },
    "ratio": 1.50
}
"""
SETTINGS = {
    "claude-code": {
        ".claude/settings.json": THEIR_HOOKS,
        ".claude.json": '{\n  "mcpServers": {},\n  "history": ["cut \\ud83d"]\n}',
    },
    "codex": {
        ".codex/hooks.json": THEIR_HOOKS,
        ".codex/config.toml": "# Mine\nmodel = 'm'  # fast\n\n[mcp_servers.docs]\ncommand = \"docs\"\n\n"
        "# Look and feel\n[tui]\ntheme = 'dark'\n",
    },
    "gemini": {".gemini/settings.json": THEIR_HOOKS},
    "hermes": {
        ".hermes/config.yaml": "# Mine\ntoolsets:\n- web\nmemory:\n    nudge_interval: 5  # turns\n"
        "    memory_char_limit: 3000\n\n# Look and feel\ndisplay:\n  skins:\n      - 'dark'\n  bell: Off\n",
    },
}
FILES = [(host, name) for host, files in SETTINGS.items() for name in files]
SAVED_AS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "unended": str.rstrip,
    "empty": lambda text: "",
}


def write(root, name, text):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def files(root):
    found = {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
    return {name: data for name, data in found.items() if not name.startswith(".pi")}


def parsed(name, data):
    load = {"json": json.loads, "toml": tomllib.loads, "yaml": YAML(typ="safe").load}[name.rpartition(".")[2]]
    return load(data.decode("utf-8-sig"))


def install(host):
    return apply_plan(installer(host, Home.locate()).plan_install(), Home.locate())


def uninstall(host):
    return apply_plan(installer(host, Home.locate()).plan_uninstall(), Home.locate())


@pytest.mark.parametrize("host", SETTINGS)
def test_install_and_uninstall_from_nothing_leave_nothing(host, user_home, home):
    dry = run_cli("install", host, "--dry-run")
    assert "Would create" in dry.stdout
    assert (files(user_home), check_hosts(home)) == ({}, {})

    assert run_cli("install", host).returncode == 0
    assert [*check_hosts(home)] == [host]
    assert ["untrusted" in problem for problem in check_hosts(home)[host]] == [True] * (host == "codex")
    assert not installer(host, home).plan_install().changes

    assert run_cli("uninstall", host).returncode == 0
    assert (files(user_home), check_hosts(home)) == ({}, {})
    assert not installer(host, home).plan_uninstall().changes


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("host", SETTINGS)
def test_every_byte_of_the_persons_stays_is_backed_up_and_comes_back(host, saved_as, user_home):
    for name, text in SETTINGS[host].items():
        write(user_home, name, SAVED_AS[saved_as](text))
    before = files(user_home)
    backups = install(host)
    assert {backup.read_bytes() for backup in backups} == set(before.values())
    for name, old in before.items():
        new = (user_home / name).read_bytes()
        assert "boundmem" in str(parsed(name, new))
        rest = iter(new)
        assert all(byte in rest for byte in old)
        assert new.count(b"\r\n") == (new.count(b"\n") if saved_as == "windows" else 0)
    uninstall(host)
    assert files(user_home) == before


@pytest.mark.parametrize(("host", "name"), FILES)
def test_uninstall_keeps_what_was_changed_since_the_install(host, name, user_home):
    def changed(data):
        return data.replace("größer".encode(), b"other").replace(b"dark", b"light").replace(b"cut", b"new")

    path = write(user_home, name, SETTINGS[host][name])
    wanted = parsed(name, changed(path.read_bytes()))
    wanted.pop("mcpServers", None)
    install(host)
    path.write_bytes(changed(path.read_bytes()))
    uninstall(host)
    assert parsed(name, path.read_bytes()) == wanted
    assert path.read_text().count("#") == SETTINGS[host][name].count("#")


@pytest.mark.posix
@pytest.mark.parametrize(("host", "name"), FILES)
def test_a_linked_file_stays_linked_and_keeps_its_mode(host, name, user_home, tmp_path):
    real = write(tmp_path, "dotfile", SETTINGS[host][name])
    real.chmod(0o640)
    link = user_home / name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(real)
    for step, names_us in [(install, True), (uninstall, False)]:
        step(host)
        assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
        assert ("boundmem" in real.read_text()) == names_us


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{"a": 1, // note\n}', "line 1"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}', '"hooks" is not an object'),
        (
            "claude-code",
            ".claude/settings.json",
            '{"hooks": {"Stop": [5]}}',
            '"hooks.Stop.0" is not an object',
        ),
        ("claude-code", ".claude.json", "[]", "root is not an object"),
        ("claude-code", ".claude.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude-code", ".claude.json", '{"mcpServers": {"boundmem": {"command": "x"}}}', "by hand"),
        ("codex", ".codex/hooks.json", "[" * 5000, "recursion"),
        ("codex", ".codex/config.toml", "a = 1\nmodel = ", "Invalid value"),
        ("codex", ".codex/config.toml", "mcp_servers = 5", "not a table"),
        ("codex", ".codex/config.toml", '[mcp_servers.boundmem]\ncommand = "x"', "by hand"),
        ("hermes", ".hermes/config.yaml", "a: 1\nb: [\n", "fault on line 3"),
        ("hermes", ".hermes/config.yaml", "memory: [1]", "not a mapping"),
        ("hermes", ".hermes/config.yaml", "a: !!bool maybe", "has a fault"),
        ("hermes", ".hermes/config.yaml", "- a", "root is not a mapping"),
        ("hermes", ".hermes/config.yaml", "memory: &m\n  a: 1\nother: *m\n", "plain block"),
    ],
    ids=lambda value: value[:22] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_edited_stops_the_whole_install(host, name, text, cause, user_home, home):
    path = write(user_home, name, text)
    before = files(user_home)
    with pytest.raises(RefusedError, match=cause) as refusal:
        install(host)
    assert str(path) in str(refusal.value)
    assert files(user_home) == before


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { docs = { command = "d" } }\n',
        'mcp_servers.docs.command = "d"\nmodel = "m"\n',
        '[mcp_servers]\ndocs = { command = "d" }\n',
        '[mcp_servers.docs]\ncommand = "d"\n[tui]\na = 1\n[mcp_servers.more]\ncommand = "m"\n',
    ],
)
def test_each_way_to_write_codexs_servers_is_kept(text, user_home):
    path = write(user_home, ".codex/config.toml", text)
    install("codex")
    settings = tomllib.loads(path.read_text())
    assert "mcp" in settings["mcp_servers"].pop("boundmem")["args"]
    assert settings.pop("mcp_optional_startup_grace_ms") > 1000
    assert settings == tomllib.loads(text)


@pytest.mark.parametrize("host", SETTINGS)
def test_a_moved_python_or_home_is_reported_and_renewed_without_doubles(host, user_home, home, monkeypatch):
    install(host)
    wanted = files(user_home)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", "/gone/python")
        patch.setenv("BOUNDMEM_HOME", str(home.root / "other"))
        install(host)
    [problem] = check_hosts(home)[host]
    assert f"boundmem install {host}" in problem
    install(host)
    assert {
        name: parsed(name, data) for name, data in files(user_home).items() if name[-2:] not in ("py", "md")
    } == {name: parsed(name, data) for name, data in wanted.items() if name[-2:] not in ("py", "md")}
    uninstall(host)
    assert files(user_home) == {}


def test_what_the_person_added_to_our_server_survives_a_new_install(user_home, monkeypatch):
    install("codex")
    path = user_home / ".codex/config.toml"
    path.write_text(path.read_text() + "startup_timeout_sec = 30  # slow disk\n")
    monkeypatch.setattr(sys, "executable", "/new/python")
    install("codex")
    assert "startup_timeout_sec = 30  # slow disk" in path.read_text()
    assert HookHost("codex", user_home).server["command"] == str(Path("/new/python"))


def test_a_broken_file_matters_to_doctor_only_if_it_names_us(user_home, home):
    path = write(user_home, ".codex/hooks.json", "{")
    assert check_hosts(home) == {}
    assert not installer("codex", home).plan_uninstall().changes
    path.write_text('{"boundmem')
    assert str(path) in check_hosts(home)["codex"][0]


def test_uninstall_works_with_a_broken_config(user_home, home):
    install("claude-code")
    configure(home.root, nonsense=1)
    uninstall("claude-code")
    assert files(user_home) == {}


def test_the_hosts_own_variables_say_where_their_settings_are(user_home, monkeypatch):
    variables = {"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME"}
    for variable in variables:
        monkeypatch.setenv(variable, str(user_home / variable))
    for host in SETTINGS:
        install(host)
    written = set(files(user_home))
    assert {name.partition("/")[0] for name in written} == variables
    assert written >= {
        "CLAUDE_CONFIG_DIR/settings.json",
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CODEX_HOME/hooks.json",
        "CODEX_HOME/config.toml",
        "GEMINI_CLI_HOME/.gemini/settings.json",
        "HERMES_HOME/config.yaml",
    }


@pytest.mark.posix
@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_odd_paths_and_the_chosen_home_reach_hooks_and_server(name, tmp_path, monkeypatch):
    odd = tmp_path / "mémoire 'of' \"mine\" $HOME `x` \\n"
    python = write(odd, "my python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o700)
    with monkeypatch.context() as patch:
        patch.setenv("BOUNDMEM_HOME", str(odd))
        patch.setattr(sys, "executable", str(python))
        install(name)
    host = HookHost(name, tmp_path)
    with connected(host.server) as client:
        assert client.call("memory", action="add", content="Likes tea.")["success"]
    assert "Likes tea." in (odd / "memory" / "MEMORY.md").read_text()
    assert "Likes tea." in host.start().context


def test_install_and_doctor_say_when_claude_codes_hooks_are_switched_off(user_home):
    (user_home / ".claude").mkdir()
    (user_home / ".claude" / "settings.json").write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in run_cli("install", "claude-code").stderr
    assert "disableAllHooks" in run_cli("doctor").stdout


def test_a_comment_in_json_is_named_as_the_cause(user_home):
    (user_home / ".claude").mkdir()
    (user_home / ".claude" / "settings.json").write_text("{\n  // mine\n}")
    assert "line 2, column 3 (JSON allows no comments)" in run_cli("install", "claude-code").stderr


def test_gemini_clis_comments_stay_through_install_and_uninstall(user_home, home):
    text = '// Mine\n{\n  /* a\n  b */ "url": "http://x/*y*/", // "quoted"\n'
    text += '  "hooks": {"BeforeTool": []} // last\n}\n'
    path = write(user_home, ".gemini/settings.json", text)
    install("gemini")
    assert check_hosts(home)["gemini"] == []
    path.write_text(path.read_text().replace("Mine", "Changed"))
    uninstall("gemini")
    assert path.read_text() == text.replace("Mine", "Changed")


def test_doctor_names_a_folder_that_gemini_cli_was_told_not_to_trust(user_home, home, tmp_path, monkeypatch):
    install("gemini")
    rules = {str(tmp_path): "DO_NOT_TRUST", str(tmp_path / "mine" / "app"): "TRUST_PARENT"}
    write(user_home, ".gemini/trustedFolders.json", json.dumps(rules))
    for name, count in [("theirs", 1), ("mine", 0)]:
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        assert ["/permissions" in each for each in check_hosts(home)["gemini"]] == [True] * count


@pytest.mark.parametrize("theirs", [{"EDITOR": "vi"}, {"MCP_CONNECT_TIMEOUT_MS": "60000"}])
def test_claude_codes_variables_stay_the_persons(user_home, theirs):
    path = write(user_home, ".claude/settings.json", json.dumps({"env": theirs}))
    install("claude-code")
    settings = json.loads(path.read_text())
    assert settings["env"] == {"MCP_CONNECT_TIMEOUT_MS": "29000"} | theirs
    path.write_text(json.dumps(settings | {"model": "opus"}))
    assert run_cli("uninstall", "claude-code").returncode == 0
    assert json.loads(path.read_text())["env"] == theirs


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("claude-code", ".claude/commands/remember.md"),
        ("codex", ".codex/skills/remember/SKILL.md"),
        ("gemini", ".gemini/commands/remember.toml"),
    ],
)
def test_the_persons_own_command_of_our_name_is_left_alone(host, name, user_home):
    write(user_home, name, "Run boundmem remember.")
    assert f"{Path(name)} is yours" in run_cli("install", host).stderr
    uninstall(host)
    assert files(user_home) == {name: b"Run boundmem remember."}


def test_hook_commands_need_no_posix_shell(user_home, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(Path("/Ana’s tools/it's $x/python")))
    install("claude-code")
    install("codex")
    [claude], [codex] = (HookHost(name, user_home).handlers("Stop") for name in ("claude-code", "codex"))
    assert [claude["command"], *claude["args"][:5]] == [
        sys.executable,
        "-P",
        "-m",
        "boundmem",
        "hook",
        "Stop",
    ]
    quoted = Path("/Ana’’s tools/it''s $x/python")
    assert codex["commandWindows"].startswith(f"& '{quoted}' -P -m boundmem hook Stop ")


def test_an_install_from_a_cache_is_refused(user_home, tmp_path, monkeypatch, capsys):
    write(tmp_path, "uv/CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "uv/archive-v0/abc"))
    assert main(["install", "codex"]) == 1
    assert "uv tool install" in capsys.readouterr().err
    assert files(user_home) == {}


@pytest.mark.posix
@pytest.mark.parametrize(("version", "is_old"), [("codex-cli 0.9.0", True), ("codex-cli 0.1000.0", False)])
def test_install_and_doctor_name_a_host_that_is_too_old(version, is_old, tmp_path, monkeypatch):
    write(tmp_path, "codex", f"#!/bin/sh\necho {version}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert ("Codex 0.9.0 is older" in run_cli("install", "codex").stderr) == is_old
    assert ("is older" in run_cli("doctor").stdout) == is_old
