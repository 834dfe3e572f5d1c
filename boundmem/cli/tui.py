"""`boundmem tui`."""

import gc
import os
import sys

from boundmem.cli.common import command_parser, has_terminal
from boundmem.errors import RefusedError
from boundmem.places import Home


def tui(arguments: list[str]) -> int | None:
    command_parser("tui", "See what the agent knows and what it costs, and take anything back.").parse_args(
        arguments
    )
    if not (has_terminal() and sys.stdout.isatty()):
        raise RefusedError(
            "The inspector needs a terminal. For a pipe, use `boundmem list` or `boundmem status`."
        )

    # Textual would keep to these, if they are exported, and never follow a resize.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    # Start-up makes many objects and no garbage. The inspector turns collection on after its first paint.
    gc.disable()
    from boundmem.tui.app import Inspector

    app = Inspector(Home.locate())
    app.run()
    return app.return_code
