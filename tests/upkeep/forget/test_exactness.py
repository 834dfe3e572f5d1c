import re

import pytest

from boundmem import places
from boundmem.logs.identity import Identity
from boundmem.logs.turns import TurnLog
from boundmem.upkeep.forget.run import Forgetting
from tests.support.basics import run_cli
from tests.support.denied import denied, run_unprivileged
from tests.support.sealed import add, contents, forget, holders, put

LONG = "Zebrafinch keys hang " + "behind the third door " * 9 + "next to the marmoset"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app").mkdir()
    return tmp_path / "app"


def turns(folder):
    return list(TurnLog(folder.home, folder.config.capture))


def note(session, kind, name, content):
    assert session.call("memory_note", {"action": "add", "type": kind, "name": name, "content": content})[
        "success"
    ]


def test_no_id_that_we_or_a_host_made_matches(memory, folder, project):
    for name in ("ab4417cd", "ef9023ab"):
        with memory.session(cwd=project, id=name) as session:
            session.capture("We decided to use Postgres for the queue.", ref="msg_77310")
            session.capture("ok", role="tool", speaker="Bash", argument="ls")
            for kind in ("project", "topic", "skill", "daily"):
                note(session, kind, "house" * (kind != "daily"), "The roof is red.")
    put(folder, "topics/imported.md", "---\noriginSessionId: 5f3c9e21-aaaa-4bbb\n---\nThe door is blue.\n")
    assert folder.names("topics/projects")
    made = re.findall(r"\b[0-9a-f]{8,}", "".join(map(folder.read_text, folder.names())))
    day = folder.names("daily")[0].partition("/")[2][:10]
    before = contents(folder.directory), turns(folder)
    for text in {"4417", "77310", *(each[2:8] for each in made)}:
        assert Forgetting(folder, "test", text).preview().places == {}, text
    # A prompt may show these words, and is made again without loss.
    for text in ("Bash", "person", "python", day):
        assert Forgetting(folder, "test", text).preview().places.keys() <= {"kept snapshots"}, text
    forget(folder, session.project[-4:])
    assert (contents(folder.directory), turns(folder)) == before


def test_the_same_characters_match_where_they_were_said(memory, folder, project):
    with memory.session(cwd=project, id="ab4417cd") as session:
        note(session, "topic", "house", "The roof is red.")
        note(session, "topic", "house", "The code is 4417.")
        session.capture("Hello.")
        session.capture("Hello.", speaker="Agent 4417")
        session.capture("", role="tool", speaker="Bash", argument="unlock 4417")
    assert len(forget(folder, "4417").places["turns"]) == 2
    assert [turn.speaker for turn in turns(folder)] == [None]
    assert re.findall(r"The \w+", folder.read_text(folder.names("topics")[0])) == ["The roof"]


@pytest.mark.parametrize("kind", ["project", "topic", "skill", "scratchpad"])
@pytest.mark.parametrize("text", [LONG, LONG[:170], "Zebrafinch keys"])
def test_no_shortened_copy_of_a_note_stays(memory, folder, project, kind, text):
    session = memory.session(cwd=project, id="first")
    note(session, kind, "house", LONG + "\n\nThe roof is red." * (kind == "skill"))
    assert "Zebrafinch" in memory.session(cwd=project, id="second").prompt
    forget(folder, text)
    assert holders("zebrafinch", folder.home.root) == []
    assert "Zebrafinch" not in memory.session(cwd=project, id="second").prompt


def test_a_prompt_with_only_the_start_of_an_erased_line_goes_and_other_prompts_stay(memory, folder, project):
    note(memory.session(cwd=project, id="first"), "project", "house", LONG)
    assert "marmoset" not in memory.session(cwd=project, id="second").prompt
    forget(folder, "marmoset")
    assert holders("zebrafinch", folder.home.root) == []
    assert folder.home.files(places.KEPT_PROMPTS) == [folder.home.session_file(places.KEPT_PROMPTS, "first")]


@pytest.mark.parametrize("before", [1310, 4380])
def test_a_tool_output_that_was_cut_in_the_middle_of_the_text_goes(memory, folder, before):
    text = "zebrafinch keys hang behind the door of the marmoset"
    with memory.session() as session:
        session.capture(f"{'x' * before} {text} ".ljust(5030, "y"), role="tool", speaker="Bash")
        session.capture("x" * 5000, role="tool", speaker="Bash")
    assert ("zebrafinch" in turns(folder)[0].text) != ("marmoset" in turns(folder)[0].text)
    forget(folder, text)
    assert len(turns(folder)) == 1


