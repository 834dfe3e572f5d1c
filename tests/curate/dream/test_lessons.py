import json
import shutil

import pytest

from boundmem.curate.dream.log import DreamLog
from boundmem.curate.dream.run import next_dream
from boundmem.curate.dream.stages import stage_files, waiting_stages
from boundmem.curate.model import EndpointError
from boundmem.errors import RefusedError
from boundmem.notes.notebook import Notebook
from boundmem.upkeep.deletion import Deletion
from tests.support.basics import ROOT, fake_secret, run_cli
from tests.support.dreams import (
    RULE,
    add,
    archived,
    configured,
    covered_bytes,
    dream,
    lesson,
    messages,
    ran,
    read,
    said,
    stage,
    texts,
)
from tests.support.model import Raw, ScriptedModel

WORDS = "No, we don’t use npm here.\nAlways use pnpm, it is what CI runs."
QUOTE = "Always use pnpm"
NOTE = "projects/shop-00000000/packages.md"


@pytest.fixture
def turn(folder):
    add(folder, "The NAS is at 10.0.0.20.", RULE)
    return said(folder, WORDS)


def stage_one_of_each(folder, turn):
    moved, command = said(folder, "We moved the NAS to 10.0.0.21."), ran(folder, "make ship ENV=prod")
    return stage(
        folder,
        lesson(turn, QUOTE, target="user"),
        lesson(turn, "it is what CI runs", "CI runs pnpm.", target="feedback", name="Packages"),
        lesson(command, "make ship ENV=prod", "1. Run `make ship ENV=prod`.", target="skill", name="ship"),
        lesson(moved, "moved the NAS to 10.0.0.21", "The NAS is at 10.0.0.21.", "replace", entries=["NAS"]),
    )


def test_each_kind_is_previewed_with_its_evidence_applied_and_undone(folder, memory, turn):
    before = covered_bytes(folder)
    assert stage_one_of_each(folder, turn)["staged"] == 4
    planned = next_dream(folder)
    assert f'you said: "{QUOTE}"' in planned.text and 'this command worked: "make ship' in planned.text
    assert covered_bytes(folder) == before
    planned.apply()
    assert (texts(folder), texts(folder, "user")) == (["The NAS is at 10.0.0.21.", RULE], ["Uses pnpm."])
    assert "10.0.0.20" in archived(folder)
    assert "type: feedback" in folder.read_text(NOTE) and "CI runs pnpm." in folder.read_text(NOTE)
    assert "name: ship" in folder.read_text("skills/ship/SKILL.md")
    assert stage_files(folder.home) == []
    memory.undo()
    assert covered_bytes(folder) == before


@pytest.mark.parametrize(
    ("details", "text", "quote", "cause"),
    [
        ({}, WORDS, "Always use yarn", "not in that turn"),
        ({}, WORDS, "", "not in that turn"),
        ({}, WORDS, "use", "a few words"),
        ({"role": "assistant"}, WORDS, QUOTE, "not a message of the user's"),
        ({"role": "summary"}, WORDS, QUOTE, "not a message of the user's"),
        ({"origin": "script"}, WORDS, QUOTE, "not a message of the user's"),
        ({"origin": "guest"}, WORDS, QUOTE, "not a message of the user's"),
        ({"role": "tool", "speaker": "Read", "argument": QUOTE}, WORDS, QUOTE, "not a message of the user's"),
        ({"role": "tool", "speaker": "Bash", "argument": "cat notes"}, WORDS, QUOTE, "not in that turn"),
        (
            {"role": "tool", "speaker": "Bash", "argument": "pnpm test", "failed": True},
            "x",
            "pnpm test",
            "succeed",
        ),
        ({}, f"What is this?\n```\n{WORDS}\n```", QUOTE, "only pasted"),
        ({}, f"> {QUOTE}\nIs that true?", QUOTE, "only pasted"),
    ],
)
def test_a_lesson_whose_evidence_does_not_hold_is_dropped_and_the_rest_stands(
    folder, turn, details, text, quote, cause
):
    doubtful = lesson(said(folder, text, **details), quote, "Something else.")
    doubtful["evidence"].insert(0, {"turn": turn, "quote": QUOTE})
    result = stage(folder, doubtful, lesson(turn, "no, we don't use npm here. always use"))
    assert result["staged"] == 1 and cause in result["dropped"][0]["why"]
    assert "1 proposal was dropped" in next_dream(folder).text


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"evidence": None}, "no evidence"),
        ({"evidence": [{"turn": "nowhere", "quote": QUOTE}]}, "no captured turn"),
        ({"target": "rules"}, "target must be"),
        ({"content": f"Use {fake_secret()}"}, "secret"),
        ({"content": f"Use {fake_secret()}", "target": "skill", "name": "a"}, "secret"),
        ({"content": RULE}, "says that already"),
        ({"content": "x" * 9000}, "no room"),
        ({"target": "project"}, "needs a name"),
        ({"target": "project", "name": "../../MEMORY"}, "is a path"),
        ({"action": "replace", "entries": ["no such entry"]}, "No entry"),
    ],
    ids=range(10),
)
def test_a_lesson_that_cannot_be_kept_is_dropped_with_its_cause(folder, turn, fields, cause):
    result = stage(folder, lesson(turn, QUOTE) | fields)
    assert result["staged"] == 0 and cause in result["dropped"][0]["why"]
    assert fake_secret() not in stage_files(folder.home)[0].read_text()


