"""A home that commit 5bb7cc3 filled, with version 1 of every format and its indexes, is used whole."""

import json
import shutil

import pytest

from boundmem import Memory
from tests.support.basics import ROOT, run_cli

FIXTURE = ROOT / "tests/fixtures/whole-v1"
FINDABLE = ["heron", "Brother", "pelican", "quokka", "ibis", "osprey", "walrus", "gannet", "TestCheckout"]


@pytest.fixture(autouse=True)
def agent(user_home, home):
    agent = shutil.copytree(FIXTURE / "agent", user_home / ".pi/agent")
    blocks = json.loads((home.root / "block.json").read_text())
    blocks["files"] = {str(agent / "SYSTEM.md"): ids for ids in blocks["files"].values()}
    (home.root / "block.json").write_text(json.dumps(blocks))
    (user_home / "shop").mkdir()
    return agent


def succeeds(*arguments):
    done = run_cli(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def finds(memory, word):
    return any(word in hit.text for hit in memory.search(word))


def test_doctor_sees_no_damage_and_everything_is_found():
    succeeds("doctor")
    memory = Memory.open()
    assert [word for word in FINDABLE if not finds(memory, word)] == []
    assert "D1:3" in [hit.ref for hit in memory.search("gannet mutex")]
    assert "marbles" in succeeds("pending", "list")
    assert "gannet mutex" in succeeds("sessions", "show", "first")


def test_a_session_resumes_unchanged_and_a_new_one_knows_all(user_home):
    memory, shop = Memory.open(), user_home / "shop"
    assert memory.session(cwd=shop, id="third").prompt == (FIXTURE / "prompt.txt").read_text(encoding="utf-8")
    prompt = memory.session(cwd=shop).prompt
    known = [
        "heron",
        "Prefers tabs.",
        "linter",
        "name is Ana",
        "walrus",
        "pelican",
        "I prefer tea",
        "Postgres",
    ]
    assert [text for text in known if text not in prompt] == []


def test_the_history_goes_on_and_undoes_old_revisions(agent):
    memory = Memory.open()
    assert succeeds("history").startswith("13 ")
    memory.undo()
    assert "The wifi is slow upstairs." in [entry.text for entry in memory.entries()]
    memory.restore(1)
    assert [entry.text for entry in memory.entries()] == ["The staging host is called heron."]


def test_it_can_be_exported_and_forgotten(home, tmp_path):
    succeeds("export", tmp_path / "all.jsonl")
    succeeds("forget", "gannet", "--yes")
    assert [path for path in home.root.rglob("*") if path.is_file() and b"gannet" in path.read_bytes()] == []
    shutil.rmtree(home.root)
    succeeds("import", "export", tmp_path / "all.jsonl", "--yes")
    assert [word for word in FINDABLE if not finds(Memory.open(), word)] == []
