"""Commands that connect boundmem to an agent."""

import argparse

from boundmem.cli.common import command_parser, emit, say
from boundmem.hosts.installers import HOSTS, installer
from boundmem.hosts.installing import InstallPlan, apply_plan
from boundmem.places import Home

_ANY_CLIENT = "mcp"
_DEFAULT_PORT = 8765


def install(arguments: list[str]) -> None:
    description = (
        f"Give an agent this memory. For any other MCP client, `{_ANY_CLIENT}` prints what to paste."
    )
    options = _set_up_parser("install", description, [*HOSTS, _ANY_CLIENT]).parse_args(arguments)
    home = Home.locate()
    if options.host == _ANY_CLIENT:
        _print_snippet(home)
    else:
        _carry_out(installer(options.host).plan_install(home), home, options.dry_run)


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

    from boundmem.hosts.mcp.server import serve_stdio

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
    parser = command_parser(name, description)
    parser.add_argument("host", choices=hosts)
    parser.add_argument("--dry-run", action="store_true", help="show what would change")
    return parser


def _carry_out(plan: InstallPlan, home: Home, dry_run: bool) -> None:
    backups = [] if dry_run else apply_plan(plan, home)
    for change in plan.changes:
        emit(f"Would {change.verb} {change.path}" if dry_run else f"{change.verb.title()}d {change.path}")
    if not plan.changes:
        say("Nothing to change.")
    if backups:
        say(f"The earlier files are kept in {backups[0].parent}")
    for line in [*(() if dry_run else plan.notes), *(f"Warning: {warning}" for warning in plan.warnings)]:
        say(line)


def _print_snippet(home: Home) -> None:
    from boundmem.hosts.mcp.settings import snippet
    from boundmem.hosts.settings.launch import launch

    emit(snippet(launch(home, "mcp")).rstrip())
    say('Put this in your MCP client\'s settings. To let it only read, add "--read-only" to "args".')
