"""boundmem in the real Claude Code, Codex and Gemini CLI. A session is dear, so each test checks much."""

import json
import re

import pytest

from boundmem.hosts.hooks.commands import COMMAND_TEXTS
from boundmem.hosts.installers import check_hosts
from boundmem.logs.turns import TurnLog
from boundmem.tools.guidance import INSTRUCTIONS, MEMORY_CHECK
from tests.support.basics import run_cli
from tests.support.hook_hosts import HOOK_HOSTS
from tests.support.model import ScriptedModel, call
from tests.support.privacy import files_holding, logged
from tests.support.transcripts import imported, story

SNAPSHOT = INSTRUCTIONS[:50]
ARGUMENT = 'I deploy on "Fridays" & never pay $5 -> it\'s\n  my `Vec<T>` rule'
only = lambda *names: pytest.mark.parametrize("hook_host", names, indirect=True)  # noqa: E731


@pytest.fixture(params=HOOK_HOSTS)
def hook_host(request, tmp_path):
    with ScriptedModel() as model:
        yield HOOK_HOSTS[request.param](model, tmp_path)


def whole(request):
    return f"{request.system}\n{request.conversation}"


def said(folder, role):
    return [turn.text for turn in TurnLog(folder.home, folder.config.capture) if turn.role == role]


def fill(memory):
    entries = [
        f"{store} fact {n:03} " + "word " * 36 + "end."
        for store, count in [("memory", 43), ("user", 27)]
        for n in range(count)
    ]
    memory.apply([{"action": "add", "target": entry.split()[0], "content": entry} for entry in entries])
    return entries


def test_a_save_needs_no_approval_and_later_sessions_have_it_once(hook_host, memory, folder):
    host, model = hook_host.install(), hook_host.model
    assert check_hosts(folder.home)[host.name] == []
    model.script(call(host.tool("memory"), action="add", target="user", content="Prefers tabs."), "Noted.")
    host.run("The staging database runs on port 5544.")
    assert host.tool("memory") in model.requests[0].tools
    assert "# auto memory" not in whole(model.requests[0]).lower()
    assert [entry.text for entry in memory.entries("user")] == ["Prefers tabs."]
    assert "Prefers tabs." not in model.requests[1].system + "".join(model.requests[1].texts("user"))
    assert (said(folder, "user"), said(folder, "assistant")) == (
        ["The staging database runs on port 5544."],
        ["Noted."],
    )

    assert logged(folder)[0].origin == ("person" if host.name == "gemini" else "script")

    text = whole(host.first_request("Which port does the staging database run on?"))
    assert (text.count("Prefers tabs."), text.count(MEMORY_CHECK)) == (1, 1)
    assert "5544" in text

    memory.apply([{"action": "add", "content": "Likes tea."}])
    text = whole(host.first_request(f"{host.command('remember')} {ARGUMENT}", resume=True))
    assert (text.count(SNAPSHOT), text.count(MEMORY_CHECK)) == (1, 1)
    # The task quotes the argument as JSON, beside the live entries.
    assert json.loads(re.search(r'(?m)^{"instruction": .*', text)[0])["instruction"] == ARGUMENT
    assert COMMAND_TEXTS["remember"].fallback in text
    assert said(folder, "user")[-1] == ARGUMENT
    assert text.count("Likes tea.") == 1

    model.script(
        call(
            host.tool("dream"),
            action="stage",
            operations=[{"action": "promote", "entries": ["Prefers tabs."]}],
        )
    )
    host.run(f"{host.command('dream')} only my own habits")
    assert 'asks this of the dream: "only my own habits"' in whole(model.requests[0])
    assert "Staged, not applied" in model.requests[1].texts("tool")[0]
    assert not memory.entries("rules")


@only("claude-code")
def test_claude_code_waits_for_the_tools_and_gets_full_stores_in_order_and_a_whole_refusal(hook_host, memory):
    entries = fill(memory)
    host, model = hook_host.install(), hook_host.model
    host.delay_server(6)
    model.script(call(host.tool("memory"), action="add", content="One more. " * 30))
    host.run("/remember one more")
    assert host.memory_tool in model.requests[0].tools
    text = whole(model.requests[0])
    for store in ("memory", "user"):
        assert "\n§\n".join(entry for entry in entries if entry.startswith(store)) in text
    numbers = re.findall(r"\[Part (\d) of (\d)", text)
    assert len(numbers) >= 4
    assert [int(number) for number, _ in numbers] == [
        n for number, count in numbers if number == "1" for n in range(1, int(count) + 1)
    ]
    assert all(text.count(entry) == 2 for entry in entries)
    [refusal] = model.requests[1].texts("tool")
    assert len(refusal) > 10_000
    assert all(entry in refusal for entry in entries[:43])


UNKEPT = {"claude-code": ["--no-session-persistence"], "codex": ["--ephemeral"]}


