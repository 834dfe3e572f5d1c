"""Pending text, the inbox, conflict copies and dreams in the review, and the line that points to it."""

import json

import pytest

from boundmem import Memory, places
from boundmem.errors import RefusedError
from boundmem.folder.pending import pending_log
from boundmem.session import Session
from boundmem.store.admission import FullError
from boundmem.upkeep.doctor import examine
from boundmem.upkeep.review.listing import daily_line, review
from tests.support import sealed
from tests.support.basics import fake_secret
from tests.support.devices import SYNCTHING_COPY, Device, store_text
from tests.support.reviews import NEW, OLD, archived, items, listed, say, settle, take_back

LONG = "Deploys go through staging, and need a green smoke test."


@pytest.fixture
def full(tmp_path):
    device = Device(tmp_path / "full", userCharLimit=60)
    device.add("Speaks Czech.", target="user")
    with pytest.raises(FullError):
        device.add(LONG, target="user")
    return device


def fill_inbox(device, *mutations, encoding="utf-8", **review):
    """In the form of pi-memory's src/inbox.ts."""
    more = {"review": {"verdict": "contradiction", "explanation": "x", **review}, "sources": "0" * 64}
    place = {"group": "cwd:/work", "directory": str(device.directory)} | (more if review else {})
    rows = [{"id": f"id-{n}", "mutation": each, **place} for n, each in enumerate(mutations)]
    path = device.home / "review-inbox.json"
    path.write_text(json.dumps({"items": rows}, indent=2), encoding=encoding)
    return path


@pytest.mark.parametrize(
    ("choice", "text", "saved", "go"),
    [
        ("1", "", [LONG], []),
        ("none", "", [], [LONG]),
        ("edit", "Deploys via staging.", ["Deploys via staging."], [LONG]),
    ],
)
def test_pending_text_is_settled_and_is_pending_again_after_an_undo(full, choice, text, saved, go):
    full.remove("Speaks Czech.", "user")
    assert listed(full) == [("pending", LONG)]
    settle(full, choice, text)
    assert (full.entries("user"), archived(full), listed(full)) == (saved, go, [])
    take_back(full)
    assert [(item.target, item.text) for item in pending_log(full.folder.home)] == [("user", LONG)]


def test_pending_text_that_still_does_not_fit_stays(full):
    with pytest.raises(RefusedError, match="Make room"):
        settle(full, "1")
    with pytest.raises(RefusedError, match=r"no choice 'both'.*none: archive it"):
        settle(full, "both")
    assert listed(full) == [("pending", LONG)]


