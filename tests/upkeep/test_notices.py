import pytest

from boundmem import Memory
from boundmem.disk.jsonl import JsonLines
from boundmem.upkeep.notices import session_notices
from tests.support.basics import fake_secret
from tests.support.devices import SYNCTHING_COPY, Device, store_text


@pytest.fixture
def device(tmp_path):
    device = Device(tmp_path)
    device.add("Uses zsh", "Has a cat")
    return device


def test_own_changes_are_no_news(device):
    device.remove("Has a cat")
    assert device.notices() == ""


def test_an_arrival_is_named_at_one_session_start_whatever_looked_in_between(device):
    device.save("USER.md", store_text("Lives in Lisbon"))
    device.add("Later")
    assert device.warnings() == ""
    first, second = ("\n".join(Memory.open(device.home).session().notices) for _ in range(2))
    assert '1 entry arrived from another device or an editor: "Lives in Lisbon" (USER.md' in first
    assert "Lisbon" not in second


def test_a_flood_of_arrivals_is_one_short_line_without_secrets_or_escapes(device):
    device.save(
        "USER.md", store_text(f"Key {fake_secret()}", "\x1b[2J", *(f"Fact {n} " * 30 for n in range(200)))
    )
    told = device.notices()
    assert told.startswith("202 entries arrived")
    assert len(told) < 800
    assert fake_secret() not in told
    assert "\x1b" not in told


def test_what_an_older_copy_overwrote_is_told_once_and_waits_in_status(device):
    device.save("MEMORY.md", store_text("Uses zsh"))
    assert '1 entry vanished, which no device removed on purpose: "Has a cat"' in device.notices()
    assert device.notices() == ""
    assert "Has a cat" in device.cli("status").stdout


def test_an_entry_that_vanishes_a_second_time_is_told_again(device):
    for _ in range(2):
        device.save("MEMORY.md", store_text("Uses zsh"))
        assert "vanished" in device.notices()
        device.merge()


def test_an_entry_that_came_and_went_between_sessions_has_vanished_too(device):
    device.notices()
    device.save("USER.md", store_text("Lives in Lisbon"))
    device.entries()
    device.save("USER.md", "")
    assert "Lisbon" in device.notices()


def test_an_entry_moved_by_hand_has_not_vanished(device):
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.save("USER.md", store_text("Has a cat"))
    assert device.warnings() == ""


def test_a_secret_deleted_by_hand_is_not_offered_back(device):
    device.save("USER.md", store_text(f"Key {fake_secret()}"))
    device.notices()
    device.save("USER.md", "")
    assert device.plan().files == ()


def test_nothing_has_vanished_from_a_store_that_cannot_be_read(device):
    device.notices()
    (device.directory / "MEMORY.md").rename(device.directory / "away")
    device.save(".MEMORY.md.icloud", "")
    assert device.notices() == ""
    (device.directory / "away").rename(device.directory / "MEMORY.md")
    assert device.notices() == ""
    device.directory.rename(device.directory.with_name("unmounted"))
    assert device.notices() == ""


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"revision": 1, "held": 3}', b"\xff"])
def test_a_damaged_record_of_what_was_seen_is_rebuilt(device, damage):
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.notices()
    (device.home / "backups/seen.json").write_bytes(damage)
    assert "Has a cat" in device.notices()


def test_files_that_were_there_before_the_first_session_are_no_news_in_the_default_directory(folder):
    folder.directory.mkdir(parents=True)
    (folder.directory / "MEMORY.md").write_text("Uses zsh")
    assert session_notices(folder) == []
    (folder.directory / "USER.md").write_text("Lives in Lisbon")
    assert "Lisbon" in session_notices(folder)[0]


def test_a_conflict_copy_is_reported_everywhere_and_never_merges_by_itself(device):
    device.save(SYNCTHING_COPY, store_text("From elsewhere"))
    device.save("USER 2.md", store_text("Perhaps mine"))
    before = device.files()
    for report in (
        device.notices(),
        device.notices(),
        device.cli("status").stdout,
        device.cli("doctor", "--fix").stdout,
    ):
        assert f"{SYNCTHING_COPY} is a conflict copy" in report
        assert "boundmem merge 'USER 2.md'" in report
    assert device.files() == before


def test_a_look_reads_only_the_revisions_since_the_last(device, monkeypatch):
    device.add(*(f"Fact {number}" for number in range(40)))
    device.notices()
    device.add("One more")
    decoded, decode = [], JsonLines.decode
    monkeypatch.setattr(JsonLines, "decode", lambda log, line: decoded.append(line) or decode(log, line))
    device.notices()
    assert 0 < len(decoded) < 5


