"""One table says how a new fact relates to an old one. `remember`, topics and claims all follow it."""

import pytest

from boundmem.language.compare import compare
from boundmem.language.gist import gist
from boundmem.notes.files import read_page
from boundmem.notes.notebook import Notebook
from boundmem.notes.topics import parse_topic
from tests.support.findings import relation

CORRECTS = [
    ("I hate semicolons.", "I like semicolons."),
    ("Lives in Porto.", "I live in Lisbon now."),
    ("Based in Porto.", "Based in Lisbon."),
    ("My editor is Vim.", "The user's editor is Helix."),
    ("The NAS is at 10.0.0.20.", "We moved the NAS to 10.0.0.21."),
    ("We use Postgres.", "We use MySQL."),
    ("Prefers tabs.", "I prefer spaces."),
    ("I like dark mode.", "I like light mode."),
    ("I like short answers.", "I prefer detailed answers."),
    ("Prefers tea over coffee.", "Prefers coffee."),
    ("Prefers pytest for tests.", "Prefers nose for tests."),
    ("Use single quotes.", "Use double quotes."),
    ("Uses http.", "Uses https."),
    ("Eats meat.", "I no longer eat meat."),
    ("Never commit without asking.", "Commit without asking."),
    ("Ich trinke Kaffee.", "Ich trinke keinen Kaffee."),
    ("Has 4 bays.", "Has 8 bays."),
    ("Has two cats.", "Has three cats."),
]
UNSURE = [
    ("Keyboard: split ortholinear", "Keyboard: plain office model"),
    ("My laptop is slow.", "My laptop is a ThinkPad."),
    ("I like French food.", "I like Italian food."),
    ("Deploys on Fridays.", "Deploys on Mondays."),
    ("Bay 1 holds a red disk.", "Bay 2 holds a red disk."),
    ("Config is in ~/Code.", "Config is in ~/code."),
    ("In Python, use ruff.", "In Go, use ruff."),
    ("Test command: make test", "Test command: pytest -q (because make is gone)"),
    ("Decision: deploys go out on Fridays.", "Decision: deploys go out on Mondays."),
    ("Version 2 has the docs.", "Version 3 breaks the docs."),
]
UNRELATED = [
    ("Never use npm.", "Never use yarn."),
    ("Prefers tabs in Go.", "Prefers tabs in Python."),
    ("Never rebase.", "Do not always rebase."),
    ("Prefers tabs.", "Prefers dark mode."),
    ("Prefers tabs in Go.", "Prefers spaces in Python."),
    ("Likes green tea.", "Likes black tea."),
    ("I like vim.", "I like emacs."),
    ("Is a doctor.", "Is vegetarian."),
    ("Marta lives in Faro.", "Marta is on holiday."),
    ("The NAS is at 10.0.0.20.", "The printer is at 10.0.0.21."),
    ("The NAS is at 10.0.0.20.", "The NAS is in the basement."),
    ("Lives in Porto.", "In Python, always use ruff."),
    ("Every PR needs a description.", "Every service needs a health check."),
    ("Every Friday, summarise the week.", "Every morning, summarise the mail."),
    ("A Makefile goes in every repo.", "A README goes in every repo."),
    ("Gotcha: the linter skips generated files.", "Gotcha: Docker needs sudo."),
    ("**Decision:** ship once a week, on Mondays.", "**Decision**: keep uploads outside the database."),
    ("shop: the docs live in the wiki.", "Shop: tests need a running Redis."),
]
SAME = [
    ("Prefers tabs.", "I prefer tabs"),
    ("I prefer tabs over spaces.", "The user prefers tabs."),
    ("Never force-push.", "Do not force-push."),
    ("I love tea.", "I like tea."),
]
TABLE = [
    (old, new, name)
    for name, pairs in {"corrects": CORRECTS, "unsure": UNSURE, "unrelated": UNRELATED, "same": SAME}.items()
    for old, new in pairs
]


@pytest.mark.parametrize(("old", "new", "expected"), TABLE)
def test_how_a_new_fact_relates_to_an_old_one(old, new, expected):
    assert compare(new, old).relation == expected


@pytest.mark.parametrize(("old", "new", "expected"), TABLE)
def test_remember_asks_about_a_correction_and_when_unsure(memory, old, new, expected):
    memory.apply([{"action": "add", "content": old}])
    outcomes = {"same": "duplicate", "corrects": "conflict", "unsure": "conflict", "unrelated": "saved"}
    assert memory.remember(new).outcome == outcomes[expected]


@pytest.mark.parametrize(("old", "new", "expected"), TABLE)
def test_a_topic_supersedes_only_what_is_corrected(folder, old, new, expected):
    notebook = Notebook(folder, "test", None)
    for text in (old, new):
        name = notebook.append("misc", text, "topic").name
    current = [claim.text for claim in parse_topic(name, read_page(folder, name)).current]
    assert current == {"same": [old], "corrects": [new]}.get(expected, [old, new])


@pytest.mark.parametrize(("old", "new", "expected"), TABLE)
def test_a_spoken_claim_replaces_only_what_it_corrects(old, new, expected):
    assert relation(old, new) in (
        "not found",
        *(["replaces"] if expected == "corrects" else ["same", "adds"]),
    )


@pytest.mark.parametrize("label", ["Note: ", "**Lesson:** ", "Project shop: "])
def test_a_label_that_two_statements_share_raises_no_doubt(label):
    statements = [pair for pair in UNRELATED if max(len(gist(text).words) for text in pair) > 3]
    assert len(statements) > 5
    assert {compare(label + new, label + old).relation for old, new in statements} == {"unrelated"}


def test_the_sentence_that_differs_is_named():
    assert compare("I live in Porto", "Name: Ana. Lives in Lisbon. Works at Acme.") == (
        "corrects",
        "Lives in Lisbon.",
    )


def test_a_topics_line_need_not_name_its_subject():
    assert compare("The NAS has 8 bays.", "Has 4 bays.", "nas").relation == "corrects"
    assert compare("Her sister lives in Faro.", "Lives in Porto.", "ana").relation != "corrects"
