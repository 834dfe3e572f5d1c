import json
import os
import shutil
import stat
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem import Memory, places
from boundmem.errors import RefusedError, StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.undo import undo
from boundmem.logs.turns import TurnLog
from boundmem.store.entry import Entry
from boundmem.upkeep.export import format
from boundmem.upkeep.export.format import MAX_BYTES, ExportFile, File, Record
from boundmem.upkeep.export.gather import LOGS, Gathering
from boundmem.upkeep.importers.export import plan
from tests.support.basics import ROOT, configure, run_cli
from tests.support.denied import denied, run_unprivileged
from tests.support.sealed import add, contents, device, forget, holders, put, seal, texts
from tests.support.used import use_everything

FIXTURES = ROOT / "tests/fixtures/export-v1"
SAMPLE = (FIXTURES / "plain.jsonl").read_bytes()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "export.jsonl"


def encoded(records, passphrase=None):
    return b"".join(format.encoded(records, passphrase))


def read_export(path, passphrase):
    return list(ExportFile(path, passphrase))


def export(folder, file):
    file.write_bytes(encoded(Gathering(folder)))
    return file


def everything(folder):
    return sorted(Gathering(folder), key=repr)


@pytest.mark.parametrize("sealed", [False, True])
def test_an_empty_home_gets_everything_back_and_a_second_import_adds_nothing(home, tmp_path, file, sealed):
    use_everything(home, tmp_path, "Quokka")
    folder, other = Folder.open(home.root), Folder.open(tmp_path / "other")
    forget(folder, "a text that was never here")
    (folder.directory / "topics/old.md").write_bytes("café".encode("cp1252"))
    if sealed:
        seal(folder)
    plan(other, export(folder, file)).apply()
    assert everything(other) == everything(folder)
    assert all(any(getattr(each, kind) for each in everything(other)) for kind in Record.__struct_fields__)
    assert plan(other, file).preview == plan(folder, file).preview == ()


def test_each_place_that_the_table_exports_is_read():
    assert {place for place in places.PLACES if place.export == "exported"} == {
        places.MEMORY,
        places.WAITING,
        *LOGS,
    }


def test_turns_that_look_alike_are_not_taken_for_one(memory, folder, tmp_path, file):
    at, other = datetime.now(UTC), Folder.open(tmp_path / "other")
    for _ in range(2):
        memory.session(id="s").capture("", role="tool", speaker="Edit", argument="a.py", at=at)
    memory.session(id="s").capture("From the laptop.", at=at)
    Memory.open(other.home.root).session(id="s").capture("From the phone.", at=at)
    (planned := plan(other, export(folder, file))).apply()
    assert len(list(TurnLog(other.home, other.config.capture))) == 4
    assert (planned.already_here, plan(other, file).new) == (0, 0)


def test_a_used_home_loses_nothing_and_gains_no_duplicate(tmp_path, file):
    laptop, phone = device(tmp_path, "laptop"), Folder.open(configure(tmp_path / "phone", memoryCharLimit=30))
    add(laptop, "Both.", "Archived since.", "Laptop.", "Too long for the cap of the phone.")
    put(laptop, "topics/a.md", "both\nlaptop\n")
    add(phone, "Phone.", "Both.")
    put(phone, "topics/a.md", "both\nphone\n")
    phone.commit("test", "archive", lambda draft: draft.archive([Entry("Archived since.")]))
    planned = plan(phone, export(laptop, file))
    assert planned.preview[:2] == (
        "memory: Laptop.",
        "archive (over the cap): Too long for the cap of the phone.",
    )
    planned.apply()
    assert texts(phone) == ["Phone.", "Both.", "Laptop."]
    assert phone.read_text("topics/a.md") == "both\nphone\nlaptop\n"
    assert (
        phone.read_text(phone.names("archive")[0])
        == "Archived since.\n§\nToo long for the cap of the phone.\n"
    )
    assert plan(phone, file).preview == ()
    undo(phone, "test")
    assert texts(phone) == ["Phone.", "Both."]


