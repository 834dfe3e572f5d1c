import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.errors import RefusedError, StorageError
from boundmem.folder.files import checked_name
from boundmem.notes.lookup import new_note
from boundmem.notes.notebook import Notebook
from boundmem.notes.views import summaries
from tests.support.basics import fake_secret
from tests.support.notes import DATES, PROJECT, own, put, tree

OBSIDIAN = """---
aliases:
  - Shipping
type: reference
cssclasses: [wide]
---
Deploy on Fridays.

## My remarks

Ask [[Ana]] first. #ops

```sh
# not a heading
make ship
```
"""


def test_a_note_is_one_typed_file(book, folder):
    book.save("Deploy steps", "Run make ship.", "reference", "How: to ship")
    assert folder.read_text(own("deploy-steps")) == (
        f'---\nv: 1\ntype: reference\ndescription: "How: to ship"\n{DATES}---\nRun make ship.\n'
    )
    assert not book.save("deploy_steps.md", "Run make ship.").changed


@pytest.mark.parametrize(
    "name", ["デプロイ手順", "Развёртывание", "तैनाती", "نشر", "🚀", "CI/CD", "con", "語" * 90]
)
def test_names_in_any_script_work(book, name):
    book.save("other", "Another.")
    written = book.save(name, "Text.")
    assert book.find(unicodedata.normalize("NFD", name.upper())) == written.name
    assert len(written.name.rpartition("/")[2].encode()) < 160


def test_names_that_differ_do_not_share_a_file(book):
    names = ["C", "C#", "C++", "काम", "कम", "x" * 200 + "a", "x" * 200 + "b"]
    assert len({book.save(name, "Text.").name for name in names}) == len(names)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/etc/x", "..\\x", "C:\\x", "~/x", "", " . ", "a\0b"])
def test_a_path_or_an_empty_name_is_refused(book, folder, name):
    for act in (lambda: book.save(name, "Text."), lambda: book.read(name), lambda: book.remove(name)):
        with pytest.raises(RefusedError):
            act()
    assert not folder.directory.exists()


@given(
    st.lists(st.sampled_from(["/", ".", "\\", "topics", "skills", "people", "SKILL"]) | st.text(max_size=3)),
    st.sampled_from([None, "user", "topic", "skill"]),
)
def test_every_name_leads_to_a_folder_of_notes_or_is_refused(parts, type):
    try:
        name = new_note(PROJECT, "".join(parts), type)
    except RefusedError:
        return
    assert checked_name(name).count("/") == 2
    assert name.startswith((f"projects/{PROJECT}/", "topics/", "skills/"))


def test_no_name_reaches_a_store(book, folder):
    put(folder, "USER.md", "Prefers tabs.")
    with pytest.raises(RefusedError, match="no note"):
        book.remove("USER.md")
    assert book.save("USER.md", "Text.").name == own("user")
    assert folder.read_text("USER.md") == "Prefers tabs."


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_overwrite_keeps_what_a_person_added_and_repeats_what_it_dropped(book, folder, encoding, end):
    path = put(folder, own("Deploy Steps"), OBSIDIAN.replace("\n", end), encoding)
    written = book.save("deploy-steps", "Never deploy on Fridays.")
    assert (written.dropped, written.kept) == ("Deploy on Fridays.", ("My remarks",))
    expected = OBSIDIAN.replace("Deploy on", "Never deploy on").replace("\n", end)
    assert path.read_bytes() == expected.encode(encoding)


def test_an_overwrite_replaces_the_sections_that_it_names(book):
    book.save("db", "# Database\n\nPostgres.\n\n## Why\n\nHabit.", description="Postgres")
    written = book.save("db", "# Database\n\nSQLite.\n\n## Why\n\nOne file.")
    assert written.dropped == "description: Postgres\nPostgres.\nHabit."
    assert [note.line for note in summaries(book)] == ["db (project): SQLite. One file."]


def test_frontmatter_in_the_content_joins_that_of_the_note(book):
    book.save("role", "---\ndescription: Their role\ntype: user\n---\nA data scientist.")
    assert (
        book.read("role")
        == f"---\nv: 1\ndescription: Their role\ntype: user\n{DATES}---\nA data scientist.\n"
    )


