"""The client of the OpenAI-compatible endpoint that the user configured as `model`.

The `openai` library retries, and uses the system's certificates. It is slow to import, so
import this module only when the model is asked. This module adds these rules:

- Both messages pass the screen. Only the configured key is sent, and a redirect is not followed.
- A reply is bounded in size and time. A timeout, a refusal and a bad reply are not tried again.
- Every failure is an EndpointError. Callers ask before they write, so a failure changes nothing.
"""

import json
import os
import re
import time
from typing import Any, TypeVar

import httpx2
import msgspec
import openai
from openai.lib import rate_limit_retry_budget

from boundmem.config import ModelConfig
from boundmem.errors import BoundmemError
from boundmem.store.screen import defused, preview

Shape = TypeVar("Shape")
MAX_REPLY_BYTES = 2_000_000
RETRIES = 2
_RATE_LIMIT_SECONDS = 20
_ROUTE = "/chat/completions"
_THIS_MACHINE = frozenset({"localhost", "127.0.0.1", "::1"})
# A word, up to three digits, or a run of punctuation. A tokenizer spends a token or more on each.
_PIECE = re.compile(r"[!-/:-@\[-`{-~]?[^\x00-@\[-`{-\x7f]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+")
# No server cuts a prompt below this many tokens, and a count under the second number is a placeholder.
_SMALLEST_CONTEXT, _LEAST_REAL_COUNT = 1500, 16


class EndpointError(BoundmemError):
    """The configured model gave no usable answer."""

    def __init__(self, config: ModelConfig, cause: str, way_out: str = "Try again") -> None:
        address = config.base_url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2]
        super().__init__(
            f"The model {config.name} at {address} {cause}. Nothing was changed. "
            f'{way_out}, or check "model" in config.json; without it, plain rules are used.'
        )


class UnusableReplyError(EndpointError):
    """The server works, and its model answered nonsense."""

    def __init__(self, config: ModelConfig, cause: str) -> None:
        super().__init__(config, cause, "The server works, so try again or use a stronger model")


class _Part(msgspec.Struct):
    type: str = ""
    text: str | None = None


class _Message(msgspec.Struct):
    # Mistral's reasoning models send a list, with their thinking in parts of another type.
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text or "" for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Final(openai.OpenAIError):
    """A failure that the library passes on without another try."""


class _Connection(httpx2.Client):
    def __init__(self, url: httpx2.URL, key: str, seconds: int) -> None:
        # With a transport of its own, a client takes no proxy from the environment.
        direct = httpx2.HTTPTransport() if url.host in _THIS_MACHINE else None
        super().__init__(transport=direct, timeout=seconds)
        self._url, self._seconds = url, seconds
        self._sent_headers = {"Content-Type": "application/json", "User-Agent": "boundmem"}
        self._sent_headers |= {"Authorization": f"Bearer {key}"} if key else {}

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        # The library's headers are left out: it fills them from OPENAI_* variables, meant for another server.
        ours = self.build_request("POST", self._url, content=request.content, headers=self._sent_headers)
        deadline, body = time.monotonic() + self._seconds, bytearray()
        try:
            response = super().send(ours, stream=True)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise _Final(f"sent over {MAX_REPLY_BYTES:,} bytes")
                # The socket's timeout starts anew with each chunk.
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("")
        except httpx2.TimeoutException:
            raise _Final(f"did not answer within {self._seconds} seconds") from None
        response.headers.pop("Content-Encoding", None)
        return httpx2.Response(
            response.status_code, headers=response.headers, content=bytes(body), request=request
        )


def ask(config: ModelConfig, instructions: str, data: str, shape: type[Shape]) -> Shape:
    """Return the answer as `shape`, a msgspec type. The instructions must ask for one JSON object."""
    instructions, data, key = defused(instructions), defused(data), _key(config)
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
    reply = _post(config, key, messages)
    try:
        completion = msgspec.json.decode(reply, type=_Completion)
        choice = completion.choices[0]
    except (ValueError, IndexError, RecursionError):
        raise EndpointError(
            config, f"did not answer with a chat completion ({_quoted_reply(reply, key)})"
        ) from None
    _refuse_if_cut(config, f"{instructions} {data}", completion.usage or _Usage())
    if choice.finish_reason in ("length", "model_length"):
        raise UnusableReplyError(config, "was cut short by its length limit")
    try:
        return msgspec.convert(_object_in(choice.message.text), shape, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnusableReplyError(config, f"gave a reply that cannot be used ({_quoted(error)})") from None


def _post(config: ModelConfig, key: str, messages: list[dict[str, str]]) -> bytes:
    try:
        base = httpx2.URL(config.base_url)
        url = base.copy_with(path=base.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE)
        connection = _Connection(url, key, config.timeout_seconds)
        client = openai.OpenAI(base_url=url, api_key="unused", max_retries=RETRIES, http_client=connection)
        with client, rate_limit_retry_budget(_RATE_LIMIT_SECONDS):
            body = {"model": config.name, "messages": messages}
            return client.post("", body=body, cast_to=httpx2.Response).content
    except openai.APIStatusError as error:
        cause = f"answered HTTP {error.status_code} ({_quoted_reply(error.response.content, key)})"
        raise EndpointError(config, cause) from None
    except openai.APIConnectionError as error:
        cause = f"could not be reached ({_quoted(error.__cause__ or error)})"
        raise EndpointError(config, cause, "See that its server is running") from None
    except _Final as error:
        raise EndpointError(config, str(error)) from None
    except (httpx2.InvalidURL, openai.OpenAIError, ValueError, ImportError, OSError) as error:
        # Such as a proxy or a certificate file that the environment names.
        cause = f'cannot be asked with this "baseUrl" and environment ({_quoted(error)})'
        raise EndpointError(config, cause, "Correct that") from None


def _refuse_if_cut(config: ModelConfig, prompt: str, usage: _Usage) -> None:
    """Ollama drops what does not fit its context, and only its count of the prompt's tokens shows it."""
    read, least = usage.prompt_tokens or 0, len(_PIECE.findall(prompt))
    if least > _SMALLEST_CONTEXT and _LEAST_REAL_COUNT <= read < 0.9 * least:
        raise EndpointError(
            config,
            f"read only {read:,} tokens of a prompt that has over {least:,}",
            "Give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH=32768)",
        )


def _object_in(content: str) -> object:
    """Find the JSON object in a reply, despite reasoning before it, a code fence or raw line breaks."""
    answer = content.rpartition("</think>")[2]
    start = answer.find("{", answer.find("```") + 1)
    if start < 0 or answer.lstrip().startswith("{"):
        start = answer.find("{")
    if start < 0:
        raise ValueError("it holds no JSON object")
    return json.JSONDecoder(strict=False).raw_decode(answer, start)[0]


def _key(config: ModelConfig) -> str:
    if config.api_key_env is None:
        return ""
    key = os.environ.get(config.api_key_env, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        state = "holds characters that no key has" if key else "is not set"
        raise EndpointError(config, f"needs its key, but {_quoted(config.api_key_env)} {state}")
    return key


def _quoted_reply(reply: bytes, key: str) -> str:
    text = reply.decode(errors="replace")
    return _quoted(text.replace(key, "[key]") if key else text) or "no reason given"


def _quoted(text: object) -> str:
    return preview(defused(str(text)[:2000]), 300)
