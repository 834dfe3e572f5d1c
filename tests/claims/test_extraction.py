import time

import pytest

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
