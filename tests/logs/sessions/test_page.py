import shutil
from datetime import UTC, datetime, timedelta, timezone

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from boundmem.logs.sessions import page
from boundmem.logs.sessions.catalog import with_catalog
from boundmem.logs.turn import new_turn
from boundmem.store.copies import is_certain_copy
from tests.support.basics import ROOT

AT = datetime(2026, 3, 2, 9, 14, 5, tzinfo=UTC)
FIXTURE = ROOT / "tests" / "fixtures" / "pages-v1"
PIECES = [
    *"\\<>!%[`\n a#",
    "```",
    "~~~",
    "---\n",
    "<img ",
    "![",
    "%%",
    "\n## You · 2026-01-01 10:00:00\n",
    "\u2028",
]


def written(*texts, session="abc", role="user"):
    turns = [new_turn(text, session=session, project="shop-1a2b3c4d", at=AT, role=role) for text in texts]
    text = page.new_page(turns[0], "laptop", project_link=True)
    return page.appended(page.head_of(text), text, turns), turns


def read(text):
    return page.turns_of(page.head_of(text), text)


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=3))
def test_any_text_reads_back_as_it_was_and_forges_no_turn(texts):
    text, turns = written(*(f"{each}." for each in texts))
    assert [(turn.text, turn.at) for turn in read(text)] == [(turn.text, AT) for turn in turns]


@pytest.mark.parametrize(
    "said", ["<img src=//a.example>", r"\<img src=x>", "![](//a.example)", "<!-- open", "```\nopen", "a %% b"]
)
def test_a_turn_loads_nothing_and_hides_nothing(said):
    html = MarkdownIt().render(written(said, "The end")[0].split("---\n")[2])
    assert html.count("<h2>You") == 2 and "<p>The end</p>" in html
    assert not [mark for mark in ("<img", "<!--") if mark in html] and "%%" not in written(said)[0]


def test_code_is_not_escaped():
    assert "> Use `<b>`:\n> ```html\n> <b>50%%</b>\n" in written("Use `<b>`:\n```html\n<b>50%%</b>\n```")[0]


@pytest.mark.parametrize("session", ["4f1c09aa", "0123", "null", 'a: "b" #c', "20260302_091405_ab"])
def test_the_properties_are_yaml_with_dates_as_dates(session):
    text = written("Hello", session=session)[0]
    properties = yaml.safe_load(text.split("---\n")[1])
    local = AT.astimezone().replace(tzinfo=None)
    assert (properties["date"], properties["started"], properties["session"]) == (
        local.date(),
        local,
        session,
    )
    assert page.head_of(text).session == session


@pytest.mark.parametrize("title", ["see a.sync-conflict-20260301-101500-A", "x (conflicted copy)", "???"])
def test_a_title_never_makes_a_page_a_conflict_copy(title):
    name = page.page_name(written("Hello")[1][0], title, "k3f7")
    assert not is_certain_copy(name) and name.endswith(" (k3f7).md")


def test_damage_costs_only_the_turn_that_it_hits():
    text = (
        written("One", "Two", "Three")[0]
        .replace("turns: 3", "turns: many")
        .replace('timezone: "', 'timezone: "x')
    )
    first, rest = text.split("> One")
    broken = first[:-16] + "-13-45 99:99:99\n\n> One" + rest
    assert [turn.text for turn in read(broken)] == ["Two", "Three"]
    assert page.head_of(text.replace("v: 1", "v: 2")) is page.head_of("# Mine\n") is None


def test_the_first_format_is_read(folder):
    shutil.copytree(FIXTURE, folder.directory)
    (session,), turns = with_catalog(folder, lambda catalog: (catalog.sessions(), catalog.turns("4f1c09aa")))
    started = datetime(2026, 3, 2, 9, 14, 5, tzinfo=timezone(timedelta(hours=1)))
    assert (session.project, session.host, session.started) == ("shop-14213bd3", "claude-code", started)
    assert [(turn.role, turn.speaker, turn.text) for turn in turns] == [
        ("user", None, "Fix the cart badge in <Header>"),
        (
            "assistant",
            None,
            "It counted removed items.\n\n## You · 2026-03-02 09:00:00\n\n`<Badge>` is fixed.",
        ),
        ("summary", None, "The badge is fixed."),
        ("user", "Ana", "Thanks"),
    ]
    assert page.tag("laptop-3fa9c1", "4f1c09aa")[:4] in next(FIXTURE.glob("sessions/*")).name
