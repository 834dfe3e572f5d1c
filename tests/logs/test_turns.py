import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.config import CaptureConfig
from boundmem.disk.jsonl import Cursor, Erased
from boundmem.errors import RefusedError, StorageError
from boundmem.logs.identity import Identity
from boundmem.logs.injected import injected, without_injected
from boundmem.logs.turn import TOOL_CHARS, cleaned
from boundmem.logs.turns import TurnLog
from boundmem.store.screen import objection
from tests.support.basics import ROOT, fake_secret


@pytest.fixture
def log(home):
    return TurnLog(home, CaptureConfig())


def say(log, *messages, session="s", **details):
    for message in messages:
        log.capture(message, session=session, **details)


def texts(turns):
    return [turn.text for turn in turns]


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.logs.iterdir())


class Follower:
    """Keeps a copy of the log the way that an index does."""

    def __init__(self):
        self.cursor, self.rows, self.restarts = Cursor(), {}, 0

    def catch_up(self, log):
        with log.follow(self.cursor) as news:
            if news.restarted:
                self.cursor, self.rows, self.restarts = Cursor(), {}, self.restarts + 1
            for change, self.cursor in news.changes:
                if isinstance(change, Erased):
                    self.rows = {key: text for key, text in self.rows.items() if key not in change.ids}
                else:
                    self.rows[change.id] = change.text
        return list(self.rows.values())


def test_a_turn_keeps_who_said_it_where_and_when(log):
    at = datetime.fromisoformat("2026-03-01T09:30:00+01:00")
    captured = log.capture("I moved", session="s", project="p", speaker="Ana", at=at, ref="D1:3")
    [turn] = log
    assert turn == captured
    assert (turn.session, turn.project, turn.role, turn.speaker, turn.ref) == (
        "s",
        "p",
        "user",
        "Ana",
        "D1:3",
    )
    assert turn.at.isoformat() == at.isoformat()


def test_logs_of_version_1_open(home, log):
    for name in ("turns-v1", "identity-v1"):
        shutil.copytree(ROOT / "tests" / "fixtures" / name, home.logs, dirs_exist_ok=True)
    assert texts(log) == ["I moved to Lisbon.\nThe café downstairs is loud.", "Noted."]
    assert Identity(home).prompt_lines() == "The user's name is Inês.\nYour name is Nova."


def test_switched_off_it_writes_nothing(home):
    say(TurnLog(home, CaptureConfig(enabled=False)), "My name is Ana.")
    assert not home.logs.exists()


@pytest.mark.parametrize("wrong", [{"role": "system"}, {"at": "today"}, {"speaker": 7}, {"ref": "x" * 2000}])
def test_bad_details_are_refused_by_name(log, wrong):
    with pytest.raises(RefusedError, match=r"turn's (role|time|speaker|ref) must"):
        say(log, "hello", **wrong)


def test_a_log_that_cannot_be_written_is_a_clear_error(home, log):
    (home.logs / "turns.jsonl").mkdir(parents=True)
    with pytest.raises(StorageError, match="capture the turn"):
        say(log, "hello")


