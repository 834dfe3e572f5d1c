"""A session on one device, and its page on another."""

import json
import re
import time
from datetime import datetime, timedelta

import pytest
import time_machine

from boundmem.folder.history import History
from boundmem.logs.sessions.publishing import Publisher
from boundmem.recall.index.catchup import worker_is_busy
from boundmem.upkeep.deletion import Deletion
from tests.support.basics import configure, fake_secret
from tests.support.pages import Computer
from tests.support.sealed import forget, holders, join, seal

BADGE = ["Fix the cart badge on the checkout page", "The badge counted removed items, and no longer does."]
LOCKER = ["My locker code is 4471 0099, note it for the gym", "Noted for the gym."]
LATER = ["Now rename the invoice exporter", "It is called Ledgerwriter now."]
COPY = ".sync-conflict-20260301-101500-ABCDEF1.md"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_page_has_the_persons_requests_and_the_answers_and_nothing_else(laptop, desktop):
    with laptop.session() as session:
        session.capture(f"{BADGE[0]} <private>pin 9182</private>")
        session.capture("Let me look.", role="assistant")
        session.capture("FAIL TestBadge", role="tool", speaker="Bash", argument="go test")
        session.capture("One moment.", role="assistant", final=False)
        session.capture(BADGE[1], role="assistant")
        session.capture("Say hello to my cat", origin="guest")
        session.capture("Hello, cat.", role="assistant")
        session.capture("Thanks, that is all")
        assert laptop.pages() == []
    assert re.fullmatch(rf"{datetime.now():%Y-%m-%d} {BADGE[0]} \(\w{{4}}\)\.md", laptop.page().name)
    assert not holders("9182", laptop.directory)
    laptop.mirror(desktop)
    assert [text[:30] for text in desktop.told()] == [*(text[:30] for text in BADGE), "Thanks, that is all"]
    assert list(History(laptop.folder.home).log) == []


def test_the_hosts_summary_is_the_record_on_the_other_device(laptop, desktop, capsys):
    with laptop.session() as session:
        session.capture(BADGE[0])
        session.capture("We fixed the badge.", role="summary", final=False)
    laptop.mirror(desktop)
    desktop.run("sessions", "show", "abc", "--json")
    assert json.loads(capsys.readouterr().out)["record"] == "We fixed the badge."


def test_no_page_is_written_unless_it_is_on_and_the_person_spoke(desktop, laptop, tmp_path, shop):
    excluded = Computer(tmp_path / "third", shop, exclude=[str(shop)])
    for device in (desktop, excluded):
        device.talk(*BADGE)
    with laptop.session() as session:
        session.capture("Summarise the logs", origin="script")
        session.capture("They are quiet.", role="assistant")
    assert desktop.pages() == excluded.pages() == laptop.pages() == []


def test_the_other_device_lists_finds_recalls_and_opens_it_and_the_first_has_it_once(laptop, desktop, capsys):
    laptop.talk(*BADGE, "Which port does the staging database use?", "The staging database uses port 5544.")
    laptop.mirror(desktop)
    listings = []
    for device in (laptop, desktop):
        device.run("sessions", "--json")
        (listed,) = json.loads(capsys.readouterr().out)
        listings.append({key: str(value)[:19] for key, value in listed.items()})
        assert device.found("removed items").count(BADGE[1]) == 1
        with device.session("next") as session:
            assert session.prompt.count(f"Asked: {BADGE[0]}") == 1
            assert session.context("which port does the staging database use?").count("5544") <= 1
            assert session.call("memory_search", {"open": "abc"})["text"].count(BADGE[1]) == 1
            assert [hit for hit in session.recall("why did the badge count removed items?") if hit.session]
    assert listings[0] == listings[1]


