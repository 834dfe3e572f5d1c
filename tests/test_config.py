import os
import subprocess
import sys

import pytest

from boundmem.config import Config, load_config
from boundmem.errors import ConfigError
from tests.support.basics import ROOT, cases, fake_secret


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.json"


def error_for(path, text):
    path.write_text(text)
    with pytest.raises(ConfigError) as caught:
        load_config(path)
    return str(caught.value)


@pytest.mark.parametrize("case", cases("config"), ids=lambda case: case["name"])
def test_shared_case(case, path):
    data = case["text"].encode(case.get("encoding", "utf-8"))
    path.write_bytes(data)
    if "error_names" in case:
        with pytest.raises(ConfigError) as caught:
            load_config(path)
        assert str(path) in str(caught.value)
        assert case["error_names"] in str(caught.value).replace(str(path), "")
    else:
        assert isinstance(load_config(path), Config)
    assert path.read_bytes() == data


def test_a_missing_file_and_the_example_mean_the_defaults(path):
    assert load_config(path) == load_config(ROOT / "config.example.json") == Config()
    assert (Config().memory_char_limit, Config().user_char_limit) == (8800, 5500)


def test_values_arrive(path):
    path.write_text(
        '{"userCharLimit": 9, "recall": {"lineChars": 50}, "model": {"baseUrl": "http://h", "name": "m"}}'
    )
    config = load_config(path)
    assert (config.user_char_limit, config.recall.line_chars, config.model.base_url) == (9, 50, "http://h")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{"capture": {"enabeld": false}}', 'did you mean "enabled"'),
        ('{"capture": {"enabled": "no"}}', '"capture.enabled" must be true or false'),
        ('{"capture": null}', '"capture" must be an object'),
        ('{"model": {"name": "m"}}', '"model.baseUrl" is missing'),
        ('{"dream": {"promoteTo": "x"}}', '"snapshot"'),
        ('{"directory": null}', "directory"),
        ('{"directory": "/a\\n"}', "directory"),
        ('{"directory": "/a\\ud800"}', "directory"),
        ('{"\\ud800": 1}', "unknown key"),
        ('{"recall": {"\\ud800": 1}}', "recall"),
        ('{"userCharLimit": 900.0}', "integer"),
        ('{"userCharLimit": NaN}', "integer"),
        ('{"userCharLimit": ' + "9" * 5000 + "}", "too long"),
        ("// mine\n{}", "no comments"),
        (" ", "it is empty"),
        ("[" * 30000, "nested"),
        ("{}" + " " * 65535, "64 KiB"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_its_cause(path, text, named):
    assert named in error_for(path, text)


def test_a_key_pasted_into_the_model_section_is_not_repeated(path):
    secret = "sk-" + fake_secret()
    assert secret not in error_for(
        path, f'{{"model": {{"baseUrl": "http://h", "name": "m", "apiKeyEnv": "{secret}"}}}}'
    )


@pytest.mark.posix
def test_a_fifo_is_refused_without_waiting(path):
    os.mkfifo(path)
    with pytest.raises(ConfigError, match="not a regular file"):
        load_config(path)


def test_reading_a_file_imports_only_json(path):
    script = (
        "import json, pathlib, sys; from boundmem.config import load_config; before = set(sys.modules);"
        "load_config(pathlib.Path(sys.argv[1])); print(sorted(set(sys.modules) - before))"
    )
    path.write_bytes(b"\xef\xbb\xbf" + (ROOT / "config.example.json").read_bytes())
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "[]\n"
