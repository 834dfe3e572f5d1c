import json
import shutil

import pytest

from boundmem import Memory
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.logs.turns import TurnLog
from boundmem.session import Session
from boundmem.upkeep.deletion import Deletion, Saved
from boundmem.upkeep.review.listing import review
from tests.support.basics import ROOT, configure, run_cli
from tests.support.privacy import files_holding, logged
from tests.support.transcripts import claude, imported, write_lines

RECIPE = "To brew rooibos: 1. boil the kettle 2. steep the leaves"


@pytest.fixture
def talk(memory, tmp_path):
    def talk(id, *said):
        with memory.session(tmp_path, id) as session:
            for text in said:
                session.context(text)
                session.capture(text)
                session.capture(f"Noted: {text}", "assistant")
        return session

    return talk


def delete(folder, id):
    assert Deletion(folder, "cli", id).erase() == []


def test_a_deleted_session_is_in_no_file(talk, memory, folder):
    talk("other", "The invoices are numbered by year.")
    talk("secret-1", "My name is Zuleika.", "Plan the party at Quarryhill. We decided to use Quarryhill.")
    assert "Quarryhill" in talk("later", "Hello").prompt
    assert memory.search("Quarryhill")
    done = run_cli("sessions", "delete", "secret", "--yes")
    assert done.returncode == 0 and "4 turns" in done.stdout and "the name: Zuleika" in done.stdout
    assert files_holding(folder.home, "quarryhill") == files_holding(folder.home, "zuleika") == []
    assert [one["id"] for one in json.loads(run_cli("sessions", "--json").stdout)] == ["later", "other"]
    assert memory.search("invoices") and not memory.search("Quarryhill")


def test_nothing_goes_without_the_persons_yes(talk, folder):
    talk("one", "Plan the party.")
    refused = run_cli("sessions", "delete", "one")
    assert refused.returncode == 1 and "--yes" in refused.stderr and len(logged(folder)) == 2
    with pytest.raises(RefusedError, match="no session"):
        Deletion(folder, "cli", "")


def test_a_promoted_claim_goes_with_the_last_session_that_made_it(talk, folder):
    talk("one", "I prefer rooibos.", RECIPE, "I prefer tabs.")
    talk("two", "I really prefer rooibos.", RECIPE)
    talk("three", "I prefer tabs.")
    delete(folder, "two")
    assert "memory/topics/preferences/user.md" in files_holding(folder.home, "prefer rooibos")
    delete(folder, "one")
    assert files_holding(folder.home, "rooibos") == files_holding(folder.home, "kettle") == []
    assert "I prefer tabs." in talk("four").prompt
    assert run_cli("doctor").returncode == 0


def test_a_claim_that_it_corrected_holds_again(talk, memory, folder):
    for id, editor in (("one", "Kate"), ("two", "Kate"), ("joke", "Notepad")):
        talk(id, f"My editor is {editor}.")
    assert "user: My editor is Notepad." in talk("before").prompt
    delete(folder, "joke")
    assert files_holding(folder.home, "notepad") == []
    assert "user: My editor is Kate." in talk("after").prompt


def test_what_was_saved_in_it_stays_and_is_listed(memory, folder, tmp_path):
    one, two = memory.session(tmp_path, "one"), memory.session(tmp_path, "two")
    one.call("memory", {"action": "add", "content": "The NAS is called tank."})
    one.capture("Save what you learn.")
    two.call("memory", {"action": "add", "content": "Saved in the other."})
    one.call(
        "memory_note", {"action": "add", "type": "topic", "name": "household/nas", "content": "Is loud."}
    )
    one.capture("Saved.", "assistant")
    report = json.loads(run_cli("sessions", "delete", "one", "--yes", "--json").stdout)
    assert report["saved"] == [
        {"file": "MEMORY.md", "text": "The NAS is called tank."},
        {"file": "topics/household/nas.md", "text": None},
    ]
    assert len(memory.entries()) == 2 and "Is loud." in folder.read_text("topics/household/nas.md")


def test_what_an_mcp_server_saved_meanwhile_is_listed(folder, tmp_path):
    hooks, server = Session(folder, tmp_path, "one", "claude-code"), Session(folder, host="claude-code")
    server.call("memory", {"action": "add", "content": "Before."})
    hooks.capture("Save it.")
    server.call("memory", {"action": "add", "content": "During."})
    hooks.capture("Saved.", "assistant")
    server.call("memory", {"action": "add", "content": "After."})
    assert Deletion(folder, "cli", "one").preview().saved == [Saved("MEMORY.md", "During.")]


