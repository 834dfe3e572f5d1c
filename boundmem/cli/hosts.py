"""Commands that connect boundmem to an agent."""

import gc
from dataclasses import replace

from boundmem.cli.common import command_parser, emit, say
from boundmem.cli.connecting import InstallFlags, carry_out, plan_connection
from boundmem.hosts import HOSTS
from boundmem.hosts.installers import installer, too_old
from boundmem.hosts.mcp.settings import with_json_server
from boundmem.hosts.settings.launch import launch, refuse_cached_environment
from boundmem.places import Home

_ANY_CLIENT = "mcp"
_DEFAULT_PORT = 8765


def install(arguments: list[str]) -> int:
    description = (
        "Give an agent this memory. With no host, find the agents, memories and histories on this machine, "
        f"and offer to connect and import them. For another MCP client, `{_ANY_CLIENT}` prints the settings."
    )
    parser = command_parser("install", description, yes=True)
    parser.flag("--dry-run", "show what would change")
    parser.add_argument("host", nargs="?", choices=[*HOSTS, _ANY_CLIENT])
    parser.flag("--keep-host-memory", "leave the agent's own memory on, and import nothing")
    options = parser.parse_args(arguments)
    refuse_cached_environment()
    home = Home.locate()
    if options.host == _ANY_CLIENT:
        emit(with_json_server(launch(home, "mcp"), {}, "").rstrip())
        say('Put this in your MCP client\'s settings. To let it only read, add "--read-only" to "args".')
        return 0
    flags = InstallFlags(options.yes, options.dry_run, options.keep_host_memory)
    if options.host is None:
        from boundmem.cli.first_run import set_up

        return set_up(flags)
    plan = plan_connection(options.host, home, flags)
    carry_out(replace(plan, warnings=[*plan.warnings, *too_old(options.host)]), home, options.dry_run)
    return 0


def uninstall(arguments: list[str]) -> None:
    parser = command_parser("uninstall", "Take boundmem out of an agent. The memory itself stays.", yes=True)
    parser.flag("--dry-run", "show what would change")
    parser.add_argument("host", choices=[*HOSTS])
    options = parser.parse_args(arguments)
    home = Home.locate()
    carry_out(installer(options.host, home).plan_uninstall(), home, options.dry_run)


def mcp(arguments: list[str]) -> None:
    parser = command_parser("mcp", "Serve the memory to an MCP client, on stdio. The client starts it.")
    parser.flag("--read-only", "offer only the tools that change nothing")
    parser.flag("--no-snapshot", "keep the snapshot out of the instructions: a hook gives it")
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
