import json
import time

import msgspec
import pytest

from boundmem.config import ModelConfig
from boundmem.curate import model as client
from boundmem.curate.model import EndpointError, ask
from tests.support.basics import fake_secret, random_token
from tests.support.model import Raw, ScriptedModel

GOOD = '{"colour": "green"}'


class Answer(msgspec.Struct):
    colour: str


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSES", (0.0, 0.0))
    with ScriptedModel() as server:
        yield server


def colour(model, data="Which?", **settings):
    return ask(ModelConfig(model.url, "m", **settings), "Answer in JSON.", data, Answer).colour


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
        (Raw(404, "no such model"), r"HTTP 404 \(no such model\)"),
    ],
    ids=range(9),
)
def test_a_bad_reply_is_an_error_and_is_not_retried(model, step, cause):
    model.script(step, GOOD)
    with pytest.raises(EndpointError, match=cause):
        colour(model)
    assert len(model.requests) == 1


def test_a_busy_endpoint_is_tried_three_times(model):
    model.script(Raw(429), Raw(503), GOOD)
    assert colour(model) == "green"
    model.script(Raw(500), Raw(500), Raw(500), GOOD)
    with pytest.raises(EndpointError, match="HTTP 500 in 3 tries"):
        colour(model)
    assert len(model.requests) == 3


def test_an_endpoint_that_has_stopped_is_an_error(monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSES", (0.0, 0.0))
    with ScriptedModel() as stopped:
        pass
    with pytest.raises(EndpointError, match="could not be reached"):
        colour(stopped)


def test_a_slow_endpoint_times_out_once(model):
    model.script(lambda _: time.sleep(3) or GOOD)
    with pytest.raises(EndpointError, match="within 1 seconds"):
        colour(model, timeout_seconds=1)
    assert len(model.requests) == 1


def test_the_key_is_sent_but_never_repeated(model, monkeypatch):
    key = random_token(12)
    monkeypatch.setenv("MODEL_KEY", key)
    model.script(Raw(401, f"wrong key {key}"))
    with pytest.raises(EndpointError, match="HTTP 401") as raised:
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
