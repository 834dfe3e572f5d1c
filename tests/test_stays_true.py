"""A value that the person has corrected does not reach a model alone, in the prompt or beside a turn."""

import re
from datetime import date

import pytest

from boundmem.curate.headings import CLAIMS
from tests.support.findings import converse
from tests.support.findings import patient as patient

pytestmark = pytest.mark.usefixtures("patient")
OLD = "The NAS is at 10.0.0.20."


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def claims(memory, project):
    return memory.session(cwd=project).prompt.partition(f"## {CLAIMS}")[2].partition("\n\n")[0]


def add(memory, text):
    memory.apply([{"action": "add", "content": text}])


@pytest.mark.parametrize(
    ("thing", "old", "word", "new"),
    [
        ("editor", "Kate", "current", "Zed"),
        ("terminal", "Kitty", "new", "Ghostty"),
        ("bank", "Monzo", "new", "Wise"),
    ],
)
def test_the_later_value_replaces_the_earlier(memory, project, thing, old, word, new):
    converse(memory, f"My {thing} is {old}.", "My shell is zsh.", cwd=project)
    converse(memory, f"My {word} {thing} is {new}.", cwd=project)
    known = claims(memory, project)
    assert new in known and old not in known and "zsh" in known
    (claim,) = memory.session(cwd=project).call("memory_search", {"query": thing})["claims"]
    assert new in claim["text"] and old in claim["replaced"][0]


def test_a_claim_carries_its_date(memory, project):
    converse(memory, OLD, cwd=project)
    assert f"{OLD} ({date.today()})" in claims(memory, project)


@pytest.mark.parametrize("how", ["in the same breath", "in a later session", "by an entry"])
def test_a_corrected_claim_leaves_the_prompt(memory, project, how):
    correction = "No wait, the NAS is .21 now."
    converse(memory, OLD, *[correction] * (how == "in the same breath"), "My shell is zsh.", cwd=project)
    if how == "in a later session":
        converse(memory, correction, cwd=project)
    elif how == "by an entry":
        add(memory, "The NAS is at 10.0.0.21.")
    known = claims(memory, project)
    assert "10.0.0.20" not in known and "zsh" in known


@pytest.mark.parametrize(
    "question", ["What is the address of the NAS?", "Where is the NAS?", "What's the NAS IP?"]
)
@pytest.mark.parametrize("how", ["an entry", "an entry of this session", "another project", "a correction"])
def test_recall_never_quotes_the_old_value_without_the_new(memory, project, tmp_path, how, question):
    converse(memory, OLD, cwd=project)
    assert "10.0.0.20" in memory.session(cwd=project).context(question)
    session = memory.session(cwd=project)
    if how.startswith("an entry"):
        add(memory, "The NAS is at 10.0.0.21.")
    elif how == "another project":
        (tmp_path / "blog").mkdir()
        converse(memory, "We moved the NAS to 10.0.0.21.", cwd=tmp_path / "blog")
    else:
        converse(memory, "No wait, the NAS is .21 now.", cwd=project)
    if how != "an entry of this session":
        session = memory.session(cwd=project)
    given = session.context(question)
    assert "10.0.0.20" not in given or re.search(r"\.21\b", given), given
