from datetime import date, timedelta

import pytest

from boundmem.notes.files import is_note


def test_a_conflict_copy_in_another_language_is_no_note():
    assert not is_note("topics/people/ana (Bobs in Konflikt stehende Kopie 2026-03-01).md")


@pytest.mark.posix
def test_a_link_out_of_the_directory_reaches_neither_prompt_nor_search(memory, folder, tmp_path):
    (tmp_path / "private.md").write_text("- 10:00 The NAS is at 10.0.0.99.\n")
    for name in (f"daily/{date.today() - timedelta(days=1)}.md", "topics/household/nas.md"):
        (folder.directory / name).parent.mkdir(parents=True)
        (folder.directory / name).symlink_to(tmp_path / "private.md")
    assert "10.0.0.99" not in memory.session().prompt
    assert memory.search("what do we know about the NAS?") == []
