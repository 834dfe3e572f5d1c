"""`boundmem config`: show, get, set and unset the settings."""

import argparse
import json
from pathlib import Path

from boundmem.cli.common import command_parser, emit, emit_json, say, styled
from boundmem.cli.syncing import change_settings, offer_past_sessions
from boundmem.config import Setting, load_config, settings_of
from boundmem.errors import ConfigError
from boundmem.places import Home
from boundmem.upkeep.settings import settings_under, typed_value


def config(arguments: list[str]) -> None:
    description = "Show every setting with its value and meaning, or change one."
    parser = command_parser("config", description, json=True)
    actions = parser.add_subparsers(metavar="ACTION", dest="action")
    get = actions.add_parser("get", help="print one value")
    get.add_argument("key", metavar="KEY", help="dotted, such as recall.mode")
    get.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    put = actions.add_parser("set", help="check a value and save it")
    put.add_argument("key", metavar="KEY", help="dotted, such as recall.mode")
    put.add_argument("value", metavar="VALUE", help="text, a number, true or false, or JSON")
    put.add_argument("more", metavar="KEY VALUE", nargs="*", default=[], help="more settings, saved together")
    put.flag("--yes", "with capture.sync: add past sessions, do not ask")
    unset = actions.add_parser("unset", help="go back to the default")
    unset.add_argument("keys", metavar="KEY", nargs="+", help="a setting, or a whole section")
    options, home = parser.parse_args(arguments), Home.locate()
    match options.action:
        case "get":
            _get(home, options.key, options.json)
        case "set" if len(options.more) % 2:
            parser.error("each KEY needs one VALUE; quote a value that has spaces")
        case "set":
            _set(home, [options.key, options.value, *options.more], options.yes)
        case "unset":
            _save(home, {}, options.keys)
        case _:
            _show(home, options.json)


def _show(home: Home, as_json: bool) -> None:
    settings = [_in_effect(home, setting) for setting in settings_of(load_config(home.config_file))]
    if as_json:
        emit_json({setting.key: _facts(setting) for setting in settings})
        return
    width = max(len(setting.key) for setting in settings)
    for setting in settings:
        is_default = setting.value == setting.default
        value = styled(f"{_spelt(setting.value):<8}", None if is_default else "green")
        note = "" if is_default else f" (default: {_spelt(setting.default)})"
        print(f"{setting.key:<{width}}  {value}  {styled(f'# {setting.meaning}{note}', 'dim')}")
    say(f"Change one with: boundmem config set KEY VALUE. They are kept in {home.config_file}")


def _get(home: Home, key: str, as_json: bool) -> None:
    settings = [_in_effect(home, each) for each in settings_under(load_config(home.config_file), key)]
    section = {each.key.rpartition(".")[2]: each.value for each in settings}
    value = settings[0].value if settings[0].key == key else section
    if isinstance(value, str) and not as_json:
        emit(value)
    else:
        emit_json(value)


def _set(home: Home, words: list[str], yes: bool) -> None:
    values = {key: typed_value(key, typed) for key, typed in zip(words[::2], words[1::2], strict=True)}
    _save(home, values, [])
    section = values.get("capture")
    if values.get("capture.sync") or (isinstance(section, dict) and section.get("sync")):
        offer_past_sessions(home, yes)


def _save(home: Home, values: dict[str, object], unset: list[str]) -> None:
    excluded = _excluded(home)
    if not change_settings(home, values, unset):
        say("The settings say so already.")
        return
    say(f"Saved in {home.config_file}. Running agents get it when they start again.")
    if "directory" in (*values, *unset):
        say("To bring the entries and notes of the previous directory along, run: boundmem init")
    kept = _excluded(home)
    if dropped := [old for old in excluded if not any(map(Path(old).is_relative_to, kept))]:
        say(f"No longer excluded from capture: {', '.join(dropped)}")
        if kept:
            say(f"To exclude several folders, set capture.exclude to one list: {_spelt([*dropped, *kept])}")


def _excluded(home: Home) -> list[str]:
    try:
        return list(load_config(home.config_file).capture.exclude)
    except ConfigError:
        return []


def _in_effect(home: Home, setting: Setting) -> Setting:
    if setting.key != "directory":
        return setting
    default = str(home.default_directory)
    return setting._replace(value=setting.value or default, default=default)


def _facts(setting: Setting) -> dict[str, object]:
    return {
        "value": setting.value,
        "default": setting.default,
        "allowed": setting.rule.expected,
        "meaning": setting.meaning,
    }


def _spelt(value: object) -> str:
    if value is None:
        return "unset"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
