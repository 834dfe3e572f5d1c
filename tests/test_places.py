import re
from fnmatch import fnmatchcase

import pytest

from boundmem import places
from boundmem.folder.folder import Folder
from boundmem.upkeep.doctor import examine
from boundmem.upkeep.forget.erasers import ERASERS
from tests.support.basics import ROOT, run_cli
from tests.support.sealed import contents, holders, seal
from tests.support.used import use_everything


def rows_of(name):
    """A file, or what lies in a folder, belongs to the rows whose path has as many parts."""
    parts = name.split("/")
    return [
        place
        for place in places.PLACES
        if len(wanted := place.path.rstrip("/").split("/")) <= len(parts)
        and all(map(fnmatchcase, parts, wanted))
    ]


def test_a_full_run_writes_only_to_the_table_and_text_only_where_it_says(home, tmp_path):
    use_everything(home, tmp_path, "Quokka")
    seal(Folder.open(home.root))
    for command in (["install", "claude-code", "--yes"], ["doctor"], ["forget", "wombat", "--yes"]):
        run_cli(*command)
    locks = {place.lock for place in places.PLACES}
    written = [name for name in contents(home.root) if name not in locks]
    assert len({place for name in written for place in rows_of(name)}) > 20
    assert [name for name in written if len(rows_of(name)) != 1] == []
    assert [name for name in holders("quokka", home.root) if not rows_of(name)[0].holds_text] == []


def test_each_place_with_text_has_an_eraser_and_an_export_rule():
    with_text = {place for place in places.PLACES if place.holds_text}
    assert with_text <= {place for eraser in ERASERS for place in eraser.covers}
    assert [place for place in with_text if not place.export] == []


def test_no_other_module_builds_a_path_in_the_home():
    built = re.compile(r"home\.(root|backups|logs|index|sessions|stages)( / |\.joinpath)")
    sources = (ROOT / "boundmem").rglob("*.py")
    assert [path for path in sources if built.search(path.read_text("utf-8"))] == []


@pytest.mark.posix
def test_doctor_checks_every_place(home):
    (folder := home.folder(places.CHECKPOINTS)).mkdir(parents=True)
    folder.chmod(0o777)
    assert any(f"can write to {folder}," in found.cause for found in examine(home))
