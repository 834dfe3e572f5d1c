import os
import time

import pytest

from boundmem import places
from boundmem.logs import frozen
from boundmem.logs.frozen import keep_prompt, kept_prompt


@pytest.fixture(autouse=True)
def three_are_kept(monkeypatch):
    monkeypatch.setattr(frozen, "KEPT_SESSIONS", 3)


def start(home, session, seconds_ago):
    keep_prompt(home, session, f"prompt of {session}")
    home.session_file(places.DREAM_ADVICE, session).touch()
    for place in (places.KEPT_PROMPTS, places.DREAM_ADVICE):
        os.utime(home.session_file(place, session), (time.time() - seconds_ago,) * 2)


def test_the_sessions_that_were_active_last_keep_their_files(home):
    for session, age in zip("abc", (30, 20, 10), strict=True):
        start(home, session, age)
    (stranger := home.sessions / "my-notes.txt").touch()
    os.utime(stranger, (0, 0))
    assert kept_prompt(home, "a") == "prompt of a"
    start(home, "d", 0)
    assert [session for session in "abcd" if kept_prompt(home, session)] == ["a", "c", "d"]
    assert stranger.exists() and len(os.listdir(home.sessions)) == 7


def test_sessions_from_a_clock_that_was_ahead_do_not_stay_for_ever(home):
    for session in "abc":
        start(home, session, -(10**8))
    for session in "defg":
        time.sleep(0.01)
        keep_prompt(home, session, session)
    assert [session for session in "abcdefg" if kept_prompt(home, session)] == ["e", "f", "g"]
