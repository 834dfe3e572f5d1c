"""Run the real pi against a ScriptedModel, in the test's own agent folder.

pi = Pi(model, cwd)             # then pi.install(), for boundmem's extension
pi.print("Hello")               # pi -p; a CompletedProcess
with pi.rpc() as rpc:
    rpc.prompt("Hello")
"""

import json
import queue
import subprocess
import threading
from contextlib import contextmanager

from boundmem.hosts.installers import installer
from boundmem.hosts.installing import apply_plan
from boundmem.places import Home, agent_dir
from tests.support.programs import program

PATIENCE = 120


class Pi:
    def __init__(self, model, cwd, **provider):
        self.model, self.cwd, self.agent = model, cwd, agent_dir()
        mock = {"baseUrl": model.url, "api": "openai-completions", "apiKey": "x", "models": [{"id": "m"}]}
        self.write("models.json", json.dumps({"providers": {"mock": mock | provider}}))
        settings = {"compaction": {"keepRecentTokens": 1}, "retry": {"enabled": False}}
        self.write("settings.json", json.dumps(settings))

    def write(self, name, text):
        path = self.agent / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def install(self):
        apply_plan(installer("pi", Home.locate()).plan_install(), Home.locate())
        return self

    def command(self, *arguments):
        return [program("pi"), "--offline", "--model", "mock/m", *map(str, arguments)]

    def print(self, *messages, options=(), cwd=None):
        """One session that takes the messages in turn, and must end well."""
        done = subprocess.run(
            self.command(*options, "-p", *messages),
            cwd=cwd or self.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        assert "Extension error" not in done.stderr, done.stderr
        return done

    def first_request(self, message="Hello", **options):
        """What a new session sends to the model."""
        self.model.script()
        self.print(message, **options)
        return self.model.requests[0]

    @contextmanager
    def rpc(self, *options, cwd=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            self.command(*options, "--mode", "rpc"), cwd=cwd or self.cwd, **pipes
        ) as process:
            try:
                client = Rpc(process)
                yield client
                process.stdin.close()
                assert process.wait(PATIENCE) == 0
                assert not [event for event in client.events if event["type"] == "extension_error"]
            finally:
                process.kill()


class Rpc:
    """`events` is all that pi has said so far. `answers` are given, in order, to its confirmations."""

    def __init__(self, process):
        self.process = process
        self.events = []
        self.answers = []
        self._incoming = queue.Queue()
        self._sent = 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._incoming.put(json.loads(line))
        self._incoming.put(None)

    def _write(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def until(self, wanted, since=0):
        """The first event, from that position on, that `wanted` accepts."""
        while True:
            if found := next(filter(wanted, self.events[since:]), None):
                return found
            since = len(self.events)
            event = self._incoming.get(timeout=PATIENCE)
            assert event, "pi has exited"
            self.events.append(event)
            if event.get("method") == "confirm":
                answer = self.answers.pop(0)
                confirmed = answer() if callable(answer) else answer
                self._write({"type": "extension_ui_response", "id": event["id"], "confirmed": confirmed})
            elif event.get("method") == "select":
                self._write(
                    {"type": "extension_ui_response", "id": event["id"], "value": self.answers.pop(0)}
                )

    def send(self, kind, **fields):
        self._sent += 1
        self._write({"type": kind, "id": str(self._sent), **fields})
        return str(self._sent)

    def response(self, sent):
        response = self.until(lambda event: event["type"] == "response" and event.get("id") == sent)
        assert response["success"], response
        return response.get("data")

    def request(self, kind, **fields):
        return self.response(self.send(kind, **fields))

    def prompt(self, message):
        """Type a message or a command, and wait until pi is done with it."""
        since = len(self.events)
        if self.request("prompt", message=message)["disposition"] != "handled":
            self.until(lambda event: event["type"] == "agent_settled", since)

    def hear(self, words):
        """Wait for a notice that holds the words."""
        return self.until(lambda event: event.get("method") == "notify" and words in event["message"])[
            "message"
        ]

    @property
    def notices(self):
        return [event["message"] for event in self.events if event.get("method") == "notify"]

    @property
    def questions(self):
        return [
            f"{each['title']}\n{each['message']}" for each in self.events if each.get("method") == "confirm"
        ]
