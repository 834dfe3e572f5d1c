"""Connecting one host at the command line: import its own memory, apply the plan and report it."""

from dataclasses import replace
from typing import NamedTuple

from boundmem.cli.common import agrees, emit, say, say_each
from boundmem.errors import BoundmemError
from boundmem.hosts import HOSTS
from boundmem.hosts.installers import installer
from boundmem.hosts.installing import InstallPlan, apply_plan
from boundmem.hosts.settings.installer import HostMemory
from boundmem.places import Home


class InstallFlags(NamedTuple):
    yes: bool
    dry_run: bool
    keep_host_memory: bool


def plan_connection(host: str, home: Home, options: InstallFlags) -> InstallPlan:
    """Plan the install. Where the host has a memory of its own, import that first, or leave it on."""
    installing = installer(host, home)
    # Planned first, so that settings that cannot be edited stop the import too.
    plan, theirs = installing.plan_install(), installing.host_memory()
    if (installing.HAS_MEMORY and options.keep_host_memory) or (theirs and not _take_over(theirs, options)):
        installing.keep_host_memory = True
        note = f"{HOSTS[host].title} keeps its own memory, and nothing of it was imported."
    elif theirs:
        note = f"{theirs.name} is switched off. Its files stay, and uninstalling switches it on again."
    else:
        return plan
    # The host may have written its settings while the person was being asked.
    plan = installing.plan_install()
    return replace(plan, notes=[note, *plan.notes])


def _take_over(theirs: HostMemory, options: InstallFlags) -> bool:
    """Import the host's own memory. True if it may now be switched off."""
    from boundmem.folder.folder import Folder
    from boundmem.logs.foreign import shortened
    from boundmem.recall.index.catchup import catch_up_later
    from boundmem.store.snapshot import counted

    try:
        folder = Folder.open()
        plan = theirs.plan_import(folder)
        new = plan.new if plan else 0
        items = counted(new, "new item", "new items")
        say_each(shortened(plan.problems if plan else ()), "Cannot be imported")
        if plan and plan.problems and not (new or plan.already_here or plan.forgotten):
            return False
        if options.dry_run:
            emit(f"Would import {theirs.name} ({items}) and switch it off")
            return True
        if not agrees(f"Import {theirs.name} ({items}) and switch it off?", options.yes, default=True):
            return False
        if plan and plan.preview:
            plan.apply()
            catch_up_later(folder)
            emit(f"Imported {theirs.name} from {plan.path}: {items}")
    except BoundmemError as error:
        say(f"Warning: {theirs.name} could not be imported. {error}")
        return False
    return True


def carry_out(plan: InstallPlan, home: Home, dry_run: bool) -> None:
    backups = [] if dry_run else apply_plan(plan, home)
    for change in plan.changes:
        emit(f"Would {change.verb} {change.path}" if dry_run else f"{change.verb.title()}d {change.path}")
    if not plan.changes:
        say("Nothing to change.")
    if backups:
        say(f"The earlier files are kept in {backups[0].parent}")
    say_each(plan.approvals, "Would approve" if dry_run else "Approved")
    say_each(() if dry_run else plan.notes)
    say_each(plan.warnings, "Warning")
    say_each(plan.steps, "Left for you to do")
