import json
import os
import shutil

import pytest

from boundmem.errors import RefusedError
from boundmem.folder.undo import undo
from boundmem.upkeep.doctor import examine, list_entries
from tests.support.basics import configure, fake_secret, run_cli
from tests.support.devices import SYNCTHING_COPY, Device, store_text
from tests.support.systems import posix


@pytest.fixture
def device(tmp_path):
    device = Device(tmp_path, userCharLimit=80)
    device.add("Uses zsh")
    return device


def findings(device, encoding=None):
    return examine(device.folder.home, encoding)


def test_a_new_home_is_well_and_no_store_is_created(home):
    done = run_cli("doctor", "--fix")
    assert (done.returncode, done.stdout) == (0, "All is well.\n")
    assert not home.default_directory.exists()


def test_a_note_fails_nothing_but_is_not_followed_by_all_is_well(home):
    run_cli("add", "Runs the tests with pytest before each commit")
    run_cli("add", "Runs the tests with pytest before every commit")
    done = run_cli("doctor")
    assert done.returncode == 0
    assert done.stdout.startswith("Note: Memory needs you")
    assert done.stdout.endswith("boundmem review\nNothing else was found.\n")


@pytest.mark.parametrize(
    ("harm", "check", "cause", "fix"),
    [
        (lambda d: d.save("USER.md", "Café", "cp1252"), "encoding", "0xE9 on line 1", "--encoding cp1252"),
        (lambda d: d.save("topics/a.md", "Tea\0\0"), "encoding", "topics/a.md", "--encoding utf-8"),
        (lambda d: d.save("USER.md", "x" * 81), "cap", "over its cap", "boundmem archive"),
        (lambda d: d.save("USER.md", fake_secret()), "screen", "a secret", "boundmem forget"),
        (lambda d: d.save("USER.md", "- a\n- b\n"), "format", "one entry", "doctor --fix"),
        (lambda d: d.save(SYNCTHING_COPY, "a"), "conflict", SYNCTHING_COPY, "boundmem merge"),
        (lambda d: d.save("USER (1).md", "a"), "conflict", "may be", "merge 'USER (1).md'"),
        (lambda d: d.save("USER.md", "<<<<<<< a\n=======\nb\n>>>>>>> b"), "conflict", "markers", "merge"),
        (lambda d: d.save("MEMORY.md", ""), "vanished", "Uses zsh", "merge --drop ID"),
        (lambda d: d.save(".USER.md.icloud", ""), "file", "placeholder", "Download Now"),
        (
            lambda d: d.save("topics/x/.a.md.icloud", ""),
            "file",
            os.path.normpath("topics/x/a.md"),
            "Download Now",
        ),
        posix(lambda d: os.mkfifo(d.directory / "USER.md"), "file", "FIFO", "Move it away"),
        posix(lambda d: (d.directory / "MEMORY.md").chmod(0o666), "permissions", "Every user", "chmod o-w"),
        (lambda d: shutil.rmtree(d.directory), "directory", "is gone", "Mount"),
        (
            lambda d: (d.home / "config.json").write_text('{"directori": 1}'),
            "config",
            '"directory"',
            "Correct",
        ),
    ],
)
def test_each_fault_is_one_finding_that_names_its_fix(device, harm, check, cause, fix):
    home = device.folder.home
    harm(device)
    (found,) = examine(home)
    assert (found.check, found.advisory) == (check, False)
    assert cause in found.cause
    assert fix in found.fix
    assert fake_secret() not in found.cause


def test_damage_to_the_history_is_a_note_also_with_a_bad_config(device):
    with (device.home / "backups/history.jsonl").open("a") as history:
        history.write('{"v":1,"numb\n')
    done = device.cli("doctor")
    assert (done.returncode, "1 damaged line" in done.stdout) == (0, True)
    (device.home / "config.json").write_text("{")
    done = device.cli("doctor", "--json")
    assert done.returncode == 1
    assert [each["check"] for each in json.loads(done.stdout)["findings"]] == ["config", "history"]


@pytest.mark.posix
def test_a_history_open_to_other_users_is_closed(device):
    device.home.chmod(0o755), (device.home / "backups").chmod(0o755)
    assert "Fixed: Other users" in device.cli("doctor", "--fix").stdout
    assert (device.home / "backups").stat().st_mode & 0o777 == 0o700


