import pytest

from boundmem import Memory
from tests.support.basics import cases
from tests.support.recall import capture_all, found, say

FACT = "The staging database listens on port 5433."
QUESTION = "Which port does the staging database listen on?"


@pytest.mark.parametrize(
    "later",
    [
        "Actually the staging database moved to 6000.",
        "Staging moved to 6000.",
        "The staging database listens on port 6000.",
        "The staging database port is now 6000.",
        "We no longer use 5433 for staging, it's 6000.",
        "Correction: the port for staging is 6000, not 5433.",
    ],
)
def test_a_correction_ranks_first_and_the_fact_second(memory, later):
    say(memory, FACT)
    say(memory, later)
    hits = memory.search(QUESTION)
    assert [hit.text for hit in hits] == [later, FACT]
    assert hits[0].score >= hits[1].score
    assert memory.session().recall(QUESTION)[0].text == later


@pytest.mark.parametrize(
    "later",
    [
        "The production database moved to port 6000.",
        "The production database listens on port 6000.",
        "Did the staging database move to another port?",
        "I moved my desk.",
    ],
)
def test_a_change_to_something_else_is_no_correction(memory, later):
    say(memory, FACT)
    say(memory, later)
    assert found(memory, QUESTION)[0] == FACT


def test_a_fact_taken_back_at_once_needs_no_shared_word(memory):
    session = say(memory, FACT)
    session.capture("I will use that.", role="assistant")
    session.capture("no wait, 6000")
    assert found(memory, QUESTION)[0] == memory.session().recall(QUESTION)[0].text == "no wait, 6000"


def test_the_last_of_several_corrections_wins(memory):
    for text in (FACT, "The staging database moved to port 6000.", "The staging database is now on 7000."):
        say(memory, text)
    assert "7000" in found(memory, QUESTION)[0]


def test_a_question_about_the_past_gets_the_fact_as_it_was(memory):
    say(memory, FACT)
    say(memory, "Staging moved to 6000.")
    assert found(memory, "Which port did the staging database originally listen on?")[0] == FACT


@pytest.mark.parametrize(
    ("question", "fact", "later"),
    [
        (
            "What tyre pressure for the gravel bike?",
            "Tyre pressures: road bike 80 psi, gravel bike 40 psi, cargo bike 55 psi.",
            "Went tubeless on the gravel bike, so it takes just 32 psi.",
        ),
        (
            "Where do the Linux builds go?",
            "Linux builds go to Kettle.",
            "Linux builds go to Cauldron, the big box in the hall cupboard.",
        ),
        (
            "Which port is the admin console on?",
            "The admin console should listen on port 7430.",
            "The monitoring agent has claimed 7430, so put the admin console on 7435.",
        ),
    ],
)
def test_another_value_corrects_without_a_word_of_change(memory, question, fact, later):
    say(memory, fact)
    say(memory, later)
    assert found(memory, question) == [later, fact]


@pytest.mark.parametrize(
    "form",
    [
        "The timeout for service {} is {} seconds.",
        "Timeout of {}: {} s",
        "The {} service has a timeout of {} seconds.",
        "Service timeout is {1} seconds for {0}.",
    ],
)
@pytest.mark.parametrize("names", [("billing", "orders", "mail"), ("17", "18", "19")])
def test_of_facts_that_differ_in_one_word_none_corrects_another(memory, form, names):
    facts = {name: form.format(name, 300 + number) for number, name in enumerate(names)}
    for fact in facts.values():
        say(memory, fact)
    assert {name: found(memory, f"What is the timeout for service {name}?")[0] for name in names} == facts


@pytest.mark.parametrize(
    ("question", "fact", "sibling"),
    [
        ("How much iron does Ana take?", "Ana takes 10 mg of iron.", "Bo now takes 20 mg of iron."),
        ("Which port does staging use?", "Staging uses port 5433.", "Production now uses port 6000."),
        ("Which Node does the frontend use?", "The frontend uses Node 20.", "The backend now uses Node 22."),
    ],
)
def test_a_sibling_that_now_does_otherwise_is_no_correction(memory, question, fact, sibling):
    say(memory, fact)
    say(memory, sibling)
    assert found(memory, question) == [fact, sibling]


def test_a_question_about_the_past_gets_the_fact_even_if_its_correction_matches_as_well(memory):
    question, fact = "When did we originally deploy?", "We deploy on Tuesdays."
    say(memory, fact)
    say(memory, "Actually we deploy on Thursdays now, not Tuesdays.")
    assert found(memory, question)[0] == memory.session().recall(question)[0].text == fact


@pytest.mark.parametrize(
    "aside",
    [
        "Sorry, I was away for 10 minutes",
        "Actually the meeting moved to 3pm",
        "Actually I need 2 reviewers on this PR",
        "Actually the staging database moved to port 6000",
    ],
)
@pytest.mark.parametrize("question", ["logs", "How long are logs kept?"])
def test_taking_back_something_else_leaves_the_fact_first(memory, question, aside):
    fact = "Logs are kept for 30 days"
    session = say(memory, fact)
    session.capture("Understood.", role="assistant")
    session.capture(aside)
    assert found(memory, question)[0] == memory.session().recall(question)[0].text == fact


def test_a_correction_is_found_by_the_old_value_alone(memory):
    say(memory, "My favourite editor is Vim.")
    say(memory, "I switched from Vim to Zed.")
    assert memory.session().recall("What is my favourite editor?")[0].text == "I switched from Vim to Zed."


def test_an_old_value_is_not_quoted_when_the_new_one_is_in_another_project_or_in_context(memory, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    here.mkdir()
    there.mkdir()
    say(memory, "The default editor is Vim.", cwd=here)
    say(memory, "I switched from Vim to Emacs.", cwd=there)
    session = say(memory, "I switched from Vim to Zed.", cwd=here)
    assert session.recall("What is the default editor?") == []


def test_a_doubtful_correction_is_quoted_after_the_fact(memory):
    fact, later = "The default branch is master.", "master is now called main."
    say(memory, fact)
    say(memory, later)
    assert [hit.text for hit in memory.session().recall("What is the default branch?")] == [fact, later]


def test_the_order_does_not_depend_on_the_limit(memory):
    coding = cases("coding/game")
    capture_all(memory, coding["turns"])
    for asked in coding["questions"]:
        if asked["kind"] == "correction":
            assert found(memory, asked["question"], limit=1) == found(memory, asked["question"], limit=20)[:1]


def test_a_long_turn_is_one_hit_even_if_it_corrects_itself(memory):
    text = f"The default editor is Vim. {'Then we spoke of other matters. ' * 25}I switched from Vim to Zed."
    say(memory, text)
    assert found(memory, "What is the default editor?") == [text]


def test_a_repeat_that_adds_nothing_is_no_correction(memory):
    fact = "The default branch was renamed to master."
    say(memory, fact, role="assistant")
    say(memory, "Renamed to master!")
    assert found(memory, "What is the default branch?") == [fact]


@pytest.mark.parametrize("row", cases("corrections")["facts"], ids=lambda row: row["question"])
def test_recall_never_gives_a_fact_without_its_correction(tmp_path, row):
    for number, later in enumerate(row["corrections"]):
        memory = Memory.open(tmp_path / str(number))
        say(memory, row["fact"])
        say(memory, later)
        given = [hit.text for hit in memory.session().recall(row["question"])]
        assert later in given or row["fact"] not in given
