"""Unreadable is never empty, and an odd file costs that file only, in every command that walks the folder."""

import json
import os
from itertools import accumulate

import pytest

from boundmem.recall.search import search
from tests.support.basics import run_cli
from tests.support.denied import denied, run_unprivileged
from tests.support.sealed import add, contents, put


@pytest.fixture
def directory(folder):
    add(folder, "Tea at five.")
    put(folder, "topics/general/tea.md", "Green tea is good.\n")
    return folder.directory


def start_session(cwd):
    result = run_cli("hook", "SessionStart", stdin=json.dumps({"session_id": "one", "cwd": str(cwd)}))
    reply = json.loads(result.stdout)
    return reply["hookSpecificOutput"]["additionalContext"], reply.get("systemMessage", "")


@pytest.mark.posix
@pytest.mark.parametrize(
    "command", ["seal --yes", "doctor", "merge", "note list", "note show ana", "init --directory new"]
)
def test_a_folder_that_cannot_be_read_fails_the_command_and_is_named(folder, directory, tmp_path, command):
    put(folder, "topics/people/ana.md", "Ana likes tea.\n")
    before = contents(directory)
    with denied(directory / "topics/people"):
        result = run_unprivileged(*command.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert "topics/people cannot be read" in result.stdout + result.stderr
    assert contents(directory) == before


@pytest.mark.posix
def test_forget_does_not_call_a_text_absent_while_a_folder_cannot_be_read(directory):
    (directory / "topics/people").mkdir()
    (directory / "topics/people/ana.md").write_text("Ana likes oolong.\n")
    with denied(directory / "topics/people"):
        said = run_unprivileged("forget", "oolong", "--dry-run").stderr
    assert "No place that could be searched holds this text" in said


@pytest.mark.linux
@pytest.mark.parametrize(("command", "code"), [("note list", 0), ("doctor", 1), ("seal --yes", 1)])
def test_a_name_that_is_not_utf8_is_named(directory, command, code):
    (directory / "topics/general/caf\udce9.md").write_text("Coffee.\n")
    result = run_cli(*command.split())
    assert (result.returncode, "Traceback" in result.stderr) == (code, False)
    assert r"topics/general/caf\xe9.md" in result.stdout + result.stderr


def test_frontmatter_of_any_depth_costs_nothing_else(directory, tmp_path):
    nested = "".join(f"{' ' * depth}metadata:\n" for depth in range(1500))
    (directory / "topics/deep.md").write_text(f"---\n{nested}---\nBlack tea.\n")
    for command in ("note list", "search tea"):
        assert "Green tea is good" in run_cli(*command.split()).stdout
    assert "Tea at five." in start_session(tmp_path)[0]


@pytest.mark.posix
@pytest.mark.parametrize("command", ["search tea", "index status"])
def test_search_names_a_folder_that_it_cannot_read_until_it_can(folder, directory, command):
    put(folder, "topics/people/ana.md", "Ana likes tea.\n")
    with denied(directory / "topics/people"):
        result = run_unprivileged(*command.split())
    assert "topics/people cannot be read" in result.stdout + result.stderr
    results = search(folder, "Ana")
    assert (len(results.hits), results.notices) == (1, ())


@pytest.mark.linux
def test_search_finds_notes_with_unusual_names_and_names_those_that_it_cannot_use(folder, directory):
    for name in ("a\u3000b", "a\u202fb", "a\u200db", "caf\udce9", "old\udce9/a", "a\nb", "a\\b"):
        (path := directory / f"topics/{name}.md").parent.mkdir(exist_ok=True)
        path.write_text(f"Oolong number {len(list(directory.rglob('*')))}.\n")
    results = search(folder, "oolong")
    assert len(results.hits) == 3
    assert r"topics/caf\xe9.md" in results.notices[2] and "1 more" in results.notices[3]


@pytest.mark.linux
def test_folders_of_any_depth_cost_nothing_else(folder, directory):
    folders = list(accumulate(["a"] * 1100, os.path.join, initial=str(directory / "topics")))[1:]
    try:
        for path in folders:
            os.mkdir(path)
        assert search(folder, "green").hits
    finally:
        # pytest's own cleaning recurses.
        for path in reversed(folders):
            os.rmdir(path)


@pytest.mark.linux
def test_a_session_starts_and_names_an_odd_file_once(directory, tmp_path):
    (directory / "topics/general/caf\udce9.md").write_text("Coffee.\n")
    prompt, told = start_session(tmp_path)
    assert ("Tea at five." in prompt, told.count("is not used")) == (True, 1)
