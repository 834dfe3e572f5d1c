"""`boundmem completion SHELL`: a script made from the commands' own parsers, so that it cannot drift."""

import argparse
import io
from contextlib import redirect_stdout

from boundmem.cli import COMMANDS, main
from boundmem.cli.common import command_parser
from boundmem.cli.parser import ParserExit


def completion(arguments: list[str]) -> None:
    description = "Print a completion script. Save it where your shell looks for those."
    parser = command_parser("completion", description)
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    shell = parser.parse_args(arguments).shell

    import shtab

    print(shtab.complete(_whole_parser(), shell))


def _whole_parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("boundmem")
    root.add_argument("--version", action="store_true", help="show the version")
    commands = root.add_subparsers()
    for group in COMMANDS.values():
        for name, (_, purpose) in group.items():
            commands.add_parser(name, help=purpose, parents=[_parser_of(name)], add_help=False)
    return root


def _parser_of(command: str) -> argparse.ArgumentParser:
    try:
        with redirect_stdout(io.StringIO()):
            main([command, "--help"])
    except ParserExit as shown:
        return shown.parser
    raise AssertionError(f"boundmem {command} has no --help")