def test_a_broken_host_is_reported(user_home):
    run_cli("install", "claude-code", check=True)
    assert run_cli("doctor").returncode == 0
    (user_home / ".claude/settings.json").write_text("{")
    done = run_cli("doctor")
    assert done.returncode == 1
    assert "claude-code" in done.stdout


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (store_text("Café", "Tea").encode("cp1252"), "Windows-1252"),
        (store_text("Café", "Tea").encode("utf-16-le"), "utf-16-le"),
        (store_text("Café", "Tea").encode("utf-16")[:-1], "utf-16"),
        (store_text("Café", "Tea").encode("utf-32"), "utf-32"),
        (store_text("Café", "Tea").encode() + bytes(64), "utf-8"),
        ("Café\n".encode() + "§\nTea\n".encode("cp1252"), "cp1252"),
    ],
)
def test_converting_is_a_revision_that_undo_takes_back_byte_for_byte(device, data, encoding):
    (device.directory / "USER.md").write_bytes(data)
    assert findings(device)[0].repair is None
    findings(device, encoding)[0].repair("test")
    assert (device.entries("user"), findings(device)) == (["Café", "Tea"], [])
    undo(device.folder, "test")
    assert device.files()["USER.md"] == data
    findings(device, encoding)[0].repair("test")
    assert findings(device) == []


@pytest.mark.parametrize(
    ("saved", "claimed"),
    [
        ("cp1252", "utf-16"),
        ("utf-16-le", "cp1252"),
        ("utf-16-le", "utf-16-be"),
        ("cp1252", "utf-8"),
        ("cp1252", "rot13"),
    ],
)
def test_an_encoding_that_cannot_be_right_converts_nothing(device, saved, claimed):
    device.save("USER.md", store_text("Café", "Teas"), saved)
    before = device.files()
    with pytest.raises(RefusedError, match=claimed):
        findings(device, claimed)[0].repair("test")
    assert device.files() == before


def test_what_a_crash_zeroed_is_offered_back_after_the_repair(device):
    device.add("Has a cat")
    device.save("MEMORY.md", "Uses zsh\n§\n" + "\0" * 10)
    assert "Has a cat" in device.cli("doctor", "--fix", "--encoding", "utf-8").stdout
    device.merge()
    assert device.entries() == ["Uses zsh", "Has a cat"]


def test_one_run_converts_a_file_and_then_splits_its_list(device):
    device.save("USER.md", "# Me\r\n\r\n- Café\r\n- Tea\r\n", "cp1252")
    assert device.cli("doctor", "--fix").returncode == 1
    assert device.cli("doctor", "--fix", "--encoding", "cp1252").returncode == 0
    assert device.read("USER.md") == "# Me\r\n\r\nCafé\r\n§\r\nTea\r\n"


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("* a\n\n* b\n  wraps", ["a", "b\nwraps"]),
        ("1. Editors:\n   - vim\n   - helix\n2) b", ["Editors:\n- vim\n- helix", "b"]),
        ("## Work\n- a\n- b\n\n## Home\n- c", ["## Work\na", "b", "## Home\nc"]),
        (
            "- a\n```\n- not an item\n# no heading\n```\n- b",
            ["a\n```\n- not an item\n# no heading\n```", "b"],
        ),
    ],
)
def test_a_list_is_split_at_its_outermost_items(text, entries):
    assert [entry.text for entry in list_entries(text)] == entries


def test_a_sealed_folder_without_its_key_is_one_finding_a_file(device, tmp_path):
    device.cli("seal", "--yes", check=True)
    other = Device(tmp_path / "other")
    device.send(other)
    assert findings(device) == []
    assert [(each.check, "seal --join" in each.fix) for each in findings(other)] == [("seal", True)] * 3


@pytest.mark.parametrize("inside", ["backups", "backups/stores", "index/vault"])
def test_a_directory_among_the_homes_own_files_is_a_problem(home, inside):
    (home.root / inside).mkdir(parents=True)
    configure(home.root, directory=home.root / inside)
    (found,) = [each for each in examine(home) if each.check == "config"]
    assert str(home.root / inside.partition("/")[0]) in found.cause
    assert "boundmem init" in found.fix and not found.advisory
