import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from boundmem.logs.sessions.paging import PAGE_CHARS
from boundmem.logs.sessions.story import record, story, title
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from tests.support.basics import ROOT, run_cli

MARCH = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def work(memory, cwd, id, request, answer="It is fixed, in the cart.", day=0, origin=None):
    session, at = memory.session(cwd=cwd, id=id), MARCH + timedelta(days=day)
    session.capture(request, at=at, origin=origin)
    session.capture("Let me check the tests.", role="assistant", at=at)
    session.capture("2 failed", role="tool", speaker="Bash", argument="go test ./...", failed=True, at=at)
    session.capture("", role="tool", speaker="Edit", argument="src/cart.go", at=at)
    session.capture(answer, role="assistant", at=at)
    return session


def listed(*flags):
    return json.loads(run_cli("sessions", "--json", *flags).stdout)


def recent(memory, cwd):
    return memory.session(cwd=cwd).prompt.partition("## Recent sessions")[2].removesuffix("\n</boundmem>")


def test_sessions_are_listed_by_their_own_dates_and_filtered(memory, shop, tmp_path):
    work(memory, shop, "later", "Speed up the checkout", day=5)
    work(memory, shop, "imported", "## Fix the **cart** badge")
    work(memory, tmp_path, "elsewhere", "Write the thesis outline", day=2)
    assert [(one["id"], one["title"]) for one in listed()] == [
        ("later", "Speed up the checkout"),
        ("elsewhere", "Write the thesis outline"),
        ("imported", "Fix the cart badge"),
    ]
    assert datetime.fromisoformat(listed()[-1]["started"]) == MARCH
    assert [one["id"] for one in listed("--project", shop)] == ["later", "imported"]
    assert [one["id"] for one in listed("--since", "2026-03-05")] == ["later"]
    assert "python  shop" in run_cli("sessions").stdout
    assert run_cli("sessions", "--since", "soon").returncode == 2


def test_show_tells_the_work_without_narration_and_begins_with_the_hosts_summary(memory, shop):
    session = work(memory, shop, "abcdef-123456", "Fix the \x1b]0;title\x07cart badge")
    session.capture("The badge counted twice.", role="summary")
    shown = run_cli("sessions", "show", "abcdef").stdout
    parts = [
        "The badge counted twice.",
        "User: Fix",
        "Ran (failed): go test ./... → 2 failed",
        "Changed: src/cart.go",
        "Answer: It is fixed",
    ]
    assert [shown.index(part) for part in parts] == sorted(shown.index(part) for part in parts)
    assert "Let me check" not in shown
    assert "\x1b" not in shown
    told = json.loads(run_cli("sessions", "show", "abcdef", "--json").stdout)
    assert (told["record"], told["exchanges"][0]["files"]) == ("The badge counted twice.", ["src/cart.go"])


def test_an_unknown_or_ambiguous_id_is_refused(memory, shop):
    for id in ("0199aaaa-1", "0199aaaa-2"):
        work(memory, shop, id, "Fix the cart badge")
    for id, cause in (("0199", "0199aaaa-2"), ("%", "no session"), ("", "no session")):
        done = run_cli("sessions", "show", id)
        assert (done.returncode, cause in done.stderr) == (1, True)


def test_turns_of_format_1_are_grouped_into_sessions(home, folder):
    shutil.copytree(ROOT / "tests/fixtures/turns-v1", home.logs)
    turns = list(TurnLog(home, folder.config.capture))
    assert {one["id"] for one in listed()} == {turn.session for turn in turns}
    for turn in turns:
        assert turn.text[:40] in run_cli("sessions", "show", turn.session).stdout


def test_tool_calls_origins_and_summaries_are_read_as_they_were_stored(home):
    shutil.copytree(ROOT / "tests/fixtures/turns-work-v1", home.logs)
    told = json.loads(run_cli("sessions", "show", "s1", "--json").stdout)
    assert (told["host"], told["origin"], told["record"]) == ("codex", "script", "The badge counted twice.")
    [exchange] = told["exchanges"]
    assert exchange["commands"] == [{"command": "go test ./...", "failed": True, "output": "2 failed"}]
    assert (exchange["files"], exchange["answer"]) == (["src/cart.go"], "It is fixed.")


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("Implement the following plan:\n\n# Cache the cart query\n\n## Context", "Cache the cart query"),
        ("Please fix this:\n# TODO\nsum the rows", "Please fix this: TODO sum the rows"),
        ("Why does /home/ana/work/shop/cart.go fail?", "Why does …/cart.go fail?"),
        (
            "Read https://example.org/a/b/c/d and src/cart.go",
            "Read https://example.org/a/b/c/d and src/cart.go",
        ),
    ],
)
def test_a_title_spends_its_room_on_the_subject(request_text, expected):
    assert title([new_turn(request_text, session="s")]) == expected