def test_claims_and_names_that_were_taken_from_the_text_go_and_others_stay(memory, folder, project):
    text = "My name is Zebrafinch. I prefer marmosets for long walks. That is all."
    for _ in range(2):
        with memory.session(cwd=project) as session:
            session.capture(text)
            session.capture("I live in Lisbon.")
    assert holders("marmoset", folder.directory)
    memory.session(cwd=project)
    forget(folder, text)
    assert holders("marmoset", folder.home.root) == holders("zebrafinch", folder.home.root) == []
    assert holders("lisbon", folder.directory)


def test_a_name_stays_if_only_other_words_of_its_turn_are_forgotten(memory, folder):
    memory.session().capture("My name is Ana. The code is 4417.")
    forget(folder, "4417")
    assert Identity(folder.home).names() == {"user": "Ana"}


def test_the_list_shows_a_match_that_comes_late_in_a_long_text(folder):
    add(folder, LONG)
    assert re.search(r"Zebrafinch.* … .*marmoset", run_cli("forget", "Marmoset", "--dry-run").stdout)


def test_a_preview_waits_for_no_lock(memory, folder, monkeypatch):
    add(folder, "A quokka.")
    memory.session().capture("A quokka.")
    monkeypatch.setattr("boundmem.disk.lock.TIMEOUT_SECONDS", 0)
    with folder.locked("test"):
        report = Forgetting(folder, "test", "quokka").preview()
    assert (report.problems, "turns" in report.places) == ([], True)


@pytest.mark.posix
@pytest.mark.parametrize("name", ["memory/topics/people", "logs/checkpoints", "sessions", "stages"])
def test_a_folder_that_cannot_be_read_is_named_and_the_rest_is_erased(folder, name):
    add(folder, "A quokka.")
    put(folder, "topics/a.md", "A quokka.\n")
    (path := folder.home.root / name).mkdir(parents=True)
    with denied(path):
        result = run_unprivileged("forget", "quokka", "--yes")
    assert (result.returncode, str(path) in result.stderr) == (1, True)
    assert holders("quokka", folder.home.root) == []


@pytest.mark.linux
def test_a_note_with_an_odd_name_is_erased_too(folder):
    (path := folder.directory / "topics/caf\udce9.md").parent.mkdir(parents=True)
    path.write_text("A quokka.\nThe rest.\n")
    result = run_cli("forget", "quokka", "--yes", "--json")
    assert (result.returncode, path.read_text()) == (0, "The rest.\n")
    assert "caf%E9.md: A quokka." in result.stdout


def test_a_torn_line_goes_for_the_start_of_the_text_and_stays_for_an_id(memory, folder):
    memory.session(id="ab4417cd").capture("The zebrafinch keys hang behind the door.")
    log = folder.home.path(places.TURNS)
    log.write_bytes(torn := log.read_bytes().partition(b" behind")[0])
    forget(folder, "4417")
    forget(folder, "session")
    assert log.read_bytes() == torn
    forget(folder, "zebrafinch keys hang behind the door")
    assert b"zebrafinch" not in log.read_bytes()


def test_a_prompt_that_quotes_an_erased_turn_goes(memory, folder, project):
    with memory.session(cwd=project) as session:
        session.capture(f"Please look at why the {LONG}")
    prompt = memory.session(cwd=project).prompt
    assert ("Zebrafinch" in prompt, "marmoset" in prompt) == (True, False)
    forget(folder, "marmoset")
    assert holders("zebrafinch", folder.home.root) == []


def test_the_list_is_what_goes(memory, folder, project):
    with memory.session(cwd=project) as session:
        session.capture("Please look at why the quokka fails.")
        session.capture("It fails because the wombat is far too slow for this machine.", role="assistant")
    add(folder, "A quokka.", "A wombat.")
    forgetting = Forgetting(folder, "test", "quokka")
    shown, erased = forgetting.preview().places, forgetting.erase().places
    assert shown == erased
    assert shown["checkpoints"] == shown["turns"] == ["Please look at why the quokka fails."]


def test_a_second_run_finds_what_was_made_from_a_turn_if_the_first_failed_there(memory, folder, monkeypatch):
    memory.session().capture("My name is Zebrafinch, and I live in Porto.")
    with monkeypatch.context() as patch:
        patch.setattr("boundmem.logs.identity.Identity.erase", lambda *_, **__: folder.home.root.read_bytes())
        assert "turns stay" in forget(folder, "Zebrafinch, and I live").problems[-1]
    assert forget(folder, "Zebrafinch, and I live").problems == []
    assert holders("zebrafinch", folder.home.root) == []
