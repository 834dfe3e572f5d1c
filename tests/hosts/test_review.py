"""/memory-review: its task, and the command in each of the six real hosts."""

import json

import pytest

from boundmem.hosts.bridge import Bridge
from boundmem.hosts.review import review_task
from boundmem.store.entry import Entry
from boundmem.upkeep.review.listing import review
from tests.support.basics import fake_secret
from tests.support.hermes import Hermes
from tests.support.hook_hosts import HOOK_HOSTS
from tests.support.model import ScriptedModel
from tests.support.opencode import Opencode
from tests.support.pi import Pi

PORTO, GRAZ = "Lives in Porto.", "Lives in Graz."


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def ids(memory, folder):
    """Those of two items. The tests settle the first, so the task must quote the second."""
    texts = (PORTO, GRAZ, "Prefers tabs.", "Prefers spaces.")
    memory.apply([{"action": "add", "content": text} for text in texts])
    return [item.id for item in review(folder).items]


def assert_settled_once(memory, model, ids):
    text = f"{model.requests[0].system}\n{model.requests[0].conversation}"
    assert text.count(f"Settled {ids[0]}") == 1 and "has no item" not in text
    assert f'"id": "{ids[1]}"' in text
    assert Entry(PORTO) not in memory.entries() and Entry(GRAZ) in memory.entries()


def test_the_bare_command_changes_nothing_and_its_task_is_bounded_and_screened(memory, home, ids):
    mutations = [{"action": "add", "target": "user", "content": f"{fake_secret()} " + "word " * 500}] * 30
    inbox = {"items": [{"id": str(n), "mutation": each} for n, each in enumerate(mutations)]}
    (home.root / "review-inbox.json").write_text(json.dumps(inbox))
    task = review_task(memory.session(), "test", "")
    assert PORTO in task and "more wait" in task and fake_secret() not in task and len(task) < 8000
    assert len(memory.entries()) == 4


@pytest.mark.parametrize(
    ("typed", "told"), [("nope 1", "no item"), ("{} 3", "no choice"), ("{} edit", "empty")]
)
def test_a_bad_answer_is_passed_on(memory, ids, typed, told):
    assert told in review_task(memory.session(), "test", typed.format(ids[0]))
    assert len(memory.entries()) == 4


def test_a_guest_can_neither_read_nor_settle(memory, ids):
    named = {"v": 1, "host": "hermes", "session": "group", "origin": "guest"}
    request = {"op": "brief", "name": "memory-review", "text": f"{ids[0]} 2", "in": named}
    reply = json.loads(Bridge().answer(json.dumps(request).encode()))["result"]["text"]
    assert "direct message" in reply and len(memory.entries()) == 4


@pytest.mark.real_host
@pytest.mark.parametrize("name", HOOK_HOSTS)
def test_in_a_host_with_hooks(name, model, memory, ids, tmp_path):
    host = HOOK_HOSTS[name](model, tmp_path).install()
    host.run(f"{host.command('memory-review')} {ids[0]} 2")
    assert_settled_once(memory, model, ids)


@pytest.mark.real_host
def test_in_hermes(model, memory, ids, tmp_path):
    hermes = Hermes(model, tmp_path)
    hermes.install()
    hermes.chat(f"/memory-review {ids[0]} 2")
    assert_settled_once(memory, model, ids)


@pytest.mark.real_host
def test_in_opencode(model, memory, ids, tmp_path):
    opencode = Opencode(model, tmp_path)
    opencode.install()
    opencode.run("--command", "memory-review", ids[0], "2")
    assert_settled_once(memory, model, ids)


@pytest.mark.real_host
def test_in_pi_the_person_picks_and_no_model_is_asked(model, memory, ids, tmp_path):
    pi = Pi(model, tmp_path)
    pi.install()
    with pi.rpc() as rpc:
        rpc.answers = ["keep the second", "decide later"]
        rpc.prompt("/memory-review")
    assert any(PORTO in notice and GRAZ in notice for notice in rpc.notices)
    assert [entry.text for entry in memory.entries()] == [GRAZ, "Prefers tabs.", "Prefers spaces."]
    assert model.requests == []
