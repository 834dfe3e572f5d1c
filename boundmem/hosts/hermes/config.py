"""Our part of Hermes's config.yaml: keys of `memory`, and our name in `plugins.enabled`. Pure.

Only a changed section's lines go through the YAML library, which would indent the rest anew. An edit is
checked by reading the whole file again.
"""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

NAME = "boundmem"
PROVIDER = {"provider": NAME}
STORES_OFF = {"memory_enabled": False, "user_profile_enabled": False}
OURS = PROVIDER | STORES_OFF


def section(text: str, name: str = "memory") -> dict[str, Any]:
    found = _load(text, YAML(typ="safe", pure=True)).get(name) or {}
    if not isinstance(found, dict):
        raise ValueError(f'"{name}" is not a mapping')
    return found


def with_ours(text: str, keys: Mapping[str, Any] = OURS) -> str:
    text = _with_section(text, "memory", section(text) | dict(keys))
    plugins = _without_us(section(text, "plugins"), "disabled")
    if NAME not in (enabled := _names(plugins, "enabled")):
        plugins["enabled"] = [*enabled, NAME]
    return _with_section(text, "plugins", plugins)


def without_ours(replaced: Mapping[str, Any], text: str, keys: Mapping[str, Any] = OURS) -> str:
    text = with_restored(replaced, text, keys)
    return _with_section(text, "plugins", _without_us(section(text, "plugins"), "enabled"))


def with_restored(replaced: Mapping[str, Any], text: str, keys: Mapping[str, Any]) -> str:
    """`replaced` is what the keys held before the install. A key that has been changed since stays."""
    present = section(text)
    still_ours = {key for key, value in keys.items() if present.get(key) == value}
    kept = {key: value for key, value in present.items() if key not in still_ours}
    restored = {key: value for key, value in replaced.items() if key in still_ours}
    return _with_section(text, "memory", kept | restored)


def _names(plugins: dict[str, Any], key: str) -> list[Any]:
    names = plugins.get(key) or []
    if not isinstance(names, list):
        raise ValueError(f'"plugins.{key}" is not a list')
    return names


def _without_us(plugins: dict[str, Any], key: str) -> dict[str, Any]:
    if NAME not in _names(plugins, key):
        return plugins
    others = [name for name in plugins[key] if name != NAME]
    return plugins | {key: others} if others else {each: plugins[each] for each in plugins if each != key}


def _with_section(text: str, name: str, wanted: dict[str, Any]) -> str:
    present = section(text, name)
    if present == wanted:
        return text
    ended = text if text[-1:] in ("", "\n", "\r") else text + "\n"
    lines = io.StringIO(ended, newline="").readlines()
    with suppress(ValueError, LookupError):
        start, end = _span(text, name, lines)
        block = _edited_block("".join(lines[start:end]), name, present, wanted) if wanted else ""
        result = "".join([*lines[:start], block, *lines[end:]])
        if section(result, name) == wanted and _rest(result, name) == _rest(text, name):
            return result
    raise ValueError(f'write "{name}" as a plain block of keys, with no anchors')


def _edited_block(block: str, name: str, present: dict[str, Any], wanted: dict[str, Any]) -> str:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    root = _load(block, yaml) or CommentedMap()
    if not present:
        root[name] = CommentedMap()
    elif not root[name].fa.flow_style():
        indent = root[name].lc.col
        lists = [each for each in root[name].values() if isinstance(each, CommentedSeq)]
        dash = next((each.lc.col - indent for each in lists if not each.fa.flow_style()), 0)
        yaml.indent(mapping=indent, sequence=dash + 2, offset=dash)
    for key in present.keys() - wanted.keys():
        del root[name][key]
    for key, value in wanted.items():
        if present.get(key, ...) != value:
            _assign(root[name], key, value)
    dumped = io.StringIO()
    yaml.dump(root, dumped)
    return dumped.getvalue()


def _assign(keys: CommentedMap, key: str, value: Any) -> None:
    """A list is edited in place, which keeps its style and the comments on its items."""
    items = keys.get(key)
    if not (isinstance(items, list) and isinstance(value, list)):
        keys[key] = value
        return
    for index in reversed(range(len(items))):
        if items[index] not in value:
            del items[index]
    items.extend([item for item in value if item not in items])


def _span(text: str, name: str, lines: list[str]) -> tuple[int, int]:
    """Return the range of the section's lines, less trailing comments. A missing one is at the end."""
    root = _load(text, YAML())
    if name not in root:
        return len(lines), len(lines)
    starts = {key: place[0] for key, place in root.lc.data.items()}
    start = starts[name]
    end = min((line for line in starts.values() if line > start), default=len(lines))
    while lines[end - 1].lstrip()[:1] in ("", "#"):
        end -= 1
    return start, end


def _rest(text: str, name: str) -> str:
    root = _load(text, YAML(typ="safe", pure=True))
    return repr({key: value for key, value in root.items() if key != name})


def _load(text: str, yaml: YAML) -> Any:
    try:
        root = yaml.load(text)
    except (YAMLError, KeyError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"its YAML has a fault{f' on line {mark.line + 1}' if mark else ''}") from None
    if root is not None and not isinstance(root, dict):
        raise ValueError("its root is not a mapping")
    return root or {}
