"""Run the real opencode against a ScriptedModel, in the test's own home.

opencode = Opencode(model, cwd)     # then opencode.install(), for boundmem's plugin
opencode.run("Hello")               # opencode run; a CompletedProcess
with opencode.serve() as server:
    server.say(server.new_session(), "Hello")
"""

import json
import os
import re
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from tests.support.basics import run_cli
from tests.support.programs import program

PATIENCE = 180
MODEL = {"providerID": "mock", "modelID": "m"}
_OFFLINE = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}


class Opencode:
    memory_tool = "memory"

    def __init__(self, model, cwd, titles=False, **settings):
        """A request for a title would race the agent's for the script's steps, so `titles` are off."""
        self.model, self.cwd, self.folder = model, cwd, Path.home() / ".config" / "opencode"
        options = {"baseURL": model.url, "apiKey": "x"}
        mock = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
        config = {"provider": {"mock": mock}, "model": "mock/m", "autoupdate": False, "snapshot": False}
        config["agent"] = {"title": {"disable": not titles}}
        # As after opencode's first start with a network. Else each start tries npm, for over a minute.
        (self.folder / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))
        (self.folder / "opencode.json").write_text(json.dumps(config | settings))

    def install(self):
        done = run_cli("install", "opencode")
        assert done.returncode == 0, done.stderr
        return self

    def run(self, *arguments):
        done = subprocess.run(
            [program("opencode"), "run", *arguments], capture_output=True, timeout=PATIENCE, **self._options()
        )
        assert done.returncode == 0, done.stderr
        return done

    def first_request(self, message="Hello"):
        """What a new session sends to the model."""
        self.model.script()
        self.run(message)
        return self.model.requests[0]

    @contextmanager
    def serve(self):
        """The server that opencode's terminal and editors talk to. One start serves many sessions."""
        command = [program("opencode"), "serve", "--hostname", "127.0.0.1", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._options()) as process:
            try:
                found = next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))
                server = Server(found[0], process)
                yield server
                server.post("/instance/dispose")
            finally:
                process.kill()

    def _options(self):
        env = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "OPENCODE"))}
        env |= _OFFLINE | {"PWD": str(self.cwd)}
        return {"cwd": self.cwd, "env": env, "stdin": subprocess.DEVNULL, "encoding": "utf-8"}


class Server:
    def __init__(self, url, process):
        self.url, self.process = url, process

    def post(self, path, **body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=PATIENCE) as answer:
            return json.load(answer)

    def new_session(self):
        return self.post("/session")["id"]

    def say(self, session, text):
        self.post(f"/session/{session}/message", parts=[{"type": "text", "text": text}])

    def command(self, session, name, argument=""):
        self.post(f"/session/{session}/command", command=name, arguments=argument)

    def compact(self, session):
        self.post(f"/session/{session}/summarize", **MODEL)

    def fork(self, session):
        return self.post(f"/session/{session}/fork")["id"]
