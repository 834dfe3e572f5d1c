import pytest

from boundmem import Memory
from boundmem.recall.turn.answers import check_answer
from tests.support.basics import configure, fake_secret

RECALLED = "2026-03-01 user: the staging database moved to the second rack after the flood in March"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "Run:\n```sh\nls\n```\nDone.",
        "````md\n```py\nx = 1\n````",
        "Inline ```code``` needs no closing line.",
        "```code``` at the start of a line",
        '1. Save this:\n   ```json\n   {"a": 1}\n   ```',
        '> ```json\n> {"a": 1}\n> ```',
        '```json\n{"a": 1}\n{"a": 2}\n```',
        '```jsonc\n{"a": 1} // why\n```',
        '{"a": [1, 2]}',
        "[The docs](https://example.org) explain {this}.",
        "It is on the second rack now.",
    ],
)
def test_a_sound_answer_gets_no_warning(answer):
    assert check_answer(answer, "Where is it? I forgot.", [RECALLED]) == []


@pytest.mark.parametrize(
    ("answer", "warning"),
    [
        ("Run:\n```sh\nls", "fence on line 2 is never closed"),
        ("~~~\nls\n```", "fence on line 1 is never closed"),
        ('Here:\n```json\n{\n  "a": yes\n}\n```', "JSON is invalid on line 4"),
        ('{"a": 1', "JSON is invalid on line 1"),
        ("The staging database moved to the second rack, after the flood in March.", "word for word"),
    ],
)
def test_each_fault_gets_one_warning(answer, warning):
    [found] = check_answer(answer, recalled=[RECALLED])
    assert warning in found


def test_entities_of_the_question_that_the_answer_lacks_are_named():
    question = "Does `parse()` in src/config.py call load_file or readAll on Windows?\n```\nOther_Name\n```"
    assert check_answer("parse in config.py calls readall.", question) == [
        "The answer does not mention load_file, Windows from the question."
    ]


@pytest.mark.parametrize(
    "question",
    [
        "Hi Nova, what is 2+2?",
        "hey there ChatGPT what is 2+2?",
        "Good morning, Nova Prime! What is 2+2?",
        "That helped. Thank you Nova. What is 2+2?",
        "OK Nova, what is 2+2?",
        "So, Nova, what is 2+2?",
        "What is 2+2, Nova?",
        "ChatGPT, what is 2+2?",
        "Hola Inês, cuánto es 2+2?",
        "Hi, I'm Ana. What is 2+2?",
        "My name is Ana Silva, what is 2+2?\nThanks, Ana",
    ],
)
def test_whoever_is_greeted_or_speaks_need_not_be_named(question):
    assert check_answer("4", question) == []


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("Hi Nova, does it run on Windows?", "Windows"),
        ("Does it run on Linux, Windows?", "Linux, Windows"),
        ("OK README.md is next.", "README.md"),
        ("Thanks, load_file works?", "load_file"),
    ],
)
def test_a_greeting_hides_no_other_name(question, missing):
    assert check_answer("Yes.", question) == [f"The answer does not mention {missing} from the question."]


@pytest.mark.parametrize(
    "question",
    [
        "Can You Help Me With This?",
        "CAN YOU SORT THESE NUMBERS?",
        "How to Fix a Broken Pipe",
        "Calculate Average Monthly Rainfall Totals",
        "Quick Question About Sorting\nis it stable?",
        "can You do This for me, and do NOT guess PLEASE",
    ],
)
def test_capitals_of_style_or_emphasis_make_no_names(question):
    assert check_answer("Sure.", question) == []


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("Can You Fix src/auth.py And MAX_SIZE In `Cart`?", "src/auth.py, MAX_SIZE, Cart"),
        ("Please Help Me. Does it run on Windows?", "Windows"),
        ("Is Paris in France?", "Paris, France"),
        ("Compare Postgres and Redis", "Postgres, Redis"),
        ("Did you ask Will?", "Will"),
    ],
)
def test_real_names_count_beside_such_capitals(question, missing):
    assert check_answer("Sure.", question) == [f"The answer does not mention {missing} from the question."]


def test_a_warning_repeats_no_secret():
    [warning] = check_answer("No.", f"Is `{fake_secret()}` valid?")
    assert fake_secret() not in warning


ASKED = "What does src/auth.py do?"
LACKS = "The answer does not mention src/auth.py from the question."


@pytest.fixture
def session(home):
    with Memory.open(configure(home.root, recall={"answerChecks": True})).session() as session:
        session.context(ASKED)
        session.capture(ASKED)
        yield session


def play(session, *messages, watching=False, **options):
    """Assistant messages, with a tool's result between them."""
    for number, message in enumerate(messages):
        if number:
            session.capture("def login(): ...", role="tool", speaker="read")
        session.capture(message, role="assistant", **options)
        if watching:
            list(session.notices)


@pytest.mark.parametrize(
    "messages", [("One file to read.", "src/auth.py logs in."), ("Reading src/auth.py.", "It logs in.")]
)
def test_a_turns_messages_are_one_answer(session, messages):
    play(session, *messages)
    assert session.notices == []


@pytest.mark.parametrize("opening", ["Let me look.", "Sure! I’ll read it first.", "Checking the file:"])
def test_an_announcement_is_no_answer_to_a_host_that_reads_notices_after_each_call(session, opening):
    play(session, opening, "src/auth.py logs in.", watching=True)
    assert session.notices == []


def test_a_host_can_say_that_more_follows(session):
    play(session, "One file to read.", watching=True, final=False)
    play(session, "src/auth.py logs in.", final=True)
    assert session.notices == []


def test_a_whole_answer_that_lacks_a_name_is_warned_of_once(session):
    play(session, "Let me look.", "It logs in.", "That is all. Let me know if you want more.", watching=True)
    session.close()
    assert session.notices == [LACKS]


@pytest.mark.parametrize("answer", ["It logs in.", "I'll pass."])
@pytest.mark.parametrize(
    "end", [lambda s: s.context("Thanks"), lambda s: s.capture("Ok"), lambda s: s.close()]
)
def test_the_end_of_a_turn_checks_its_answer_against_its_own_question(session, answer, end):
    play(session, answer)
    end(session)
    assert session.notices == [LACKS]


def test_a_turn_that_was_broken_off_has_no_answer(session):
    play(session, "One file to read.")
    session.capture("def login(): ...", role="tool")
    session.context("Never mind.")
    assert session.notices == []


def test_a_turn_that_is_captured_late_is_checked_against_its_own_question(session):
    session.context("And src/cart.py?")
    session.capture(ASKED)
    play(session, "src/auth.py logs in.")
    assert session.notices == []


def test_json_is_checked_also_after_an_announcement(session):
    play(session, "Let me read src/auth.py.", '{"does": ')
    [warning] = session.notices
    assert "JSON is invalid on line 1" in warning
