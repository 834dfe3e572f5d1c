import unicodedata

import pytest

from boundmem.store.copies import Copy, as_classic_copy, copies_among
from tests.support.devices import Device, store_text

MARKS = [
    "(Ana の競合コピー 2026-03-01)",
    "(Ana 的冲突副本 2026-03-01)",
    "(Ana의 충돌된 사본 2026-03-01)",
    unicodedata.normalize("NFD", "(Ana의 충돌된 사본 2026-03-01)"),
    "(Конфликтующая копия с компьютера Ana 2026-03-01)",
    "(Ana の競合コピー 2026-03-01 (1))",
    "(Ana の競合コピー 2026-03-01) (2)",
    "(Case Conflict)",
    "(Case Conflict 1)",
]


@pytest.mark.parametrize("stem", ["MEMORY", "topics/general/tea", "topics/general/tea (green)"])
@pytest.mark.parametrize("mark", MARKS)
def test_translated_marks_are_certain(stem, mark):
    assert copies_among([name := f"{stem} {mark}.md"]) == [Copy(name, f"{stem}.md", True)]


def test_another_dated_bracket_is_doubted_only_beside_its_original():
    name = "topics/tea (bản sao của Ana 2026-03-01).md"
    assert copies_among([name, "topics/tea (green).md", "topics/war (衝突).md"]) == []
    assert copies_among([name, "topics/tea.md"]) == [Copy(name, "topics/tea.md", False)]


def test_a_case_conflict_is_a_copy_of_the_file_that_is_there():
    names = ["topics/Tea (Case Conflict).md", "topics/tea.md", "memory (Case Conflict).md"]
    assert [copy.original for copy in copies_among(names)] == ["topics/tea.md", "MEMORY.md"]


def test_the_names_that_sealed_files_are_bound_to_stay():
    assert [as_classic_copy(f"topics/tea {mark}.md") for mark in MARKS[:5]] == [None] * 5


def test_in_a_sealed_folder_a_translated_copy_merges_and_a_dated_note_stays_itself(tmp_path):
    device, dated = Device(tmp_path), "topics/tea (2026-03-01).md"
    device.save("topics/tea.md", "Green.\n")
    device.save(dated, "Its own note.\n")
    device.save(f"MEMORY {MARKS[0]}.md", store_text("Uses zsh"))
    device.cli("seal", "--yes", check=True)
    device.send(device, "topics/tea.md", to=f"topics/tea {MARKS[1]}.md")
    device.folder.commit("test", "note", lambda draft: draft.put("topics/tea.md", "Black.\n"))
    device.merge()
    assert f"name={dated}" in device.read(dated)
    texts = {name: device.folder.read_text(name) for name in device.folder.names("topics")}
    assert texts == {"topics/tea.md": "Black.\nGreen.\n", dated: "Its own note.\n"}
    assert device.entries() == ["Uses zsh"]
