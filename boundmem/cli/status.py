"""`boundmem status`: usage, paths, pending text and warnings on one screen."""

from boundmem.cli.common import Style, command_parser, emit, emit_json, styled
from boundmem.curate.dream.health import findings
from boundmem.folder.folder import Folder
from boundmem.folder.pending import pending_log
from boundmem.store.entry import STORE_FILES
from boundmem.store.screen import preview
from boundmem.store.snapshot import StoreState, counted, is_filling_up, snapshot
from boundmem.upkeep.notices import stores_and_warnings

_BAR_WIDTH = 20
_PENDING_SHOWN = 5


def status(arguments: list[str]) -> None:
    parser = command_parser("status", "Show usage, paths, pending text and warnings.", json=True)
    options = parser.parse_args(arguments)
    folder = Folder.open()
    stores, syncing = stores_and_warnings(folder)
    states, dreams = list(stores.values()), findings(folder, stores["rules"])
    pending = list(pending_log(folder.home))
    warnings = list(dict.fromkeys([*snapshot(states).warnings, *syncing, *dreams]))
    why_off = folder.config.capture.why_off(".")
    if options.json:
        emit_json(
            {
                "home": str(folder.home.root),
                "directory": str(folder.directory),
                "capture": {"on": not why_off, "reason": why_off},
                "stores": {state.store: _facts(folder, state) for state in states},
                "pending": [{"id": item.id, "target": item.target, "text": item.text} for item in pending],
                "warnings": warnings,
            }
        )
        return
    for state in states:
        print(_gauge(state))
    config = folder.home.config_file
    emit(f"\ndirectory  {folder.directory}{' (sealed)' if folder.files.is_sealed() else ''}")
    emit(f"home       {folder.home.root}")
    emit(f"config     {config}{'' if config.exists() else ' (none: defaults)'}")
    emit(f"capture    off: {why_off}" if why_off else "capture    on")
    if pending:
        emit(f"\nPending, refused for space ({len(pending)}); see `boundmem pending`:", "yellow")
        for item in pending[-_PENDING_SHOWN:]:
            emit(f"  {item.id}  {item.target}: {preview(item.text, 70)}")
    for warning in warnings:
        emit(f"\nWarning: {warning}", "yellow")


def _facts(folder: Folder, state: StoreState) -> dict[str, object]:
    path = folder.directory / STORE_FILES[state.store]
    return {"path": str(path), "size": state.size, "cap": state.cap, "entry_count": len(state.entries)}


def _gauge(state: StoreState) -> str:
    if state.unreadable:
        return f"{state.store:<7}{styled('unreadable', 'red')}"
    share = state.size / state.cap
    filled = min(_BAR_WIDTH, max(round(share * _BAR_WIDTH), 1 if state.entries else 0))
    colour: Style = "red" if share >= 1 else "yellow" if is_filling_up(state.size, state.cap) else "green"
    bar = styled("█" * filled, colour) + styled("░" * (_BAR_WIDTH - filled), "dim")
    return f"{state.store:<7}{bar}  {state.usage}, {counted(len(state.entries))}"