def test_words_that_may_be_anothers_are_marked_so(folder):
    stage(folder, lesson(said(folder, "Bob wrote this: Always use pnpm everywhere."), QUOTE))
    assert "you said or pasted" in next_dream(folder).text


def test_a_note_only_grows_and_lessons_for_one_note_apply_without_each_other(folder, turn):
    first, second = (
        lesson(turn, QUOTE, text, target="project", name="packages") for text in ("One.", "Two.")
    )
    stage(folder, first, second)
    assert "One." not in next_dream(folder).only([1]).diff
    Notebook(folder, "test", "shop-00000000").save("packages", "Typed by the person.")
    with pytest.raises(RefusedError, match="2 items that it learned still wait"):
        next_dream(folder)
    dream(folder)
    assert folder.read_text(NOTE).endswith("Typed by the person.\n\nOne.\n\nTwo.\n")
    said(folder, "Go on.")
    assert read(folder)["notes"] == {"shop": "packages"}


def test_a_correction_wins_over_tidying_the_same_entry(folder, turn):
    update = lesson(turn, QUOTE, "Push on any day.", "replace", entries=[RULE])
    assert stage(folder, {"action": "promote", "entries": [RULE]}, update)["dropped"][0]["operation"] == 1
    dream(folder)
    assert texts(folder, "rules") == [] and "Push on any day." in texts(folder)


def test_skipping_what_makes_room_is_refused_and_the_plan_still_waits(folder, turn):
    folder = configured(folder, memoryCharLimit=55)
    stage(folder, {"action": "archive", "entries": ["NAS"]}, lesson(turn, QUOTE))
    with pytest.raises(RefusedError, match="Keep the items that make room"):
        next_dream(folder).only([1]).apply()
    dream(folder)
    assert texts(folder) == [RULE, "Uses pnpm."]


def test_a_skipped_item_is_not_proposed_again_in_other_words_or_with_other_evidence(folder, memory, turn):
    stage(folder, {"action": "promote", "entries": [RULE]}, lesson(turn, QUOTE))
    next_dream(folder).only([]).apply()
    memory.undo()
    assert next_dream(folder).items == ()
    result = stage(
        folder,
        {"action": "promote", "entries": [RULE], "content": "Do not push on Fridays."},
        lesson(turn, "use pnpm, it is", "Prefers pnpm to npm."),
        lesson(said(folder, "I said: use pnpm!"), "use pnpm!", "uses pnpm", target="user"),
        lesson(turn, "we don't use npm here", "No npm."),
    )
    assert [(one["operation"], "skipped" in one["why"]) for one in result["dropped"]] == [
        (1, True),
        (2, True),
        (3, True),
    ]
    assert "pnpm" not in (folder.home.logs / "dreams.jsonl").read_text()


@pytest.mark.parametrize("erase", ["forget", "delete"])
def test_erasing_a_turn_erases_the_plan_that_quotes_it(folder, turn, erase):
    stage(
        folder,
        lesson(said(folder, "I like green tea.", session="other"), "green tea", "Likes tea."),
        session="s0",
    )
    stage(folder, lesson(turn, QUOTE))
    planned = next_dream(folder)
    if erase == "forget":
        assert run_cli("forget", "what CI runs", "--yes").returncode == 0
    else:
        assert Deletion(folder, "test", "past").erase() == []
    with pytest.raises(RefusedError, match="erased meanwhile"):
        planned.apply()
    assert not [
        path for path in folder.home.root.rglob("*") if path.is_file() and b"pnpm" in path.read_bytes()
    ]
    assert len(waiting_stages(folder)) == 1


def test_a_configured_model_is_asked_for_each_page_and_a_failure_changes_nothing(folder, turn):
    for number in range(8):
        newest = said(folder, f"Filler {number}. " + "word " * 300)

    def reply(*operations):
        return json.dumps({"operations": operations})

    first = reply(lesson(newest, "Filler 7.", "Writes filler.", entries=None))
    with ScriptedModel(first, Raw(400)) as model:
        folder = configured(folder, model={"baseUrl": model.url, "name": "m"})
        before = covered_bytes(folder)
        with pytest.raises(EndpointError):
            dream(folder)
        assert covered_bytes(folder) == before
        model.script(first, reply(lesson(turn, QUOTE), {"action": "archive", "entries": [RULE]}))
        dream(folder)
    asked = [json.loads(request.conversation) for request in model.requests]
    assert messages(asked[1])[-1]["user"] == WORDS and asked[1]["proposed"] == ["Writes filler."]
    assert texts(folder)[1:] == [RULE, "Writes filler.", "Uses pnpm."]


def test_a_stage_with_lessons_and_the_log_of_their_first_format_still_open(folder):
    shutil.copytree(ROOT / "tests" / "fixtures" / "dream-lessons-v1", folder.home.root)
    (waiting,) = waiting_stages(folder).values()
    entry, note, *_ = waiting.plan.items
    assert (entry.evidence[0].quote, note.notes[0].name) == (QUOTE, NOTE)
    assert [DreamLog(folder).was_skipped(item) for item in waiting.plan.items] == [True, False, False, False]