def test_append_and_edit_leave_a_note_without_frontmatter_as_it_is(book, folder):
    put(folder, own("plain"), "It’s on port 80.")
    book.append("plain", "Behind nginx.")
    assert not book.append("plain", "Behind nginx.").changed
    assert book.edit("plain", "It's on port 80", "It is on port 81").dropped == "It's on port 80"
    assert book.read("plain") == "It is on port 81.\n\nBehind nginx.\n"


def test_an_edit_reaches_the_description_too(book):
    book.save("api", "It listens on 8080.", description="Port 8080")
    book.edit("api", "8080", "9090")
    assert "8080" not in book.read("api")


@pytest.mark.parametrize(("old", "cause"), [("o", "more than once"), ("zebra", "is not in"), (" ", "Give")])
def test_an_edit_needs_one_span(book, old, cause):
    book.save("api", "On port 80.\nNot root.")
    with pytest.raises(RefusedError, match=cause):
        book.edit("api", old, "x")


@pytest.mark.parametrize("content", [" ", f"key {fake_secret()}", "═" * 46, "<<<<<<< a\nb", "x" * 100_001])
def test_content_that_may_not_be_kept_is_refused_by_every_way_in(book, folder, content):
    ways = [book.log, book.add_items, lambda text: book.append("a", text)]
    ways += [lambda text, type=type: book.save("a", text, type) for type in ("user", "topic", "skill")]
    for way in ways:
        with pytest.raises(RefusedError) as refusal:
            way(content)
        assert fake_secret() not in str(refusal.value)
    assert not folder.directory.exists()


def test_a_secret_is_no_name(book):
    with pytest.raises(RefusedError, match="a secret"):
        book.save(fake_secret(), "Text.")


def test_a_conflicted_note_blocks_writes_but_one_that_quotes_markers_does_not(book, folder):
    markers = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other"
    put(folder, own("torn"), markers)
    with pytest.raises(StorageError, match="boundmem merge"):
        book.save("torn", "New.")
    book.save("howto", f"```\n{markers}\n```")
    assert book.append("howto", "Keep both.").changed


def test_clear_takes_one_project_and_can_be_undone(book, folder, memory):
    book.save("a", "A.")
    put(folder, own("legacy"), "Café", "cp1252")
    book.save("ana", "Likes tea.", "topic")
    Notebook(folder, "cli", "other").save("b", "B.")
    before = tree(folder.directory)
    assert book.clear() == 2
    assert folder.names() == ["projects/other/b.md", "topics/general/ana.md"]
    memory.undo()
    assert tree(folder.directory) == before


def test_a_name_that_is_unknown_or_ambiguous_says_what_there_is(book):
    book.save("people/Paris", "Is a colleague.", "topic")
    book.save("places/Paris", "Is in France.", "topic")
    book.save("deploy", "Text.")
    with pytest.raises(RefusedError, match=r"topics/people/paris\.md, topics/places/paris\.md"):
        book.read("paris")
    with pytest.raises(RefusedError, match="Did you mean deploy"):
        book.read("deplyo")


def test_a_skill_has_what_a_host_needs_to_load_it(book):
    assert book.save("Cut a release", "1. Tag\n2. Push", "skill").name == "skills/cut-a-release/SKILL.md"
    assert 'name: cut-a-release\ndescription: "Tag; Push"\n' in book.read("skills/cut-a-release")


def test_without_a_project_only_project_notes_are_refused(folder):
    book = Notebook(folder, "cli")
    with pytest.raises(RefusedError, match="no working directory"):
        book.save("a", "Text.")
    assert book.save("people/Ana", "Likes tea.").name == "topics/people/ana.md"


def test_writers_at_once_lose_nothing(book):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: book.append("list", f"- item {n}"), range(20)))
    assert book.read("list").count("- item") == 20


@pytest.mark.posix
def test_a_link_out_of_the_directory_is_not_followed(book, folder, tmp_path):
    (outside := tmp_path / "diary.md").write_text("Private.")
    book.save("a", "Text.")
    (book.directory / "link.md").symlink_to(outside)
    (folder.directory / "skills").symlink_to(tmp_path)
    acts = [lambda: book.read("link"), lambda: book.remove("link"), lambda: book.save("link", "Text.")]
    for act in [*acts, lambda: book.save("new", "Text.", "skill")]:
        with pytest.raises(RefusedError, match="leads out of"):
            act()
    assert "Private" not in str(summaries(book))
    assert (book.clear(), tree(tmp_path)) == (1, {"diary.md": b"Private."})
