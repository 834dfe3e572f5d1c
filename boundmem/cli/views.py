"""The commands that show the stores: `snapshot`, `list` and `tui`."""

import gc
import os
import sys

from boundmem.cli.common import command_parser, emit, emit_json, has_terminal, say_each, styled
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.places import Home
from boundmem.store.entry import STORE_FILES
from boundmem.store.snapshot import StoreState, fit, snapshot


def show_snapshot(arguments: list[str]) -> None:
    description = "Print the stores as a new session gets them."
    # Scripts run this at every session start, and building a parser would be a tenth of its time.
    as_json = arguments and command_parser("snapshot", description, json=True).parse_args(arguments).json
    taken = snapshot(Folder.open().read_stores().values())
    if as_json:
        emit_json({"text": taken.text, "warnings": taken.warnings})
    elif taken.text:
        emit(taken.text)
    say_each(taken.warnings, "Warning")


def list_entries(arguments: list[str]) -> int:
    description = "Show every entry with its id, also those that the prompt leaves out."
    parser = command_parser("list", description, json=True)
    parser.add_argument("--target", type=str.lower, choices=STORE_FILES, help="only this store")
    options = parser.parse_args(arguments)
    everything = Folder.open().read_stores()
    in_use = [each for each in everything.values() if each.store != "rules" or each.entries or each.problem]
    states = [everything[options.target]] if options.target else in_use
    if options.json:
        emit_json({each.store: [{"id": e.id, "text": e.text} for e in each.entries] for each in states})
    else:
        for state in states:
            _print_store(state)
    say_each(snapshot(states).warnings, "Warning")
    # Exit 1, so that a script does not take an unreadable store for an empty one.
    return int(any(state.unreadable for state in states))


def _print_store(state: StoreState) -> None:
    usage = "unreadable" if state.unreadable else state.usage
    emit(f"{state.store} ({STORE_FILES[state.store]}, {usage})", "bold")
    fitted = fit(state.entries, state.cap)
    marks = dict.fromkeys(fitted.overflow, "  (over the cap)") | dict.fromkeys(
        fitted.screened, "  (screened)"
    )
    for entry in state.entries:
        text = entry.text.replace("\n", "\n" + " " * 12)
        print(f"  {styled(entry.id, 'dim')}  {styled(text, None)}{styled(marks.get(entry, ''), 'yellow')}")
    if not state.entries and not state.unreadable:
        emit(f"  Empty. Add an entry with: boundmem add TEXT --target {state.store}", "dim")


def tui(arguments: list[str]) -> int | None:
    description = "See what the agent knows and what it costs, and take anything back."
    command_parser("tui", description).parse_args(arguments)
    if not (has_terminal() and sys.stdout.isatty()):
        raise RefusedError(
            "The inspector needs a terminal. For a pipe, use `boundmem list` or `boundmem status`."
        )

    # If these are exported, Textual keeps that size and ignores a resize.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    # Start-up makes many objects and no garbage. The inspector turns collection on after its first paint.
    gc.disable()
    from boundmem.tui.app import Inspector

    app = Inspector(Home.locate())
    app.run()
    return app.return_code
