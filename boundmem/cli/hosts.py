"""Commands that connect boundmem to an agent."""

import argparse
import gc
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from boundmem.cli.common import command_parser, emit, has_terminal, say
from boundmem.errors import BoundmemError
from boundmem.hosts.installers import HOSTS, installer, too_old
from boundmem.hosts.installing import HostMemory, InstallPlan, apply_plan, refuse_cached_environment
from boundmem.places import Home

_ANY_CLIENT = "mcp"
_DEFAULT_PORT = 8765


def install(arguments: list[str]) -> None:
    description = (
        f"Give an agent this memory. For any other MCP client, `{_ANY_CLIENT}` prints what to paste."
    )
    parser = _set_up_parser("install", description, [*HOSTS, _ANY_CLIENT])
    parser.add_argument(
        "--keep-host-memory", action="store_true", help="leave the agent's own memory on, and import nothing"
    )
    options = parser.parse_args(arguments)
    refuse_cached_environment()
    home = Home.locate()
    if options.host == _ANY_CLIENT:
        _print_snippet(home)
        return
    plan = _plan_install(options, home)
    _carry_out(replace(plan, warnings=[*plan.warnings, *too_old(options.host)]), home, options.dry_run)


def uninstall(arguments: list[str]) -> None:
    description = "Take boundmem out of an agent. The memory itself stays."
    options = _set_up_parser("uninstall", description, [*HOSTS]).parse_args(arguments)
    home = Home.locate()
    _carry_out(installer(options.host).plan_uninstall(home), home, options.dry_run)


def mcp(arguments: list[str]) -> None:
    parser = command_parser("mcp", "Serve the memory to an MCP client, on stdio. The client starts it.")
    parser.add_argument("--read-only", action="store_true", help="offer only the tools that change nothing")
    parser.add_argument(
        "--no-snapshot",
        action="store_true",
        help="keep the snapshot out of the instructions: a hook gives it",
    )
    parser.add_argument("--host", default="mcp", metavar="NAME", help="the client's name, for the history")
    options = parser.parse_args(arguments)

    # The SDK's import makes many objects and no garbage, so collecting would only delay the first answer.
    gc.disable()
    from boundmem.hosts.mcp.server import serve_stdio

    gc.freeze()
    gc.enable()
    serve_stdio(options.host, read_only=options.read_only, with_snapshot=not options.no_snapshot)


def serve(arguments: list[str]) -> None:
    parser = command_parser("serve", "Serve the public-safe observations on 127.0.0.1, read-only.")
    parser.add_argument("--port", type=port, default=_DEFAULT_PORT, help="default %(default)s; 0 for any")
    options = parser.parse_args(arguments)

    from boundmem.hosts.http import listen, serve_on

    with listen(options.port) as listener:
        say("Serving http://{}:{}/memory until Ctrl-C.".format(*listener.getsockname()))
        serve_on(listener, Home.locate())


def bridge(arguments: list[str]) -> None:
    parser = command_parser("bridge", "Serve one session as JSON lines on stdio. Hosts start it.")
    parser.parse_args(arguments)

    from boundmem.hosts.bridge import serve_stdio

    serve_stdio()


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise ValueError(text)
    return int(text)


def _set_up_parser(name: str, description: str, hosts: list[str]) -> argparse.ArgumentParser:
    parser = command_parser(name, description, yes=True)
    parser.add_argument("host", choices=hosts)
    parser.add_argument("--dry-run", action="store_true", help="show what would change")
    return parser


def _plan_install(options: argparse.Namespace, home: Home) -> InstallPlan:
    """Plan the install. Where the host has a memory of its own, import that first, or leave it on."""
    module: Any = installer(options.host)
    # Planned first, so that settings that cannot be edited stop the import too.
    plan_install: Callable[..., InstallPlan] = module.plan_install
    plan = plan_install(home)
    if not hasattr(module, "host_memory"):
        return plan
    theirs: HostMemory | None = module.host_memory(home)
    if options.keep_host_memory or (theirs and not _take_over(theirs, options)):
        plan = plan_install(home, keep_host_memory=True)
        kept = f"{HOSTS[options.host].title} keeps its own memory, and nothing of it was imported."
        return replace(plan, notes=[kept, *plan.notes])
    if not theirs:
        return plan
    # The host may have written its settings while the person was being asked.
    plan = plan_install(home)
    off = f"{theirs.name} is switched off. Its files stay, and uninstalling switches it on again."
    return replace(plan, notes=[off, *plan.notes])


def _take_over(theirs: HostMemory, options: argparse.Namespace) -> bool:
    """Import the host's own memory. True if it may now be switched off."""
    from boundmem.folder.folder import Folder
    from boundmem.logs.foreign import shortened
    from boundmem.recall.index.catchup import catch_up_later

    try:
        folder = Folder.open()
        plan = theirs.plan_import(folder)
        new = plan.new if plan else 0
        for problem in shortened(plan.problems if plan else ()):
            say(f"Cannot be imported: {problem}")
        if plan and plan.problems and not (new or plan.already_here or plan.forgotten):
            return False
        if options.dry_run:
            emit(f"Would import {theirs.name} ({new:,} new) and switch it off")
            return True
        if not (options.yes or _agrees(f"Import {theirs.name} ({new:,} new) and switch it off?")):
            return False
        if plan and plan.preview:
            plan.apply()
            catch_up_later(folder)
            emit(f"Imported {theirs.name} from {plan.path}: {new:,} new")
    except BoundmemError as error:
        say(f"Warning: {theirs.name} could not be imported. {error}")
        return False
    return True


def _agrees(question: str) -> bool:
    """Yes by default, and with no terminal."""
    if not has_terminal():
        return True
    print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().lower().replace(" ", "") in ("\n", "y\n", "yes\n")


def _carry_out(plan: InstallPlan, home: Home, dry_run: bool) -> None:
    backups = [] if dry_run else apply_plan(plan, home)
    for change in plan.changes:
        emit(f"Would {change.verb} {change.path}" if dry_run else f"{change.verb.title()}d {change.path}")
    if not plan.changes:
        say("Nothing to change.")
    if backups:
        say(f"The earlier files are kept in {backups[0].parent}")
    for approval in plan.approvals:
        say(f"{'Would approve' if dry_run else 'Approved'}: {approval}")
    for note in () if dry_run else plan.notes:
        say(note)
    for warning in plan.warnings:
        say(f"Warning: {warning}")
    for step in plan.steps:
        say(f"Left for you to do: {step}")


def _print_snippet(home: Home) -> None:
    from boundmem.hosts.mcp.settings import snippet
    from boundmem.hosts.settings.launch import launch

    emit(snippet(launch(home, "mcp")).rstrip())
    say('Put this in your MCP client\'s settings. To let it only read, add "--read-only" to "args".')