def test_an_earlier_export_does_not_bring_forgotten_text_back(home, user_home, tmp_path, file):
    use_everything(home, tmp_path, "Quokka")
    folder = Folder.open(home.root)
    put(folder, "topics/wrapped.md", "first\nthe blue\nheron here\nlast\n")
    export(folder, file)
    put(folder, "topics/wrapped.md", None)
    forget(folder, "quokka")
    forget(folder, "blue heron")
    planned = plan(folder, file)
    planned.apply()
    assert planned.forgotten > 10
    assert holders("quokka", user_home, folder.directory) == []
    assert folder.read_text("topics/wrapped.md") == "first\nlast\n"


def test_an_earlier_export_does_not_bring_back_what_a_checkpoint_took_from_forgotten_text(
    memory, folder, file
):
    phrase = "quokka lives here. It sleeps. And then it wakes up again."
    with memory.session() as session:
        session.capture(f"Listen closely to how the {phrase}")
    export(folder, file)
    assert len(holders("quokka", folder.home.logs / "checkpoints")) == 1
    forget(folder, phrase)
    shutil.rmtree(folder.home.logs / "checkpoints")
    plan(folder, file).apply()
    assert holders("quokka", folder.home.root) == []


@pytest.mark.posix
def test_a_passphrase_hides_all_and_a_wrong_one_is_told_apart(folder, file, tmp_path, monkeypatch):
    add(folder, "A quokka.")
    assert run_cli("export", file, "--encrypt", stdin="sésame\n").returncode == 0
    assert b"quokka" not in file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    monkeypatch.setenv("BOUNDMEM_HOME", str(tmp_path / "other"))
    assert "passphrase is wrong" in run_cli("import", "export", file, "--yes", stdin="open\n").stderr
    assert "passphrase is needed" in run_cli("import", "export", file, "--yes").stderr
    monkeypatch.setenv("BOUNDMEM_PASSPHRASE", "se\u0301same")
    assert run_cli("import", "export", file, "--yes").returncode == 0
    assert texts(Folder.open()) == ["A quokka."]


def test_an_encrypted_export_that_lost_or_swapped_chunks_is_refused(file):
    header, *chunks = encoded([Record(1, file=File("topics/a.md", "x" * 120_000))], "p").splitlines()
    for lines in (chunks[:-1], [chunks[0], chunks[2], chunks[1]]):
        file.write_bytes(b"\n".join([header, *lines]))
        with pytest.raises(RefusedError, match="cut short"):
            read_export(file, lambda: "p")


def test_export_never_overwrites_unasked_or_writes_into_the_folder(folder, file):
    add(folder, "One.")
    file.write_text("mine")
    assert (run_cli("export", file).returncode, file.read_text()) == (1, "mine")
    assert "is inside" in run_cli("export", folder.directory / "export.jsonl").stderr
    assert json.loads(run_cli("export").stdout.splitlines()[1])["file"]["text"] == "One.\n"


def test_turns_past_this_homes_retention_are_counted_apart(memory, folder, tmp_path, file):
    session = memory.session()
    for text in ("one", "two", "three"):
        session.capture(text)
    planned = plan(Folder.open(configure(tmp_path / "other", capture={"maxTurns": 1})), export(folder, file))
    assert (planned.new, planned.already_here, planned.expired) == (1, 0, 2)


@pytest.mark.linux
@pytest.mark.parametrize(
    ("name", "back"),
    [*((name, name) for name in ("a\u3000b", "a\u202fb", "a\u200db", "a\xa0b", "old.md/a")),
     ("caf\udce9", "caf%E9"), ("a\tb", "a%09b"), ("a\\b", "a%5Cb")],
    ids=ascii,
)  # fmt: skip
def test_a_note_with_an_odd_name_comes_back(folder, tmp_path, file, name, back):
    (path := folder.directory / f"topics/{name}.md").parent.mkdir(parents=True)
    path.write_text("Kept.\n")
    plan(other := Folder.open(tmp_path / "other"), export(folder, file)).apply()
    assert other.read_text(f"topics/{back}.md") == "Kept.\n"
    assert bool(Gathering(folder).notices) == (name != back)


