"""`boundmem config`: show, get, set and unset the settings."""

import argparse
import json

from boundmem import places
from boundmem.cli.common import command_parser, emit, emit_json, say, styled
from boundmem.cli.syncing import offer_past_sessions
from boundmem.config import Setting, load_config, settings_of
from boundmem.disk.lock import locked
from boundmem.places import Home
from boundmem.upkeep.init import checked_directory
from boundmem.upkeep.settings import edited_config, settings_under, typed_value, write_config


def config(arguments: list[str]) -> None:
    parser = command_parser(
        "config", "Show every setting with its value and meaning, or change one.", json=True
    )
    parser.set_defaults(run=_show)
    actions = parser.add_subparsers(metavar="ACTION")
    get = actions.add_parser("get", help="print one value", allow_abbrev=False)
    get.add_argument("key", metavar="KEY", help="dotted, such as recall.mode")
    get.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    get.set_defaults(run=_get)
    put = actions.add_parser("set", help="check a value and save it", allow_abbrev=False)
    put.add_argument("key", metavar="KEY", help="dotted, such as recall.mode")
    put.add_argument("value", metavar="VALUE", help="text, a number, true or false, or JSON")
    put.add_argument("more", metavar="KEY VALUE", nargs="*", default=[], help="more settings, saved together")
    put.add_argument("--yes", action="store_true", help="with capture.sync: add past sessions, do not ask")
    put.set_defaults(run=_set)
    unset = actions.add_parser("unset", help="go back to the default", allow_abbrev=False)
    unset.add_argument("keys", metavar="KEY", nargs="+", help="a setting, or a whole section")
    unset.set_defaults(run=_unset)
    options = parser.parse_args(arguments)
    if len(getattr(options, "more", ())) % 2:
        parser.error("each KEY needs one VALUE; quote a value that has spaces")
    options.run(Home.locate(), options)


def _show(home: Home, options: argparse.Namespace) -> None:
    settings = [_in_effect(home, setting) for setting in settings_of(load_config(home.config_file))]
    if options.json:
        emit_json({setting.key: _facts(setting) for setting in settings})
        return
    width = max(len(setting.key) for setting in settings)
    for setting in settings:
        is_default = setting.value == setting.default
        value = styled(f"{_spelt(setting.value):<8}", None if is_default else "green")
        note = "" if is_default else f" (default: {_spelt(setting.default)})"
        print(f"{setting.key:<{width}}  {value}  {styled(f'# {setting.meaning}{note}', 'dim')}")
    say(f"Change one with: boundmem config set KEY VALUE. They are kept in {home.config_file}")


def _get(home: Home, options: argparse.Namespace) -> None:
    settings = [_in_effect(home, each) for each in settings_under(load_config(home.config_file), options.key)]
    is_section = settings[0].key != options.key
    value = (
        {each.key.rpartition(".")[2]: each.value for each in settings} if is_section else settings[0].value
    )
    if isinstance(value, str) and not options.json:
        emit(value)
    else:
        emit_json(value)


def _set(home: Home, options: argparse.Namespace) -> None:
    words = [options.key, options.value, *options.more]
    values = {key: typed_value(key, typed) for key, typed in zip(words[::2], words[1::2], strict=True)}
    _save(home, values, [])
    section = values.get("capture")
    if values.get("capture.sync") or (isinstance(section, dict) and section.get("sync")):
        offer_past_sessions(home, options.yes)


def _unset(home: Home, options: argparse.Namespace) -> None:
    _save(home, {}, options.keys)


def _save(home: Home, values: dict[str, object], unset: list[str]) -> None:
    with locked(home.lock(places.HISTORY)):
        data = edited_config(home, values, unset)
        if isinstance(directory := values.get("directory"), str):
            checked_directory(home, directory)
        if data:
            write_config(home, data)
    if not data:
        return say("That is already so; nothing changed.")
    say(f"Saved in {home.config_file}. Running agents get it when they start again.")
    if "directory" in (*values, *unset):
        say("To bring the entries and notes of the previous directory along, run: boundmem init")
    return None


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
