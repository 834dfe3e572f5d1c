"""The memory directory as Obsidian, a host's skill loader and other file systems see it."""

import io

import pytest
import skills_ref
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from skills_ref.validator import validate_metadata

from boundmem.cli import main
from boundmem.config import load_config
from boundmem.errors import RefusedError
from boundmem.notes.names import file_slug, skill_slug, slug
from boundmem.store.portable import problems, readable
from boundmem.upkeep.doctor import examine
from tests.support.notes import own, put, tree

AWKWARD = ["CON", "aux.md", "Com¹", "nul .txt", 'a: b? "c" <d>|*', "end. ", "C++ & C#", "é" * 200, "नमस्ते 🚀"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["topics/aux.md"], "device"),
        (["projects/CON/a.md", "projects/CON/b.md"], "device"),
        (["daily/why?.md"], "no ?"),
        (["skills/etc./SKILL.md"], "final dot"),
        (["topics/Ana.md", "topics/ana.md"], "for one"),
        (["topics/People/a.md", "topics/people/b.md"], "for one"),
        (["topics/caf\xe9.md", "topics/cafe\u0301.md"], "for one"),
        ([f"topics/{'a' * 200}.md"], "too long"),
    ],
)
def test_a_name_that_would_not_sync_is_found(names, cause):
    ((_, found),) = problems([*names, "topics/console.md", "topics/x/con-note.md"])
    assert cause in found


@given(st.text(max_size=200) | st.sampled_from(AWKWARD))
@example("ℌ ᾈ ǅ ½")
def test_every_name_that_we_make_is_portable(title):
    name = skill_slug(title)
    paths = [f"sessions/2026-03-01 {readable(title)} (k3f9).md", f"projects/{'p' * 80}/{file_slug(title)}.md"]
    assert list(problems([*paths, f"skills/{name}/SKILL.md"])) == []
    assert not set(readable(title)) & set("#^[]|/()")
    if slug(title):
        assert validate_metadata({"name": name, "description": "x"}) == []
        assert skill_slug(name) == name


@pytest.mark.linux
def test_doctor_names_a_file_that_would_not_sync(folder):
    for name in ("topics/why?.md", "topics/ana.md", "Topics/bo.md", "Diary/aux.md"):
        put(folder, name, "Text.\n")
    causes = [found.cause for found in examine(folder.home) if found.check == "name"]
    assert [cause.split()[0] for cause in causes] == ["topics", "topics/why?.md"]


def test_init_writes_the_bases_file_once_and_asks_about_sync_once(home, tmp_path, monkeypatch, capsys):
    vault = tmp_path / "vault"
    main(["init", "--directory", str(vault)])
    views = yaml.safe_load((vault / "Memory.base").read_text())["views"]
    assert [(view["type"], view["name"]) for view in views[:2]] == [("table", "Sessions"), ("table", "Notes")]
    assert not load_config(home.config_file).capture.sync
    (vault / "Memory.base").write_text("views: []\n")
    answers = io.StringIO("y\nn\n")
    monkeypatch.setattr(answers, "isatty", lambda: True)
    monkeypatch.setattr("sys.stdin", answers)
    for _ in range(2):
        main(["init"])
    assert capsys.readouterr().err.count("no tool output") == 1 and load_config(home.config_file).capture.sync
    assert (vault / "Memory.base").read_text() == "views: []\n"


def test_spellings_that_are_one_file_elsewhere_are_one_note(book, folder):
    put(folder, "topics/People/Ana.md", "- Likes tea.\n")
    book.save("people/Bo", "Has a cat.", "topic")
    for name in ("Straße", "STRASSE", "Cafe\u0301", "CAF\xc9", "long " * 40, "Long " * 40):
        book.save(name, f"Saved as {len(name)}.")
    names = list(tree(folder.directory))
    assert (len(names), list(problems(names))) == (5, [])


@pytest.mark.parametrize("name", [*AWKWARD, "release_notes", "Zoë’s café"])
def test_a_skill_passes_the_reference_validator(book, folder, name):
    content = f"---\nname: Other\ntags:\n  - a\n  - b\nlicense: MIT\n---\nTag --- then push. {'More. ' * 300}"
    written = book.save(name, content, "skill", description="Use it: now --- " + "long " * 300)
    assert not written.dropped
    book.append(name, "Then rest.", "skill")
    directory = (folder.directory / written.name).parent
    assert skills_ref.validate(directory) == []
    assert skills_ref.read_properties(directory).metadata.items() >= {("v", "1"), ("tags", "a, b")}
    assert book.read(name, "skill").endswith("Then rest.\n")


def test_an_old_skill_keeps_its_folder_and_a_persons_keys(book, folder):
    text = "---\nv: 1\nname: old_one\ndescription: Ship\nonly_in: shop\nuser-invocable: false\n---\nTag.\n"
    path = put(folder, "skills/old_one/SKILL.md", text)
    book.save("old one", "Push.", "skill")
    assert yaml.safe_load(path.read_text().split("---")[1]) == {
        "name": "old-one",
        "description": "Ship",
        "user-invocable": False,
        "metadata": {"v": "1", "only_in": "shop"},
    }


@pytest.mark.parametrize(
    "link",
    [
        "[[project_outage]]",
        "[[Project_Outage.md|the outage]]",
        "![[project_outage#Cause#Disk]]",
        "[[project_outage#^a1b2|why]]",
        r"[[project_outage\|in a table]]",
        "[[shop-1a2b3c4d/project_outage]]",
        "[[may-outage]]",
        "[[The big one|it]]",
        "disk day",
    ],
)
def test_a_link_finds_its_note(book, folder, link):
    put(
        folder, own("project_outage"), "---\nname: may-outage\naliases: [The big one, Disk day]\n---\nDisk.\n"
    )
    assert book.find(link) == own("project_outage")


def test_a_files_name_wins_over_an_alias_and_the_nearest_file_over_others(book, folder):
    put(folder, own("a"), "---\naliases:\n  - far\n  - twice\n---\n")
    put(folder, own("b"), "---\nname: twice\n---\n")
    for name in ("projects/blog/far.md", "projects/blog/a.md", "daily/2026-03-01.md", "Diary.md"):
        put(folder, name, "Text.\n")
    assert [book.find(link) for link in ("[[a]]", "[[far]]", "[[2026-03-01]]")] == [
        own("a"),
        "projects/blog/far.md",
        "daily/2026-03-01.md",
    ]
    with pytest.raises(RefusedError, match="More than one"):
        book.find("[[twice]]")
    with pytest.raises(RefusedError, match="no note"):
        book.find("[[Diary]]")


def test_a_link_changes_no_other_projects_note(book, folder):
    put(folder, "projects/blog/far.md", "Text.\n")
    with pytest.raises(RefusedError, match="no note"):
        book.remove("[[far]]")
