import json

from tests.support.basics import configure, run_cli
from tests.support.pi_sessions import message, write_session


def test_it_previews_asks_imports_and_leaves_the_source_alone(memory):
    source = write_session("s1", message("user", "The spare key is under the geranium"))
    before = source.read_bytes()

    preview = run_cli("import", "pi-sessions", "--dry-run", source)
    assert (preview.returncode, "+ 1 turn in shop-" in preview.stdout) == (0, True)
    unasked = run_cli("import", "pi-sessions")
    assert (unasked.returncode, "--yes" in unasked.stderr) == (1, True)
    assert memory.search("spare key") == []

    done = json.loads(run_cli("import", "pi-sessions", "--yes", "--json").stdout)
    assert (done["applied"], done["new"]) == (True, 1)
    assert [hit.text for hit in memory.search("spare key")] == ["The spare key is under the geranium"]
    again = run_cli("import", "pi-sessions")
    assert (again.returncode, "0 new turns, 1 already here" in again.stdout) == (0, True)
    assert source.read_bytes() == before


def test_turns_that_retention_would_drop_are_not_said_to_be_here(home):
    configure(home.root, capture={"maxAgeDays": 1})
    said = [message("user", f"old {n}", n - 10**8) for n in range(2)]
    write_session("s1", *said)
    write_session("fork", said[0], {"type": "message"})

    told = run_cli("import", "pi-sessions")
    assert (told.returncode, "0 new turns, 3 past retention, 1 skipped" in told.stdout) == (0, True)
    assert "capture.maxAgeDays" in told.stderr
    counts = json.loads(run_cli("import", "pi-sessions", "--yes", "--json").stdout)
    assert (counts["new"], counts["already_here"], counts["expired"]) == (0, 0, 3)


def test_a_source_with_nothing_readable_fails(tmp_path):
    (tmp_path / "notes.jsonl").write_text("plain text\n")
    result = run_cli("import", "pi-sessions", tmp_path, "--yes")
    assert (result.returncode, "notes.jsonl, line 1: it is not JSON" in result.stderr) == (1, True)


def test_an_unknown_source_is_wrong_usage_that_lists_the_known():
    result = run_cli("import", "diary")
    assert (result.returncode, "zero-mem" in result.stderr) == (2, True)
