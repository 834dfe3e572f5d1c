"""A bare `boundmem install`: connect and import what is on this machine, and show what is then known."""

import shutil
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from boundmem.cli.common import agrees, ask, confirm, emit, has_terminal, say, say_each
from boundmem.cli.connecting import InstallFlags, plan_connection
from boundmem.cli.imports import SOURCES, apply_import, counts, plan_import
from boundmem.cli.progress import Bars
from boundmem.curate.recent_work import recent_work
from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.hosts import HOSTS
from boundmem.hosts.claude_code import claude_mem
from boundmem.hosts.installers import installer, too_old
from boundmem.hosts.installing import InstallPlan, apply_plan, capture_note
from boundmem.hosts.transcripts import has_history
from boundmem.logs.foreign import shortened
from boundmem.logs.project import project_id
from boundmem.logs.said import project_name
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.sessions.story import title
from boundmem.notes.files import is_note
from boundmem.recall.index.catchup import no_progress
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted

_WIDTH = 78
_NOTHING_FOUND = (
    "Found no agent on this machine, and nothing to import. To connect one all the same: "
    f"boundmem install {'|'.join(HOSTS)}|mcp"
)


def set_up(flags: InstallFlags) -> int:
    folder = Folder.open()
    used = [host for host in HOSTS if has_history(host)]
    present = [host for host in HOSTS if host in used or shutil.which(HOSTS[host].program)]
    hosts = {host: offer for host in present if (offer := _connection_offer(host, folder, flags))}
    sources = {f"{host}-sessions": f"Import the past sessions of {HOSTS[host].title}" for host in used}
    sources |= {source: f"Import {SOURCES[source].holds}" for source in _other_memories(folder)}
    if connected := [HOSTS[host].title for host in present if host not in hosts]:
        emit(f"Connected already: {', '.join(connected)}")
    elif not (hosts or sources):
        raise RefusedError(_NOTHING_FOUND)
    chosen = _choose(hosts | sources, flags) if hosts or sources else []
    if flags.dry_run:
        return 0

    plans, failed = list[InstallPlan](), False
    for name in chosen:
        try:
            with storage_errors(f"set up {name}"):
                if name in hosts:
                    plans.append(_connect(name, folder, flags))
                else:
                    _import(name, folder)
        except BoundmemError as error:
            failed = True
            say(f"Failed: {(hosts | sources)[name]}. {error}")
    if plans:
        say("\nEach agent loads boundmem at its next start. To take it out: boundmem uninstall HOST")
        say_each(dict.fromkeys(approval for plan in plans for approval in plan.approvals), "Approved")
        say(capture_note(folder.home))
        say_each((step for plan in plans for step in plan.steps), "Left for you to do")
    _show_what_is_known(folder)
    return int(failed)


def _connection_offer(host: str, folder: Folder, flags: InstallFlags) -> str:
    """Describe what connecting would do. Return "" if the host is connected and has no problem."""
    installing, offer = installer(host, folder.home), f"Connect {HOSTS[host].title}"
    # Connecting will name the cause.
    with suppress(BoundmemError):
        if installing.is_installed() and not installing.problems():
            return ""
        if not flags.keep_host_memory and (theirs := installing.host_memory()):
            offer += f"; import {theirs.name} and switch it off"
    return offer


def _other_memories(folder: Folder) -> Iterator[str]:
    if claude_mem.has_history():
        yield "claude-mem"
    # The two pi-memory tools use one folder, so the first that can read it owns it.
    for rivals in (("pi-memory", "pi-memory-cc"), ("zero-mem",)):
        for source in rivals:
            with suppress(BoundmemError):
                if plan_import(source, folder, None, no_progress).new:
                    yield source
                break


def _choose(offers: dict[str, str], flags: InstallFlags) -> list[str]:
    emit("Found on this machine:", "bold")
    for offer in offers.values():
        emit(f"  {offer}")
    if flags.dry_run:
        say("Nothing was changed.")
        return []
    if flags.yes or not has_terminal():
        confirm("Do all of this?", flags.yes)
        return list(offers)
    answer = ask("Do all of this? [Y/n, or c to choose]").lower()
    if answer in ("", "y", "yes"):
        return list(offers)
    asked = offers if answer.startswith("c") else {}
    chosen = [name for name, offer in asked.items() if agrees(f"{offer}?", yes=False, default=True)]
    if not chosen:
        raise RefusedError("Nothing was changed.")
    return chosen


def _connect(host: str, folder: Folder, flags: InstallFlags) -> InstallPlan:
    plan = plan_connection(host, folder.home, flags._replace(yes=True))
    apply_plan(plan, folder.home)
    emit(f"Connected {HOSTS[host].title}", "green")
    say_each([*plan.warnings, *too_old(host)], "  Warning")
    return plan


def _import(source: str, folder: Folder) -> None:
    with Bars() as bars:
        plan = plan_import(source, folder, None, bars)
        if plan.preview:
            apply_import(plan, folder)
    emit(f"Imported {source}: {counts(plan, source)}", "green")
    say_each(shortened(plan.problems), "  Skipped")
    if not source.endswith("-sessions"):
        say(f"  {source} itself is left as it is. Switch it off, or your agent has two memories.")


def _show_what_is_known(folder: Folder) -> None:
    sessions = with_catalog(folder, Catalog.sessions)
    entries = [entry for state in folder.read_stores().values() for entry in state.entries]
    notes = [name for name in folder.names("projects/") if is_note(name)]
    kinds = (
        (sessions, "past session", "past sessions"),
        (entries, "entry", "entries"),
        (notes, "project note", "project notes"),
    )
    if not (known := [counted(len(found), one, many) for found, one, many in kinds if found]):
        emit("\nIt knows nothing yet. Tell your agent something worth keeping, then run: boundmem list")
        return
    emit(f"\nIt now knows {', '.join(known)}.", "bold")
    projects = dict.fromkeys([project_id(folder.home, folder.directory, "."), *(s.project for s in sessions)])
    work = ((project, line) for project in projects for line in recent_work(folder, project))
    if latest := next(work, None):
        emit(f"Your latest work on {project_name(latest[0] or '')}, {latest[1].label}:")
        for statement in latest[1].statements:
            emit(textwrap.fill(statement, _WIDTH, initial_indent="  ", subsequent_indent="    "))
        emit('Ask your agent there "where was I?", or try: boundmem sessions, boundmem search WORDS')
    elif sessions:
        emit(f"The latest: {with_catalog(folder, lambda catalog: title(catalog.opening(sessions[0])))}")
    else:
        emit(f"For one: {preview(entries[-1].text, 200) if entries else notes[0]}")