@pytest.mark.parametrize(
    ("choice", "stay", "go"), [("1", [OLD], [NEW]), ("2", [NEW], [OLD]), ("both", [OLD, NEW], [])]
)
def test_pi_memorys_inbox_is_shown_and_settled_but_never_written(laptop, choice, stay, go):
    laptop.add(OLD)
    mutation = {"action": "add", "target": "memory", "content": NEW}
    path = fill_inbox(laptop, mutation, source="memory", evidence="NAS is at 10.0.0.20")
    before = path.read_bytes()
    assert listed(laptop) == [("inbox", OLD, NEW)]
    settle(laptop, choice)
    assert (laptop.entries(), archived(laptop), listed(laptop), path.read_bytes()) == (stay, go, [], before)
    take_back(laptop)
    assert listed(laptop) == [("inbox", OLD, NEW)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_batch_in_the_inbox_is_applied_whole(laptop, encoding):
    laptop.add(OLD)
    steps = [{"action": "remove", "old_text": "NAS"}, {"action": "add", "content": "Has no NAS."}]
    fill_inbox(laptop, {"target": "memory", "operations": steps}, encoding=encoding)
    assert listed(laptop) == [("inbox", "remove: NAS\nadd: Has no NAS.")]
    settle(laptop, "1")
    assert (laptop.entries(), archived(laptop)) == (["Has no NAS."], [OLD])


def test_a_secret_in_the_inbox_reaches_no_synced_file_and_forget_names_the_inbox(laptop):
    path = fill_inbox(laptop, {"action": "add", "target": "user", "content": f"Token: {fake_secret()}"})
    with pytest.raises(RefusedError, match="secret"):
        settle(laptop, "1")
    settle(laptop, "none")
    assert sealed.holders(fake_secret(), laptop.directory) == []
    assert sealed.forget(laptop.folder, fake_secret()).left == [str(path)]


@pytest.mark.parametrize("data", [b'{"items": [', b'{"items": 3}', b"\xff\x00\x81", b" " * 2_000_000])
def test_a_damaged_inbox_is_named_and_hides_nothing_else(laptop, data):
    laptop.add("Lives in Porto.", "Lives in Graz.")
    (laptop.home / "review-inbox.json").write_bytes(data)
    found = review(laptop.folder)
    assert len(found.items) == 1 and "review-inbox.json" in found.problems[0]


@pytest.mark.parametrize(
    ("choice", "stay", "go"),
    [("1", ["Ours."], ["Theirs."]), ("2", ["Theirs."], ["Ours."]), ("both", ["Ours.", "Theirs."], [])],
)
def test_a_conflict_copy_of_a_store_is_settled(laptop, choice, stay, go):
    laptop.add("Shared.", "Ours.")
    laptop.save(SYNCTHING_COPY, store_text("Shared.", "Theirs."))
    assert listed(laptop) == [("copy", "Ours.", "Theirs.")]
    settle(laptop, choice)
    assert sorted(laptop.entries()) == sorted(["Shared.", *stay])
    assert (archived(laptop), listed(laptop), laptop.warnings()) == (go, [], "")
    take_back(laptop)
    laptop.merge()
    assert sorted(laptop.entries()) == ["Ours.", "Shared.", "Theirs."]


def test_the_losing_lines_of_a_note_go_to_the_archive(laptop):
    laptop.save("topics/general/nas.md", "# NAS\n- Has 4 bays.\n")
    laptop.save("topics/general/" + SYNCTHING_COPY.replace("MEMORY", "nas"), "# NAS\n- Has 6 bays.\n")
    settle(laptop, "2")
    assert laptop.read("topics/general/nas.md") == "# NAS\n- Has 6 bays.\n"
    assert archived(laptop) == ["From topics/general/nas.md:\n- Has 4 bays."]


@pytest.mark.parametrize(("choice", "stay"), [("1", []), ("none", [LONG])])
def test_a_waiting_dream_is_applied_or_dropped(laptop, choice, stay):
    laptop.add(LONG)
    session = Memory.open(laptop.home).session()
    proposal = {"action": "archive", "ids": [laptop.folder.read_stores()["memory"].entries[0].id]}
    assert session.call("dream", {"action": "stage", "operations": [proposal]})["success"]
    ((kind, text),) = listed(laptop)
    assert kind == "dream" and LONG in text
    settle(laptop, choice)
    assert (laptop.entries(), listed(laptop)) == (stay, [])


@pytest.mark.usefixtures("patient")
def test_the_person_is_told_once_a_day_and_doctor_points_to_the_review(laptop):
    def told():
        session = Memory.open(laptop.home).session()
        assert "boundmem review" not in session.prompt + session.context("Hello")
        return [line for line in session.notices if "boundmem review" in line]

    laptop.add(OLD)
    assert told() == []
    say(laptop, NEW)
    before = laptop.files()
    assert Session(laptop.folder, origin="script").start().notices == []
    assert len(told()) == 1 and told() == []
    laptop.folder.home.path(places.REVIEW_TOLD).write_text("2026-01-01")
    assert len(told()) == 1
    (found,) = examine(laptop.folder.home)
    assert "boundmem review" in found.fix and not found.advisory
    assert laptop.files() == before and len(items(laptop)) == 1


def test_a_start_that_found_nothing_looks_again_once_the_stores_change(laptop):
    laptop.add("Lives in Porto.")
    assert daily_line(laptop.folder) is daily_line(laptop.folder) is None
    laptop.add("Lives in Graz.")
    assert "1 contradiction" in daily_line(laptop.folder)


def test_an_inbox_change_with_no_text_says_so_and_can_be_dismissed(laptop):
    fill_inbox(laptop, {"action": "add", "target": "memory"})
    assert listed(laptop) == [("inbox", "add, with no text")]
    assert list(items(laptop)[0].choices) == ["none"]
    settle(laptop, "none")
    assert listed(laptop) == archived(laptop) == []