def test_a_start_reads_the_latest_pages_first_and_leaves_the_rest_to_the_background(
    laptop, desktop, monkeypatch
):
    laptop.talk(*LATER)
    with time_machine.travel(datetime.now().astimezone() - timedelta(days=3)):
        laptop.talk(*BADGE, id="old")
    laptop.mirror(desktop)
    monkeypatch.setattr("boundmem.curate.recent_work._PATIENCE_SECONDS", 0)
    prompt = desktop.session("first").prompt
    assert LATER[0] in prompt and BADGE[0] not in prompt
    assert worker_is_busy(desktop.folder.home)
    while worker_is_busy(desktop.folder.home):
        time.sleep(0.05)
    assert BADGE[0] in desktop.session("second").prompt


def test_a_killed_session_is_written_at_the_next_start_and_an_open_one_every_few_minutes(laptop):
    laptop.session("killed").start().capture(LATER[0])
    with time_machine.travel(datetime.now().astimezone()) as clock, laptop.session() as session:
        assert LATER[0] in laptop.page().read_text()
        session.capture(BADGE[0])
        session.capture("Done.", role="assistant")
        assert len(laptop.pages()) == 1
        clock.shift(timedelta(minutes=6))
        session.capture(BADGE[1], role="assistant")
        assert len(laptop.pages()) == 2


def test_a_page_that_could_not_be_written_is_written_later_and_only_once(laptop, monkeypatch):
    laptop.talk(*BADGE)
    away = laptop.directory.rename(laptop.directory.with_name("away"))
    with laptop.session() as session:
        session.capture(LATER[0])
    assert "page was not written" in session.notices[-1] and not laptop.directory.exists()
    away.rename(laptop.directory)
    put = Publisher._put
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            Publisher, "_put", lambda *given: put(*given) or (_ for _ in ()).throw(KeyboardInterrupt)
        )
        laptop.talk(id="next")
    laptop.talk(id="next")
    assert laptop.page().read_text().count(LATER[0]) == 1


def test_two_devices_never_write_one_page(laptop, tmp_path, shop):
    other = Computer(tmp_path / "other", shop)
    laptop.talk(*BADGE)
    laptop.mirror(other)
    before = other.page().read_bytes()
    other.talk(BADGE[0], LATER[1])
    assert len(other.pages()) == 2 and before in [path.read_bytes() for path in other.pages()]
    other.mirror(laptop)
    for device in (laptop, other):
        assert sorted(device.told()) == sorted([*BADGE, LATER[1]])
        assert device.found("cart badge checkout").count(BADGE[0]) == 1


@pytest.mark.parametrize("way", ["forget", "by hand", "page deleted", "sessions delete"])
def test_what_was_taken_out_is_not_written_back(laptop, desktop, way):
    laptop.talk(*BADGE, *LOCKER)
    laptop.mirror(desktop)
    assert desktop.found("locker")
    if way == "forget":
        forget(desktop.folder, "4471 0099")
    elif way == "by hand":
        edit(desktop.page(), f"> {LOCKER[0]}\n", "")
    elif way == "page deleted":
        desktop.page().unlink()
    else:
        assert Deletion(desktop.folder, "test", "abc").erase() == []
    assert not desktop.found("locker")
    desktop.mirror(laptop)
    with laptop.session() as session:
        session.capture(LATER[0])
        session.capture("The user's locker code is 4471 0099.", role="summary")
    laptop.run("config", "set", "capture.sync", "true", "--yes")
    assert LATER[0] in laptop.page().read_text() and LOCKER[0] in laptop.found("locker")
    assert not holders("4471", laptop.directory)
    if way in ("forget", "sessions delete"):
        assert not holders("4471", desktop.home)


