import gzip
import json
import threading
import time
from contextlib import nullcontext
from email.utils import formatdate

import msgspec
import pytest

from boundmem.config import ModelConfig
from boundmem.curate.model import EndpointError, ask
from tests.support.basics import fake_secret, random_token
from tests.support.model import Raw, ScriptedModel

GOOD = '{"colour": "green"}'


class Answer(msgspec.Struct):
    colour: str


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, which are recorded and not made."""
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    return waits


@pytest.fixture
def model(pauses):
    with ScriptedModel() as server:
        yield server


def colour(model, data="Which?", **settings):
    return ask(ModelConfig(base_url=model.url, name="m", **settings), "Answer in JSON.", data, Answer).colour


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Here is {{my}} answer:\n```json\n{GOOD}\n```\nAnything else?",
        f'<think>Perhaps {{"colour": "red"}}</think>\n{GOOD}',
        '{"colour": "green", "why": "it has ``` and {a\nbrace}"}',
    ],
)
def test_the_object_is_found_however_a_model_wraps_it(model, reply):
    model.script(reply)
    assert colour(model) == "green"
    assert model.requests[0].path == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("Sure!", "no JSON object"),
        ('{"colour": ', "cannot be used"),
        ('{"colour": []}', "colour"),
        ('{"a":' * 50_000, "cannot be used"),
        (Raw(200, "<html>"), "chat completion"),
        (Raw(200, '{"choices": []}'), "chat completion"),
        (Raw(200, json.dumps({"choices": [{"message": {}, "finish_reason": "length"}]})), "cut short"),
        (Raw(200, " " * 2_100_000), "over 2,000,000 bytes"),
        (Raw(200, '{"error": {"message": "no credit"}}'), "no credit"),
        (Raw(429, "quota used up", {"Retry-After": "3600"}), r"HTTP 429 \(quota used up\)"),
        (Raw(429, "slow down", {"Retry-After": "60"}), "slow down"),
        (Raw(404, "no such model"), r"HTTP 404 \(no such model\)"),
    ],
    ids=range(12),
)
def test_a_bad_reply_is_an_error_and_is_not_retried(model, step, cause):
    model.script(step, GOOD)
    with pytest.raises(EndpointError, match=cause):
        colour(model)
    assert len(model.requests) == 1


def test_a_busy_endpoint_is_tried_three_times(model):
    model.script(Raw(429), Raw(503), GOOD)
    assert colour(model) == "green"
    model.script(Raw(500), Raw(500), Raw(500, "out of memory"), GOOD)
    with pytest.raises(EndpointError, match=r"HTTP 500 \(out of memory\)"):
        colour(model)
    assert len(model.requests) == 3


def test_an_endpoint_that_has_stopped_is_an_error(pauses):
    with ScriptedModel() as stopped:
        pass
    with pytest.raises(EndpointError, match=r"could not be reached.*server is running"):
        colour(stopped)


def test_a_slow_endpoint_times_out_once(model):
    model.script(lambda _: threading.Event().wait(3) or GOOD)
    with pytest.raises(EndpointError, match="within 1 seconds"):
        colour(model, timeout_seconds=1)
    assert len(model.requests) == 1


@pytest.mark.parametrize("status", [200, 401, 429, 500])
def test_the_key_is_sent_but_never_repeated(model, monkeypatch, status):
    key = random_token(12)
    monkeypatch.setenv("MODEL_KEY", key)
    model.script(*[Raw(status, f"wrong key {key}")] * 3)
    with pytest.raises(EndpointError, match="wrong key") as raised:
        colour(model, api_key_env="MODEL_KEY")
    assert model.requests[0].headers["authorization"] == f"Bearer {key}"
    assert key not in str(raised.value)


def test_a_missing_key_is_named_before_anything_is_sent(model):
    with pytest.raises(EndpointError, match="NO_SUCH_KEY is not set"):
        colour(model, api_key_env="NO_SUCH_KEY")
    assert model.requests == []


def test_a_redirect_is_not_followed(model):
    model.script(Raw(302, headers={"Location": f"{model.url}/elsewhere"}))
    with pytest.raises(EndpointError, match="HTTP 302"):
        colour(model)


def test_a_secret_never_reaches_the_model(model):
    model.script(GOOD)
    colour(model, f"The token is {fake_secret()}")
    assert "The token is" in model.requests[0].conversation
    assert fake_secret() not in model.requests[0].conversation


def completion(content, **rest):
    return Raw(200, json.dumps({"choices": [{"message": {"content": content}}], **rest}))


def test_nonsense_is_told_apart_from_a_server_that_is_down(model):
    model.script("Colourless green ideas.")
    with pytest.raises(EndpointError, match=r"cannot be used.*The server works"):
        colour(model)


def test_the_text_parts_of_a_list_are_joined_without_the_thinking(model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"colour": "red"}'}]}
    parts = [{"type": "text", "text": text} for text in (GOOD[:5], GOOD[5:])]
    model.script(completion([thinking, *parts]))
    assert colour(model) == "green"


def test_a_compressed_reply_is_read(model):
    model.script(Raw(200, gzip.compress(completion(GOOD).body.encode()), {"Content-Encoding": "gzip"}))
    assert colour(model) == "green"


@pytest.mark.parametrize("header", ["seconds", "milliseconds", "date"])
def test_the_wait_that_a_server_asks_for_is_kept(model, pauses, header):
    headers = {
        "seconds": {"Retry-After": "3.5"},
        "milliseconds": {"retry-after-ms": "3500"},
        "date": {"Retry-After": formatdate(time.time() + 4.5, usegmt=True)},
    }
    model.script(Raw(429, headers=headers[header]), GOOD)
    assert colour(model) == "green"
    assert pauses == [pytest.approx(3.5, abs=1.5)]


@pytest.mark.parametrize(
    ("read", "is_cut"), [(2048, True), (4096, True), (6500, False), (0, False), (None, False)]
)
def test_a_prompt_that_the_server_cut_is_refused(model, read, is_cut):
    rows = [
        {"id": f"{n * 7919:06x}", "text": "The staging database is restored every night. " * 3}
        for n in range(150)
    ]
    model.script(completion(GOOD, usage={"prompt_tokens": read}))
    with pytest.raises(EndpointError, match="OLLAMA_CONTEXT_LENGTH") if is_cut else nullcontext():
        assert colour(model, json.dumps(rows)) == "green"


def test_nothing_that_is_meant_for_openai_reaches_another_server(model, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    with ScriptedModel() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "")
        model.script(GOOD)
        assert colour(model) == "green"
    assert "private" not in str(model.requests[0].headers)
    assert "authorization" not in model.requests[0].headers


def test_the_address_keeps_its_query_and_may_name_the_route(model):
    model.script(GOOD)
    ask(
        ModelConfig(base_url=f"{model.url}/chat/completions/?api-version=1", name="m"),
        "JSON.",
        "Which?",
        Answer,
    )
    assert model.requests[0].path == "/v1/chat/completions?api-version=1"


def test_an_address_that_is_none_is_named():
    with pytest.raises(EndpointError, match="baseUrl"):
        ask(ModelConfig(base_url="http://127.0.0.1:port/v1", name="m"), "JSON.", "Which?", Answer)
