"""A command's argument parser. It is not in common.py, so that a hot path need not import argparse."""

import argparse
import os
import sys
from typing import Any, NoReturn

from boundmem.store.screen import printable


class ParserExit(SystemExit):
    """Raised after help or wrong usage. It carries the parser, for shell completion."""

    def __init__(self, parser: argparse.ArgumentParser, status: int) -> None:
        super().__init__(status)
        self.parser = parser


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        # No abbreviations: one that works today would break when a flag is added.
        super().__init__(prog, allow_abbrev=False, **options)

    def flag(self, name: str, help: str | None = None) -> None:
        self.add_argument(name, action="store_true", help=help)

    def require_folder(self, project: str | None) -> None:
        if project is not None and not os.path.isdir(project):
            self.error("--project takes the path of a project's folder, such as .")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        print(printable(message or ""), end="", file=sys.stderr)
        raise ParserExit(self, status)
