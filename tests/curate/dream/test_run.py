import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from boundmem.curate.dream.briefs import dream_prompt
from boundmem.curate.dream.health import findings
from boundmem.curate.dream.live import read_live
from boundmem.curate.dream.plan import DreamChange, DreamPlan, NoteEdit, basis
from boundmem.curate.dream.replica import system_file
from boundmem.curate.dream.run import Dream, next_dream, session_dream
from boundmem.curate.dream.schedule import dream_record, last_dream
from boundmem.curate.dream.stages import erase_stages, remove_stages, stage_files
from boundmem.errors import RefusedError, StorageError
from boundmem.folder.history import History
from boundmem.places import agent_dir
from boundmem.store.entry import size
from tests.support.basics import ROOT
from tests.support.dreams import (
    OTHER_RULE,
    RULE,
    add,
    archived,
    configured,
    covered_bytes,
    dream,
    read,
    stage,
    texts,
    write_system,
)

# Forks a dream for each line that it is sent, which dies before that many writes have been made.
DIES_AT_STEP = """
import os, sys
from boundmem.curate.dream.run import next_dream
from boundmem.folder.folder import Folder
import boundmem.folder.commit
from tests.support.dying import die_at_step
for line in sys.stdin:
    if not (child := os.fork()):
        die_at_step(int(line), "write", "replace", "fsync", "unlink")
        next_dream(Folder.open()).apply()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
WAITS_THEN_APPLIES = """
import sys
from boundmem import Memory, RefusedError
planned = Memory.open().dream()
print("planned", flush=True)
sys.stdin.readline()
try:
    planned.apply()
    print("applied")
except RefusedError as error:
    print(error)
