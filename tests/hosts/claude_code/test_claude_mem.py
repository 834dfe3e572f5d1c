import json
from pathlib import Path

import pytest

from boundmem.hosts.claude_code import claude_mem, transcript
from boundmem.logs.project import project_id
from tests.support.basics import run_cli
from tests.support.transcripts import START, claude, logged, run_sql, write_lines

DATABASE = """
CREATE TABLE sdk_sessions (id INTEGER PRIMARY KEY, {host}, {own}, project);
CREATE TABLE observations (
    id INTEGER PRIMARY KEY, {own}, project, text, title, facts, narrative, files_modified, created_at_epoch);
CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, {own}, project, request, learned, created_at_epoch);
INSERT INTO sdk_sessions VALUES (1, 's1', 'm1', 'shop'), (2, 's2', 'm2', 'blog'), (3, 's3', 'm3', 'gone');
INSERT INTO observations VALUES
    (1, 'm1', 'shop', NULL, 'Badge fixed', '["It counted rows"]', 'Now it sums.', '["cart.py"]', {at}),
    (2, 'm1', 'shop', 'When?', NULL, NULL, NULL, NULL, NULL),
    (3, 'm3', 'gone', 'An early observation', NULL, '[]', NULL, NULL, {at});
INSERT INTO session_summaries VALUES (1, 'm2', 'blog', 'Speed up the feed', 'Pygments is slow', {at})
"""
NAMES = {"host": "content_session_id", "own": "memory_session_id"}
OLD_NAMES = {"host": "claude_session_id", "own": "sdk_session_id"}


@pytest.mark.parametrize("names", [NAMES, OLD_NAMES])
def test_observations_and_summaries_become_history_of_their_session_and_project(folder, names):
    assert not claude_mem.has_history()
    run_sql(claude_mem.default_path(), DATABASE.format(**names, at=START * 1000))
    write_lines(transcript.default_path() / "-srv-shop" / "s1.jsonl", claude("user", "Fix the badge"))
    write_lines(Path.home() / ".claude.json", {"projects": {"/srv/blog": {}}})

    planned = claude_mem.plan(folder)
    planned.apply()
    shop, blog = (project_id(folder.home, folder.directory, f"/srv/{name}") for name in ("shop", "blog"))
    assert [(turn.session, turn.project, turn.role, turn.text) for turn in logged(folder)] == [
        ("s1", shop, "summary", "Badge fixed\nNow it sums.\n- It counted rows\nFiles changed: cart.py"),
        ("s3", None, "summary", "An early observation"),
        ("s2", blog, "summary", "Request: Speed up the feed\nLearned: Pygments is slow"),
    ]
    assert ["observations 2" in problem for problem in planned.problems] == [True]
    assert (claude_mem.has_history(), claude_mem.plan(folder).new) == (True, 0)


def test_the_command_follows_its_settings_and_search_finds_the_result(memory, tmp_path):
    run_sql(tmp_path / "data" / "claude-mem.db", DATABASE.format(**NAMES, at=START * 1000))
    write_lines(
        Path.home() / ".claude-mem" / "settings.json", {"CLAUDE_MEM_DATA_DIR": str(tmp_path / "data")}
    )
    assert json.loads(run_cli("import", "claude-mem", "--yes", "--json").stdout)["new"] == 3
    assert "Pygments is slow" in memory.search("pygments")[0].text