def test_what_vanished_long_ago_is_counted_in_status_and_still_brought_back(device, monkeypatch):
    monkeypatch.setattr("boundmem.upkeep.notices._REACH", 2)
    device.save("MEMORY.md", store_text("Uses zsh"))
    device.add("One", "Two", "Three")
    assert device.warnings().startswith(
        "1 entry vanished, which no device removed on purpose: it was a while"
    )
    device.merge()
    assert "Has a cat" in device.entries()


def test_rewording_by_hand_in_the_default_directory_is_no_loss_but_deleting_is(memory, folder):
    memory.apply([{"action": "add", "content": text} for text in ("Prefers tabz", "Has a cat")])
    (folder.directory / "MEMORY.md").write_text(store_text("Prefers tabs", "Has a cat"))
    assert "vanished" not in "".join(session_notices(folder))
    (folder.directory / "MEMORY.md").write_text(store_text("Prefers tabs"))
    assert '1 entry vanished, which no device removed on purpose: "Has a cat"' in "".join(
        session_notices(folder)
    )


PRINTER = "The printer is in the cellar."


@pytest.mark.parametrize(
    ("before", "after", "mentioned"),
    [
        ([PRINTER], ["The printer is in the attic."], False),
        ([PRINTER], ["the printer is in the Cellar"], False),
        (["The printr is in the cellar."], [PRINTER], False),
        (["Lives in Lisbon"], ["Lives in Porto"], False),
        (["Edits with vim"], ["Edits with emacs"], False),
        (["The server listens on port 8080."], ["The server listens on port 9090."], False),
        (["打印机在地下室。"], ["打印机在阁楼。"], False),
        ([f"{PRINTER} It jams on thick paper, so use thin."], [PRINTER], False),
        ([f"{PRINTER}\nIt is slow."], [f"{PRINTER}\nIt is fast."], False),
        ([PRINTER, "Lives in Lisbon"], ["Lives in Porto", "The printer is in the attic."], False),
        ([PRINTER], [f"{PRINTER} It jams on thick paper, so use thin."], True),
        ([PRINTER, "It jams on thick paper."], [f"{PRINTER} It jams on thick paper."], True),
    ],
)
def test_an_everyday_edit_by_hand_raises_no_alarm(device, before, after, mentioned):
    device.add(*before)
    device.notices()
    device.save("MEMORY.md", store_text("Uses zsh", "Has a cat", *after))
    told = device.notices()
    assert told.startswith("Reworded in an editor") if mentioned else told == ""
    assert (device.notices(), device.warnings(), device.plan().files) == ("", "", ())


@pytest.mark.parametrize(
    "after",
    [[], ["The spare key is in the shed."], ["The backup runs at night.", "Likes tea"]],
)
def test_an_entry_that_other_entries_overwrote_has_vanished(device, after):
    device.add(PRINTER)
    device.save("MEMORY.md", store_text("Uses zsh", "Has a cat", *after))
    assert f'1 entry vanished, which no device removed on purpose: "{PRINTER}"' in device.notices()


def test_an_edit_hides_no_other_loss(device):
    device.add(PRINTER, "The scanner is in the cellar.")
    device.save("MEMORY.md", store_text("Uses zsh", "Has a cat", "The printer is in the old cellar."))
    assert '1 entry vanished, which no device removed on purpose: "The scanner' in device.notices()


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_older_wording_that_comes_back_is_a_loss(device, by_hand):
    device.add(PRINTER)
    stale = device.read("MEMORY.md")
    if by_hand:
        device.save("MEMORY.md", stale.replace("cellar", "attic"))
    else:
        device.do("edit", old_text="cellar", content="attic")
    device.notices()
    device.save("MEMORY.md", stale)
    assert 'vanished, which no device removed on purpose: "The printer is in the attic' in device.notices()


@pytest.mark.parametrize("record_is_late", [True, False])
def test_of_two_devices_changes_to_one_entry_the_overwritten_one_has_vanished(
    device, tmp_path, record_is_late
):
    other = Device(tmp_path / "other")
    device.add(PRINTER)
    device.send(other)
    device.do("edit", old_text="cellar", content="attic")
    other.do("edit", old_text="cellar", content="garage")
    other.send(device, "MEMORY.md")
    if record_is_late:
        device.notices()
    other.send(device, "devices")
    assert "attic" in device.notices()
    device.merge()
    assert {"The printer is in the attic.", "The printer is in the garage."} < set(device.entries())
