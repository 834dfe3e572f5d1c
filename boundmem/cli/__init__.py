"""The command line: one module per group of commands, imported only when one of them runs.

Exit 0 on success, 1 on a refusal or error, 2 on wrong usage. Data goes to stdout, messages to stderr.
"""

import errno
import os
import sys
from importlib import import_module

from boundmem.errors import BoundmemError, storage_errors

# By their heading in the help: each command's function, and its line there.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Every day": {
        "install": ("hosts:install", "connect your agents, and import what they know"),
        "tui": ("views:tui", "open the inspector"),
        "search": ("search:search", "find anything that was said or saved"),
        "sessions": ("sessions:sessions", "list past sessions; read or delete one"),
        "remember": ("remember:remember", "save an instruction, unless it is known or unfit"),
        "list": ("views:list_entries", "show every entry with its id"),
        "remove": ("stores:remove", "delete an entry"),
        "review": ("review:review", "settle contradictions, repeats and all else that needs you"),
        "undo": ("history:undo", "take back one revision and keep the later ones"),
        "forget": ("forget:forget", "erase a text from every place, the history included"),
        "config": ("config:config", "show the settings, or change one"),
        "doctor": ("doctor:doctor", "check everything, and make the safe repairs"),
    },
    "Now and then": {
        "add": ("stores:add", "save an entry"),
        "replace": ("stores:replace", "swap a whole entry"),
        "edit": ("stores:edit", "swap a span inside an entry"),
        "archive": ("stores:archive", "move an entry out of the prompt, still searchable"),
        "status": ("status:status", "show usage, paths, pending text and warnings"),
        "pending": ("pending:pending", "list, admit or drop text that was refused for space"),
        "history": ("history:history", "show who changed what"),
        "restore": ("history:restore", "return the stores to a revision"),
        "dream": ("dream:dream", "promote lasting instructions to rules, merge and archive"),
        "init": ("init:init", "create or join a synced memory directory"),
        "merge": ("merge:merge", "merge conflict copies, and bring back vanished entries"),
        "seal": ("seal:seal", "encrypt the memory directory"),
        "unseal": ("seal:unseal", "make it plain text again"),
        "export": ("export:export", "write all of this memory to one portable file"),
        "import": ("imports:import_source", "bring in what another tool remembers"),
        "note": ("notes:note", "keep project notes, topics, skills, a scratchpad and a daily log"),
        "uninstall": ("hosts:uninstall", "take boundmem out of an agent"),
    },
    "Plumbing": {
        "call": ("stores:call", "run a tool as a model would"),
        "snapshot": ("views:show_snapshot", "print the stores as a new session gets them"),
        "index": ("search:index", "show, rebuild or clear the search index; download its models"),
        "observe": ("observe:observe", "keep expiring, public-safe records of a program's decisions"),
        "serve": ("hosts:serve", "serve the public-safe observations over local HTTP"),
        "completion": ("completion:completion", "print a completion script for your shell"),
        "mcp": ("hosts:mcp", "serve the memory tools to an MCP client, on stdio"),
        "hook": ("hook:hook", "answer an event of Claude Code, Codex or Gemini CLI"),
        "bridge": ("hosts:bridge", "serve sessions as JSON lines, for pi, Hermes Agent and opencode"),
    },
}


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with storage_errors("finish the command"):
            try:
                code = _dispatch(arguments)
                sys.stdout.flush()
            except OSError as error:
                if not _is_closed_output(error):
                    raise
                # The reader, such as `head`, has closed the pipe. That is no error.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                return 0
        return code
    except BoundmemError as error:
        from boundmem.cli.common import say

        say(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


def _is_closed_output(error: OSError) -> bool:
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        # Windows says this of a closed pipe, and of much else. Another write tells them apart.
        try:
            os.write(sys.stdout.fileno(), b"\n")
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _dispatch(arguments: list[str]) -> int:
    name = arguments[0] if arguments else ""
    for commands in COMMANDS.values():
        if name in commands:
            module, function = commands[name][0].split(":")
            return getattr(import_module(f"{__name__}.{module}"), function)(arguments[1:]) or 0

    from boundmem.cli.overview import overview

    return overview(arguments, COMMANDS)
