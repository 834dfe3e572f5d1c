import shutil
from datetime import UTC, date, datetime, timedelta

import pytest

from boundmem.claims.log import ClaimLog
from boundmem.claims.lookup import look_up
from boundmem.curate.dream.consolidation import consolidation_items, score
from boundmem.folder.draft import Draft

NAS = "topics/household/nas.md"


def line(text, days, session="a"):
    day = date.today() - timedelta(days=days)
    return f"- {text} <!-- on={day} by=user session={session} confidence=0.70 -->\n"


def put(folder, text, name=NAS):
    folder.commit("test", "write", lambda draft: draft.put(name, text))


def planned(folder, days=0):
    now = datetime.now(UTC) + timedelta(days=days)
    return consolidation_items(folder, Draft(folder.files, folder.cap), now)


def test_the_score_has_its_weights():
    assert [
        round(score(*values), 2) for values in ((5, 1e6, 0, 0), (0, 0, 0, 0), (0, 1e6, 1, 0), (0, 1e6, 0, 3))
    ] == [0.4, 0.3, 0.2, 0.1]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_dream_archives_a_cold_claim_and_undo_brings_it_back(memory, folder, end):
    warm = line("The NAS is at 10.0.0.20.", 59).replace("\n", end)
    text = line("The NAS is in the attic.", 62).replace("\n", end) + warm
    put(folder, text)
    memory.dream().apply()
    assert folder.read_text(NAS) == warm
    assert "attic" in folder.read_text(folder.names("archive")[0])
    memory.undo()
    assert folder.read_text(NAS) == text


def test_a_look_up_keeps_a_claim_warm_without_the_index(folder, home):
    put(folder, line("The NAS is in the attic.", 200))
    assert len(planned(folder)) == 1
    look_up(folder, "NAS")
    shutil.rmtree(home.index)
    assert planned(folder, days=59) == []


def test_reading_a_topic_counts_as_use(memory, folder):
    put(folder, line("The NAS is in the attic.", 200))
    memory.session().call("memory_note", {"action": "read", "name": "household/nas"})
    assert planned(folder) == []


def test_a_much_used_claim_stays_however_cold(folder, home):
    put(folder, line("The NAS is in the attic.", 400))
    look_up(folder, "NAS")
    log = ClaimLog(home, "used")
    for days in range(1, 4):
        log.record(list(log.times()), datetime.now(UTC) - timedelta(days=days))
    assert planned(folder, days=1000) == []


def test_duplicates_merge_across_notes_with_their_sessions(memory, folder):
    put(folder, line("The NAS is at 10.0.0.20.", 3) * 2)
    put(folder, line("NAS IP is 10.0.0.20", 1, "b") + "- Hums", "topics/general/nas.md")
    memory.dream().apply()
    assert folder.read_text(NAS) == line("The NAS is at 10.0.0.20.", 1, "a session=b")
    assert folder.read_text("topics/general/nas.md") == "- Hums"


def test_a_line_that_stands_inside_another_is_left_alone(folder):
    put(folder, "- Hums loudly\n- Hums.\n- Hums")
    assert planned(folder) == []


def test_superseded_claims_skills_and_daily_logs_are_never_planned(folder):
    old = line("The NAS is in the attic.", 400)
    put(folder, f"## Superseded\n\n{old}")
    put(folder, old * 2, "skills/x/SKILL.md")
    put(folder, old * 2, "daily/2020-01-01-a.md")
    assert planned(folder) == []
