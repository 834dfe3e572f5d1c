"""Who is calling a tool, and its arguments as models really send them.

These are all accepted: the whole object or a list as a JSON string, keys and choices in any letter case,
and nulls or empty values in fields that the call does not use.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.store.screen import defused, preview

Result = dict[str, Any]
Choice = TypeVar("Choice", bound=str)
_MAX_JSON_CHARS = 2_000_000


@dataclass
class Caller:
    folder: Folder
    # As the history names it, such as "tool:pi".
    author: str
    project: str | None = None
    session: str | None = None
    # Refusals for lack of space, or because no entry matched.
    refusals_in_a_row: int = 0


class Arguments:
    def __init__(self, sent: object) -> None:
        sent = {} if sent is None else _decoded(sent, "The arguments")
        if not isinstance(sent, Mapping):
            raise RefusedError("The arguments must be a JSON object.")
        self._values = {_key(key): value for key, value in sent.items() if value not in (None, "", [], {})}

    def has(self, name: str) -> bool:
        return _key(name) in self._values

    def text(self, *names: str) -> str:
        """Return the first of these fields that is given, or ""."""
        for name in filter(self.has, names):
            value = self._values[_key(name)]
            if isinstance(value, bool) or not isinstance(value, str | int | float):
                raise RefusedError(f"{name} must be a string.")
            return str(value)
        return ""

    def texts(self, *names: str) -> list[str]:
        """Return the first of these fields that is given, as a list. One string is a list of one."""
        for name in filter(self.has, names):
            value = self._values[_key(name)]
            if isinstance(value, str) and value.lstrip().startswith('["'):
                value = _decoded(value, name)
            items = value if isinstance(value, list | tuple) else [value]
            if len(items) > 1000 or not all(isinstance(item, str | int) for item in items):
                raise RefusedError(f"{name} must be a list of up to 1,000 strings.")
            return [str(item) for item in items if item != ""]
        return []

    def choice(self, name: str, choices: Sequence[Choice], default: Choice | None = None) -> Choice:
        given = self.text(name).strip().lower().removesuffix(".md")
        if found := next((choice for choice in choices if choice == (given or default)), None):
            return found
        shown = preview(defused(self.text(name)[:2000]), 40)
        problem = f"Unknown {name} {shown!r}" if given else f"{name} is missing"
        raise RefusedError(f"{problem}. Use one of: {', '.join(choices)}.")

    def integer(self, name: str, default: int, most: int) -> int:
        """Return a number from 1 to `most`. A larger one counts as `most`."""
        try:
            number = int(float(self.text(name) or default)) or default
        except (ValueError, OverflowError):
            number = -1
        if number < 1:
            raise RefusedError(f"{name} must be a whole number from 1 to {most}.")
        return min(number, most)

    def flag(self, name: str) -> bool:
        return str(self._values.get(_key(name))).lower() in ("true", "1", "yes")

    def objects(self, name: str, most: int) -> list["Arguments"]:
        value = _decoded(self._values.get(_key(name), []), name) or []
        items = [value] if isinstance(value, Mapping) else value
        if not isinstance(items, list | tuple):
            raise RefusedError(f"{name} must be a list of objects.")
        if len(items) > most:
            raise RefusedError(f"{name} holds {len(items):,} items; the most is {most}.")
        if not all(isinstance(_decoded(item, f"Each of {name}"), Mapping) for item in items):
            raise RefusedError(f"{name} must be a list of objects.")
        return [Arguments(item) for item in items]


def _key(key: object) -> str:
    return str(key).strip().lower().replace("_", "")


def _decoded(value: object, label: str) -> object:
    if not isinstance(value, str):
        return value
    if len(value) > _MAX_JSON_CHARS:
        raise RefusedError(f"{label} must be under {_MAX_JSON_CHARS:,} characters.")
    try:
        # Not strict: models leave raw line breaks inside the strings of JSON that they nest.
        return json.loads(value.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"{label} must be valid JSON ({preview(str(error))}).") from None
