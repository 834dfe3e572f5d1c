import json
from contextlib import ExitStack

import pytest

from boundmem.tools.guidance import INSTRUCTIONS
from tests.support.basics import run_cli
from tests.support.hermes import Hermes
from tests.support.hook_hosts import HOOK_HOSTS
from tests.support.mcp_client import connected, server_entry
from tests.support.model import ScriptedModel, call
from tests.support.opencode import Opencode
from tests.support.pi import Pi

HOSTS = {"pi": Pi, "hermes": Hermes, "opencode": Opencode, **HOOK_HOSTS}


@pytest.mark.real_host(seconds=600)
def test_each_of_the_six_hosts_saves_a_fact_that_all_the_others_see(tmp_path):
    def adding(name):
        return {"action": "add", "target": "user", "content": f"Said this to {name}."}

    def seen(text):
        return {name: text.count(f"Said this to {name}.") for name in ["mcp", *HOSTS]}

    with connected(server_entry(), tmp_path) as client:
        client.call("memory", **adding("mcp"))
    with ExitStack() as models:
        hosts = {name: kind(models.enter_context(ScriptedModel()), tmp_path) for name, kind in HOSTS.items()}
        for name, host in hosts.items():
            host.install().model.script(call(getattr(host, "memory_tool", "memory"), **adding(name)))
            getattr(host, {"pi": "print", "hermes": "chat"}.get(name, "run"))("Keep this in mind.")
        for name, host in hosts.items():
            request = host.first_request()
            assert set(seen(request.system + request.conversation).values()) == {1}, name
    with connected(server_entry(), tmp_path) as client:
        assert set(seen(client.instructions).values()) == {1}
    history = run_cli("history").stdout
    assert all(f"tool:{name}" in history for name in HOSTS)


def test_tool_definitions_and_standing_instructions_stay_under_5000_characters(memory, tmp_path):
    session = memory.session(cwd=tmp_path)
    assert len(session.tools) == 5
    assert INSTRUCTIONS in session.prompt
    assert len(json.dumps(session.tools)) + len(session.prompt) + len(session.check) < 5000
