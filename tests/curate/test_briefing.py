import os
import random
import subprocess
from datetime import date, datetime, timedelta
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.curate.briefing import briefing
from boundmem.curate.briefing_budget import BriefLine, Offer, within_budget
from boundmem.folder.folder import Folder
from boundmem.logs.injected import injected
from boundmem.notes.daily import append_log
from boundmem.notes.provenance import Provenance
from boundmem.notes.scratchpad import add_items, clear_items, mark_item
from boundmem.notes.topics import add_claim
from boundmem.notes.writing import save_note
from boundmem.store.screen import objection
from tests.support.basics import configure, fake_secret
from tests.support.notes import PROJECT, own, put

TODAY = date(2026, 3, 2)


def with_budget(home, budget):
    return Folder.open(configure(home.root, context={"budget": budget}))


def added_to_prompt(text):
    return len(injected(f"Stores\n\n{text}" if text else "Stores")) - len(injected("Stores"))


def briefing_after(folder, sessions, claims, said="", today=TODAY):
    """The briefing, with these lines from earlier sessions."""
    earlier = {"recent_work": lambda *_: sessions, "claim_lines": lambda *_: claims}
    with patch.multiple("boundmem.curate.briefing", **earlier):
        return briefing(folder, PROJECT, said, said, today)


def numbered(what, count):
    return [BriefLine((f"{what} number {n} is a line of an ordinary length",)) for n in range(count)]


def fill_everything(folder, count):
    put(folder, "SCRATCHPAD.md", "".join(f"- [ ] Task {n} needs doing before long\n" for n in range(count)))
    put(folder, "daily/2026-03-01-a.md", "".join(f"- Event {n} took place that day\n" for n in range(count)))
    for n in range(count):
        put(folder, f"topics/general/t{n}.md", f"- Claim {n} has been made\n")
    put(folder, own("deploy"), "Run make ship.")
    return numbered("Session", count), numbered("Fact", count)


def test_sections_come_by_priority_each_within_its_cap(home):
    folder = with_budget(home, 100_000)
    found = briefing_after(folder, *fill_everything(folder, 150))
    caps = {"scratchpad": 2000, "project notes": 100, "recent sessions": 2000}
    caps |= {"topics": 3000, "claims": 1500, "yesterday's log": 2000, "cut": 300}
    assert [section.name for section in found.sections] == list(caps)
    assert all(0 <= caps[section.name] - len(section.text) < 150 for section in found.sections)
    assert "Task 148 needs doing before long\n- Task 149" in found.text


def test_the_lowest_go_first_and_what_was_cut_is_named(home):
    folder = with_budget(home, 900)
    found = briefing_after(folder, *fill_everything(folder, 8))
    assert [section.name for section in found.sections if section.text][-2:] == ["recent sessions", "cut"]
    assert "more), topics (8), claims (8), yesterday's log (8)." in found.text
    assert added_to_prompt(found.text) == sum(section.size for section in found.sections) <= 900


texts = st.lists(
    st.sampled_from(["<boundmem>", "日本語", "word", "\n", "═" * 20, "x" * 90]) | st.text(max_size=5)
)
offers = st.builds(
    Offer,
    st.sampled_from(["a", "project notes"]),
    st.just("Heading"),
    st.lists(st.builds(BriefLine, st.tuples(texts.map("".join)), texts.map("".join)), max_size=6),
    st.integers(0, 900),
)


@given(st.lists(offers, max_size=4), st.integers(0, 900))
def test_the_budget_covers_every_character_and_all_passes_the_screen(offers, budget):
    text = "\n\n".join(section.text for section in within_budget(offers, budget) if section.text)
    assert added_to_prompt(text) <= budget
    assert objection(text) is None


@pytest.mark.parametrize("text", ["Short", "語" * 150])
def test_the_index_is_never_over_200_lines_or_25_kb(home, text):
    folder = with_budget(home, 100_000)
    for n in range(260):
        put(folder, own(f"n{n}"), f"{n} {text}")
    found = briefing(folder, PROJECT)
    lines, size = found.text.splitlines(), len(found.text.encode())
    assert (len(lines) <= 200 and size <= 25_000) and (len(lines) > 190 or size > 24_000)
    assert f"Warning: left out for space: project notes ({260 - (len(lines) - 3)} more)" in lines[-1]
    assert "260 notes" in found.warnings[0]


