import io
import json

import pytest

from boundmem.cli import main
from boundmem.curate.dream.replica import system_file
from tests.support.basics import run_cli
from tests.support.dreams import (
    OTHER_RULE,
    RULE,
    add,
    covered_bytes,
    lesson,
    said,
    stage,
    texts,
    write_system,
)


@pytest.fixture(autouse=True)
def untidy(folder):
    write_system()
    add(folder, RULE, OTHER_RULE)


def test_status_preview_and_an_unconfirmed_run_change_nothing(folder):
    before = covered_bytes(folder)
    status = json.loads(run_cli("dream", "status", "--json").stdout)
    assert (status["recommended"], status["block"]) == (True, str(system_file()))
    preview = run_cli("dream", "preview").stdout
    assert "frees 45 characters" in preview and f"+ - {RULE}" in preview
    unconfirmed = run_cli("dream", "run")
    assert (unconfirmed.returncode, unconfirmed.stdout) == (1, preview)
    assert "--yes" in unconfirmed.stderr
    assert covered_bytes(folder) == before


def test_run_applies_the_items_that_are_not_skipped_and_undo_takes_them_back(folder):
    before = covered_bytes(folder)
    assert "no item 3" in run_cli("dream", "run", "--yes", "--skip", 3).stderr
    report = json.loads(run_cli("dream", "run", "--yes", "--json", "--skip", 2).stdout)
    assert (report["frees"], texts(folder, "rules")) == (len(RULE) + 3, [RULE])
    assert "No dream is due" in run_cli("dream").stdout
    assert run_cli("undo").returncode == 0
    assert covered_bytes(folder) == before


def test_a_stale_stage_is_refused_once_and_kept_until_cleanup(folder):
    stage(folder, {"action": "archive", "entries": [RULE]})
    assert "waits for you" in run_cli("dream", "status").stderr
    add(folder, "Likes tea.")
    assert "out of date" in run_cli("dream", "run", "--yes").stderr
    assert run_cli("dream", "run", "--yes").returncode == 0
    assert "dream cleanup" in run_cli("status").stdout
    assert json.loads(run_cli("dream", "cleanup", "--json").stdout) == {"removed": 1}
    assert run_cli("dream", "status").stderr == ""


@pytest.mark.parametrize(("typed", "rules"), [("i\ny\n\ns\n", [RULE]), ("i\ny\n", []), ("\n", [])])
def test_at_a_terminal_items_are_chosen_one_by_one_and_leaving_changes_nothing(
    folder, monkeypatch, typed, rules
):
    keys = io.StringIO(typed)
    keys.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keys)
    assert main(["dream", "run"]) == (0 if rules else 1)
    assert texts(folder, "rules") == rules
    assert len(json.loads(run_cli("dream", "preview", "--json").stdout)["items"]) == (0 if rules else 2)


def test_json_gives_the_evidence_and_the_repeated_requests(folder):
    turns = [said(folder, "Run the linter before each commit.", session=session) for session in "ab"]
    assert json.loads(run_cli("dream", "preview", "--json").stdout)["repeated"][0]["times"] == 2
    stage(folder, lesson(turns[0], "Run the linter"))
    (item,) = json.loads(run_cli("dream", "preview", "--json").stdout)["items"]
    assert (item["evidence"][0]["turn"], item["evidence"][0]["quote"]) == (turns[0], "Run the linter")
