import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from boundmem import Memory
from boundmem.claims.log import ClaimLog
from boundmem.curate.checkpoints.making import checkpoint
from boundmem.curate.checkpoints.schedule import EVERY
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.turn import new_turn
from boundmem.logs.turns import TurnLog
from boundmem.session import Session
from boundmem.upkeep.forget.run import Forgetting
from tests.support.findings import converse
from tests.support.model import Raw, ScriptedModel

DECISION = "We decided to use SQLite for the queue."
pytestmark = pytest.mark.usefixtures("patient")


def with_model(home, model):
    home.root.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text(json.dumps({"model": {"baseUrl": model.url, "name": "m"}}))
    return Memory.open(home.root)


def eventually(look):
    deadline = time.monotonic() + 60
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


def test_every_few_turns_make_a_checkpoint_with_evidence(memory, home):
    session = memory.session()
    session.capture(f"OK. {DECISION}")
    for number in range(EVERY - 2):
        session.capture(f"Step {number}")
    assert list(Checkpoints(home)) == []
    session.capture("Done.", role="assistant")
    (made,) = Checkpoints(home)
    assert len(made.turns) == EVERY
    assert [(one.kind, one.evidence, one.turn) for one in made.findings] == [
        ("decision", DECISION, made.turns[0])
    ]


def test_after_a_compaction_the_decisions_and_open_items_come_once(memory, tmp_path):
    session = memory.session(cwd=tmp_path)
    session.capture("We decided to use Redis for the queue.")
    session.compact()
    session.capture(DECISION)
    session.call("memory_note", {"action": "add", "type": "scratchpad", "content": "Migrate the jobs"})
    session.compact()
    given = session.begin_turn("Go on")
    assert DECISION in given
    assert "Migrate the jobs" in given
    assert "Redis" not in given
    assert "This session so far" not in session.begin_turn("Go on")


def test_a_resume_keeps_its_prompt_and_gets_its_summary(memory, tmp_path):
    first = converse(memory, DECISION, cwd=tmp_path)
    again = memory.session(cwd=tmp_path, id=first.id)
    assert again.prompt == first.prompt
    assert DECISION in again.begin_turn("Go on")


def test_a_host_that_restores_the_transcript_gets_no_second_recap(memory, folder):
    id = converse(memory, DECISION).id
    given = [Session(folder, id=id, host="pi").start().begin_turn("Go on") for _ in range(2)]
    assert ["This session so far" in text for text in given] == [True, False]


def test_a_killed_session_reaches_the_next_prompt_of_its_project_alone(memory, tmp_path):
    here, other = tmp_path / "here", tmp_path / "other"
    here.mkdir(), other.mkdir()
    memory.session(cwd=here).capture(DECISION)
    assert memory.session(cwd=here).prompt.count(DECISION) == 1
    assert DECISION not in memory.session(cwd=other).prompt


def test_concurrent_processes_checkpoint_a_turn_once(memory, home):
    session = memory.session()
    for _ in range(3):
        session.capture(DECISION)
    code = "from boundmem import Memory; Memory.open().session()"
    for process in [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]:
        assert process.wait() == 0
    session.close()
    assert [len(made.turns) for made in Checkpoints(home)] == [3]


def test_shutdown_does_not_wait_for_a_stuck_checkpoint(memory, home, monkeypatch):
    monkeypatch.setattr("boundmem.curate.checkpoints.schedule._SECONDS", 0.05)
    with Checkpoints(home).locked():
        session = converse(memory, DECISION)
        assert (Due(home).count(), session.call("memory_status")["sessions"].get("error")) == (1, None)
    assert eventually(lambda: not Due(home).count())


def test_a_kill_after_the_checkpoint_does_not_repeat_it(memory, folder, home):
    session = converse(memory, DECISION)
    (made,) = Checkpoints(home)
    Due(home).add(session.id, made.turns[0])
    checkpoint(folder, session.id)
    assert (list(Checkpoints(home)), Due(home).count()) == ([made], 0)


