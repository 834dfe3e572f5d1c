import time

import pytest
from msgspec.structs import replace

from boundmem.claims.extraction import findings_in
from boundmem.claims.mentions import found_mentions
from boundmem.logs.checkpoints.log import Checkpoint
from boundmem.logs.turn import new_turn
from tests.support.findings import cases, kinds, mentions, relation

TUNED = cases("tuned")


@pytest.mark.parametrize("case", TUNED["messages"], ids=lambda case: case["text"][:40])
def test_a_message_gives_the_findings_that_it_holds(case):
    assert kinds(case["text"]) == case["kinds"]


@pytest.mark.parametrize("case", TUNED["pairs"], ids=lambda case: case["newer"][:40])
def test_a_later_claim_repeats_replaces_or_adds(case):
    assert relation(case["older"], case["newer"]) == case["relation"]


def test_the_agent_gives_only_decisions_and_a_tool_nothing():
    text = "The NAS is at 10.0.0.20. I prefer tabs. We decided to use Redis for the queue."
    assert [(one.kind, one.by) for one in mentions(text, "assistant")] == [("decision", "agent")]
    assert kinds(text, "tool") == []


def test_only_the_first_paragraph_of_a_long_message_is_the_users():
    article = "A paragraph about nothing much at all. " * 60
    assert [one.reading.text for one in mentions(f"I prefer tabs.\n\n{article}I live in Oslo.")] == [
        "I prefer tabs."
    ]


def test_https_is_not_http():
    assert relation("Let's use http for the API.", "Let's use https for the API.") == "replaces"


@pytest.mark.parametrize(
    "piece", ["a ", "<a>", "'x ", "ok, ", "the a ", "to a, ", '"', "“", "this ", "a\n", "1. "]
)
def test_a_huge_repetitive_message_does_not_stall_the_rules(piece):
    started = time.process_time()
    for size in (290, 1400, 200_000):
        assert kinds(piece * (size // len(piece))) == []
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    "text",
    [
        "I'd rather not run the tests now.",
        "I'd rather not commit yet.",
        "I'd rather not touch the parser.",
        "I'd prefer a map here.",
        "I'd rather wait.",
        "I'd rather not merge before lunch.",
        "My PR is Ready.",
        "My feeling is Claude forgot.",
        "I prefer to skip the linter now.",
        "Always skip the tests for this fix.",
        "Always answer in French in this chat.",
        "Never rebase on that branch.",
        "Never push while we debug.",
        "Always squash for PR 482.",
        "Always be brief for the next hour.",
        "For now:\n- Always skip the linter",
        "Never do that again.",
        "Always use the staging db for the demo.",
        "Always use the test card for my presentation, please.",
        "Never restart the server during the demo.",
        "Always answer in French for the rest of the chat.",
        "Always log verbosely while debugging the crash.",
        "Always use the old API till Friday.",
        "Always skip CI while I'm testing.",
        "Never delete them.",
        "I prefer the blue one.",
        "For this fix, I prefer a map.",
        "I like option 3, 2.",
        "I really like the summary.",
        "Let's use a mock for this case.",
        "The CalculatedAt timestamp uses time.Now().",
        "To something that just mentions that there is another session that is active, and then go on.",
    ],
)
def test_what_is_said_for_the_moment_is_no_claim(text):
    assert kinds(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "I'd rather use pnpm than npm.",
        "I'd rather always run the tests.",
        "Remember this:\nNever push to main.",
        "I prefer spaces now.",
        "I prefer dark mode these days.",
        "From now on, skip the slow tests.",
        "Always run the tests in this repo.",
        "Always use tabs for the Makefiles.",
        "Always use uv for the whole project.",
        "From now on, use pnpm for the frontend.",
        "I prefer a dark theme for the terminal.",
        "Never commit code that fails the linter.",
        'Never write "this is" in a docstring.',
        "My favourite editor is Zed now.",
    ],
)
def test_a_lasting_preference_is_one(text):
    assert kinds(text) == ["preference"]


def test_a_stored_finding_for_the_moment_is_no_claim():
    turn = new_turn("Always run the tests.", session="s")
    stored = replace(findings_in([turn])[0], text="Always skip the tests for this fix.")
    assert not list(found_mentions(Checkpoint(v=1, session="s", at=turn.at, turns=(), findings=(stored,))))


@pytest.mark.parametrize(
    ("older", "newer", "expected"),
    [
        ("My editor is Kate.", "My current editor is Zed.", "replaces"),
        ("My current shell is bash.", "These days my shell is fish.", "replaces"),
        ("My editor is Kate.", "Now my editor is Zed.", "replaces"),
        ("My editor is Kate.", "I switched my editor to Zed.", "replaces"),
        ("My editor is Kate.", "Zed is my editor now.", "replaces"),
        ("My boss is Karl.", "My new boss is Ana.", "replaces"),
        ("My terminal is Kitty.", "My new terminal is Ghostty.", "replaces"),
        ("My laptop is a ThinkPad.", "My current laptop is a Framework.", "replaces"),
        ("Ana's employer is Acme.", "Ana's current employer is Initech.", "replaces"),
        ("The NAS is at 10.0.0.20.", "No wait, the NAS is 10.0.0.21 now.", "replaces"),
        ("The NAS is at 10.0.0.20.", "No wait, the NAS is .21 now.", "replaces"),
        ("The NAS is at .20.", "Oops, I meant the NAS is at .21.", "replaces"),
        ("My boss is Karl.", "My current boss is Karl.", "same"),
        ("My editor is Kate.", "My video editor is Kdenlive.", "adds"),
        ("My editor is Kate.", "My current browser is Firefox.", "adds"),
        ("My work laptop is a Dell.", "My new home laptop is a Framework.", "adds"),
        ("The NAS is in the basement.", "The NAS is .21 now.", "adds"),
        ("My friend is Ana.", "My new friend is Eva.", "not found"),
        ("My editor is Zed.", "My old editor is Kate.", "not found"),
    ],
)
def test_a_later_value_replaces_an_earlier_one_and_look_alikes_stay(older, newer, expected):
    assert relation(older, newer) == expected


def test_a_procedure_runs_past_an_abbreviation_and_ends_with_its_last_step():
    text = "To deploy the site, ask Dr. Lee. Then run rsync. The weather is fine."
    (steps,) = (one.steps for one in findings_in([new_turn(text, session="s")]) if one.steps)
    assert list(steps) == ["ask Dr. Lee", "run rsync"]