def test_a_session_whose_turns_expired_can_still_be_deleted(talk, folder):
    talk("one", "I prefer rooibos.")
    TurnLog(folder.home, folder.config.capture).clear()
    assert "Goes: 1 checkpoint\n" in run_cli("sessions", "delete", "one", "--yes").stdout
    assert files_holding(folder.home, "rooibos") == []


@pytest.fixture
def transcripts(tmp_path):
    party = [claude("user", "Plan the party."), claude("assistant", "At Quarryhill.", 1)]
    write_lines(tmp_path / "chats" / "s1.jsonl", *party)
    fork = [*party, claude("user", "Now the invoices.", 5)]
    write_lines(tmp_path / "chats" / "s2.jsonl", *(line | {"sessionId": "s2"} for line in fork))
    return tmp_path / "chats"


def test_no_import_brings_it_back_nor_a_forks_copy_of_it(folder, transcripts):
    imported("claude-code", folder, transcripts)
    delete(folder, "s1")
    imported("claude-code", folder, transcripts)
    assert [turn.text for turn in logged(folder)] == ["Now the invoices."]


def test_an_earlier_export_does_not_bring_it_back_and_a_later_one_carries_the_mark(
    talk, folder, transcripts, tmp_path, monkeypatch
):
    for id in ("s1", "s3"):
        talk(id, "My name is Zuleika. I prefer rooibos.")
    run_cli("export", tmp_path / "before")
    delete(folder, "s1")
    delete(folder, "s3")
    assert run_cli("import", "export", tmp_path / "before", "--yes").returncode == 0
    assert files_holding(folder.home, "rooibos") == files_holding(folder.home, "zuleika") == []
    run_cli("export", tmp_path / "after")
    monkeypatch.setenv("BOUNDMEM_HOME", str(tmp_path / "laptop"))
    assert run_cli("import", "export", tmp_path / "after", "--yes").returncode == 0
    imported("claude-code", Folder.open(), transcripts)
    assert {turn.session for turn in logged(Folder.open())} == {"s2"}


def test_an_import_leaves_out_an_excluded_folder(folder, transcripts):
    write_lines(
        transcripts / "s3.jsonl",
        claude("user", "Elsewhere.", 9, sessionId="s3", cwd="/srv/shop-two"),
    )
    configure(folder.home.root, capture={"exclude": ["/srv/shop"]})
    done = run_cli("import", "claude-code-sessions", transcripts, "--yes")
    assert "1 new turn, 5 excluded" in done.stdout and "capture.exclude" in done.stderr
    assert [turn.text for turn in logged(folder)] == ["Elsewhere."]


def test_an_import_takes_nothing_off_the_record(folder, transcripts, monkeypatch):
    monkeypatch.setenv("BOUNDMEM_CAPTURE", "0")
    done = run_cli("import", "claude-code-sessions", transcripts, "--yes")
    assert done.returncode == 0 and "BOUNDMEM_CAPTURE is 0" in done.stderr and logged(folder) == []
    Memory.open().session(id="s1").capture("Plan the party.")
    monkeypatch.delenv("BOUNDMEM_CAPTURE")
    imported("claude-code", folder, transcripts)
    assert [turn.text for turn in logged(folder)] == ["Now the invoices."]


def test_stored_marks_of_a_deleted_session_and_of_a_recalled_line_still_hold(folder, transcripts):
    shutil.copytree(ROOT / "tests" / "fixtures" / "privacy-v1", folder.home.root)
    assert imported("claude-code", folder, transcripts).new == 1
    assert 'first: "The staging database runs on port 5544."' in run_cli("sessions", "show", "second").stdout


@pytest.mark.parametrize(
    "said", ["We moved the NAS to 10.0.0.21.", "By the way, we moved the NAS to 10.0.0.21."]
)
def test_its_words_that_a_review_put_in_an_entry_are_listed(talk, memory, folder, said):
    memory.session().call("memory", {"action": "add", "content": "The NAS is at 10.0.0.20."})
    memory.session().call("memory", {"action": "add", "content": "The printer is upstairs."})
    talk("one", said)
    (item,) = review(folder).items
    item.settle("cli", "2")
    (saved,) = Deletion(folder, "cli", "one").preview().saved
    assert saved.file == "MEMORY.md" and "moved the NAS to 10.0.0.21" in saved.text