"""
PROMOTE = {"action": "promote", "entries": [RULE]}


@pytest.fixture
def untidy(folder):
    write_system(b"\xef\xbb\xbfMine.\r\nNo final line end")
    add(folder, RULE, "User prefers dark mode.", "The NAS is slow.")
    add(folder, "I prefer dark mode", OTHER_RULE, target="user")
    return folder


def used(folder):
    return sum(size(folder.read_stores()[store].entries) for store in ("memory", "user"))


@pytest.mark.parametrize("chosen", [c for n in (1, 2, 3) for c in itertools.combinations(range(3), n)])
def test_what_is_shown_is_what_is_applied_for_any_choice_of_items(untidy, chosen):
    before, full = covered_bytes(untidy), used(untidy)
    assert len(next_dream(untidy).items) == 3
    planned = next_dream(untidy).only(chosen)
    shown = {untidy.directory / change.name: change.after for change in planned.changes}
    assert covered_bytes(untidy) == before
    planned.apply()
    written = {
        path: data.decode("utf-8-sig")
        for path, data in covered_bytes(untidy).items()
        if before.get(path) != data and path.suffix == ".md"
    }
    assert written == shown
    assert full - used(untidy) == planned.frees > 0


def test_a_second_run_changes_nothing_and_one_undo_restores_every_byte(untidy, memory):
    before = covered_bytes(untidy)
    assert dream(untidy) is not None
    after = covered_bytes(untidy)
    assert dream(untidy) is None
    assert covered_bytes(untidy) == after != before
    memory.undo()
    assert covered_bytes(untidy) == before
    assert findings(untidy) == []


def test_a_run_that_finds_nothing_is_recorded_and_does_not_block_undoing_an_earlier_one(untidy, memory):
    first = dream(untidy)
    untidy.home.dream_file.write_text(dream_record(datetime.now(UTC) - timedelta(days=40)))
    assert next_dream(untidy).items == ()
    dream(untidy)
    assert datetime.now(UTC) - last_dream(untidy).at < timedelta(minutes=5)
    memory.undo(first)
    assert RULE in texts(untidy)
    assert RULE not in system_file().read_text()


@pytest.mark.parametrize("changed", ["MEMORY.md", "USER.md", "RULES.md", "SYSTEM.md"])
def test_a_plan_whose_files_changed_is_refused_and_kept_until_cleanup(untidy, changed):
    planned = next_dream(untidy)
    with (system_file() if changed == "SYSTEM.md" else untidy.directory / changed).open("a") as file:
        file.write("\n§\nTyped meanwhile.\n")
    before = covered_bytes(untidy)
    with pytest.raises(RefusedError, match=f"out of date: {changed} changed"):
        planned.apply()
    assert covered_bytes(untidy) == before
    dream(untidy)
    assert "dream cleanup" in findings(untidy)[0]
    assert remove_stages(untidy.home) == 1
    assert findings(untidy) == []


def test_a_plan_made_for_another_destination_is_refused(untidy):
    stage(untidy, PROMOTE)
    with pytest.raises(RefusedError, match="promoteTo"):
        session_dream(configured(untidy, dream={"promoteTo": "append"}), "s1")


def test_a_write_that_fails_changes_nothing_and_keeps_the_stage(untidy, monkeypatch):
    real_open, before = os.open, covered_bytes(untidy)

    def read_only_prompt_folder(path, *arguments):
        if os.path.basename(path).startswith(".SYSTEM.md"):
            raise OSError(30, "Read-only file system")
        return real_open(path, *arguments)

    monkeypatch.setattr(os, "open", read_only_prompt_folder)
    with pytest.raises(StorageError, match="Read-only"):
        dream(untidy)
    assert covered_bytes(untidy) == before
    assert "Read-only" in stage_files(untidy.home)[0].read_text()


@pytest.mark.posix
def test_a_kill_at_every_step_leaves_all_or_nothing(untidy, tmp_path):
    def state():
        untidy.read_stores()
        found = covered_bytes(untidy)
        return {**found, untidy.home.dream_file: untidy.home.dream_file in found}

    def reset():
        shutil.rmtree(agent_dir())
        shutil.copytree(tmp_path / "start", agent_dir())

    stage(untidy, PROMOTE, {"action": "archive", "entries": ["NAS", OTHER_RULE]})
    shutil.copytree(agent_dir(), tmp_path / "start")
    nothing, _, everything, outcomes = state(), dream(untidy), state(), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", DIES_AT_STEP], cwd=ROOT, **pipes) as parent:
        while not outcomes or outcomes[-1][0]:
            reset()
            print(len(outcomes), file=parent.stdin, flush=True)
            code = int(parent.stdout.readline())
            assert code in (0, -signal.SIGKILL)
            outcomes.append((code, [nothing, everything].index(state())))
            assert list(agent_dir().rglob("*tmp")) == []
            dream(untidy)
            assert system_file().read_text().count(RULE) == 1
    assert set(outcomes) == {(-signal.SIGKILL, 0), (-signal.SIGKILL, 1), (0, 1)}
    assert len(outcomes) > 25


def test_of_two_dreams_at_once_one_applies(untidy):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", WAITS_THEN_APPLIES], **pipes) for _ in range(2)]
    assert [child.stdout.readline() for child in children] == ["planned\n"] * 2
    for child in children:
        print(file=child.stdin, flush=True)
    refused, applied = sorted(child.communicate()[0] for child in children)
    assert ("out of date" in refused, applied) == (True, "applied\n")
    assert system_file().read_text().count(RULE) == 1
    assert sum(r.summary.startswith("dream") for r in History(untidy.home).newest_first()) == 1


@pytest.mark.parametrize("name", ["MEMORY.md", "USER.md", "RULES.md"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"caf\xe9", "not UTF-8"),
        (b"x" * 19_000, "over its cap"),
        (b"<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "conflict"),
    ],
    ids=["unreadable", "over the cap", "conflicted"],
)
def test_live_state_is_validated_first(untidy, name, data, cause):
    (untidy.directory / name).write_bytes(data)
    with pytest.raises(RefusedError, match=f"{name} .*{cause}"):
        next_dream(untidy)
    assert not untidy.home.dream_file.exists()


def test_a_store_over_its_cap_is_shown_whole_to_a_model_and_can_be_brought_under(folder):
    add(folder, "Likes tea.", "x" * 50, "The last one.")
    folder = configured(folder, memoryCharLimit=50)
    with pytest.raises(RefusedError, match=r"over its cap.*/dream in your agent"):
        next_dream(folder)
    assert "The last one." in dream_prompt(folder, "s1")
    assert read(folder)["room"]["memory"] == -29
    stage(folder, {"action": "archive", "entries": ["xxx"]})
    dream(folder)
    assert texts(folder) == ["Likes tea.", "The last one."]


@pytest.mark.posix
@pytest.mark.parametrize("cause", ["is a link to .*gone.md, which is missing", "has 200,001 bytes"])
def test_a_system_md_that_is_a_dead_link_or_huge_is_refused(untidy, cause):
    path = write_system("x" * 200_001)
    if "link" in cause:
        path.unlink()
        path.symlink_to("gone.md")
    before = covered_bytes(untidy)
    with pytest.raises(StorageError, match=f"SYSTEM.md {cause}"):
        next_dream(untidy)
    assert "Nothing was changed" in read(untidy)["error"]
    assert covered_bytes(untidy) == before
    assert dream(configured(untidy, dream={"promoteTo": "snapshot"}))


def test_an_item_can_move_a_line_of_a_note_to_the_archive(folder, memory):
    name = "topics/nas.md"
    folder.commit("test", "note", lambda draft: draft.put(name, "- old claim\n- new claim\n"))
    items = (
        DreamChange(
            "consolidate", "Archive", note_edits=(NoteEdit(name, "- old claim\n"),), archived=("old claim",)
        ),
    )
    plan = DreamPlan(items, basis(read_live(folder).draft, folder, items), "")
    Dream(folder, plan).apply()
    assert (folder.read_text(name), archived(folder)) == ("- new claim\n", "old claim\n")
    memory.undo()
    (folder.directory / name).write_text("- old claim\n- edited\n")
    with pytest.raises(RefusedError, match=r"nas\.md changed"):
        Dream(folder, plan).apply()


def test_erasing_drops_the_stages_that_hold_the_text(untidy):
    stage(untidy, PROMOTE, session="a")
    stage(untidy, {"action": "promote", "entries": [OTHER_RULE]}, session="b")
    assert len(erase_stages(untidy.home, lambda text: "Fridays" in text, dry_run=True)) == 1
    assert len(stage_files(untidy.home)) == 2
    erase_stages(untidy.home, lambda text: "Fridays" in text)
    (kept,) = stage_files(untidy.home)
    assert "Fridays" not in kept.read_text()


def test_the_files_of_the_first_release_still_open(folder):
    source = ROOT / "tests" / "fixtures" / "dream-v1"
    shutil.copytree(source, agent_dir())
    for path in [folder.home.root / "block.json", *stage_files(folder.home)]:
        path.write_text(path.read_text().replace("AGENT_DIR/", json.dumps(f"{agent_dir()}{os.sep}")[1:-1]))
    assert last_dream(folder).at == datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert "1 rule deleted from the block" in findings(folder)[0]
    # The record's digest covers this machine's path, so that alone can be out of date.
    with pytest.raises(RefusedError, match=r"out of date: block\.json changed"):
        next_dream(folder)
    dream(folder)
    assert texts(folder, "rules") == [RULE]


def test_choosing_an_item_that_the_plan_lacks_is_refused(untidy):
    with pytest.raises(RefusedError, match="no item 9"):
        next_dream(untidy).only([9])
