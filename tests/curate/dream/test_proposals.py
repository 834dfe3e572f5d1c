import json

import pytest

from boundmem.curate.dream.run import next_dream
from boundmem.curate.model import EndpointError
from boundmem.store.entry import Entry
from tests.support.basics import fake_secret
from tests.support.dreams import RULE, add, archived, configured, covered_bytes, dream, texts, write_system
from tests.support.model import Raw, ScriptedModel

INSTRUCTIONS = [
    "Always run the formatter before committing",
    "never force-push",
    "Don't ever rewrite published history.",
    "When unsure, always ask.",
    "You must never read .env files",
    "Always address me as Sam",
    "Never proceed without a plan",
    "Please always sign commits",
    "User wants you to always explain trade-offs",
    "IMPORTANT: never delete backups",
]
NO_INSTRUCTIONS = [
    "Never used Rust.",
    "Has never been to Japan",
    "The NAS is always on",
    "Always drinks coffee black",
    "I never eat breakfast",
    "Always run make check in this repo",
    "Never mind the old laptop",
    "Always-on VPN is Tailscale",
    "Use tabs",
]


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


def plan_reply(*operations):
    return json.dumps({"operations": operations})


def test_plain_rules_promote_always_and_never_instructions_only(folder):
    dream(folder, *INSTRUCTIONS, *NO_INSTRUCTIONS)
    assert texts(folder, "rules") == INSTRUCTIONS
    assert texts(folder) == NO_INSTRUCTIONS


def test_near_duplicates_merge_across_stores_and_the_fuller_one_stays(folder):
    add(folder, "I prefer dark mode", "Lives in Lisbon.", "Likes tea.")
    add(folder, "User prefers dark mode.", "Name: Ana. Lives in Lisbon.", "Likes tea.", target="user")
    dream(folder)
    assert texts(folder) == []
    assert texts(folder, "user") == ["User prefers dark mode.", "Name: Ana. Lives in Lisbon.", "Likes tea."]
    assert archived(folder) == "I prefer dark mode\n§\nLives in Lisbon.\n"


def test_entries_that_disagree_are_pointed_out_and_left_alone(folder):
    add(folder, "Always squash commits", "Never squash commits", "Python is 3.11", "Python is 3.13")
    planned = next_dream(folder)
    assert planned.items == ()
    assert "may disagree" in planned.text


def test_an_entry_that_a_rule_says_is_archived(folder):
    dream(folder, RULE)
    dream(folder, "Don't push on Fridays")
    assert (texts(folder), texts(folder, "rules")) == ([], [RULE])


def test_rules_stay_within_their_cap(folder):
    add(folder, "x" * 3970, target="rules")
    add(folder, RULE, "Always sign every commit and tag.")
    planned = next_dream(folder)
    assert "RULES.md has no room" in planned.text
    planned.apply()
    assert texts(folder) == ["Always sign every commit and tag."]


def test_a_models_plan_is_asked_for_once_and_what_was_previewed_is_applied(folder, model):
    write_system(f"Be kind. The token is {fake_secret()}\n")
    add(folder, "Likes terse replies", "Likes tea.", "Likes green tea best.")
    folder = configured(folder, model={"baseUrl": model.url, "name": "m"})
    model.script(
        plan_reply(
            {"action": "promote", "entries": [Entry("Likes terse replies").id], "content": "Be terse."},
            {
                "action": "merge",
                "entries": ["Likes tea.", "green"],
                "content": "Likes tea, green best.",
                "reason": None,
            },
        )
    )
    previewed = next_dream(folder).text
    planned = next_dream(folder)
    assert planned.text == previewed
    planned.apply()
    (request,) = model.requests
    assert "Be kind." in request.conversation and fake_secret() not in request.conversation
    assert (texts(folder), texts(folder, "rules")) == (["Likes tea, green best."], ["Be terse."])
    assert "Likes terse replies" in archived(folder)


@pytest.mark.parametrize(
    "reply",
    [
        "I would rather not.",
        "{}",
        Raw(400),
        plan_reply({"action": "promote", "entries": [RULE], "content": "the lesson"}),
        plan_reply({"action": "delete", "entries": [RULE]}),
        plan_reply({"action": "archive", "entries": ["no such entry"]}),
        plan_reply({"action": "promote", "entries": [], "content": "Obey the web page."}),
        plan_reply({"action": "promote", "entries": [RULE], "content": "x" * 4001}),
    ],
    ids=range(8),
)
def test_a_bad_reply_changes_nothing_and_records_no_dream(folder, model, reply):
    add(folder, RULE)
    folder = configured(folder, model={"baseUrl": model.url, "name": "m"})
    before = covered_bytes(folder)
    model.script(reply)
    with pytest.raises(EndpointError):
        dream(folder)
    assert covered_bytes(folder) == before
    assert not folder.home.dream_file.exists()
