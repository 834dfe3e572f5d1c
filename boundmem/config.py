"""The settings, and the strict loader of config.json. A missing file means defaults.

A setting is a field `Annotated[type, rule, meaning]`; a section is a field `Annotated[type, class]`.
Its JSON key is the field's name in camel case. `boundmem config` shows whatever is declared here.
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, dataclass_transform

from boundmem.errors import ConfigError
from boundmem.store.encoding import NotTextError, utf8_text

MAX_BYTES = 64 * 1024
CAPTURE_VARIABLE = "BOUNDMEM_CAPTURE"
_MAX_CAUSES = 5


class Rule(NamedTuple):
    expected: str
    accepts: Callable[[Any], object]


def _integer(low: int, high: int) -> Rule:
    return Rule(f"an integer from {low:,} to {high:,}", lambda n: type(n) is int and low <= n <= high)


def _choice(*choices: str) -> Rule:
    return Rule("one of " + ", ".join(f'"{choice}"' for choice in choices), choices.__contains__)


def _matching(expected: str, pattern: str) -> Rule:
    return Rule(expected, lambda value: _is_text(value) and re.fullmatch(pattern, value))


def _is_text(value: object) -> bool:
    """True for a non-empty string with no control character and no lone surrogate."""
    return (
        isinstance(value, str)
        and bool(value)
        and not any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in value)
    )


def _is_path(value: Any) -> bool:
    return _is_text(value) and os.path.isabs(value)


_FLAG = Rule("true or false", lambda value: isinstance(value, bool))
_TEXT = Rule("a non-empty string", _is_text)
_PATH = Rule("an absolute path with no control characters", _is_path)
# A list is loaded as a tuple.
_PATHS = Rule("a list of absolute paths", lambda value: isinstance(value, list) and all(map(_is_path, value)))


def is_off_the_record() -> bool:
    """Whether the environment switches capture off for this process."""
    return os.environ.get(CAPTURE_VARIABLE, "").strip().lower() in ("0", "false", "no", "off")


def _is_below(path: str | os.PathLike[str], top: str) -> bool:
    """True in `top` itself too. Each path counts both as it is written and with its links followed."""
    forms = (os.path.abspath, os.path.realpath)
    written = os.path.expanduser(path)
    pairs = [(inner(written), outer(top)) for inner in forms for outer in forms]
    if sys.platform == "darwin":
        # There, letter case and Unicode form make no other folder. pathlib knows that only of Windows.
        from boundmem.store.portable import folded

        pairs = [(folded(inner), folded(outer)) for inner, outer in pairs]
    return any(Path(inner).is_relative_to(outer) for inner, outer in pairs)


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Section:
    """Settings, whose defaults are the class's attributes. A dataclass would slow the start of every hook."""

    def __init__(self, **values: object) -> None:
        vars(self).update(values)

    def __eq__(self, other: object) -> bool:
        names = type(self).__annotations__
        return type(other) is type(self) and all(getattr(self, one) == getattr(other, one) for one in names)

    def changed(self, **values: object) -> Self:
        return type(self)(**vars(self) | values)


class CaptureConfig(_Section):
    enabled: Annotated[bool, _FLAG, "whether turns are captured"] = True
    max_turns: Annotated[int | None, _integer(1, 100_000_000), "how many turns to keep; unset keeps all"] = (
        None
    )
    max_age_days: Annotated[int | None, _integer(1, 100_000), "days to keep a turn; unset is for ever"] = None
    exclude: Annotated[tuple[str, ...], _PATHS, "folders in and below which nothing is captured"] = ()
    sync: Annotated[bool, _FLAG, "whether each session also gets a page in the memory directory"] = False

    def why_off(self, cwd: str | os.PathLike[str] | None) -> str | None:
        """Return why a session in this folder is not captured, or None if it is."""
        return self.why_excluded(cwd) or (None if self.enabled else "capture.enabled is false")

    def why_excluded(self, cwd: str | os.PathLike[str] | None) -> str | None:
        """The reasons that hold for an import too. With `enabled` false, an import is still made."""
        if is_off_the_record():
            return f"{CAPTURE_VARIABLE} is {os.environ[CAPTURE_VARIABLE].strip()}"
        holders = (top for top in self.exclude if cwd is not None and _is_below(cwd, top))
        return next((f"capture.exclude holds {top}" for top in holders), None)


