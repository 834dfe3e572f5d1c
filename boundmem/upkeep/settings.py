"""Writing config.json. Only the named keys change: order, spacing, line ends and the BOM stay.

The result must pass the strict loader, but the file need not, so a wrong key or value can be corrected.
The caller holds the home's lock.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from boundmem.config import (
    Config,
    InvalidConfig,
    Setting,
    parse_config,
    read_config,
    settings_of,
    unknown_key,
    validate,
)
from boundmem.disk.atomic import write_atomic
from boundmem.errors import ConfigError, storage_errors
from boundmem.places import Home
from boundmem.store import json_text
from boundmem.store.encoding import decode

_UNCHANGED = "Nothing was changed."
_BOTH_MODEL_KEYS = (
    "A model needs both keys: `boundmem config set model.baseUrl URL model.name NAME`, "
    "or `boundmem config unset model`."
)


def settings_under(config: Config, key: str) -> list[Setting]:
    """Return the one setting that the key names, or all of its section."""
    every = list(settings_of(config))
    if found := [setting for setting in every if f"{setting.key}.".startswith(f"{key}.")]:
        return found
    cause = InvalidConfig(unknown_key(key, [setting.key for setting in every]))
    raise cause.as_error("config", "`boundmem config` lists them all.")


def typed_value(key: str, typed: str) -> object:
    """Read a value from the command line: as JSON, unless only the bare text suits the setting."""
    setting, *_ = settings_under(Config(), key)
    readings: list[object] = [typed, [typed]]
    with suppress(ValueError, RecursionError):
        readings.insert(0, json.loads(typed))
    if setting.key != key or typed.startswith("["):
        readings.pop()
    suitable = (value for value in readings if setting.key == key and setting.rule.accepts(value))
    return next(suitable, readings[0])


def edited_config(home: Home, values: Mapping[str, object], unset: Sequence[str] = ()) -> bytes | None:
    """Return the file's new bytes, or None if nothing changes. Keys are dotted."""
    path = home.config_file
    try:
        before = read_config(path)
        parse_config(b"{}" if before is None else before)
    except InvalidConfig as cause:
        raise cause.as_error(path, f"{_UNCHANGED} Correct it in an editor, or delete it.") from None
    content = decode(before or b"{}\n")
    line_end = "\r\n" if "\r\n" in content.text else "\n"
    text = original = content.text.replace("\r\n", "\n")
    try:
        for key in unset:
            text = _without(text, key)
        for key, value in values.items():
            text = _with(text, key, value)
        after = content._replace(text=text.replace("\n", line_end)).encode()
        validate(parse_config(after))
    except InvalidConfig as cause:
        hint = f" {_BOTH_MODEL_KEYS}" if '"model.' in str(cause) and "is missing" in str(cause) else ""
        raise cause.as_error(path, _UNCHANGED + hint) from None
    if text != original and before is not None and not os.access(path, os.W_OK):
        raise ConfigError(f"{path} is read-only. {_UNCHANGED} Make it writable, or change it at its source.")
    return None if text == original else after


def write_config(home: Home, data: bytes) -> None:
    with storage_errors("write config.json"):
        write_atomic(home.config_file, data)


def _with(text: str, key: str, value: object) -> str:
    path = key.split(".")
    try:
        json_text.read(text, path[:-1], dict)
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeError:
        raise InvalidConfig(f'the value for "{key}" is not UTF-8') from None
    except ValueError as error:
        raise InvalidConfig(str(error)) from None
    return json_text.put(text, path, value)


def _without(text: str, key: str) -> str:
    root = json.loads(text)
    # A misspelt key may hold a dot itself, as in {"recall.mode": "deep"}.
    path = [key] if key in root else key.split(".")
    parent: Any = root
    for name in path[:-1]:
        parent = parent.get(name) if isinstance(parent, dict) else None
    if isinstance(parent, dict) and path[-1] in parent:
        return json_text.delete(text, path)
    settings_under(Config(), key)
    return text
