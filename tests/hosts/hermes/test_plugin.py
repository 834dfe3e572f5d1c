import json
import re

import pytest

from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.turns import TurnLog
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import configure, run_cli
from tests.support.hermes import hermes_session, in_hermes

pytestmark = pytest.mark.posix


@pytest.fixture(autouse=True)
def installed():
    assert run_cli("install", "hermes").returncode == 0


def turns(folder):
    return [(turn.session, turn.role, turn.text) for turn in TurnLog(folder.home, folder.config.capture)]


def test_hermes_finds_the_provider_takes_its_five_tools_and_has_one_memory(memory, tmp_path, user_home):
    found, tools, stores, saved = hermes_session(
        """
        from plugins.memory import list_memory_provider_names
        result = [
            "boundmem" in list_memory_provider_names(),
            sorted(tool["name"] for tool in manager.get_all_tool_schemas() if manager.has_tool(tool["name"])),
            [settings["memory_enabled"], settings["user_profile_enabled"]],
            call("boundmem_memory", action="add", target="user", content="Likes chá."),
        ]
        """,
        tmp_path,
    )
    assert (found, stores, saved["success"]) == (True, [False, False], True)
    assert tools == ["boundmem_memory", "dream", "memory_note", "memory_search", "memory_status"]
    assert [entry.text for entry in memory.entries("user")] == ["Likes chá."]
    assert "tool:hermes" in run_cli("history").stdout

    assert run_cli("uninstall", "hermes").returncode == 0
    assert not (user_home / ".hermes/plugins/boundmem").exists()
    assert in_hermes("from hermes_cli.config import load_config; result = load_config()['memory']")[
        "memory_enabled"
    ]


def test_the_prompt_is_frozen_through_writes_compression_and_branches_but_not_a_new_session(tmp_path):
    first, *later = hermes_session(
        """
        result = [manager.build_system_prompt()]
        call("boundmem_memory", action="add", content="Works in Lisbon.")
        assert manager.on_pre_compress([]) == ""
        for new, old, reason in [
            ("two", "one", "compression"), ("three", "two", "branch"), ("four", "three", "new_session"),
            ("one", "four", "resume"), ("older", "one", "resume"),
        ]:
            reset = reason == "new_session"
            manager.on_session_switch(new, parent_session_id=old, reset=reset, reason=reason)
            result.append(manager.build_system_prompt())
        """,
        tmp_path,
    )
    assert first.count(MEMORY_CHECK) == 1
    assert "boundmem_memory" in first
    assert [prompt == first for prompt in later] == [True, True, False, True, False]
    assert "Works in Lisbon." in later[2]


def test_turns_are_captured_under_their_session_and_recalled_without_the_check(folder, tmp_path):
    fact = "The staging database runs on port 5544."
    recalled = hermes_session(
        f"""
        manager.on_session_switch("two", reset=True)
        manager.sync_all({fact!r}, "Noted.", session_id="one")
        manager.flush_pending()
        result = [manager.prefetch_all("Which port does the staging database run on?") for _ in range(2)]
        """,
        tmp_path,
    )
    assert turns(folder) == [("one", "user", fact), ("one", "assistant", "Noted.")]
    assert "5544" in recalled[0]
    assert MEMORY_CHECK not in recalled[0]
    assert recalled[1] == ""


def test_shutdown_saves_a_checkpoint(home, tmp_path):
    hermes_session("manager.sync_all('Please migrate the billing tables.', 'Migrated.')", tmp_path)
    assert "billing tables" in str(Checkpoints(home).latest("one").summary)


