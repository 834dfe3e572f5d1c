"""Run the real Claude Code, Codex or Gemini CLI against a ScriptedModel, in the test's own home.

host = HOOK_HOSTS["codex"](model, cwd).install()    # in a test that is marked real_host
host.run("Hello")                                   # one headless session; a CompletedProcess
host.run("And then?", resume=True)
model.script(call(host.tool("memory"), action="add", content="Likes tea."))
"""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.basics import run_cli
from tests.support.programs import program

PATIENCE = 180


class _HookHost:
    def __init__(self, model, cwd):
        self.model, self.cwd, self.address = model, cwd, model.url.removesuffix("/v1")
        self.folder = Path.home() / f".{self.program}"
        self.folder.mkdir(exist_ok=True)
        self.environment = self.set_up()

    def install(self, *flags):
        done = run_cli("install", self.name, *flags)
        assert done.returncode == 0, done.stderr
        return self

    def run(self, prompt, *options, resume=False):
        self.model.is_aside = self.is_aside
        done = subprocess.run(
            [program(self.program), *self.arguments(prompt, options, resume)],
            cwd=self.cwd,
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def first_request(self, prompt="Hello", *options, resume=False):
        self.model.script()
        self.run(prompt, *options, resume=resume)
        return self.model.requests[0]

    def is_aside(self, request):
        return not request.tools

    def tool(self, name):
        return f"mcp__boundmem__{name}"

    @property
    def memory_tool(self):
        return self.tool("memory")

    def command(self, name):
        return f"/{name}"


class ClaudeCode(_HookHost):
    name, program = "claude-code", "claude"

    def set_up(self):
        return {
            "ANTHROPIC_BASE_URL": self.address,
            "ANTHROPIC_API_KEY": "x",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Deferring tools is the default against Anthropic's own server.
            "ENABLE_TOOL_SEARCH": "true",
        }

    def arguments(self, prompt, options, resume):
        return ["-p", prompt, *options, *["--continue"] * resume]

    def delay_server(self, seconds):
        """Make `boundmem mcp` start as slowly as on a busy machine."""
        path = Path.home() / ".claude.json"
        settings = json.loads(path.read_text())
        server = settings["mcpServers"]["boundmem"]
        server["args"] = ["-c", f'sleep {seconds}; exec "$@"', "sh", server["command"], *server["args"]]
        server["command"] = "sh"
        path.write_text(json.dumps(settings))


class Codex(_HookHost):
    name = program = "codex"

    def set_up(self):
        (self.folder / "config.toml").write_text(
            'model_provider = "mock"\n\n[analytics]\nenabled = false\n\n[model_providers.mock]\n'
            f'name = "mock"\nbase_url = "{self.model.url}"\nenv_key = "MOCK_KEY"\n'
        )
        return {"MOCK_KEY": "x"}

    def arguments(self, prompt, options, resume):
        return ["exec", "--skip-git-repo-check", *options, *["resume", "--last"] * resume, prompt]

    def command(self, name):
        return f"${name}"

    def install(self, *flags, trust=True):
        super().install(*flags)
        if trust:
            self.trust_hooks()
        return self

    def hooks(self):
        """What Codex itself says of each hook."""
        with self._app_server() as ask:
            return ask("hooks/list", cwds=[str(self.cwd)])["data"][0]["hooks"]

    def trust_hooks(self):
        """What the person does with /hooks."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        with self._app_server() as ask:
            ask(
                "config/batchWrite",
                edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}],
            )

    @contextmanager
    def _app_server(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [program("codex"), "app-server"]
        with subprocess.Popen(command, env=os.environ | self.environment, cwd=self.cwd, **pipes) as server:

            def ask(method, **params):
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                reply = next(each for each in map(json.loads, server.stdout) if each.get("id") == method)
                assert "result" in reply, reply
                return reply["result"]

            ask("initialize", clientInfo={"name": "test", "version": "1"})
            yield ask


class Gemini(_HookHost):
    name = program = "gemini"

    def set_up(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        (self.folder / "settings.json").write_text(json.dumps(settings, indent=2))
        return {
            "GOOGLE_GEMINI_BASE_URL": self.address,
            "GEMINI_API_KEY": "x",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def arguments(self, prompt, options, resume):
        return ["-p", prompt, *options, *["--resume", "latest"] * resume]

    def tool(self, name):
        return f"mcp_boundmem_{name}"


HOOK_HOSTS = {host.name: host for host in (ClaudeCode, Codex, Gemini)}
