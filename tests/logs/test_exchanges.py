import pytest

from boundmem import RefusedError
from boundmem.config import CaptureConfig
from boundmem.logs.exchanges import exchanges
from boundmem.logs.turns import TurnLog
from tests.support.basics import fake_secret


@pytest.fixture
def log(home):
    return TurnLog(home, CaptureConfig())


def test_an_exchange_has_its_request_work_and_answer_but_no_narration(memory, log):
    session = memory.session()
    session.capture("Fix the build")
    session.capture("Let me look.", role="assistant")
    session.capture("no such file", role="tool", speaker="Bash", argument="make", failed=True)
    session.capture("", role="tool", speaker="Edit", argument="Makefile")
    session.capture("no match", role="tool", speaker="Edit", argument="main.c", failed=True)
    session.capture("", role="tool", speaker="Read", argument="README.md")
    session.capture("The path was wrong.", role="assistant")
    session.capture("The build was fixed.", role="summary")
    session.capture("Now the docs")
    session.capture("Let me read them.", role="assistant")
    session.capture("", role="tool", speaker="Read", argument="docs/a.md")
    fixed, interrupted = exchanges(log)
    assert (fixed.request.text, fixed.answer.text) == ("Fix the build", "The path was wrong.")
    assert [(turn.argument, turn.failed) for turn in fixed.commands] == [("make", True)]
    assert fixed.files == ["Makefile"]
    assert interrupted.answer is None


def test_a_command_is_redacted_like_any_text(memory, home):
    memory.session().capture("", role="tool", speaker="Bash", argument=f"gh auth {fake_secret()}")
    logged = (home.root / "logs/turns.jsonl").read_text()
    assert "gh auth" in logged
    assert fake_secret() not in logged


def test_each_turn_keeps_its_origin_and_a_hosts_text_is_never_the_users(memory, log):
    session = memory.session()
    for origin in (None, "script", "guest", "host"):
        session.capture("Hello", origin=origin)
    session.capture("Hello", role="assistant", origin="script")
    assert [(turn.origin, turn.by_person) for turn in log] == [
        ("person", True),
        ("script", False),
        ("guest", False),
        ("agent", False),
    ]
    with pytest.raises(RefusedError, match="origin must be"):
        session.capture("Hello", origin="cat")
