"""The memory directory under the real Syncthing, git and Prettier."""

import subprocess

import pytest

from tests.support.devices import Device, store_text
from tests.support.programs import program
from tests.support.syncthing import Pair


@pytest.mark.posix
@pytest.mark.parametrize("sealed", [False, True], ids=["plain", "sealed"])
def test_two_syncthing_devices_that_wrote_while_apart_end_with_every_entry(tmp_path, sealed):
    laptop, desktop = Device(tmp_path / "laptop"), Device(tmp_path / "desktop")
    pair = Pair(laptop, desktop)

    def write_note(device, text):
        device.folder.commit("test", "note", lambda draft: draft.put("topics/deploy.md", text))

    def assert_no_plain_text():
        paths = (path for device in (laptop, desktop) for path in device.directory.rglob("*"))
        stored = b"".join(path.read_bytes() for path in paths if path.is_file())
        assert (b"Walrus" not in stored) == sealed

    laptop.add("Walrus is the server", "Walrus runs Debian 11", "Walrus has a fax")
    write_note(laptop, "Walrus first.\n")
    code = laptop.cli("seal", "--yes", check=True).stdout.strip() if sealed else ""
    with pair.connected():
        if sealed:
            desktop.cli("seal", "--join", code, "--yes", check=True)
        assert desktop.entries() == laptop.entries()

    laptop.add("Walrus backs up at night")
    laptop.remove("Walrus has a fax")
    laptop.do("edit", old_text="Debian 11", content="Debian 12")
    write_note(laptop, "Walrus first.\nThen Walrus restarts.\n")
    desktop.add("Walrus is in the cellar")
    desktop.add("Likes Walrus", target="user")
    desktop.do("edit", old_text="Debian 11", content="Debian 13")
    write_note(desktop, "Walrus first.\nTell Walrus users.\n")

    with pair.connected():
        assert "MEMORY.sync-conflict-" in laptop.cli("status").stdout
        assert desktop.cli("doctor").returncode == 1
        assert_no_plain_text()
        laptop.cli("merge", "--yes", check=True)
        pair.settle()

    for device in (laptop, desktop):
        assert sorted(device.entries()) == [
            "Walrus backs up at night",
            "Walrus is in the cellar",
            "Walrus is the server",
            "Walrus runs Debian 12",
            "Walrus runs Debian 13",
        ]
        assert device.entries("user") == ["Likes Walrus"]
        lines = device.folder.read_text("topics/deploy.md").splitlines()
        assert sorted(lines) == ["Tell Walrus users.", "Then Walrus restarts.", "Walrus first."]
        assert not [name for name in device.files() if "conflict" in name]
        # Both versions of Debian were kept, and that is all that is left to settle.
        problem, remedy = device.cli("doctor").stdout.splitlines()
        assert "1 contradiction" in problem and remedy.endswith("boundmem review")
    assert_no_plain_text()


def git(device, *arguments, check=True):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *map(str, arguments)]
    return subprocess.run(command, cwd=device.directory, capture_output=True, text=True, check=check)


def commit_all(device):
    git(device, "add", ".")
    git(device, "commit", "-m", "memory")


@pytest.mark.parametrize(("style", "sealed"), [("merge", False), ("diff3", False), ("merge", True)])
def test_a_git_conflict_blocks_writes_stays_out_of_the_prompt_and_is_merged(tmp_path, style, sealed):
    laptop, desktop = Device(tmp_path / "laptop"), Device(tmp_path / "desktop")
    laptop.add("Uses zsh", "Editors:\n- vim\n- helix\n- nano", "Has a fax")
    laptop.folder.commit("test", "note", lambda draft: draft.put("topics/deploy.md", "Build.\n"))
    code = laptop.cli("seal", "--yes", check=True).stdout.strip() if sealed else ""
    git(laptop, "init", "-b", "main")
    commit_all(laptop)
    git(desktop, "clone", laptop.directory, ".")
    if sealed:
        desktop.cli("seal", "--join", code, "--yes", check=True)
    laptop.remove("Has a fax")
    for device, word in ((laptop, "laptop"), (desktop, "desktop")):
        device.do("edit", old_text="helix", content=f"helix on the {word}")
        device.add(f"From the {word}")
        note = f"Build.\nShip from the {word}.\n"
        device.folder.commit("test", "note", lambda draft, note=note: draft.put("topics/deploy.md", note))
        commit_all(device)

    pulled = git(desktop, "-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", check=False)
    assert "CONFLICT" in pulled.stdout
    assert "boundmem merge" in desktop.cli("add", "More").stderr
    assert not {"<<<<<<<", "=======", "|||||||", ">>>>>>>"} & set(desktop.cli("snapshot").stdout.split())
    assert desktop.cli("doctor").stdout.count("conflict markers") == 2

    desktop.cli("merge", "--yes", check=True)
    commit_all(desktop)
    git(laptop, "pull", desktop.directory, "main")
    for device in (laptop, desktop):
        assert sorted(device.entries()) == [
            "Editors:\n- vim\n- helix on the desktop\n- nano",
            "Editors:\n- vim\n- helix on the laptop\n- nano",
            "From the desktop",
            "From the laptop",
            "Uses zsh",
        ]
        note = device.folder.read_text("topics/deploy.md")
        assert note == "Build.\nShip from the desktop.\nShip from the laptop.\n"
        assert device.cli("doctor").returncode == 0


def prettier(device, *options):
    subprocess.run(
        [program("prettier"), "--write", *options, "."], cwd=device.directory, check=True, capture_output=True
    )


@pytest.mark.posix
@pytest.mark.parametrize("options", [(), ("--end-of-line", "crlf")], ids=["default", "crlf"])
def test_stores_and_removals_read_the_same_after_prettier(tmp_path, options):
    device = Device(tmp_path)
    entries = [
        "Uses zsh.",
        "Editors:\n\n- vim\n- helix",
        "Prefers short answers.",
        "1. Build\n2. Ship",
        "Last.",
    ]
    device.add(*entries, "Has a fax")
    stale = device.read("MEMORY.md")
    device.remove("Has a fax")
    device.notices()
    prettier(device, *options)
    assert "  §" in device.read("MEMORY.md")
    assert device.entries() == entries
    assert device.notices() == ""

    device.add("After.")
    device.save("MEMORY (Conflicted copy Laptop 202603011015).md", stale)
    device.merge()
    prettier(device, *options)
    assert device.entries() == [*entries, "After."]


@pytest.mark.posix
def test_an_entry_that_prettier_has_reformatted_has_not_vanished(tmp_path):
    device = Device(tmp_path)
    device.add("Is *very* brief.", "Editors:\n* vim\n* helix")
    prettier(device)
    assert device.entries() == ["Is _very_ brief.", "Editors:\n\n- vim\n- helix"]
    assert device.warnings() == ""


@pytest.mark.posix
def test_markers_that_prettier_has_reformatted_are_still_merged(tmp_path):
    device = Device(tmp_path)
    device.save(
        "MEMORY.md", store_text("Uses zsh", "<<<<<<< HEAD\nOurs\n=======\nTheirs\n>>>>>>> origin/main")
    )
    prettier(device)
    assert "> > > > > > >" in device.read("MEMORY.md")
    device.merge()
    assert device.entries() == ["Uses zsh", "Ours", "Theirs"]
