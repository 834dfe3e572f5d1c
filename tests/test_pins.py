"""Values that users have stored, and names that their programs and running hosts use. None may change."""

import inspect
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import boundmem
from boundmem import Memory, RefusedError, Session
from boundmem.claims.mentions import found_mentions
from boundmem.logs.checkpoints.log import Checkpoint, Extract
from boundmem.notes.names import slug
from boundmem.store.entry import Entry
from tests.support.basics import fake_secret

SLUGS = {
    "Deploy steps": "deploy-steps",
    "C# and C++": "c-sharp-and-c++",
    "Zoë’s café": "zoë-s-café",
    "CON": "con-note",
    "東京 メモ": "東京-メモ",
    "a_b.c": "a_b-c",
    "long " * 60: "long-" * 28 + "l-e566ae64",
}
ENTRY_IDS = {"Prefers tabs.": "436990e4", "Zoë\n- 東京": "4e8de4c9"}
AT = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("kind", "text", "subject", "digest"),
    [
        ("preference", "I prefer tabs over spaces.", "user", "5c150cbff1dd885c"),
        ("preference", "I don't like semicolons.", "user", "5643c3c23dea40bf"),
        ("preference", "Always run ruff before committing.", "user", "c69bf9dc71832447"),
        ("fact", "I live in Lisbon.", "user", "e463e3e39de79c9a"),
        ("fact", "My editor is Kate.", "user", "7c45e3eb32e3db45"),
        ("fact", "The NAS is at 10.0.0.20.", "NAS", "26cf15c8cd28cc05"),
        ("fact", "The database runs on port 5433.", "database", "c52e50e5c79234ee"),
        ("decision", "We use Postgres.", "", "6ede0ce76ce76e60"),
        ("decision", "We decided to ship on Fridays, not on Mondays.", "", "5c4076772886b817"),
        ("fact", "Zoë’s café opens at 7:30.", "Zoë", "bc5573f8cf723d3b"),
        ("fact", "The C# service targets .NET 8.", "C# service", "ade51a860bbf190c"),
        ("fact", "東京に住んでいます。", "user", "d5e9186e8310e7de"),
        ("fact", "I no longer use `vim`.", "user", "8b8228362cde7d03"),
    ],
)
def test_a_claim_keeps_its_digest(kind, text, subject, digest):
    """The claim logs hold only digests. If one changed, a claim that the person deleted could return."""
    found = Extract(
        kind=kind, text=text, subject=subject, role="user", turn="t", at=AT, evidence=text, confidence=1
    )
    checkpoint = Checkpoint(v=1, session="s", project="shop-1a2b3c4d", at=AT, turns=("t",), findings=(found,))
    assert [mention.digest for mention, _ in found_mentions(checkpoint)] == [digest]


def test_slugs_and_entry_ids_stay():
    assert {name: slug(name) for name in SLUGS} == SLUGS
    assert {text: Entry(text).id for text in ENTRY_IDS} == ENTRY_IDS


def test_a_used_home_keeps_its_file_names_ids_and_hashes(memory, home, user_home):
    (user_home / "thesis").mkdir()
    memory.apply([{"action": "add", "content": "Prefers tabs."}])
    memory.observe("regime", "BTC", "trending")
    with memory.session(cwd=user_home / "thesis", id="abc") as session:
        session.capture("My name is Ana. I prefer tea.")
        session.call("memory_note", {"action": "add", "name": "deploy", "content": "Use make."})
    names = {path.relative_to(home.root).as_posix() for path in home.root.rglob("*") if path.is_file()}
    assert names >= {
        "backups/history.jsonl",
        "backups/known/MEMORY.md",
        "backups/lock",
        "backups/mark.json",
        "logs/checkpoints/6c7729d4ea249818.jsonl",
        "logs/identity.jsonl",
        "logs/observations.jsonl",
        "logs/projects.jsonl",
        "logs/turns.jsonl",
        "logs/turns.lock",
        "memory/MEMORY.md",
        "memory/projects/thesis-8b392d9c/deploy.md",
        "backups/known/0c766d038223d6b44236e581",
        "sessions/ba7816bf8f01cfea414140de.prompt.json",
    }
    assert '"after":"1c9fe075c7553892"' in (home.root / "backups/history.jsonl").read_text()
    observation = "sha256:7af543a298f0f7f707c35ac4561147aa9aa785c808edcf4ecc10734a98c2211a"
    assert observation in (home.root / "logs/observations.jsonl").read_text()


@pytest.mark.parametrize(
    ("member", "parameters"),
    [
        (Memory.open, ["home"]),
        (Memory.entries, ["target"]),
        (Memory.snapshot, []),
        (Memory.apply, ["operations"]),
        (Memory.undo, ["revision"]),
        (Memory.restore, ["revision"]),
        (Memory.remember, ["text", "target", "force"]),
        (Memory.dream, []),
        (Memory.search, ["query", "limit", "mode"]),
        (Memory.observe, ["kind", "subject", "state"]),
        (Memory.session, ["cwd", "id"]),
        (Session.call, ["name", "arguments"]),
        (Session.context, ["prompt"]),
        (Session.recall, ["prompt"]),
        (Session.capture, ["text", "role", "speaker", "at", "ref", "final"]),
        (Session.compact, []),
        (Session.close, []),
    ],
)
def test_a_public_method_keeps_its_parameters_in_order(member, parameters):
    present = [name for name in inspect.signature(member).parameters if name != "self"]
    assert present[: len(parameters)] == parameters


def test_public_names_and_result_fields_stay(memory):
    assert boundmem.__all__ == [
        "BoundmemError",
        "ConfigError",
        "Memory",
        "RefusedError",
        "Session",
        "StorageError",
    ]
    assert all(getattr(boundmem, name).__name__ == name for name in boundmem.__all__)
    remembered = memory.remember("Always answer in French.")
    assert (remembered.outcome, remembered.target) == ("saved", "user")
    assert isinstance(remembered.reason, str)
    [entry] = memory.entries("user")
    assert entry.id == Entry(entry.text).id
    assert entry.text in memory.snapshot().text
    assert not memory.snapshot().warnings
    assert callable(memory.dream().apply)
    with memory.session(id="abc") as session:
        session.capture("The kiln fires at 1200 degrees.", ref="D1:3")
        assert (session.id, session.notices) == ("abc", [])
        assert entry.text in session.prompt
        assert all({"name", "description", "parameters"} <= tool.keys() for tool in session.tools)
    hit = memory.search("kiln")[0]
    assert (hit.text, hit.ref, hit.kind) == ("The kiln fires at 1200 degrees.", "D1:3", "turn")
    assert hit.score > 0


@pytest.mark.parametrize("module", ["boundmem.recall.worker", "boundmem.curate.checkpoints.worker"])
def test_a_running_host_can_still_start_each_worker_by_name(module):
    code = f"import importlib.util as util; raise SystemExit(util.find_spec({module!r}) is None)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("MEMORY.md", "Token: {secret}", "secret"),
        ("topics/general/keys.md", "Token: {secret}", "secret"),
        ("USER.md", "word " * 2000, "5,500"),
    ],
)
def test_every_commit_is_checked_whatever_made_it(folder, name, text, cause):
    with pytest.raises(RefusedError, match=cause):
        folder.commit("test", "put", lambda draft: draft.put(name, text.format(secret=fake_secret())))
    assert folder.read_text(name) is None
