"""A scripted language model: an OpenAI-compatible server on loopback that records what it is asked.

    with ScriptedModel(call("memory", action="add", content="Likes tea."), "Saved.") as model:
        ...  # point a client at model.url
    model.requests[0].system

Each request takes the next step of the script; after the last, the answer is "ok". A step is a text, a
`call(...)`, a list of calls and texts, a `Raw` HTTP answer, or a function from the `Request` to one of those.

It also speaks the formats of Anthropic, Gemini and OpenAI's Responses (see wires.py). A request that
`model.is_aside` accepts, such as a host's request for a title, takes no step and goes to `model.asides`.
"""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wires import wire_of


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict


def call(name, /, **arguments):
    return Call(name, arguments)


@dataclass(frozen=True)
class Raw:
    status: int
    body: str | bytes = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    def texts(self, *roles):
        return [_text(message) for message in self.body["messages"] if message["role"] in roles]

    @property
    def system(self):
        return "\n".join(self.texts("system", "developer"))

    @property
    def conversation(self):
        """All text but the system prompt."""
        return "\n".join(self.texts("user", "assistant", "tool"))

    @property
    def tools(self):
        return {tool["function"]["name"]: tool["function"] for tool in self.body.get("tools", [])}

    @property
    def results(self):
        """What the tools have answered so far, each parsed as JSON."""
        return [json.loads(text) for text in self.texts("tool")]


class ScriptedModel:
    def __init__(self, *steps):
        self.steps = list(steps)
        self.requests, self.asides = [], []
        self.is_aside = lambda request: False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def script(self, *steps):
        """Start afresh: these steps, and no requests."""
        self.steps, self.requests = list(steps), []

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        if wire := wire_of(request.path):
            request = Request(request.path, request.headers, {**request.body, **wire.read(request.body)})
        is_aside = self.is_aside(request)
        (self.asides if is_aside else self.requests).append(request)
        step = self.steps.pop(0) if self.steps and not is_aside else "ok"
        step = step(request) if callable(step) else step
        if isinstance(step, Raw):
            return step
        if wire:
            kind, body = wire.write(_message(step, uuid.uuid4().hex[:12]), request)
            return Raw(200, body, {"Content-Type": kind})
        return _completion(_message(step, len(self.requests)), request.body.get("stream"))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.model.answer(Request(self.path, headers, body))
        data = raw.body.encode() if isinstance(raw.body, str) else raw.body
        # A client that timed out has gone.
        with suppress(ConnectionError):
            self.send_response(raw.status)
            for name, value in {"Content-Length": len(data), **raw.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _message(step, number):
    if isinstance(step, str):
        return {"role": "assistant", "content": step}
    parts = step if isinstance(step, list) else [step]
    calls = [
        {
            "index": index,
            "id": f"call_{number}_{index}",
            "type": "function",
            "function": {"name": each.name, "arguments": json.dumps(each.arguments)},
        }
        for index, each in enumerate(part for part in parts if isinstance(part, Call))
    ]
    text = "".join(part for part in parts if isinstance(part, str))
    return {"role": "assistant", "content": text or None, "tool_calls": calls}


def _completion(message, stream):
    finish = "tool_calls" if "tool_calls" in message else "stop"
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}

    def encoded(kind, **choice):
        head = {"id": "scripted", "object": kind, "created": 0, "model": "m", "usage": usage}
        return json.dumps({**head, "choices": [{"index": 0, **choice}]})

    if not stream:
        body = encoded("chat.completion", message=message, finish_reason=finish)
        return Raw(200, body, {"Content-Type": "application/json"})
    events = [
        encoded("chat.completion.chunk", delta=message, finish_reason=None),
        encoded("chat.completion.chunk", delta={}, finish_reason=finish),
        "[DONE]",
    ]
    return Raw(200, "".join(f"data: {event}\n\n" for event in events), {"Content-Type": "text/event-stream"})
