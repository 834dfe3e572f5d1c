import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client, MCPError

from boundmem.hosts.mcp import server
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import configure, run_cli
from tests.support.mcp_client import connected, server_entry

SNAPSHOT = "boundmem://snapshot"
OBSERVATIONS = "boundmem://observations"


@pytest.fixture
def tea(memory):
    memory.apply([{"action": "add", "target": "user", "content": "Likes green tea."}])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_printed_snippet_starts_a_server_with_the_five_tools_and_the_snapshot(mode, tea, memory):
    entry = json.loads(run_cli("install", "mcp").stdout)["mcpServers"]["boundmem"]
    with connected(entry, mode=mode) as client:
        tools = {tool.name: tool for tool in client.list_tools().tools}
        assert [(tool.name, tool.description, tool.input_schema) for tool in tools.values()] == [
            (tool["name"], tool["description"], tool["parameters"]) for tool in memory.session().tools
        ]
        hints = {name: tool.annotations for name, tool in tools.items()}
        assert {name: (hint.read_only_hint, bool(hint.destructive_hint)) for name, hint in hints.items()} == {
            "memory": (False, True),
            "memory_note": (False, True),
            "dream": (False, False),
            "memory_search": (True, False),
            "memory_status": (True, False),
        }
        assert "Likes green tea." in client.instructions
        assert MEMORY_CHECK in client.instructions

        frozen = client.read(SNAPSHOT)
        assert client.call("memory", action="add", content="Works in Lisbon.")["success"]
        assert client.read(SNAPSHOT) == frozen
        assert "Likes green tea." in frozen
        assert "Works in Lisbon." in str(client.call("memory_search", query="Lisbon")["hits"])


def test_arguments_as_models_send_them_pass_and_refusals_are_tool_errors(tea, memory):
    with connected(server_entry("--host", "zed")) as client:
        sloppy = {"action": "REPLACE", "target": "USER.md", "old_text": "Likes green tea.", "id": None}
        done = client.call_tool("memory", sloppy | {"new_text": "Likes chá."})
        assert not done.is_error
        assert json.loads(done.content[0].text) == done.structured_content
        for name, arguments in [("memory", {"action": "remove", "old_text": "coffee"}), ("nope", None)]:
            refused = client.call_tool(name, arguments)
            assert refused.is_error
            assert refused.structured_content["error"]
        with pytest.raises(MCPError, match="no resource"):
            client.read("boundmem://../MEMORY.md")
    assert [entry.text for entry in memory.entries("user")] == ["Likes chá."]
    assert "tool:zed" in run_cli("history").stdout


def test_read_only_offers_and_allows_no_way_to_write(tea):
    assert run_cli("observe", "add", "regime", "BTC", "trending").returncode == 0
    before = run_cli("history", "--json").stdout
    with connected(server_entry("--read-only")) as client:
        assert {tool.name for tool in client.list_tools().tools} == {"memory_search", "memory_status"}
        assert client.list_prompts().prompts == []
        assert MEMORY_CHECK not in client.instructions
        for name in ("memory", "memory_note", "dream"):
            assert "read-only" in client.call(name, action="add", name="a", content="Likes coffee.")["error"]
        with pytest.raises(MCPError, match="read-only"):
            client.get_prompt("remember", {"text": "Likes coffee."})
        assert client.call("memory_search", query="green tea")["hits"]
        assert [str(each.uri) for each in client.list_resources().resources] == [SNAPSHOT, OBSERVATIONS]
        assert "regime: BTC" in client.read(OBSERVATIONS)
    assert run_cli("history", "--json").stdout == before


def test_where_a_hook_gives_the_snapshot_the_instructions_do_not(tea):
    with connected(server_entry("--no-snapshot")) as client:
        assert "tea" not in client.instructions
        assert MEMORY_CHECK not in client.instructions
        assert "Likes green tea." in client.read(SNAPSHOT)


def test_the_prompts_carry_the_live_entries_and_a_dream_is_only_staged(tea, memory):
    with connected(server_entry()) as client:
        prompts = {prompt.name: prompt for prompt in client.list_prompts().prompts}
        assert {name: [each.name for each in prompt.arguments] for name, prompt in prompts.items()} == {
            "remember": ["text"],
            "dream": [],
        }
        client.call("memory", action="add", content="Always answer in English.")
        [remember] = client.get_prompt("remember", {"text": "I now like coffee"}).messages
        assert "I now like coffee" in remember.content.text
        assert "Always answer in English." in remember.content.text
        assert "only the first word" not in remember.content.text
        assert "only the first word" in client.get_prompt("remember", {"text": "I"}).messages[0].content.text
        with pytest.raises(MCPError):
            client.get_prompt("remember", {})

        [dream] = client.get_prompt("dream").messages
        assert "Always answer in English." in dream.content.text
        assert "boundmem dream run" in dream.content.text
        plan = [{"action": "promote", "entries": ["Always answer in English."]}]
        assert client.call("dream", action="stage", operations=plan)["success"]
    assert not memory.entries("rules")
    assert run_cli("dream", "run", "--yes").returncode == 0
    assert [entry.text for entry in memory.entries("rules")] == ["Always answer in English."]


def test_only_protocol_goes_to_stdout_and_a_bad_line_does_not_end_the_server(folder):
    folder.directory.mkdir(parents=True)
    (folder.directory / "USER.md").write_bytes(b"Caf\xe9")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "boundmem", "mcp"], text=True, **pipes) as process:
        print("not json", request, sep="\n", file=process.stdin, flush=True)
        while (reply := json.loads(process.stdout.readline())).get("id") != 1:
            assert "error" in reply
        assert reply["result"]["serverInfo"]["name"] == "boundmem"
        assert "USER.md is not UTF-8" in reply["result"]["instructions"]
        rest, _ = process.communicate(timeout=60)
    assert (process.returncode, rest) == (0, "")


def test_a_broken_config_stops_the_server_with_its_cause(home):
    configure(home.root, userCharLimit="many")
    done = run_cli("mcp")
    assert (done.returncode, done.stdout) == (1, "")
    assert '"userCharLimit" must be' in done.stderr


def test_after_a_pause_a_full_store_gets_its_whole_refusal_again(home, monkeypatch):
    configure(home.root, memoryCharLimit=5)

    async def gives_up(client):
        result = await client.call_tool("memory", {"action": "add", "content": "Too long to fit."})
        return "Stop calling memory" in result.structured_content["error"]

    async def conversation():
        async with Client(server.Handlers("mcp", read_only=False).server(True)) as client:
            assert [await gives_up(client) for _ in range(3)] == [False, False, True]
            monkeypatch.setattr(server, "_NEW_TURN_SECONDS", 0)
            assert not await gives_up(client)

    anyio.run(conversation)


def test_a_line_past_the_limit_is_refused_and_the_next_is_answered():
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
    command = [sys.executable, "-m", "boundmem", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(ping + " " * 9_000_000, ping, sep="\n", file=process.stdin, flush=True)
        refusal, answer = (json.loads(process.stdout.readline()) for _ in range(2))
    assert "over 8 MiB" in refusal["error"]["message"]
    assert answer["id"] == 1
