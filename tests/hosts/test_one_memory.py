import json

import pytest

from boundmem.tools.guidance import INSTRUCTIONS
from tests.support.basics import run_cli
from tests.support.hermes import hermes_session
from tests.support.hooks import HookHost
from tests.support.mcp_client import connected, server_entry
from tests.support.model import ScriptedModel, call
from tests.support.pi import Pi

HOSTS = ["pi", "claude-code", "codex", "hermes", "mcp"]


@pytest.mark.real_host
def test_a_fact_saved_through_one_host_is_in_the_next_session_of_each_other(tmp_path):
    def adding(host):
        return {"action": "add", "target": "user", "content": f"Said this to {host}."}

    for host in HOSTS:
        assert run_cli("install", host).returncode == 0
    hooked = {name: HookHost(name, tmp_path) for name in ("claude-code", "codex")}
    with ScriptedModel(call("memory", **adding("pi"))) as model:
        pi = Pi(model, tmp_path)
        pi.print("Remember this.")
        for name, entry in {"mcp": server_entry(), **{name: hooked[name].server for name in hooked}}.items():
            with connected(entry, tmp_path) as client:
                client.call("memory", **adding(name))
        hermes_session(f"call('boundmem_memory', **{adding('hermes')!r})", tmp_path)

        prompts = {name: host.start(name).context for name, host in hooked.items()}
        prompts["pi"] = pi.first_request().system
    prompts["hermes"] = hermes_session("result = manager.build_system_prompt()", tmp_path, "next")
    with connected(server_entry(), tmp_path) as client:
        prompts["mcp"] = client.instructions

    for reader in HOSTS:
        assert [prompts[reader].count(f"Said this to {writer}.") for writer in HOSTS] == [1] * 5, reader
    history = run_cli("history").stdout
    assert all(f"tool:{host}" in history for host in HOSTS)


def test_tool_definitions_and_standing_instructions_stay_under_5000_characters(memory, tmp_path):
    session = memory.session(cwd=tmp_path)
    assert len(session.tools) == 5
    assert INSTRUCTIONS in session.prompt
    assert len(json.dumps(session.tools)) + len(session.prompt) + len(session.check) < 5000