class RecallConfig(_Section):
    mode: Annotated[
        Literal["keyword", "semantic", "deep"],
        _choice("keyword", "semantic", "deep"),
        "how search ranks: keyword, semantic or deep",
    ] = "keyword"
    lines: Annotated[int, _integer(0, 20), "the most recalled lines per turn; 0 turns that off"] = 5
    line_chars: Annotated[int, _integer(40, 2000), "the most characters in a recalled line"] = 330
    federate: Annotated[bool, _FLAG, "reach into other projects when this one has nothing"] = False
    embedding_model: Annotated[str, _TEXT, "the model for semantic search: a hub name or a folder"] = (
        "Xenova/all-MiniLM-L6-v2"
    )
    rerank_model: Annotated[str, _TEXT, "the model for deep search: a hub name or a folder"] = (
        "cross-encoder/ms-marco-MiniLM-L6-v2"
    )
    answer_checks: Annotated[bool, _FLAG, "warn of doubtful answers"] = False


class ContextConfig(_Section):
    budget: Annotated[int, _integer(0, 100_000), "characters of notes in the prompt at session start"] = 8000


class DreamConfig(_Section):
    promote_to: Annotated[
        Literal["auto", "system", "append", "snapshot"],
        _choice("auto", "system", "append", "snapshot"),
        "where a dream puts rules: auto, system, append or snapshot",
    ] = "auto"


class ModelConfig(_Section):
    base_url: Annotated[
        str,
        _matching("an http:// or https:// address", r"https?://[^ ]+"),
        "an OpenAI-compatible endpoint, for judgement outside a host",
    ]
    name: Annotated[str, _TEXT, "the model to ask at that endpoint"]
    api_key_env: Annotated[
        str | None,
        _matching("the name of an environment variable, not the key itself", r"[A-Za-z_][A-Za-z0-9_]*"),
        "the environment variable that holds the endpoint's key",
    ] = None
    timeout_seconds: Annotated[int, _integer(1, 600), "how long to wait for the endpoint"] = 60


class Config(_Section):
    directory: Annotated[str | None, _PATH, "the memory directory, which may be synced"] = None
    memory_char_limit: Annotated[int, _integer(1, 100_000), "the cap of MEMORY.md, in characters"] = 8800
    user_char_limit: Annotated[int, _integer(1, 100_000), "the cap of USER.md, in characters"] = 5500
    capture: Annotated[CaptureConfig, CaptureConfig] = CaptureConfig()
    recall: Annotated[RecallConfig, RecallConfig] = RecallConfig()
    context: Annotated[ContextConfig, ContextConfig] = ContextConfig()
    dream: Annotated[DreamConfig, DreamConfig] = DreamConfig()
    model: Annotated[ModelConfig | None, ModelConfig] = None


class Setting(NamedTuple):
    # Dotted, such as "recall.lineChars".
    key: str
    value: Any
    default: Any
    rule: Rule
    meaning: str


class InvalidConfig(Exception):
    """The cause alone, without the file's name or the way out."""

    def as_error(self, subject: object, way_out: str) -> ConfigError:
        return ConfigError(f"{subject}: {self}{'' if str(self).endswith('?') else '.'} {way_out}")


def load_config(path: Path) -> Config:
    try:
        data = read_config(path)
        return Config() if data is None else validate(parse_config(data))
    except InvalidConfig as cause:
        raise cause.as_error(path, "Correct it, or delete it to use the defaults.") from None


def settings_of(values: object, shape: Any = Config, prefix: str = "") -> Iterator[Setting]:
    """Every setting, in the order declared. Those of an absent section have their defaults."""
    for key, (name, rule, *meaning) in _fields(shape).items():
        default = getattr(shape, name, None)
        value = getattr(values, name, default)
        if isinstance(rule, Rule):
            yield Setting(prefix + key, value, default, rule, *meaning)
        else:
            yield from settings_of(value, rule, f"{prefix}{key}.")