@pytest.mark.parametrize("is_sealed", [False, True])
@pytest.mark.parametrize("text", ["4471 0099", "for the gym"])
def test_forget_takes_the_title_from_the_name_and_from_links(laptop, desktop, text, is_sealed):
    key = seal(laptop.folder) if is_sealed else None
    with laptop.session() as session:
        session.capture(f"{LOCKER[0][:-12]}, and keep it somewhere that is safe for the gym")
        session.call("memory_note", {"action": "append", "type": "daily", "content": "Went swimming."})
        session.call("memory_note", {"action": "add", "name": "people/Ana", "content": "Likes tea."})
        session.capture(BADGE[0])
    laptop.mirror(desktop)
    if is_sealed:
        join(desktop.folder, key.code)
    for device in (desktop, laptop):
        device.talk(id="quoting")
        assert forget(device.folder, text).problems == []
        assert not holders("locker", device.directory, device.home)
        device.mirror(laptop if device is desktop else desktop)
    link = f"[[{laptop.page().stem}|session]]"
    assert " Session (" in link and desktop.told() == [BADGE[0]]
    notes = [*laptop.folder.names("daily"), "topics/people/ana.md"]
    assert [link in laptop.folder.read_text(name) for name in notes] == [True, True]
    laptop.talk(*LATER)
    assert len(laptop.pages()) == 1


@pytest.mark.parametrize("text", ["session", "answer", "python", f"{datetime.now():%Y-%m-%d}", "device"])
def test_forget_does_not_match_a_pages_structure(laptop, text):
    laptop.talk(*BADGE)
    before = laptop.page().name, laptop.page().read_bytes()
    forget(laptop.folder, text)
    assert (laptop.page().name, laptop.page().read_bytes()) == before


def test_deleting_a_session_takes_its_page_and_the_links_to_it(laptop):
    with laptop.session() as session:
        session.capture(LOCKER[0])
        session.call("memory_note", {"action": "append", "type": "daily", "content": "Went swimming."})
        session.call("memory_note", {"action": "add", "name": "people/Ana", "content": "Likes tea."})
    laptop.run("sessions", "delete", "abc", "--yes")
    assert not holders("locker", laptop.directory, laptop.home) and not holders("[[", laptop.directory)
    assert holders("swimming", laptop.directory) and holders("likes tea", laptop.directory)


def test_deleting_another_devices_session_takes_the_claim_that_only_it_made(laptop, desktop):
    for id, host in (("one", 20), ("two", 20), ("three", 21)):
        laptop.talk(f"My NAS is at 10.0.0.{host}.", "Noted.", id=id)
    laptop.mirror(desktop)
    for id in ("three", "two"):
        desktop.run("sessions", "delete", id, "--yes")
    topic = desktop.read("topics/household/nas.md")
    assert not holders("10.0.0.21", desktop.directory) and "10.0.0.20" in topic and "replaced" not in topic


@pytest.mark.parametrize("erased_side_wins", [False, True])
def test_in_a_conflict_the_new_turns_stay_and_the_erased_ones_stay_out(laptop, desktop, erased_side_wins):
    laptop.talk(*BADGE, *LOCKER)
    laptop.mirror(desktop)
    forget(desktop.folder, "4471")
    edit(desktop.page(), "## You", "A remark of mine.\n\n## You")
    laptop.talk(*LATER)
    name = laptop.page().relative_to(laptop.directory).as_posix()
    versions = [device.read(name) for device in (laptop, desktop)]
    for device in (laptop, desktop):
        device.save(name, versions[erased_side_wins])
        device.save(name[:-3] + COPY, versions[not erased_side_wins])
    assert desktop.told() == [*BADGE, LOCKER[1], *LATER] and not desktop.found("locker")
    laptop.talk("And one more thing")
    laptop.merge()
    laptop.mirror(desktop)
    assert desktop.told() == [*BADGE, LOCKER[1], *LATER, "And one more thing"]
    assert "A remark of mine." in desktop.page().read_text() and not holders("4471", desktop.directory)


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n")])
def test_a_page_that_a_person_renamed_and_edited_goes_on(laptop, desktop, encoding, line_end):
    laptop.talk(*BADGE)
    text = laptop.page().read_text().replace("v: 1", "rating: 5\nv: 1") + "\n## Mine\n\n> A saying."
    laptop.page().unlink()
    laptop.save("sessions/2026/Badges.md", text.replace("\n", line_end), encoding)
    laptop.talk(*LATER)
    after = laptop.page().read_bytes().decode(encoding)
    assert "rating: 5" in after and "> A saying." in after and after.count("\n") == after.count(line_end)
    laptop.mirror(desktop)
    assert desktop.told() == [*BADGE, *LATER]


