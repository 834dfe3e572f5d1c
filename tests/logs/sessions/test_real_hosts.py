"""Session pages, from the real hosts and through the real Syncthing."""

import json
import time

import pytest

from tests.support.hermes import Hermes
from tests.support.hook_hosts import HOOK_HOSTS
from tests.support.model import ScriptedModel, call
from tests.support.opencode import Opencode
from tests.support.pi import Pi
from tests.support.programs import program
from tests.support.syncthing import Pair
from tests.support.terminal import PATIENCE, terminal_with

pytestmark = pytest.mark.real_host
REQUEST, ANSWER = "Fix the cart badge on the checkout page", "The badge is fixed; its test is still to write."
# Keeps the terminal open once the host has left it.
STAYING = ["sh", "-c", '"$@"; cat', "sh"]


@pytest.fixture
def model(laptop, monkeypatch):
    monkeypatch.setenv("BOUNDMEM_HOME", str(laptop.home))
    with ScriptedModel(ANSWER) as model:
        yield model


def await_answer_in(files):
    deadline = time.monotonic() + PATIENCE
    while not any(ANSWER in path.read_text() for path in files()):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def quit_after_the_answer(terminal, command, device):
    """The hook at the end has about a second, too little on a busy machine to capture the turn as well."""
    terminal.screen_with(ANSWER)
    await_answer_in(lambda: device.home.rglob("turns*.jsonl"))
    terminal.enter(command)
    await_answer_in(device.pages)


def test_stop_in_claude_code_and_ask_pi_on_the_other_device(
    laptop, desktop, model, shop, user_home, monkeypatch
):
    claude = HOOK_HOSTS["claude-code"](model, shop).install()
    model.is_aside = claude.is_aside
    model.script(
        call(claude.tool("memory_note"), action="append", type="daily", content="Badge day."), ANSWER
    )
    state = user_home / ".claude.json"
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["x"]},
        "projects": {str(shop): {"hasTrustDialogAccepted": True}},
    }
    state.write_text(json.dumps(json.loads(state.read_text()) | answered))
    # Interactive, because a headless run is a script's.
    command = ["env", *(f"{name}={value}" for name, value in claude.environment.items()), program("claude")]
    with terminal_with([*STAYING, *command, REQUEST], shop, lines=60) as terminal:
        quit_after_the_answer(terminal, "/exit", laptop)
    assert f"[[{laptop.page().stem}|session]]" in laptop.read(laptop.folder.names("daily")[0])

    with Pair(laptop, desktop).connected():
        assert desktop.page().name == laptop.page().name
    monkeypatch.setenv("BOUNDMEM_HOME", str(desktop.home))
    asked = Pi(model, shop).install().first_request("where was I?")
    assert "(claude-code, session" in asked.system and f"Asked: {REQUEST} | Ended: {ANSWER}" in asked.system


def in_opencode(model, cwd):
    with Opencode(model, cwd).install().serve() as server:
        server.say(server.new_session(), REQUEST)


HOSTS = {
    "pi": lambda model, cwd: Pi(model, cwd).install().print(REQUEST),
    "hermes": lambda model, cwd: Hermes(model, cwd).install().chat(REQUEST),
    "gemini": lambda model, cwd: HOOK_HOSTS["gemini"](model, cwd).install().run(REQUEST),
    "opencode": in_opencode,
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_page_is_there_when_the_host_has_ended(laptop, model, shop, host):
    HOSTS[host](model, shop)
    await_answer_in(laptop.pages)
    assert laptop.page().read_text().count(f"> {REQUEST}\n") == 1


def test_the_page_is_there_when_codex_has_ended(laptop, model, shop):
    codex = HOOK_HOSTS["codex"](model, shop).install()
    model.is_aside = codex.is_aside
    with (codex.folder / "config.toml").open("a") as settings:
        settings.write(f'\n[projects."{shop}"]\ntrust_level = "trusted"\n')
    # Its daemon would outlive the test, and ends a session only a minute after the terminal has left it.
    command = ["env", "MOCK_KEY=x", program("codex"), "--no-daemon", REQUEST]
    with terminal_with([*STAYING, *command], shop, lines=60) as terminal:
        quit_after_the_answer(terminal, "/quit", laptop)
