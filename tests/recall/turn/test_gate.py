"""When per-turn recall speaks in a young home, where every word is rare."""

import random
import re
from datetime import datetime, timedelta

import pytest

from tests.support.recall import say

PORT = "The staging database listens on port 5433."
OWNER = "Marta owns the billing service, ask her before changing invoices"
EXCHANGES = [
    (PORT, "Got it, I'll use 5433 for staging."),
    (OWNER, "Noted, I will check with Marta first."),
    ("Can you fix the failing test?", "Fixed: the discount was applied twice."),
    ("Write a function that validates email addresses", "Here it is."),
    ("Update the README with the steps", "Updated, it has a section on them."),
    ("We picked Redis because we need sorted sets", "That makes sense."),
]


@pytest.fixture
def young(memory):
    session = memory.session()
    for prompt, reply in EXCHANGES:
        session.capture(prompt)
        session.capture(reply, role="assistant")
    return memory


def recalled(memory, prompt):
    return [hit.text for hit in memory.session().recall(prompt)]


@pytest.mark.parametrize(
    "prompt",
    [
        "I've been away for a couple of weeks and totally forgot: which port does the staging database use?",
        "Connect to the staging database and list the tables",
        "Before lunch with the auditors from Oslo, dump the staging database",
    ],
)
def test_one_clause_of_a_sentence_is_enough(young, prompt):
    assert recalled(young, prompt)[0] == PORT


@pytest.mark.parametrize(
    "prompt",
    [
        "Can you fix the typo?",
        "Update the changelog",
        "Write a function that reverses a string",
        "That makes sense",
    ],
)
def test_words_that_any_task_has_are_no_match(young, prompt):
    assert recalled(young, prompt) == []


def test_half_of_a_question_is_no_match(young):
    assert (
        recalled(
            young, "Which conference did Oskar from Tallinn attend with Ingrid and the staging database team?"
        )
        == []
    )


def test_a_reply_does_not_push_out_the_statement_that_it_acknowledges(young):
    assert OWNER in recalled(young, "Who is Marta?")


@pytest.mark.parametrize(
    ("said", "asked", "unrelated"),
    [
        ("L'équipe déploie le mardi", "Quand est-ce que l'équipe déploie ?", "Où est le chat ?"),
        ("El servidor está en Madrid", "¿Y dónde es que está el servidor?", "¿Dónde está el gato?"),
        ("배포는 금요일에 하지 않습니다", "배포는 언제 하나요?", "고양이는 언제 자나요?"),
        ("我的猫叫小白", "我的猫叫什么名字？", "我的车是什么颜色？"),
        ("我们使用Redis做缓存", "缓存用什么？", "我们什么时候吃饭？"),
    ],
)
def test_the_small_words_of_other_languages_neither_hide_nor_make_a_match(memory, said, asked, unrelated):
    say(memory, said)
    assert recalled(memory, asked) == [said]
    assert recalled(memory, unrelated) == []


def test_a_question_that_names_only_a_day_gets_that_day(memory):
    now = datetime.now().astimezone()
    for days, text in enumerate(["We renamed the invoice tables", "We rewrote the parser", "We set up CI"]):
        say(memory, text, at=now - timedelta(days=days))
    assert recalled(memory, "what did we do yesterday") == ["We rewrote the parser"]
    for prompt in ("what was the weather yesterday?", "ok, yesterday", "can you fix this today?"):
        assert recalled(memory, prompt) == []


@pytest.fixture
def grown(young):
    chance = random.Random(0)
    chatter = ["cache", "queue", "worker", "deploy", "retry", "index", "schema", "token", "branch", "merge"]
    say(young, *(" ".join(chance.choices(chatter, k=9)) for _ in range(150)))
    say(young, "The export job writes its archive to the cold bucket every night")
    return young


def test_a_follow_up_in_the_words_of_the_work_at_hand_gets_nothing(grown):
    prompt = "make the export job compress its archive"
    working = say(grown, "The export job is slow").start()
    working.capture("It builds the archive in memory.", role="assistant")
    assert working.recall(prompt) == []
    assert "cold bucket" in recalled(grown, prompt)[0]


@pytest.mark.parametrize("is_captured_first", [True, False])
def test_a_new_subject_in_a_running_session_gets_its_line_even_as_a_task(grown, is_captured_first):
    prompt = "Connect to the staging database"
    working = say(grown, "The export job is slow", *[prompt] * is_captured_first)
    assert [hit.text for hit in working.recall(prompt)][:1] == [PORT]


def test_all_that_is_given_stays_under_1200_characters_and_points_to_the_rest(memory):
    for number in range(8):
        say(memory, f"The staging database port is 543{number}, " + "and there is more to say of it " * 30)
    given = memory.session().begin_turn("which port does the staging database use?")
    assert 900 < len(given) <= 1200
    id = re.search(r"memory_search, open (\w+)", given)[1]
    assert memory.session().call("memory_search", {"open": id})["text"].count("more to say") == 30


@pytest.mark.parametrize("place", ["the store", "another project", "the same project"])
def test_an_old_value_is_never_quoted_without_the_newer_one(memory, tmp_path, place):
    here, there = tmp_path / "here", tmp_path / "there"
    here.mkdir()
    there.mkdir()
    say(memory, "The NAS is at 10.0.0.20.", cwd=here).capture(
        "Noted: the NAS is at 10.0.0.20.", role="assistant"
    )
    if place == "the store":
        memory.apply([{"action": "add", "content": "The NAS is at 10.0.0.21."}])
    else:
        say(memory, "We moved the NAS to 10.0.0.21.", cwd=there if place == "another project" else here)
    given = memory.session(cwd=here).start().context("What is the address of the NAS?")
    assert "10.0.0.21" in given or (place != "the same project" and "10.0.0.20" not in given)


def test_the_same_question_about_another_thing_is_new(grown):
    say(grown, "The reporting database listens on port 6000.")
    asking = say(grown, "Which port does the staging database listen on?")
    hits = asking.recall("Which port does the reporting database listen on?")
    assert [hit.text for hit in hits] == ["The reporting database listens on port 6000."]


def test_the_passage_with_all_of_the_words_is_given_among_many_like_questions(grown):
    say(grown, "The ledger module listens on port 7410.")
    for number in range(3):
        session = grown.session()
        for name in "abcde":
            session.capture(f"Which port does the {name}{number} module listen on?")
            session.capture(
                f"That is set in the deployment chart {name}, with the rest of them.", role="assistant"
            )
    assert "7410" in recalled(grown, "Which port does the ledger module listen on?")[0]
