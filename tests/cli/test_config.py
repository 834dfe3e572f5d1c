import json
import os

import pytest

from boundmem.cli import main
from boundmem.config import Config, load_config, settings_of
from tests.support.basics import ROOT, configure, fake_secret, run_cli


@pytest.fixture
def config(capsys):
    def run(*arguments, code=0):
        assert main(["config", *arguments]) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return run


@pytest.fixture
def path(home):
    home.root.mkdir(parents=True)
    return home.config_file


def test_every_setting_is_shown_with_its_value_and_meaning_and_is_in_the_manual(config, home):
    shown, manual = json.loads(config("--json")), (ROOT / "docs/config.md").read_text()
    assert shown["directory"]["value"] == str(home.default_directory)
    assert shown["userCharLimit"]["value"] == 5500
    for setting, line in zip(settings_of(Config()), config().splitlines(), strict=True):
        assert line.startswith(setting.key)
        assert len(setting.meaning) > 10
        assert setting.meaning in line
        assert f"`{setting.key}`" in manual
    assert not home.config_file.exists()


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("userCharLimit", "900", 900),
        ("capture.enabled", "false", False),
        ("recall.mode", "deep", "deep"),
        ("recall.mode", '"deep"', "deep"),
        ("recall.embeddingModel", "12", "12"),
        ("recall.embeddingModel", 'é "x" \\', 'é "x" \\'),
    ],
)
def test_a_value_is_set_read_back_and_unset(config, home, key, typed, value):
    config("set", key, typed)
    assert json.loads(config("get", key, "--json")) == value
    assert config("get", key).strip() == (value if isinstance(value, str) else typed)
    config("unset", key)
    assert load_config(home.config_file) == Config()


@pytest.mark.parametrize(
    "text",
    [
        '{"userCharLimit":900,   "recall": {"lines": 2}}',
        '\ufeff{\r\n\t"userCharLimit": 900,\r\n\t"recall": {\r\n\t\t"lines": 2\r\n\t}\r\n}\r\n',
    ],
)
def test_the_rest_of_the_file_stays_as_it_was_written(config, path, text):
    path.write_bytes(text.encode())
    config("set", "userCharLimit", "901")
    assert path.read_bytes() == text.replace("900", "901").encode()
    config("set", "userCharLimit", "900", "recall.mode", "deep", "context.budget", "0")
    config("unset", "recall.mode", "context.budget", "dream.promoteTo")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["set", "userCharLimit", "0"], "from 1 to 100,000"),
        (["set", "userCharLimit", "1.5"], "integer"),
        (["set", "userCharLimit", "null"], "integer"),
        (["set", "capture.enabled", "maybe"], "true or false"),
        (["set", "recall", "deep"], "an object"),
        (["set", "recall.mdoe", "deep"], 'did you mean "recall.mode"'),
        (["set", "userCharLimit.x", "1"], "unknown key"),
        (["set", "directory", "vault"], "absolute path"),
        (["set", "directory", "~/vault"], "~ is not expanded"),
        (["set", "directory", "/caf\udce9"], "not UTF-8"),
        (["set", "model.name", "m"], "model.baseUrl URL model.name NAME"),
        (["set", "recall.rerankModel", "x" * 70_000], "64 KiB"),
        (["unset", "lines"], 'did you mean "recall.lines"'),
        (["get", ""], "unknown key"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_the_loader_would_refuse_is_not_written(config, path, arguments, named):
    path.write_text('{"memoryCharLimit": 9}')
    assert named in config(*arguments, code=1)
    assert path.read_text() == '{"memoryCharLimit": 9}'


def test_a_model_is_set_whole_and_a_pasted_key_is_not_repeated(config, home):
    config("set", "model.baseUrl", "http://h/v1", "model.name", "m")
    secret = f"sk-{fake_secret()}"
    assert secret not in config("set", "model.apiKeyEnv", secret, code=1)
    assert json.loads(config("get", "model"))["name"] == "m"
    config("unset", "model")
    assert load_config(home.config_file).model is None


def test_a_wrong_key_or_value_can_be_corrected_but_malformed_json_is_left_alone(config, path):
    path.write_text('{"recall.mode": "deep", "recall": {"lnes": 1}, "userCharLimit": 9}')
    config("unset", "recall.mode", "recall.lnes")
    assert path.read_text() == '{"userCharLimit": 9}'
    path.write_text('{"userCharLimit": "9"}')
    config("set", "userCharLimit", "9")
    path.write_text('{"userCharLimit": 9,}')
    assert "line 1" in config("set", "userCharLimit", "8", code=1)
    assert path.read_text() == '{"userCharLimit": 9,}'


@pytest.mark.posix
def test_a_linked_file_is_written_through_and_keeps_its_mode(config, path, tmp_path):
    (target := tmp_path / "dotfiles.json").write_text("{}")
    target.chmod(0o644)
    path.symlink_to(target)
    config("set", "userCharLimit", "9")
    assert (path.is_symlink(), load_config(target).user_char_limit) == (True, 9)
    assert os.stat(target).st_mode & 0o777 == 0o644


def test_a_folder_that_is_no_longer_excluded_is_named(tmp_path, capsys):
    def told(*words):
        assert main(["config", *words]) == 0
        return capsys.readouterr().err

    bank, client = str(tmp_path / "bank"), str(tmp_path / "client")
    assert "No longer" not in told("set", "capture.exclude", bank)
    replaced = told("set", "capture.exclude", client)
    assert f"No longer excluded from capture: {bank}\n" in replaced
    both = replaced.rpartition("one list: ")[2].strip()
    assert json.loads(both) == [bank, client]
    assert "No longer" not in told("set", "capture.exclude", both)
    assert "No longer" not in told("set", "capture.exclude", str(tmp_path))
    assert told("unset", "capture").endswith(f"No longer excluded from capture: {tmp_path}\n")


def test_setting_sync_again_does_not_deny_the_pages_that_it_adds(home, memory):
    with memory.session() as session:
        session.capture("Fix the cart badge on the checkout page")
    configure(home.root, capture={"sync": True})
    told = run_cli("config", "set", "capture.sync", "true", "--yes").stderr
    assert "Added 1 past session." in told and "nothing changed" not in told
