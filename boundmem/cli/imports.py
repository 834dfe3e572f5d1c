"""`boundmem import`: show what a source would add, ask, and apply it."""

import os
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from boundmem.cli.common import command_parser, confirm, emit, emit_json, say, say_each
from boundmem.cli.progress import Bars
from boundmem.disk.walk import UNREADABLE
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.hosts import HOSTS
from boundmem.logs.foreign import shortened
from boundmem.recall.index.catchup import Progress, catch_up_later
from boundmem.store.snapshot import counted
from boundmem.upkeep.importers import ImportPlan


class Source(NamedTuple):
    # "module:function" in upkeep/importers/. None for past sessions, which hosts/ reads.
    planner: str | None
    holds: str


SOURCES = {
    "claude-code": Source("auto_memory:plan_claude_code", "Claude Code's auto memory"),
    "pi-memory": Source("three_tier:plan", "the three-tier pi-memory"),
    "pi-memory-cc": Source("auto_memory:plan_pi_memory_cc", "the project notes of pi-memory-cc"),
    "export": Source("export:plan", "a file that `boundmem export` wrote"),
    "hermes": Source("hermes:plan", "Hermes Agent's memories"),
    "zero-mem": Source("zero_mem:plan", "the store of Zero-Mem for pi"),
    "claude-mem": Source(None, "claude-mem's observations and summaries"),
    **{f"{host}-sessions": Source(None, "past conversations") for host in HOSTS},
}


def import_source(arguments: list[str]) -> int:
    description = "Bring in what another tool remembers. It is safe to repeat."
    parser = command_parser("import", description, json=True, yes=True)
    listed = "; ".join(f"{name} ({source.holds})" for name, source in SOURCES.items())
    parser.add_argument("source", choices=SOURCES, metavar="SOURCE", help=listed)
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="default: where that tool keeps it"
    )
    parser.flag("--dry-run", "only list all that would be added")
    options = parser.parse_intermixed_args(_with_source(arguments))

    folder = Folder.open()
    with Bars() as bars:
        plan = plan_import(options.source, folder, options.path and options.path.expanduser(), bars)
    show = say if options.json else emit
    if not (options.json and (options.yes or options.dry_run)):
        show(f"{plan.path}: {counts(plan, options.source)}")
        for line in plan.preview if options.dry_run else shortened(plan.preview):
            show(f"  + {line}")
        say_each(shortened(plan.problems), "Skipped")
        if plan.expired:
            say(f"Turns past retention are left out. To take them, raise {_limits(folder)} in config.json.")
        if plan.excluded:
            why = folder.config.capture.why_excluded(None) or "capture.exclude holds their folder"
            say(f"Excluded sessions are left out, because {why}.")

    applies = bool(plan.preview) and not options.dry_run
    if applies:
        confirm("Import this?", options.yes)
        with bars:
            apply_import(plan, folder)
    if options.json:
        fields = {name: value for name, value in vars(plan).items() if name != "apply"}
        emit_json({"source": options.source, "applied": applies, **fields, "path": str(plan.path)})
    else:
        say("Imported." if applies else "Nothing was changed.")
    was_read = plan.new or plan.already_here or plan.forgotten or plan.expired or plan.excluded
    # A skipped line or file is a small, named loss. An unreadable folder may hide any amount.
    return int(any(not was_read or problem.startswith(UNREADABLE) for problem in plan.problems))


def plan_import(source: str, folder: Folder, path: Path | None, progress: Progress) -> ImportPlan:
    if planner := SOURCES[source].planner:
        plan: ImportPlan = resolve_name(f"boundmem.upkeep.importers.{planner}")(folder, path)
        return plan
    from boundmem.hosts.claude_code import claude_mem
    from boundmem.hosts.transcripts import importing

    if source == "claude-mem":
        return claude_mem.plan(folder, path, progress)
    return importing.plan(source.removesuffix("-sessions"), folder, path, progress)


def apply_import(plan: ImportPlan, folder: Folder) -> None:
    """Apply a plan, and bring the indexes up to date, so that the next session need not."""
    from boundmem.logs.sessions.catalog import with_catalog

    plan.apply()
    # The import is done, and an index catches up when it is next used.
    with suppress(StorageError):
        with_catalog(folder, lambda catalog: None)
    catch_up_later(folder)


def _with_source(arguments: list[str]) -> list[str]:
    """`import FILE` is short for `import export FILE`."""
    named = [argument for argument in arguments if not argument.startswith("-")]
    is_export = len(named) == 1 and named[0] not in SOURCES and os.path.isfile(named[0])
    return ["export", *arguments] if is_export else arguments


def _limits(folder: Folder) -> str:
    capture = folder.config.capture
    limits = {"maxAgeDays": capture.max_age_days, "maxTurns": capture.max_turns}
    return " or ".join(f"capture.{key} ({limit:,})" for key, limit in limits.items() if limit)


def counts(plan: ImportPlan, source: str) -> str:
    others = {
        "already here": plan.already_here,
        "past retention": plan.expired,
        "forgotten": plan.forgotten,
        "excluded": plan.excluded,
        "skipped": len(plan.problems),
    }
    nonzero = (f"{count:,} {label}" for label, count in others.items() if count)
    unit = "new turn" if source.endswith("-sessions") else "new item"
    return ", ".join([counted(plan.new, unit, f"{unit}s"), *nonzero])