@pytest.mark.posix
def test_a_folder_that_cannot_be_read_stops_the_export_before_it_writes(folder):
    put(folder, "topics/people/ana.md", "Ana.\n")
    with denied(folder.directory / "topics/people"):
        result = run_unprivileged("export")
    assert (result.returncode, result.stdout, "topics/people" in result.stderr) == (1, "", True)


def test_forgotten_characters_in_an_id_keep_nothing_out(memory, folder, tmp_path, file):
    session = memory.session(cwd=tmp_path, id="ab4417cd")
    session.capture("Hello.", ref="4417")
    for kind in ("topic", "project"):
        session.call("memory_note", {"action": "add", "type": kind, "name": "house", "content": "It is red."})
    other = Folder.open(tmp_path / "other")
    for text in ("4417", session.project[-6:]):
        forget(other, text)
    planned = plan(other, export(folder, file))
    planned.apply()
    assert (planned.forgotten, contents(other.directory)) == (0, contents(folder.directory))


def test_an_export_that_would_not_be_whole_is_refused(tmp_path):
    add(laptop := device(tmp_path, "laptop"), "One.")
    seal(laptop)
    with pytest.raises(StorageError, match="would not be whole"):
        Gathering(device(tmp_path, "phone"))


@pytest.mark.parametrize(
    "name",
    ["../x.md", "topics/../../x.md", "/tmp/x.md", "topics\\..\\x.md", "topics/.git/x.md", "topics/x.sh", "",
     "AGENTS.md", "devices/laptop.md", "SEALED-BY-BOUNDMEM.md", "topics/a.md/b.md", "topics/a\0.md"],
)  # fmt: skip
def test_a_file_that_is_not_ours_to_write_stops_the_import(folder, file, name):
    file.write_bytes(
        encoded([Record(1, file=File(each, "x")) for each in ("MEMORY.md", "topics/a.md", name)])
    )
    with pytest.raises(RefusedError, match="no file of boundmem's"):
        plan(folder, file)
    assert contents(folder.home.root) == {}


@given(st.integers(0, len(SAMPLE) - 2))
def test_an_export_that_is_cut_anywhere_is_refused(tmp_path_factory, length):
    (file := tmp_path_factory.getbasetemp() / "cut.jsonl").write_bytes(SAMPLE[:length])
    with pytest.raises(RefusedError, match=r"cut short|not a boundmem export"):
        read_export(file, str)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SAMPLE.replace(b"pnpm", b"yarn"), "checksum"),
        (SAMPLE.replace(b'"v":1', b'"v":2', 1), "newer boundmem"),
        (b"[" * 100_000, "not a boundmem export"),
        (encoded([{"v": 1, "dreams": {}}]), "newer boundmem"),
        (encoded([{"v": 1, "file": {"name": "USER.md", "text": "€", "encoding": "bytes"}}]), "Record 1"),
    ],
    ids=range(5),
)
def test_a_damaged_export_is_refused_with_the_cause(file, data, cause):
    file.write_bytes(data)
    with pytest.raises(RefusedError, match=cause):
        read_export(file, str)


def test_a_file_past_the_limit_is_refused_unread(file):
    file.write_bytes(SAMPLE)
    os.truncate(file, MAX_BYTES + 1)
    with pytest.raises(RefusedError, match="is over"):
        read_export(file, str)


@pytest.mark.parametrize(
    ("line_end", "codec"), [("\r\n", "utf-8-sig"), ("\r\n\r\n", "utf-16"), (" \r", "utf-8")]
)
def test_an_export_that_was_saved_again_reads_the_same(file, line_end, codec):
    file.write_bytes(SAMPLE.decode().replace("\n", line_end).encode(codec))
    assert read_export(file, str) == read_export(FIXTURES / "plain.jsonl", str)


@pytest.mark.parametrize("name", ["plain.jsonl", "encrypted.jsonl"])
def test_exports_of_the_first_release_open(folder, monkeypatch, name):
    monkeypatch.setenv("BOUNDMEM_PASSPHRASE", "open sesame")
    plan(folder, FIXTURES / name).apply()
    assert texts(folder) == ["Uses pnpm.", "Deploys on Fridays."]
    assert any("Lisbon" in hit.text for hit in Memory.open().search("Lisbon"))
