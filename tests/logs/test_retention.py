"""Retention and names under a clock that jumps. The rules are in logs/ageing.py."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st

from boundmem.config import CaptureConfig
from boundmem.logs.identity import Identity
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from boundmem.places import Home
from tests.support.basics import ROOT

START = datetime.now(UTC)
TEN_YEARS = 3652


@pytest.fixture
def on_day():
    with time_machine.travel(START) as clock:
        yield lambda day: clock.move_to(START + timedelta(days=day))


def say(log, *messages, **details):
    for message in messages:
        log.capture(message, session="s", **details)


def texts(log):
    return [turn.text for turn in log]


def earlier(text, day):
    return new_turn(text, session="old", at=START + timedelta(days=day))


def live_until(log, on_day, first, last):
    for day in range(first, last + 1):
        on_day(day)
        log.expire()


@pytest.mark.parametrize("jump", [TEN_YEARS, 365, 31, -365, -25 * 365])
def test_a_jump_erases_nothing_and_all_turns_age_afterwards(home, on_day, jump):
    log = TurnLog(home, CaptureConfig(max_age_days=30))
    say(log, "before")
    log.add([earlier("imported", -20)])
    for day in (jump, jump + 0.5, jump + 2):
        on_day(day)
        log.expire()
    say(log, "during")
    on_day(2)
    say(log, "after")
    live_until(log, on_day, 3, 9)
    assert texts(log) == ["before", "imported", "during", "after"]
    live_until(log, on_day, 10, 29)
    assert texts(log) == ["before", "during", "after"]
    # A wrong stamp that the clock reaches can no longer be told from a true one.
    live_until(log, on_day, 30, 64 if jump == 31 else 33)
    assert texts(log) == []


def test_a_home_from_before_the_clock_was_kept_survives_a_jump(home, on_day):
    log = TurnLog(home, CaptureConfig(max_age_days=30))
    say(log, "before")
    (home.logs / "turns.clock").unlink()
    on_day(TEN_YEARS)
    log.expire()
    assert texts(log) == ["before"]


def test_a_real_absence_only_delays_expiry(home, on_day):
    log = TurnLog(home, CaptureConfig(max_age_days=30))
    say(log, "before")
    on_day(200)
    say(log, "back")
    assert texts(log) == ["before", "back"]
    live_until(log, on_day, 201, 204)
    assert texts(log) == ["back"]


def test_turns_expire_for_someone_who_comes_once_a_month(home, on_day):
    log = TurnLog(home, CaptureConfig(max_age_days=50))
    for day in range(0, 121, 30):
        on_day(day)
        say(log, str(day))
    assert texts(log) == ["60", "90", "120"]


@pytest.mark.parametrize("jump", [TEN_YEARS, 0.2])
def test_turns_from_a_clock_that_was_ahead_make_room_for_new_ones(home, on_day, jump):
    log = TurnLog(home, CaptureConfig(max_turns=3, max_age_days=90))
    on_day(jump)
    say(log, "a", "b", "c")
    on_day(0)
    say(log, "1", "2")
    log.add([earlier("imported", -80)])
    assert texts(log) == ["c", "1", "2"]
    say(log, "3")
    assert texts(log) == ["1", "2", "3"]


def test_a_turn_that_its_caller_dated_in_the_future_ages_from_its_arrival(home, on_day):
    log = TurnLog(home, CaptureConfig(max_age_days=10))
    live_until(log, on_day, 0, 20)
    say(log, "future", at=START + timedelta(days=TEN_YEARS))
    live_until(log, on_day, 21, 29)
    assert texts(log) == ["future"]
    live_until(log, on_day, 30, 31)
    assert texts(log) == []


@pytest.mark.parametrize("days", [(TEN_YEARS, 0, 1), (0, -TEN_YEARS, 1)], ids=["ahead", "behind"])
def test_the_name_said_last_holds(home, on_day, days):
    log = TurnLog(home, CaptureConfig())
    for day, name in zip(days, ("Ana", "Bea", "Cleo"), strict=True):
        on_day(day)
        say(log, f"My name is {name}.")
        say(log, "My name is Old.", at=START - timedelta(days=2 * TEN_YEARS))
        assert Identity(home).names() == {"user": name}


def test_a_log_with_erasures_and_a_clock_of_version_1_open(home):
    shutil.copytree(ROOT / "tests" / "fixtures" / "turns-erased-v1", home.logs)
    log = TurnLog(home, CaptureConfig(max_age_days=30))
    with time_machine.travel(datetime(2036, 3, 1, 12, tzinfo=UTC)):
        log.expire()
    assert texts(log) == ["Kept.", "It waited for the lock."]


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(0, 60), min_size=1, max_size=4), max_size=10), st.integers(1, 8))
def test_the_newest_turns_are_kept_in_whatever_order_they_arrive(tmp_path_factory, imports, most):
    log = TurnLog(Home(tmp_path_factory.mktemp("home")), CaptureConfig(max_turns=most, max_age_days=50))
    young = []
    for ages in imports:
        log.add(earlier(str(age), -age - 0.5) for age in ages)
        young += [age for age in ages if age < 50]
        assert sorted(map(int, texts(log))) == sorted(young)[:most]
