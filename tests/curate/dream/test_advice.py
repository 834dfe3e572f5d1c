import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from boundmem.curate.dream.advice import MANY_MESSAGES, advise, why_due
from boundmem.curate.dream.run import next_dream
from boundmem.curate.dream.schedule import dream_record
from boundmem.session import Session
from boundmem.upkeep.greeting import greeting
from tests.support.dreams import RULE, add, configured, said, stage, write_system


def dreamt(folder, days_ago):
    folder.home.dream_file.write_text(dream_record(datetime.now(UTC) - timedelta(days=days_ago)))


@pytest.mark.parametrize(
    ("entry", "days_ago", "reason"),
    [
        ("Likes tea.", None, None),
        ("Likes tea.", 90, None),
        (RULE, None, "1 change to propose"),
        (RULE, 7.1, "1 change to propose"),
        (RULE, 6.9, None),
        ("x" * 699, 8, None),
        ("x" * 700, 8, "70% full"),
        ("x" * 700, 6, None),
        ("x" * 1001, 1, "over its cap"),
        ("x" * 2001, 8, None),
    ],
    ids=range(10),
)
def test_a_dream_is_due_only_if_it_would_do_something(folder, entry, days_ago, reason):
    add(folder, entry)
    if days_ago:
        dreamt(folder, days_ago)
    due = why_due(configured(folder, memoryCharLimit=1000))
    assert due is None if reason is None else reason in due.reason


def test_many_unread_messages_point_to_a_model(folder):
    for _ in range(MANY_MESSAGES - 1):
        said(folder, "Go on.")
    said(folder, "Go on.", origin="script")
    assert why_due(folder) is None
    said(folder, "Go on.")
    assert why_due(folder).command == "/dream in your agent"
    assert advise(folder, "s1", "codex").endswith("$dream in your agent")


def test_none_is_advised_while_a_plan_waits(folder):
    add(folder, RULE)
    stage(folder, {"action": "promote", "entries": [RULE]})
    assert advise(folder, "s1", "pi") == ""


def test_none_is_due_for_what_was_skipped_or_if_it_would_be_refused(folder):
    add(folder, RULE)
    system = write_system("<!-- boundmem:rules:end -->")
    assert why_due(folder) is None
    system.unlink()
    next_dream(folder).only([]).apply()
    dreamt(folder, 40)
    assert why_due(folder) is None


def test_a_device_that_has_just_joined_is_left_alone_for_a_week(folder, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "MEMORY.md").write_text(RULE)
    (shared / "RULES.md").write_text("Always sign commits.")
    write_system()
    folder = configured(folder, directory=str(shared))
    assert why_due(folder) is None
    assert "dream" not in str(greeting(folder))
    with time_machine.travel(datetime.now(UTC) + timedelta(days=8)):
        assert why_due(folder)
        assert "dream run" in str(greeting(folder))


def test_the_person_is_told_once_a_day_and_the_model_never(folder, memory):
    assert advise(folder, "before", "pi") == ""
    add(folder, RULE)
    script = Session(folder, origin="script")
    script.context("Hello")
    assert script.notices == []
    with memory.session() as session:
        for_the_model = [session.prompt, session.context("Hello"), session.call("memory_status", {})]
        session.context("Hello again")
        assert "recommended" not in str(for_the_model)
        assert str(session.notices).count("dream is recommended") == 1
    assert advise(folder, "next", "pi") == ""
    with time_machine.travel(datetime.now(UTC) + timedelta(days=1)):
        assert advise(folder, "tomorrow", "pi").endswith("/dream")


def test_a_session_is_told_once_across_processes(folder):
    add(folder, RULE)
    script = "from boundmem.curate.dream.advice import *\nprint(advise(Folder.open(), '../a', 'pi'), end='')"
    children = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in range(4)]
    assert sum(b"recommended" in child.communicate()[0] for child in children) == 1
