"""Stores as people, editors and sync clients leave them."""

import errno
import os
import shutil
import stat

import pytest

from boundmem import Memory, StorageError
from tests.support.basics import cases, configure, fake_secret
from tests.support.systems import posix

ADD = [{"action": "add", "content": "A new one."}]


@pytest.fixture
def path(folder):
    folder.directory.mkdir(parents=True)
    return folder.directory / "MEMORY.md"


def texts(memory):
    return [entry.text for entry in memory.entries("memory")]


def assert_blocked(memory, cause):
    with pytest.raises(StorageError, match=cause):
        memory.apply(ADD)
    assert cause in memory.snapshot().text


@pytest.mark.parametrize("case", cases("files"), ids=lambda case: case["name"])
def test_shared_case(case, memory, path):
    encoding = case.get("encoding", "utf-8")
    data = case["text"].encode(encoding)
    path.write_bytes(data)
    if "blocks_writes" in case:
        assert_blocked(memory, case["blocks_writes"])
        assert "<<<<<<<" not in memory.snapshot().text
        assert path.read_bytes() == data
        return
    assert texts(memory) == case["entries"]
    memory.apply(ADD)
    assert texts(memory) == [*case["entries"], "A new one."]
    assert path.read_bytes().startswith("".encode(encoding))
    assert all(kept in path.read_bytes().decode(encoding) for kept in case.get("keeps", []))
    memory.undo()
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("codec", "cause"),
    [
        ("cp1252", "byte 0xA7 on line 2"),
        ("mac_roman", "byte 0xA4 on line 2"),
        ("cp932", "byte 0x81 on line 2"),
        ("utf-16-le", "UTF-16 with no BOM"),
        ("utf-16-be", "UTF-16 with no BOM"),
        ("utf-32", "UTF-32"),
    ],
)
def test_another_encoding_is_not_guessed_at_and_the_cause_is_named(codec, cause, memory, path):
    path.write_bytes("Likes tea\n§\nLikes coffee\n".encode(codec))
    assert_blocked(memory, cause)
    assert_blocked(memory, "doctor --fix --encoding")


def test_one_unreadable_store_leaves_the_other_working(memory, path):
    path.write_bytes(b"caf\xe9")
    memory.apply([{"action": "add", "target": "user", "content": "Likes tea."}])
    assert "Likes tea." in memory.snapshot().text
    with pytest.raises(StorageError):
        memory.entries("memory")


def test_a_lone_list_is_warned_of(memory, path):
    path.write_text("- One\n- Two\n")
    assert "doctor --fix" in memory.snapshot().warnings[0]


def test_a_typed_secret_stays_in_the_file_and_out_of_the_prompt(memory, path):
    path.write_text(f"Fine.\n§\nKey {fake_secret()}\n")
    memory.apply(ADD)
    assert fake_secret() in path.read_text()
    assert fake_secret() not in memory.snapshot().text
    assert "secret" in memory.snapshot().warnings[0]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"a" * 1_000_001), "1,000,000 bytes"),
        posix(lambda path: os.mkfifo(path), "FIFO"),
        (os.mkdir, "directory"),
        posix(lambda path: path.symlink_to(os.devnull), "device"),
        posix(lambda path: path.symlink_to(path), "cannot be read"),
        posix(lambda path: path.symlink_to(path.parent / "unmounted" / "M.md"), "missing"),
        (lambda path: path.with_name(".MEMORY.md.icloud").touch(), "placeholder"),
    ],
)
def test_what_is_no_readable_file_blocks_writes(make, cause, memory, path):
    make(path)
    assert_blocked(memory, cause)


def test_a_file_that_icloud_has_not_downloaded_blocks_writes(memory, path, monkeypatch):
    path.write_text("Kept.")
    real_open = os.open

    def open_dataless(file, *arguments):
        if file == path:
            raise OSError(errno.EDEADLK, "Resource deadlock avoided")
        return real_open(file, *arguments)

    monkeypatch.setattr(os, "open", open_dataless)
    assert_blocked(memory, "placeholder")


@pytest.mark.posix
def test_a_write_goes_through_a_link_and_keeps_the_mode(memory, path, tmp_path):
    real = tmp_path / "real.md"
    real.write_text("One.")
    real.chmod(0o644)
    path.symlink_to(real)
    memory.apply(ADD)
    assert path.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("One.\n§\nA new one.", 0o644)


@pytest.mark.posix
def test_a_store_is_created_private_and_only_with_its_first_entry(memory, folder):
    memory.snapshot()
    memory.apply([*ADD, {"action": "remove", "old_text": "A new one."}])
    assert not folder.directory.exists()
    memory.apply(ADD)
    assert os.listdir(folder.directory) == ["MEMORY.md"]
    assert stat.S_IMODE((folder.directory / "MEMORY.md").stat().st_mode) == 0o600


def test_an_unchanged_store_is_not_rewritten(memory, path):
    path.write_text("A new one.  \n§\nA new one.")
    before = path.stat()
    assert memory.apply(ADD) is None
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    ("harm", "word"), [(os.unlink, "deleted"), (lambda path: path.write_text(""), "emptied")]
)
def test_a_store_lost_from_outside_is_warned_of_and_restored(harm, word, memory, path):
    revision = memory.apply(ADD)
    harm(path)
    assert f"{word} from outside" in memory.snapshot().warnings[0]
    memory.restore(revision)
    assert (texts(memory), memory.snapshot().warnings) == (["A new one."], ())


def test_a_new_directory_is_created_only_if_its_parent_exists(home, tmp_path):
    memory = Memory.open(configure(home.root, directory=tmp_path / "vault" / "memory"))
    assert_blocked(memory, "parent")
    (tmp_path / "vault").mkdir()
    memory.apply(ADD)
    assert texts(memory) == ["A new one."]


@pytest.mark.parametrize("use", [lambda memory: memory.apply(ADD), Memory.snapshot])
def test_a_used_directory_that_is_gone_is_not_empty_and_not_created(use, home, tmp_path):
    vault = tmp_path / "vault"
    vault.mkdir()
    (vault / "MEMORY.md").write_text("One.")
    use(Memory.open(configure(home.root, directory=vault)))
    shutil.rmtree(vault)
    assert_blocked(Memory.open(home.root), "not mounted")
    assert not vault.exists()
