from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from boundmem.claims.lookup import project_claims
from tests.support.findings import converse

OLD, NEW = "The NAS is at 10.0.0.20.", "We moved the NAS to 10.0.0.21."
pytestmark = pytest.mark.usefixtures("patient")


@pytest.mark.parametrize("sessions", [1, 2])
def test_a_claim_in_a_prompt_carries_its_date(memory, tmp_path, sessions):
    for _ in range(sessions):
        converse(memory, OLD, cwd=tmp_path, at=datetime(2025, 3, 4, 12, tzinfo=UTC))
    prompt = memory.session(cwd=tmp_path).prompt
    assert (prompt.count(OLD), prompt.count(f"{OLD} (2025-03-04)")) == (1, 1)


@pytest.mark.parametrize("sessions", [1, 2], ids=["in a checkpoint", "in a topic"])
@pytest.mark.parametrize(
    ("old", "new", "later"),
    [(3652, 0, 1), (30, 0, 40), (0.25, 0, 1), (0, -3652, 1)],
    ids=["years ahead", "a month ahead", "hours ahead", "behind"],
)
def test_the_fact_said_last_holds_whatever_the_clock_showed(
    memory, folder, tmp_path, sessions, old, new, later
):
    start = datetime.now(UTC)
    with time_machine.travel(start + timedelta(days=old)):
        for _ in range(sessions):
            converse(memory, OLD, cwd=tmp_path)
    with time_machine.travel(start + timedelta(days=new)):
        converse(memory, NEW, cwd=tmp_path)
    for day in (new + 0.01, later):
        with time_machine.travel(start + timedelta(days=day)):
            assert [
                claim.latest.reading.text
                for claim in project_claims(folder, memory.session(cwd=tmp_path).project)
            ] == [NEW]


@pytest.mark.parametrize(("old", "new"), [(3652, 0), (0.25, 0)], ids=["years ahead", "hours ahead"])
def test_a_search_puts_the_turn_said_last_first(memory, old, new):
    start = datetime.now(UTC)
    for day, text in ((old, OLD), (new, NEW)):
        with time_machine.travel(start + timedelta(days=day)):
            memory.session().capture(text)
    with time_machine.travel(start + timedelta(days=1)):
        turns = [hit.text for hit in memory.search("the NAS is at") if hit.kind == "turn"]
    assert turns == [NEW, OLD]