def test_imported_and_erased_turns_make_no_checkpoint(memory, folder, home):
    log = TurnLog(home, folder.config.capture)
    memory.session().capture(DECISION)
    log.clear()
    log.add([new_turn(DECISION, session="old")])
    memory.session()
    assert (list(Checkpoints(home)), Due(home).count()) == ([], 0)


def test_a_summary_stays_within_its_cap_and_keeps_the_last_decision(memory):
    session = converse(memory, *(f"We decided to use tool{n} for job number {n}." for n in range(80)))
    session.compact()
    given = session.begin_turn("Go on").partition("## This session so far")[2]
    assert "tool79" in given
    assert len(given) < 2000


def holders(home, text):
    return [path for path in home.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


@pytest.mark.parametrize("padding", [0, 30, 60])
def test_forget_takes_all_that_came_from_a_turn_and_no_more(memory, home, tmp_path, padding):
    phrase = "correct horse battery staple orange piano river mountain candle window garden"
    said = f"We decided that {'so ' * padding}the vault phrase is {phrase}. We also keep a spare horse there."
    converse(memory, DECISION, said, cwd=tmp_path)
    assert "horse" in memory.session(cwd=tmp_path).prompt
    Forgetting(Folder.open(home.root), "test", phrase).erase()
    assert holders(home, "horse") == []
    assert DECISION in memory.session(cwd=tmp_path).prompt


def test_forget_takes_a_models_paraphrase(home, tmp_path):
    with ScriptedModel(json.dumps({"summary": ["Talked of a basement strongbox."]})) as model:
        memory = with_model(home, model)
        converse(memory, "The safe is in the cellar.", cwd=tmp_path)
        assert eventually(lambda: not Due(home).count())
    assert "strongbox" in memory.session(cwd=tmp_path).prompt
    Forgetting(Folder.open(home.root), "test", "cellar").erase()
    assert holders(home, "strongbox") == []


def test_a_models_findings_count_only_with_their_evidence(home):
    def fact(text, turn, evidence):
        return {"kind": "fact", "text": text, "subject": "NAS", "turn": turn, "evidence": evidence}

    said = "Our NAS answers at 10.0.0.20"
    findings = [
        fact("The NAS is at 10.0.0.20.", 1, said),
        fact("The NAS is at 10.0.0.66.", 1, said),
        fact("The NAS is not at 10.0.0.20.", 1, said),
        fact("The NAS is in Oslo.", 1, "The NAS is in Oslo"),
        fact("The NAS is in Rome.", 2, "The NAS is in Rome"),
        fact("The NAS is at 10.0.0.20.", 9, said),
    ]
    with ScriptedModel(json.dumps({"summary": ["Set up the NAS."], "findings": findings})) as model:
        with with_model(home, model).session() as session:
            session.capture(said)
            session.capture("private output", role="tool")
            session.capture("> The NAS is in Rome")
        (made,) = eventually(lambda: list(Checkpoints(home)))
        assert eventually(lambda: not Due(home).count())
    assert [one.text for one in made.findings] == ["The NAS is at 10.0.0.20."]
    assert (made.model, made.summary[0].text) == ("m", "Set up the NAS.")
    assert "private output" not in model.requests[0].conversation


def test_a_failing_model_is_told_of_and_the_turns_wait_for_it(home):
    with ScriptedModel(Raw(401, "no"), json.dumps({"summary": ["Chose SQLite."]})) as model:
        memory = with_model(home, model)
        session = converse(memory, DECISION)
        assert eventually(lambda: [notice for notice in session.notices if "HTTP 401" in notice])
        assert list(Checkpoints(home)) == []
        assert "HTTP 401" in session.call("memory_status")["sessions"]["error"]
        memory.session()
        assert eventually(lambda: not Due(home).count())
    assert [made.model for made in Checkpoints(home)] == ["m"]


def test_the_first_format_still_opens(home):
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "checkpoints-v1", home.logs)
    assert [one.kind for made in Checkpoints(home) for one in made.findings][:2] == ["fact", "decision"]
    assert Due(home).sessions(5) == ["third"]
    assert len(ClaimLog(home, "promoted").times()) == 2
    assert len(ClaimLog(home, "used").times()) == 1
