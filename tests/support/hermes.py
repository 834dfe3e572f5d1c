"""Run the real Hermes Agent against a ScriptedModel, in the test's own home.

    hermes = Hermes(model, cwd)     # then hermes.install(), for boundmem's plugin
    hermes.chat("Hello")            # hermes chat -q; a CompletedProcess

`hermes_session` is quicker: it runs code in Hermes's Python, with only the provider loaded.
"""

import json
import subprocess
import textwrap
from pathlib import Path

from tests.support.basics import run_cli
from tests.support.programs import hermes_python, program

PATIENCE = 180

_START = """
from agent.memory_manager import MemoryManager
from hermes_cli.config import load_config
from plugins.memory import load_memory_provider

warnings = []
settings = load_config()["memory"]
provider = load_memory_provider(settings["provider"])
assert provider.is_available()
manager = MemoryManager()
manager.add_provider(provider)
manager.initialize_all(session, platform=platform, agent_context="primary", warning_callback=warnings.append)

def call(tool, **arguments):
    return json.loads(manager.handle_tool_call(tool, arguments))
"""


class Hermes:
    memory_tool = "boundmem_memory"

    def __init__(self, model, cwd, folder=None, **settings):
        self.model, self.cwd, self.folder = model, cwd, folder or Path.home() / ".hermes"
        mock = {"provider": "custom", "default": "m", "base_url": model.url, "api_key": "x"}
        config = {
            "model": mock | {"context_length": 200_000},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
            # A request for a title would race the agent's for the script's steps.
            "auxiliary": {"title_generation": {"enabled": False}},
            **settings,
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in config.items()]
        (self.folder / "config.yaml").write_text("".join(lines))

    def install(self, *options):
        done = run_cli("install", "hermes", *options)
        assert done.returncode == 0, done.stderr
        return self

    def run(self, *arguments):
        done = subprocess.run(
            [program("hermes"), *arguments],
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def chat(self, message, *options):
        return self.run("chat", "-Q", *options, "-q", message)

    def first_request(self, message="Hello"):
        """What a new session sends to the model."""
        self.model.script()
        self.chat(message)
        return self.model.requests[0]


def in_hermes(code, cwd=None):
    """Gives what the code leaves in `result`."""
    script = f"import json\nresult = None\n{textwrap.dedent(code)}\nprint(json.dumps(result))"
    done = subprocess.run(
        [hermes_python(), "-"], input=script, cwd=cwd, capture_output=True, encoding="utf-8", timeout=120
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def hermes_session(code, cwd, session="one", platform="cli"):
    """The code has `manager`, `provider`, `settings`, `warnings` and `call(tool, **arguments)`."""
    names = f"session, platform = {session!r}, {platform!r}"
    return in_hermes("\n".join([names, _START, textwrap.dedent(code), "manager.shutdown_all()"]), cwd)