def test_an_edit_in_place_is_seen_and_screened(laptop, desktop):
    laptop.talk(*BADGE)
    laptop.mirror(desktop)
    assert desktop.found("removed items")
    edit(desktop.page(), "removed items", f"wombats {fake_secret()} <private>and more</private>")
    (found,) = [text for text in desktop.found("wombats") if "wombats" in text]
    assert fake_secret() not in found and "and more" not in found and found == desktop.told()[1]


def test_sealed_pages_are_read_once_the_key_is_there(laptop, desktop, capsys):
    laptop.talk(*BADGE)
    seal(laptop.folder)
    laptop.talk(*LATER)
    laptop.mirror(desktop)
    assert not holders("removed items", desktop.directory) and not holders("ledger", desktop.directory)
    assert "Asked:" not in desktop.session("before").prompt
    for command in (["sessions"], ["search", "badge"]):
        desktop.run(*command)
        assert f"{desktop.page().name} cannot be read" in capsys.readouterr().err
    (desktop.home / "seal.key").write_bytes((laptop.home / "seal.key").read_bytes())
    assert "Ledgerwriter" in desktop.session("after").prompt


def test_an_export_carries_pages_and_brings_back_nothing_twice_or_erased(laptop, desktop, tmp_path, shop):
    laptop.talk(*BADGE, *LOCKER)
    laptop.run("export", tmp_path / "all.jsonl")
    laptop.mirror(desktop)
    edit(desktop.page(), f"> {LOCKER[0]}\n", "")
    assert desktop.told() and desktop.found("badge")
    fresh = Computer(tmp_path / "fresh", shop)
    forget(fresh.folder, "4471")
    for device in (desktop, fresh):
        device.run("import", "export", tmp_path / "all.jsonl", "--yes")
        assert device.told().count(BADGE[1]) == device.found("removed items").count(BADGE[1]) == 1
        assert BADGE[1] in device.page().read_text() and not holders("4471", device.directory)


def test_turning_it_on_offers_the_past_sessions_but_not_excluded_ones(desktop, user_home, capsys):
    desktop.talk(*BADGE)
    desktop.project = user_home / "clients" / "acme"
    desktop.project.mkdir(parents=True)
    desktop.talk(*LOCKER, id="acme")
    configure(desktop.home, directory=desktop.directory, capture={"exclude": [str(user_home / "clients")]})
    desktop.run("config", "set", "capture.sync", "true")
    assert "To add 1 past session" in capsys.readouterr().err and desktop.pages() == []
    for _ in range(2):
        desktop.run("config", "set", "capture.sync", "true", "--yes")
        assert desktop.page().read_text().count(BADGE[1]) == 1


def test_a_claim_and_a_log_link_to_the_session_and_the_session_to_its_project(laptop):
    for id in ("first", "second"):
        laptop.talk(f"Hello for the {id} time. My NAS is at 10.0.0.20.", "Noted.", id=id)
    hook = laptop.session("third").start()
    hook.capture(LATER[0])
    # An MCP server does not know the host's session.
    laptop.session("mcp").call("memory_note", {"action": "append", "type": "daily", "content": "Renamed."})
    by_title = {path.stem.split()[4]: path.stem for path in laptop.pages()}
    assert f"[[{by_title['second']}|session]]" in laptop.read("topics/household/nas.md")
    assert f"[[{by_title['invoice']}|session]]" in laptop.read(laptop.folder.names("daily")[0])
    assert 'project: "[[projects/shop|shop]]"' in laptop.pages()[0].read_text()
    for link in ("[[projects/shop|shop]]", f"[[{by_title['second']}|session]]"):
        assert hook.call("memory_note", {"action": "read", "name": link})["success"]