def test_nothing_is_said_twice_and_the_profile_wins(folder):
    profile = "Prefers tabs. Lives in Lisbon.\n§\nDrinks tea."
    put(folder, "topics/preferences/editor.md", "- I prefer spaces.\n- The user drinks tea\n- Likes jazz.\n")
    put(folder, "topics/people/ana.md", "- Lives in Porto.\n- Drinks tea.\n")
    put(folder, own("tabs"), "Prefers tabs.")
    put(folder, "SCRATCHPAD.md", "- [ ] Renew the domain\n- [x] Old task\n")
    put(folder, "daily/2026-03-01-a.md", "- 09:00 Renew the domain.\n")
    claims = [BriefLine(("Ana lives in Porto.",), subject="ana")]
    text = briefing_after(folder, [], claims, profile).text
    assert sorted(line for line in text.splitlines() if line.startswith("- ")) == [
        "- Renew the domain",
        "- people/ana: Drinks tea. | Lives in Porto.",
        "- preferences/editor: Likes jazz.",
        "- tabs (project)",
    ]


def test_typed_secrets_and_frames_stay_out(folder):
    key = "-----BEGIN " + "PRIVATE KEY-----\n- [ ] MIIEvQIBADANBg\n-----END " + "PRIVATE KEY-----"
    typed = f"- [ ] {'x ' * 65}{fake_secret()} {'═' * 46} a\u202eb\n\n{key}\n"
    for name in ("SCRATCHPAD.md", own(fake_secret(1)), "topics/general/a.md", "daily/2026-03-01.md"):
        put(folder, name, name + "\n" + typed)
    text = briefing(folder, PROJECT, today=TODAY).text
    assert text.count("## ") == 4 and objection(text) is None
    assert "ghp_" not in text and "MIIE" not in text


@pytest.mark.posix
def test_what_cannot_be_read_is_named_and_stops_nothing(folder):
    put(folder, own("good"), "Fine.")
    put(folder, own("legacy"), "Café", "cp1252")
    put(folder, own("torn"), "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    put(folder, own("line\nbreak"), "Odd.")
    os.mkfifo(folder.directory / own("pipe"))
    put(folder, "SCRATCHPAD.md", "\0")
    found = briefing(folder, PROJECT)
    assert "- good (project): Fine." in found.text and "SCRATCHPAD.md cannot be read" in found.text
    assert found.text.count("(unreadable)") == 4
    assert found.warnings[-1].startswith("More notes cannot be read (2)")


def test_a_year_of_daily_use_never_passes_the_budget(folder):
    rng, sizes, seen = random.Random(1), [], set()
    vocabulary = [
        "deploy",
        "staging",
        "数据库",
        "cache",
        "<boundmem>",
        "review",
        "Friday",
        "backup",
        "résumé",
        "port",
    ]

    def sentence():
        return " ".join(rng.choices(vocabulary, k=rng.randint(4, 40))) + f" {rng.random():.6f}"

    def work(draft, now, number):
        append_log(draft, sentence(), now)
        add_items(draft, task := sentence())
        if number % 5:
            mark_item(draft, task, done=True)
            clear_items(draft)
        save_note(draft, own(f"note-{rng.randrange(150)}"), sentence())
        add_claim(draft, f"topics/general/t{rng.randrange(60)}.md", sentence(), Provenance(now.date()))

    for number in range(365):
        now = datetime(2026, 1, 1, 9) + timedelta(days=number)
        earlier = [BriefLine((sentence(),)) for _ in range(min(number, 5))]
        found = briefing_after(folder, earlier, [], today=now.date())
        sizes.append(added_to_prompt(found.text))
        seen |= {section.name for section in found.sections if section.text}
        folder.commit("cli", "a day", lambda draft, now=now, number=number: work(draft, now, number))
    assert sizes[0] == 0 and min(sizes[100:]) > 7500 and max(sizes) <= 8000
    assert seen == {"scratchpad", "project notes", "recent sessions", "topics", "yesterday's log", "cut"}


def test_a_note_follows_its_repository_and_is_frozen_with_the_prompt(memory, tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    for repository in ("a/shop", "b/shop"):
        git("init", repository)
        git("-C", repository, "commit", "--allow-empty", "-m", repository)
    git("-C", "a/shop", "worktree", "add", "../feature")
    with memory.session(tmp_path / "a/shop", id="first") as session:
        session.call("memory_note", {"action": "add", "name": "deploy", "content": "Run make ship."})
    assert "make ship" not in memory.session(tmp_path / "a/shop", id="first").prompt
    assert "- deploy (project): Run make ship." in memory.session(tmp_path / "a/feature").prompt
    assert "make ship" not in memory.session(tmp_path / "b/shop").prompt


def test_a_topic_with_nothing_new_to_say_leaves_no_line(folder):
    put(folder, f"topics/projects/{PROJECT}.md", "")
    put(folder, "topics/preferences/user.md", "- I prefer tabs.\n")
    assert briefing(folder, PROJECT, said="I prefer tabs.").text == ""