@only("claude-code", "codex")
def test_a_session_that_the_host_does_not_keep_reads_memory_and_is_not_captured(hook_host, memory, home):
    memory.apply([{"action": "add", "content": "Likes tea."}])
    request = hook_host.install().first_request("Plan a surprise party.", *UNKEPT[hook_host.name])
    assert "Likes tea." in whole(request)
    assert files_holding(home, "surprise party") == []


def test_a_session_off_the_record_is_neither_captured_nor_imported(hook_host, memory, folder):
    memory.apply([{"action": "add", "content": "Likes tea."}])
    host = hook_host.install()
    host.environment["BOUNDMEM_CAPTURE"] = "0"
    assert "Likes tea." in whole(host.first_request("Plan a surprise party."))
    assert imported(host.name, folder).forgotten
    assert files_holding(folder.home, "surprise party") == []


SHELLS = {
    "claude-code": ("Bash", "command", "--allowedTools=Bash"),
    "codex": ("exec_command", "cmd", "--sandbox=danger-full-access"),
    "gemini": ("run_shell_command", "command", "--yolo"),
}


def test_commands_and_summaries_are_captured_and_a_fork_leaves_one_snapshot(hook_host, memory, folder):
    host, (shell, field, approval) = hook_host.install(), SHELLS[hook_host.name]
    span = "<private>zebra4471</private>"
    good, bad = (call(shell, **{field: line}) for line in (f"echo attic #{span}", "ls no-such-dir"))
    host.model.script([f"Let me look. {span}", good], bad, f"The badge is fixed. {span}")
    host.run(f"{span}Fix the cart badge", approval)
    assert files_holding(folder.home, "zebra4471") == []
    assert story(folder) == [
        "user: Fix the cart badge",
        "assistant: Let me look.",
        f"{shell} echo attic #…",
        f"{shell} ls no-such-dir FAILED",
        "assistant: The badge is fixed.",
    ]
    again = imported(host.name, folder)
    assert (again.new, again.already_here, again.problems) == (0, 5, ())
    if host.name == "gemini":
        return

    memory.apply([{"action": "add", "content": "Likes tea."}])
    if host.name == "codex":
        [transcript] = host.folder.glob("sessions/**/*.jsonl")
        forked = host.first_request("Forked", "fork", transcript.stem[-36:])
        host.first_request("Go on", "-c", "model_auto_compact_token_limit=5", resume=True)
        assert whole(host.model.requests[-1]).count(SNAPSHOT) == 1
    else:
        forked = host.first_request("Forked", "--fork-session", resume=True)
        host.run("/compact", resume=True)
    assert whole(forked).count(SNAPSHOT) == 1
    after = whole(host.first_request("And now?", resume=True))
    assert "summary" in after
    assert after.count(SNAPSHOT) == 1
    assert said(folder, "summary")
    assert imported(host.name, folder).new == 0


SUBAGENTS = {
    "claude-code": call(
        "Agent", description="Look", prompt="Always use spaces.", subagent_type="general-purpose"
    ),
    "codex": call("spawn_agent", task_name="look", message="Always use spaces.", fork_turns="none"),
    "gemini": call("invoke_agent", agent_name="generalist", prompt="Always use spaces."),
}


def test_a_subagent_gets_the_snapshot_but_no_check_and_is_not_the_user(hook_host, memory, folder):
    memory.apply([{"action": "add", "content": "Likes tea."}])
    host, model = hook_host.install(), hook_host.model

    def is_subagent(request):
        return "Delegate it." not in whole(request)

    def answer(request):
        if is_subagent(request):
            return call("complete_task", result="Done.") if "complete_task" in request.tools else "Done."
        is_waiting = host.name == "codex" and not any(map(is_subagent, model.requests))
        return call("sleep", duration_ms=500) if is_waiting else "Fine."

    model.script(SUBAGENTS[host.name], *[answer] * 100)
    host.run("Delegate it.")
    text = whole(next(filter(is_subagent, model.requests)))
    assert (text.count("Likes tea."), text.count(MEMORY_CHECK)) == (1, 0)
    assert said(folder, "user") == ["Delegate it."]


@only("codex")
def test_doctor_agrees_with_codex_on_trust_and_uninstall_keeps_that_of_others(hook_host):
    host = hook_host
    assert "/hooks" in run_cli("install", "codex").stderr
    assert "untrusted" in run_cli("doctor").stdout
    path = host.folder / "hooks.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "say done"}]})
    path.write_text(json.dumps(settings))
    host.trust_hooks()
    assert run_cli("doctor").returncode == 0
    assert "/hooks" not in run_cli("install", "codex").stderr

    assert run_cli("uninstall", "codex").returncode == 0
    assert [(hook["command"], hook["trustStatus"]) for hook in host.hooks()] == [("say done", "trusted")]
