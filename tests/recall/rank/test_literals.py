import pytest

from boundmem import Memory
from boundmem.recall.rank.query import parse_query
from tests.support.basics import configure
from tests.support.recall import found, model_folders, say


@pytest.mark.parametrize(
    ("query", "literals"),
    [
        ("is `max_retries` set in src/app.py, or by getUser()?", ("max_retries", "src/app.py", "getuser")),
        ("Where is server A, and E4012's log?", ("A", "e4012")),
        ("A well-known thing I said, e.g. on 8 May 2023, didn't work.", ()),
        ("WHERE IS IT", ()),
    ],
)
def test_identifiers_and_labels_are_literal_but_words_and_dates_are_not(query, literals):
    assert parse_query(query).literals == literals


@pytest.mark.parametrize("mode", ["keyword", "semantic", "deep"])
@pytest.mark.parametrize(
    ("query", "fact", "sibling"),
    [
        (
            "order number 88213",
            "Order 88213 came with two chairs and the wrong rug.",
            "The order number is 88231.",
        ),
        (
            "What is error code E4012?",
            "Saw E4012 once while the printer was warming up; otherwise a quiet afternoon in the garden.",
            "Error code E4021 means the disk is full.",
        ),
        ("10.0.3.17", "Host 10.0.3.17 has 16 GB.", "Host 10.0.3.18 has 64 GB."),
        ("job_17_3", "I profiled job_17_3 and build 5 passed.", "I profiled job_17_45 and build 3 passed."),
        ("max_retries", "max_retries is set to 5.", "max_retry_delay is set to 20."),
        ("What is DB_PORT?", "DB_PORT is 5432.", "TEST_DB_PORT is 5433."),
        ("Where is server A?", "Server A is in Frankfurt.", "Server B is in Dublin."),
        ("What is the IT budget?", "The IT budget is 5000 euros.", "The HR budget is 9000 euros."),
    ],
)
def test_the_exact_identifier_ranks_before_a_later_one_like_it(home, mode, query, fact, sibling):
    memory = Memory.open(configure(home.root, recall={"mode": mode, **model_folders()}))
    say(memory, fact)
    say(memory, sibling)
    assert found(memory, query, mode=mode)[0] == fact
    assert [hit.text for hit in memory.session().recall(query)][:1] in ([fact], [])


@pytest.mark.parametrize("mode", ["keyword", "semantic"])
@pytest.mark.parametrize("asked", ["Why did job_17 fail?", "Look into job_17, it failed."])
def test_a_reply_is_about_the_identifier_of_its_prompt(home, mode, asked):
    memory = Memory.open(configure(home.root, recall={"mode": mode, **model_folders()}))
    reply = "It failed because the disk of the runner was full, so I pruned the old images."
    say(memory, asked).capture(reply, role="assistant")
    say(memory, "job_18 failed on a typo.")
    assert reply in found(memory, "why did job_17 fail?", mode=mode)[:2]
    assert reply in [hit.text for hit in memory.session().recall("why did job_17 fail?")]