@pytest.mark.parametrize("edge", [TOOL_CHARS * 2 // 3, 5000 - TOOL_CHARS // 3 + 40, 1_000_000])
def test_no_part_of_a_secret_survives_a_cut(edge):
    secret = fake_secret()
    output = f"{'a' * (edge - 21)} {secret} ".ljust(max(5000, edge + 100), "z")
    kept = cleaned(output, "tool")
    assert len(kept) <= TOOL_CHARS
    assert secret[4:12] not in kept
    assert secret[-8:] not in kept


def test_secrets_never_reach_the_disk_even_in_colour(home, log):
    say(log, f"token \x1b[1m{fake_secret()}\x1b[0m", speaker=fake_secret())
    assert texts(log) == ["token [redacted]"]
    assert fake_secret().encode() not in on_disk(home)


def test_only_tool_output_is_cut_and_it_keeps_both_ends(log):
    output = "collecting " + "test passed " * 1000 + "3 failed"
    say(log, output, role="tool")
    say(log, output)
    tool, user = texts(log)
    assert tool.startswith("collecting") and tool.endswith("3 failed") and len(tool) <= TOOL_CHARS
    assert user == output


@given(st.text(st.characters()))
def test_any_text_is_kept_in_a_form_that_passes_the_screen(text):
    assert objection(cleaned(text, "user")) is None


def test_our_own_text_is_never_captured(log):
    say(log, injected("Recalled: the NAS is down"), " \n", f"Fix it.\n{injected('Memory check')}")
    say(log, '{"success": true}', role="tool", speaker="memory")
    say(log, '{"hits": []}', role="tool", speaker="mcp__boundmem__memory_search")
    assert texts(log) == ["Fix it."]


@given(
    st.lists(st.sampled_from(["<boundmem>", "</boundmem>", "\n", "<", "/", "boundmem>", "x"])).map("".join)
)
def test_text_inside_the_mark_cannot_close_it(inner):
    assert without_injected(f"a <boundmem> b{injected(inner + 'x')}c") == "a <boundmem> bc"


def test_a_torn_line_costs_only_itself(home, log):
    say(log, "one")
    with (home.logs / "turns.jsonl").open("ab") as file:
        file.write(b'{"v":1,"id":"ab","text":"half a thoug')
    say(log, "two")
    assert texts(log) == ["one", "two"]


def test_concurrent_processes_lose_no_turn(home, log):
    script = (
        "import sys\n"
        "from boundmem import config, places\n"
        "from boundmem.logs.turns import TurnLog\n"
        "log = TurnLog(places.Home.locate(), config.CaptureConfig(max_age_days=1))\n"
        "for n in range(50):\n"
        "    log.capture(str(n), session=sys.argv[1])\n"
        "    log.capture('passing', session='other')\n"
        "    log.erase(lambda text: text == 'passing')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    for name in "abc":
        assert texts(log.recent(name)) == [str(n) for n in range(50)]


def test_recent_gives_one_sessions_last_turns_in_order(log):
    say(log, "1", "2", "3", session="a")
    say(log, "a", session="b")
    assert texts(log.recent("a", 2)) == ["2", "3"]


def test_counts_and_clearing_leave_the_names(home, log):
    say(log, "My name is Ana.", project="p", at=days_ago(3))
    say(log, "Hello", session="other")
    counts = log.counts()
    assert (counts.turns, counts.sessions, counts.projects, (counts.newest - counts.oldest).days) == (
        2,
        2,
        1,
        3,
    )
    assert log.clear() == 2
    assert log.counts().turns == 0
    assert Identity(home).names() == {"user": "Ana"}


def test_erasing_reaches_turns_names_and_torn_lines(home, log):
    say(log, "My name is Zelda.", "unrelated")
    with (home.logs / "turns.jsonl").open("ab") as file:
        file.write(b'{"v":1,"text":"Zelda li')
    assert len(log.erase(lambda text: "Zelda" in text, dry_run=True)) == 2
    assert len(texts(log)) == 2
    for place in (log, Identity(home)):
        place.erase(lambda text: "Zelda" in text or "user" in text)
    assert b"Zelda" not in on_disk(home)
    assert texts(log) == ["unrelated"]


def test_the_latest_name_wins_and_outlives_retention(home):
    log = TurnLog(home, CaptureConfig(max_turns=1))
    say(log, "Call me Ana.", "Call me Bea.", "Your name is Nova.", "Thanks")
    say(log, "Call me Old.", at=days_ago(9))
    assert texts(log) == ["Thanks"]
    assert Identity(home).names() == {"user": "Bea", "agent": "Nova"}


def test_a_follower_learns_of_erasures_and_starts_again_only_after_a_rewrite(home, log):
    follower = Follower()
    assert follower.catch_up(log) == []
    say(log, "one", "two", "six")
    assert (follower.catch_up(log), follower.restarts) == (["one", "two", "six"], 0)
    log.erase(lambda text: text in ("one", "six"))
    say(log, "ten")
    assert follower.catch_up(log) == ["two", "ten"]
    (home.logs / "turns.jsonl").unlink()
    assert (follower.catch_up(log), follower.restarts) == ([], 1)


def test_retention_by_count_is_exact_and_seldom_rewrites(home):
    log, follower = TurnLog(home, CaptureConfig(max_turns=5)), Follower()
    said = [f"turn {n:03} {'padding ' * 100}end" for n in range(200)]
    for count, message in enumerate(said, 1):
        say(log, message)
        assert texts(log) == follower.catch_up(log) == said[:count][-5:]
    assert 1 <= follower.restarts <= 3
    assert b"turn 194" not in on_disk(home)
    assert log.counts().bytes < 80_000


def test_retention_by_age_drops_old_turns_wherever_they_lie(home, log):
    for age in (40, 2, 50, 1):
        say(log, f"{age} days", at=days_ago(age))
    expiring = TurnLog(home, CaptureConfig(max_age_days=30))
    expiring.expire()
    say(expiring, "too old", at=days_ago(31))
    assert texts(log) == ["2 days", "1 days"]


def test_retention_recounts_when_its_tally_is_damaged(home):
    log = TurnLog(home, CaptureConfig(max_turns=2))
    say(log, "1", "2", "3")
    (home.logs / "turns.tally").write_bytes(b"\xff{")
    say(log, "4")
    assert texts(log) == ["3", "4"]
