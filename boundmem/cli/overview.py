"""`boundmem` with no known command: the status, the help, the version, or a suggestion."""

from difflib import get_close_matches

from boundmem import __version__
from boundmem.cli.common import emit, say, styled

_NEXT_STEPS = """
Next: boundmem install        connect your agents, and import what they know
      boundmem remember TEXT  save something yourself
      boundmem tui            see and change what the agent knows
      boundmem --help         all commands"""


def overview(arguments: list[str], groups: dict[str, dict[str, tuple[str, str]]]) -> int:
    if not arguments:
        from boundmem.cli.status import status

        status([])
        emit(_NEXT_STEPS)
    elif arguments[0] in ("--version", "-V"):
        emit(f"boundmem {__version__}")
    elif arguments[0] in ("--help", "-h", "help"):
        emit("usage: boundmem COMMAND [--help]\n\nLong-term memory for AI agents.")
        for heading, commands in groups.items():
            print("\n" + styled(heading, "bold"))
            emit("\n".join(f"  {name:<11} {purpose}" for name, (_, purpose) in commands.items()))
    else:
        close = get_close_matches(arguments[0][:40], [name for group in groups.values() for name in group], 1)
        hint = f" Did you mean {close[0]}?" if close else ""
        say(f"boundmem: there is no command {arguments[0][:40]!r}.{hint} `boundmem --help` lists them.")
        # To Claude Code, 2 from a hook means "erase the prompt".
        return 1 if "hook" in arguments else 2
    return 0
