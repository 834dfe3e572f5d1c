"""The plugin in the whole Hermes Agent: its command line, terminal, scheduler and API server."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest

from boundmem.logs.turns import TurnLog
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import run_cli
from tests.support.hermes import PATIENCE, Hermes
from tests.support.model import ScriptedModel, call
from tests.support.programs import program
from tests.support.terminal import terminal_with
from tests.support.transcripts import story

ENTRY = "Prefers tabs over spaces."


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def hermes(model, tmp_path):
    return Hermes(model, tmp_path, compression={"protect_last_n": 1, "protect_first_n": 0}).install()


@pytest.fixture
def full(memory):
    """More than the 10,000 characters that Hermes takes from a hook, with ENTRY in the middle."""
    for target, count in (("memory", 8), ("user", 5)):
        entries = [f"{target} {number}: " + "word " * 200 for number in range(count)]
        entries.insert(4, ENTRY if target == "memory" else "Lives in Lisbon.")
        memory.apply([{"action": "add", "target": target, "content": entry} for entry in entries])


def said_as_user(folder):
    turns = TurnLog(folder.home, folder.config.capture)
    return [(turn.host, turn.text) for turn in turns if turn.role == "user"]


def block(request):
    return request.system[request.system.index("<boundmem>") : request.system.rindex("</boundmem>")]


@pytest.mark.real_host
def test_one_memory_in_the_active_profile_from_install_to_uninstall(model, folder, user_home, tmp_path):
    hermes = Hermes(model, tmp_path, user_home / ".hermes/profiles/work")
    (user_home / ".hermes/active_profile").write_text("work\n")
    (hermes.folder / "memories").mkdir()
    (hermes.folder / "memories/USER.md").write_text("Lives in Lisbon.")
    hermes.install()

    model.script(call("boundmem_memory", action="add", content=ENTRY), "Saved.")
    hermes.chat("/remember I prefer tabs over spaces")
    first, second = model.requests
    assert "boundmem_memory" in first.tools
    assert "memory" not in first.tools
    assert first.system.count("Lives in Lisbon.") == 1
    assert '"I prefer tabs over spaces"' in first.conversation
    assert second.results[0]["success"]
    assert said_as_user(folder) == [("hermes", "I prefer tabs over spaces")]

    model.script()
    hermes.chat("Again", "--continue")
    assert block(model.requests[0]) == block(first)
    assert "asked you to remember" not in model.requests[0].conversation
    assert json.dumps(hermes.first_request().body).count(ENTRY) == 1

    assert run_cli("uninstall", "hermes").returncode == 0
    own = hermes.first_request()
    assert "memory" in own.tools
    assert "Lives in Lisbon." in own.system
    assert "boundmem" not in json.dumps(own.body).replace(str(tmp_path), "")


@pytest.mark.usefixtures("full")
def test_commands_a_subagent_compression_and_a_branch_in_the_terminal(hermes, model, memory, folder):
    def enter(text, *steps):
        model.script(*steps)
        terminal.enter(text)
        terminal.screen_with(steps[-1])
        return model.requests

    def delegating(request):
        if "Always answer in verse." in request.texts("user")[-1][:40]:
            return "A report."
        return "Heard the report." if "A report." in request.texts("user")[-1] else "It is delegated."

    with terminal_with([program("hermes"), "chat"], hermes.cwd, lines=200) as terminal:
        terminal.screen_with("Welcome to Hermes")
        saving = call("boundmem_memory", action="add", content="Likes tea.")
        asked = enter("/remember I like tea, not $coffee", saving, "It is saved.")
        assert all('"I like tea, not $coffee"' in request.conversation for request in asked)
        assert ENTRY in asked[0].conversation
        frozen = block(asked[0])

        staging = call("dream", action="stage", operations=[{"action": "archive", "entries": ["Likes tea."]}])
        assert (
            '"only the drinks"' in enter("/dream only the drinks", staging, "It is staged.")[0].conversation
        )

        model.script(call("delegate_task", goal="Always answer in verse."), *[delegating] * 3)
        terminal.enter("Delegate it.")
        terminal.screen_with("Heard the report.")
        [child] = [request for request in model.requests if "boundmem_memory" not in request.tools]
        assert child.system.count(ENTRY) == 1
        assert "Likes tea." not in child.system
        assert MEMORY_CHECK not in child.system

        model.script("A summary.")
        terminal.enter("/compress ")
        terminal.screen_with("Compressed")
        later = enter("After it.", "Still here.")
        terminal.enter("/branch ")
        terminal.screen_with("Branched")
        later += enter("In the branch.", "Here too.")
    for request in later:
        assert block(request) == frozen
        assert json.dumps(request.body).count(ENTRY) == json.dumps(request.body).count(MEMORY_CHECK) == 1
    typed = ["I like tea, not $coffee", "only the drinks", "Delegate it.", "After it."]
    assert [text for _, text in said_as_user(folder)][:4] == typed
    assert [line[-2:] for line in story(folder) if line.startswith("summary")] == ["ok"]
    assert "Likes tea." in [entry.text for entry in memory.entries("memory")]
    assert run_cli("dream", "run", "--yes").returncode == 0
    assert "Likes tea." not in [entry.text for entry in memory.entries("memory")]


@pytest.mark.usefixtures("full")
def test_a_scheduled_job_reads_the_whole_snapshot_and_is_captured_as_a_script(hermes, model, memory, folder):
    hermes.run("cron", "create", "--name", "digest", "every 1h", "Always post the digest.")
    hermes.run("cron", "run", "digest")
    [request] = model.requests
    assert request.system.count(memory.snapshot().text) == 1
    assert MEMORY_CHECK not in request.system
    assert "memory" not in request.tools
    turns = [(turn.origin, turn.text) for turn in TurnLog(folder.home, folder.config.capture)]
    assert turns == [("script", "Always post the digest."), ("agent", "ok")]


def test_the_api_server_keeps_one_bridge_for_all_its_requests(hermes, model, memory):
    memory.apply([{"action": "add", "content": ENTRY}])
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    key = os.urandom(16).hex()
    env = os.environ | {"API_SERVER_ENABLED": "1", "API_SERVER_KEY": key, "API_SERVER_PORT": str(port)}

    def ask(text):
        body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/chat/completions", body, headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE).close()

    with subprocess.Popen([program("hermes"), "gateway", "run"], env=env, cwd=hermes.cwd) as gateway:
        try:
            deadline = time.monotonic() + PATIENCE
            while not model.requests and gateway.poll() is None and time.monotonic() < deadline:
                time.sleep(0.2)
                with suppress(OSError):
                    ask("First")
            ask("Second")
            ask("Third")
            listing = subprocess.run(["ps", "-A", "-ww", "-o", "ppid=,args="], capture_output=True, text=True)
        finally:
            gateway.kill()
    children = [line for line in listing.stdout.splitlines() if line.split()[0] == str(gateway.pid)]
    assert sum(line.endswith("boundmem bridge") for line in children) == 1
    assert [request.system.count(ENTRY) for request in model.requests] == [1, 1, 1]