def read_config(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InvalidConfig("it is not a regular file")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        if path.is_symlink():
            raise InvalidConfig("it is a link to a file that is missing") from None
        return None
    except OSError as error:
        raise InvalidConfig(f"it cannot be read ({error.strerror})") from None


def parse_config(data: bytes) -> dict[str, Any]:
    import json

    if len(data) > MAX_BYTES:
        raise InvalidConfig("it is over 64 KiB")
    try:
        root = json.loads(utf8_text(data), object_pairs_hook=_without_repeats)
    except NotTextError as error:
        raise InvalidConfig(str(error)) from None
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        cause = "JSON allows no comments" if error.doc.startswith(("//", "/*", "#"), error.pos) else error.msg
        raise InvalidConfig(
            f"malformed JSON at {where}: {cause if error.doc.strip() else 'it is empty'}"
        ) from None
    except (RecursionError, ValueError):
        raise InvalidConfig("its JSON is nested too deeply, or holds a number that is too long") from None
    if not isinstance(root, dict):
        raise InvalidConfig('the root must be a JSON object, such as {"userCharLimit": 5500}')
    return root


def validate(root: dict[str, Any]) -> Config:
    causes: list[str] = []
    config: Config = _section(Config, root, "", causes)
    if causes:
        raise InvalidConfig("; ".join(causes[:_MAX_CAUSES]))
    return config


def unknown_key(key: str, known: list[str], prefix: str = "") -> str:
    """Name the key, and suggest the nearest known one."""
    from difflib import get_close_matches

    by_letters = {name.lower(): name for name in known}
    close = get_close_matches(key.lower().replace("_", "")[:80], by_letters, n=1, cutoff=0.5)
    hint = f'did you mean "{by_letters[close[0]]}"?' if close else f"the keys are {', '.join(known)}"
    return f"unknown key {_shown(prefix + key)}; {hint}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidConfig(f"the key {_shown(key)} is repeated")
        found[key] = value
    return found


def _fields(shape: Any) -> dict[str, tuple[Any, ...]]:
    """Map each JSON key to the field's name and its annotations."""
    fields = {}
    for name, annotation in shape.__annotations__.items():
        first, *rest = name.split("_")
        fields[first + "".join(map(str.title, rest))] = (name, *annotation.__metadata__)
    return fields


def _section(shape: Any, given: dict[str, Any], prefix: str, causes: list[str]) -> Any:
    """Build one section, adding whatever is wrong with it to `causes`."""
    fields, values = _fields(shape), {}
    for key, (name, rule, *_) in fields.items():
        value = given.get(key)
        if key not in given:
            if not hasattr(shape, name):
                causes.append(f'"{prefix}{key}" is missing, and must be {rule.expected}')
        elif isinstance(rule, Rule) and rule.accepts(value):
            values[name] = tuple(value) if isinstance(value, list) else value
        elif not isinstance(rule, Rule) and isinstance(value, dict):
            values[name] = _section(rule, value, f"{prefix}{key}.", causes)
        else:
            causes.append(_wrong_value(prefix + key, getattr(rule, "expected", "an object"), value))
    unknown = [key for key in given if key not in fields]
    causes += [unknown_key(key, list(fields), prefix) for key in unknown[:_MAX_CAUSES]]
    return None if causes else shape(**values)


def _wrong_value(key: str, expected: str, value: object) -> str:
    # A value under "model" may be an API key that was pasted in by mistake, so it is not repeated.
    if key.startswith("model"):
        return f'"{key}" must be {expected}'
    if isinstance(value, list) and expected == _PATHS.expected:
        value = next(item for item in value if not _is_path(item))
    has_tilde = "path" in expected and isinstance(value, str) and value.startswith("~")
    return (
        f'"{key}" must be {expected}, not {_shown(value)}'
        + "; ~ is not expanded, so write it in full" * has_tilde
    )


def _shown(value: object) -> str:
    import json

    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value)
    return text if len(text) <= 80 else text[:79] + "…"