def test_only_a_direct_message_speaks_for_the_person(folder, memory, tmp_path):
    hermes_session(
        r"""
        for name, context, said in [
            ("job", {"platform": "cron"}, "Always post the digest."),
            ("hook", {"platform": "webhook", "chat_type": "webhook"}, "I prefer JSON."),
            ("club", {"chat_type": "group"}, "[Ola] Hi. My name is Ola. I prefer tea."),
            ("child", {"agent_context": "subagent"}, "I prefer reports."),
            ("dm", {"chat_type": "dm"}, '[Replying to: "I prefer tea."]\n\nI prefer coffee.'),
        ]:
            provider.initialize(name, **{"platform": "telegram"} | context)
            provider.sync_turn(said, "Noted.")
        """,
        tmp_path,
    )
    asked = [turn for turn in TurnLog(folder.home, folder.config.capture) if turn.role == "user"]
    origins = {turn.session: turn.origin for turn in asked}
    assert origins == {"job": "script", "hook": "script", "club": "guest", "dm": "person"}
    prompt = memory.session(tmp_path).prompt
    assert "I prefer coffee." in prompt
    assert not re.search(r"Ola|tea\b|digest|prefer JSON|Replying", prompt)


def test_a_bridge_that_died_is_replaced_and_the_session_goes_on(tmp_path):
    same, saved = hermes_session(
        """
        before = manager.build_system_prompt()
        provider.connection._bridge.process.kill()
        provider.connection._bridge.process.wait()
        saved = call("boundmem_memory", action="add", content="Works in Lisbon.")
        result = [manager.build_system_prompt() == before, saved["success"]]
        """,
        tmp_path,
    )
    assert (same, saved) == (True, True)


@pytest.mark.parametrize("fault", ["config", "python"])
def test_a_fault_is_told_once_and_does_not_stop_the_agent(fault, home, user_home, tmp_path):
    if fault == "config":
        configure(home.root, userCharLimit="many")
    else:
        record = user_home / ".hermes/plugins/boundmem/install.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"command": [str(tmp_path / "gone")]}))
    prompt, recalled, saved, warnings = hermes_session(
        """
        saved = json.loads(provider.handle_tool_call("boundmem_memory", {"action": "add", "content": "x"}))
        result = [manager.build_system_prompt(), manager.prefetch_all("Hello there"), saved, warnings]
        """,
        tmp_path,
    )
    assert "could not be loaded" in prompt
    assert (recalled, saved["success"]) == ("", False)
    [warning] = warnings
    assert {"config": "userCharLimit", "python": "boundmem install hermes"}[fault] in warning


def test_hermess_own_parser_reads_and_edits_a_store_that_we_made(memory, folder):
    entries = ["Prefers tabs.", "Deploys:\n- staging first\n- then § 4 applies", "住在里斯本 😀"]
    memory.apply([{"action": "add", "content": entry} for entry in entries])
    read, edited = in_hermes(
        f"""
        import shutil
        from tools.memory_tool import MemoryStore, get_memory_dir
        shutil.copytree({str(folder.directory)!r}, get_memory_dir(), dirs_exist_ok=True)
        store = MemoryStore()
        store.load_from_disk()
        result = [list(store.memory_entries), store.remove("memory", "Prefers tabs.")]
        """
    )
    assert (read, edited["success"]) == (entries, True)


def test_requests_are_edited_in_each_of_hermess_wire_formats():
    """Hermes's own transports build the requests."""
    edited = in_hermes(
        """
        from importlib import import_module
        from agent.transports import get_transport
        from plugins.memory import load_memory_provider
        edits = import_module("..middleware", load_memory_provider("boundmem").__module__)
        result = []
        for mode in ("chat_completions", "anthropic_messages", "codex_responses", "bedrock_converse"):
            messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "/dream"}]
            tools = [
                {"type": "function", "function": {"name": name, "description": name, "parameters": {}}}
                for name in ("memory", "terminal")
            ]
            request = get_transport(mode).build_kwargs(model="m", messages=messages, tools=tools)
            edits.drop_tool(request, "memory")
            edits.add_to_system(request, "Snapshot")
            edits.add_to_message(request, "/dream", "Task")
            result.append(json.dumps(request, default=str))
        """
    )
    assert len(edited) == 4
    for request in edited:
        assert '"memory"' not in request
        assert '"terminal"' in request
        assert request.count(r"Be kind.\n\nSnapshot") == request.count(r"/dream\n\nTask") == 1
