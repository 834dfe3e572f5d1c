"""The client of the OpenAI-compatible endpoint that the user configured as `model`.

- Both messages pass the screen. The key comes from the environment, and goes to that address alone:
  a redirect is not followed.
- A busy or unreachable endpoint is tried three times; a timeout, a refusal and a bad reply only once.
- Every failure is a ModelError. Callers ask before they write, so a failure changes nothing.
"""

import json
import os
import time
from http.client import HTTPException, HTTPResponse
from typing import TypeVar
from urllib import request
from urllib.error import URLError
from urllib.parse import urlsplit, urlunsplit

import msgspec

from boundmem.config import ModelConfig
from boundmem.errors import BoundmemError
from boundmem.store.screen import defused, preview

Shape = TypeVar("Shape")
MAX_REPLY_BYTES = 2_000_000
RETRY_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 10.0
_WORTH_RETRYING = frozenset({408, 429, 500, 502, 503, 504, 529})
_THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1"})


class EndpointError(BoundmemError):
    """The configured model gave no usable answer."""

    def __init__(self, config: ModelConfig, cause: str) -> None:
        address = config.base_url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2]
        super().__init__(
            f"The model {config.name} at {address} {cause}. Nothing was changed. "
            'Try again, or check "model" in config.json; without it, plain rules are used.'
        )


class _Busy(Exception):
    def __init__(self, cause: str, pause: float = 0.0) -> None:
        self.cause, self.pause = cause, pause


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def ask(config: ModelConfig, instructions: str, data: str, shape: type[Shape]) -> Shape:
    """The model's answer as `shape`, a msgspec type. The instructions must ask for one JSON object."""
    messages = [
        {"role": "system", "content": defused(instructions)},
        {"role": "user", "content": defused(data)},
    ]
    reply = _post_with_retries(config, json.dumps({"model": config.name, "messages": messages}).encode())
    try:
        choice = msgspec.json.decode(reply, type=_Completion).choices[0]
    except (ValueError, IndexError, RecursionError):
        raise EndpointError(config, "did not answer with a chat completion") from None
    if choice.finish_reason == "length":
        raise EndpointError(config, "was cut short by its length limit")
    try:
        return msgspec.convert(_object_in(choice.message.content or ""), shape, strict=False)
    except (ValueError, RecursionError) as error:
        raise EndpointError(config, f"gave a reply that cannot be used ({_quoted(str(error))})") from None


def _object_in(content: str) -> object:
    """Models put reasoning before the object, a code fence round it, and raw line breaks inside it."""
    answer = content.rpartition("</think>")[2]
    start = answer.find("{", answer.find("```") + 1)
    if start < 0 or answer.lstrip().startswith("{"):
        start = answer.find("{")
    if start < 0:
        raise ValueError("it holds no JSON object")
    return json.JSONDecoder(strict=False).raw_decode(answer, start)[0]


def _post_with_retries(config: ModelConfig, body: bytes) -> bytes:
    pauses = list(RETRY_PAUSES)
    while True:
        try:
            return _post(config, body)
        except _Busy as busy:
            if not pauses:
                raise EndpointError(config, f"{busy.cause} in {len(RETRY_PAUSES) + 1} tries") from None
            time.sleep(min(max(pauses.pop(0), busy.pause), _LONGEST_PAUSE))


def _post(config: ModelConfig, body: bytes) -> bytes:
    key = _key(config)
    headers = {"Content-Type": "application/json", "User-Agent": "boundmem"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    deadline = time.monotonic() + config.timeout_seconds
    try:
        base = urlsplit(config.base_url)
        path = base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        sent = request.Request(urlunsplit(base._replace(path=path)), body, headers)
        with _opener(base.hostname).open(sent, timeout=config.timeout_seconds) as response:
            reply = _read(response, deadline)
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            raise EndpointError(config, f"did not answer within {config.timeout_seconds} seconds") from None
        detail = cause.strerror if isinstance(cause, OSError) and cause.strerror else type(cause).__name__
        raise _Busy(f"could not be reached ({_quoted(detail)})") from None
    except ValueError:
        raise EndpointError(config, 'has a "baseUrl" that is no valid address') from None
    if len(reply) > MAX_REPLY_BYTES:
        raise EndpointError(config, f"sent over {MAX_REPLY_BYTES:,} bytes")
    if response.status in _WORTH_RETRYING:
        pause = response.headers.get("Retry-After", "")
        raise _Busy(f"answered HTTP {response.status}", float(pause) if pause.isdecimal() else 0.0)
    if response.status != 200:
        said = reply.decode(errors="replace")
        said = _quoted(said.replace(key, "[key]") if key else said) or "no reason given"
        raise EndpointError(config, f"answered HTTP {response.status} ({said})")
    return reply


def _key(config: ModelConfig) -> str:
    if config.api_key_env is None:
        return ""
    key = os.environ.get(config.api_key_env, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        state = "holds characters that no key has" if key else "is not set"
        raise EndpointError(config, f"needs its key, but {_quoted(config.api_key_env)} {state}")
    return key


def _opener(host: str | None) -> request.OpenerDirector:
    """One with no handler for redirects or error codes: each answer comes back as it is."""
    opener = request.OpenerDirector()
    if host not in _THIS_MACHINE:
        opener.add_handler(request.ProxyHandler())
    opener.add_handler(request.HTTPHandler())
    opener.add_handler(request.HTTPSHandler())
    return opener


def _read(response: HTTPResponse, deadline: float) -> bytes:
    reply = bytearray()
    while len(reply) <= MAX_REPLY_BYTES and (chunk := response.read1(65536)):
        # The socket's timeout starts anew with each chunk.
        if time.monotonic() > deadline:
            raise TimeoutError
        reply += chunk
    return bytes(reply)


def _quoted(text: str) -> str:
    return preview(defused(text[:2000]), 160)