def test_a_story_has_the_end_of_an_error_and_another_tools_notes_but_no_edit_that_was_retried():
    output = "ok pkg\n" * 90 + "FAIL cart"
    turns = [
        new_turn(output, session="s", role="tool", speaker="Bash", argument="make", failed=True),
        new_turn("Read it first", session="s", role="tool", speaker="Edit", argument="a.go", failed=True),
        new_turn("", session="s", role="tool", speaker="Edit", argument="a.go"),
        new_turn("Badge fixed", session="s", role="summary", speaker="claude-mem"),
    ]
    error, *rest = map(str, story(turns))
    assert error.endswith("FAIL cart")
    assert (rest, record(turns)) == (["Changed: a.go", "claude-mem: Badge fixed"], None)


def test_the_list_follows_what_is_erased_and_survives_its_index(memory, shop, home):
    work(memory, shop, "one", "Fix the cart badge")
    memory.session(id="two").capture("The locker code is zebra")
    assert len(listed()) == 2
    run_cli("forget", "zebra", "--yes")
    assert [one["id"] for one in listed()] == ["one"]
    shutil.rmtree(home.index)
    assert [one["id"] for one in listed()] == ["one"]


def test_open_reads_a_whole_session_in_bounded_pages(memory, shop):
    words = [f"word{number}" for number in range(3000)]
    work(memory, shop, "long", "Explain the cart", " ".join(words))
    work(memory, shop, "long", "Thanks, now the badge", "The badge is done.", day=1)
    reader, id, pages = memory.session(cwd=shop), "long", []
    while id:
        page = reader.call("memory_search", {"open": id})
        pages.append(page["text"])
        id = page.get("next")
    assert max(map(len, pages)) <= PAGE_CHARS
    assert [word for word in " ".join(pages).split() if word.startswith("word")] == words
    assert pages[-1].endswith("The badge is done.")


@pytest.mark.parametrize("hit", range(5, 10))
@pytest.mark.parametrize("padding", ["", " and more" * 2000])
def test_open_shows_a_hit_with_its_request_on_the_first_page(memory, shop, folder, hit, padding):
    work(memory, shop, "one", "Explain the cart", "It is a list.")
    work(memory, shop, "one", "Fix the badge" + padding, day=1)
    turn = list(TurnLog(folder.home, folder.config.capture))[hit]
    text = memory.session().call("memory_search", {"open": turn.id})["text"]
    assert "Fix the badge" in text
    assert (turn.text or turn.argument)[:100] in text
    assert "It is a list." not in text


def test_open_refuses_an_unknown_id(memory):
    assert "no session" in memory.session().call("memory_search", {"open": "nothing"})["error"]


def test_the_prompt_says_what_was_asked_and_where_it_ended(memory, shop, tmp_path):
    work(memory, shop, "new", "Speed up the checkout", "Done!\n```go\ncode\n```\nThe query is cached.", day=5)
    work(memory, shop, "old", "Fix the cart badge")
    work(memory, shop, "cron", "Write the nightly report", day=6, origin="script")
    work(memory, shop, "wrong-clock", "Plan the far future", day=40_000)
    work(memory, tmp_path, "elsewhere", "Write the thesis outline", day=7)
    assert recent(memory, shop).splitlines()[1:] == [
        "- 2026-03-06 (python, session new): Asked: Speed up the checkout | Ended: The query is cached. "
        "| Changed: cart.go",
        "- 2026-03-01 (python, session old): Asked: Fix the cart badge | Ended: It is fixed, in the cart.",
    ]


def test_an_answer_in_markdown_reads_as_prose_on_its_line(memory, shop):
    answer = "## Summary\n\n**Changes:**\n1. Cached the query of the cart\n- Added a test for it\n"
    work(memory, shop, "one", "Speed up the checkout", answer)
    assert "Ended: Cached the query of the cart; Added a test for it |" in recent(memory, shop)


def test_an_interrupted_session_says_where_it_stopped(memory, shop):
    session = work(memory, shop, "one", "Fix the cart badge")
    session.capture("Now make the linter pass too")
    session.capture("3 errors", role="tool", speaker="Bash", argument="make lint", failed=True)
    said = "Last asked: Now make the linter pass too | Stopped unanswered at: Bash make lint (failed)"
    assert said in recent(memory, shop)


@pytest.mark.parametrize(("length", "shown"), [(1, "65432"), (40, "654")])
def test_the_prompt_has_the_last_five_sessions_or_as_many_as_fit(memory, shop, length, shown):
    for day in range(7):
        first, last, answer = (
            f"{verb} part{day} of {'the cart ' * length}" for verb in ("Fix", "Test", "Did")
        )
        session = work(memory, shop, f"s{day}", first, day=day)
        session.capture(last)
        session.capture(answer, "assistant")
    assert "".join(re.findall(r"session s(\d)", recent(memory, shop))) == shown
