"""`boundmem dream`: see whether a dream is due, preview its plan, apply it, clear what failed."""

import argparse

from boundmem.cli.common import (
    AUTHOR,
    ask,
    command_parser,
    confirm,
    emit,
    emit_diff,
    emit_json,
    has_terminal,
    say,
    say_each,
)
from boundmem.curate.dream.advice import why_due
from boundmem.curate.dream.health import findings
from boundmem.curate.dream.messages import start_of
from boundmem.curate.dream.plan import Evidence
from boundmem.curate.dream.replica import read_replica
from boundmem.curate.dream.run import Dream, next_dream, where_rules_go
from boundmem.curate.dream.schedule import last_dream
from boundmem.curate.dream.stages import remove_stages
from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import counted

_DESCRIPTION = (
    "Tidy memory: promote lasting instructions to rules, merge overlaps, archive what is stale. "
    "With a model, also learn from your messages since the last dream. "
    "status says whether it is due, preview shows the plan, run applies it, cleanup removes staged plans."
)


def dream(arguments: list[str]) -> None:
    actions = {"status": _status, "preview": _preview, "run": _run, "cleanup": _cleanup}
    parser = command_parser("dream", _DESCRIPTION, json=True, yes=True)
    parser.add_argument("action", nargs="?", choices=actions, default="status", help="default: status")
    parser.add_argument(
        "--skip", type=int, action="append", default=[], metavar="N", help="skip item N of the plan, for good"
    )
    parser.add_argument("--since", metavar="DATE", help="read all your messages from DATE on, as 2026-03-01")
    options = parser.parse_args(arguments)
    actions[options.action](Folder.open(), options)


def _status(folder: Folder, options: argparse.Namespace) -> None:
    states, last, warnings = folder.read_stores(), last_dream(folder).at, findings(folder)
    due = why_due(folder)
    try:
        destination = read_replica(folder, folder.read_text).destination
        where = where_rules_go(folder, destination)
    except BoundmemError:
        # The warnings say why.
        destination, where = None, "Rules cannot be promoted now."
    if options.json:
        emit_json(
            {
                "last_dream_at": last and last.isoformat(),
                "recommended": due is not None,
                "reason": due and due.reason,
                "block": destination and str(destination),
                "warnings": warnings,
            }
        )
        return
    emit(f"Last dream: {f'{last.astimezone():%Y-%m-%d %H:%M}' if last else 'never'}")
    emit(f"A dream is recommended: {due.reason}. Next: {due.command}" if due else "No dream is due.")
    emit(f"{where}\nRULES.md: {states['rules'].usage}")
    say_each(warnings, "Warning")


def _preview(folder: Folder, options: argparse.Namespace) -> None:
    planned = _planned(folder, options)
    if options.json:
        emit_json(_facts(planned))
        return
    _show(planned)
    if planned.items:
        say("Nothing was changed. Apply it with: boundmem dream run")


def _run(folder: Folder, options: argparse.Namespace) -> None:
    planned = _planned(folder, options)
    if not options.json:
        _show(planned)
    elif not options.yes:
        say(planned.text)
    if planned.items and not options.yes:
        planned = _agreed(planned)
    facts = _facts(planned)
    revision = planned.apply(AUTHOR)
    if options.json:
        emit_json({**facts, "revision": revision})
    if planned.items:
        say(f"Applied as revision {revision}. New sessions get it; `boundmem undo` takes it back.")


def _agreed(planned: Dream) -> Dream:
    """Ask, and return the plan with only the items that the person agrees to."""
    if not has_terminal():
        confirm("Apply this plan?", yes=False)
    answer = _answer("Apply this plan? [y/N] (or i, to choose item by item)")
    if answer == "y":
        return planned
    if answer != "i":
        raise RefusedError("Nothing was changed.")
    chosen = []
    for position in range(len(planned.items)):
        say(f"\n{position + 1}. {planned.item_text(position)}")
        answer = ""
        while answer not in ("y", "s", "q"):
            answer = _answer("y applies it, s skips it for good, q leaves all as it is. [y/s/q]")
        if answer == "q":
            raise RefusedError("Nothing was changed.")
        chosen += [position] * (answer == "y")
    return planned.only(chosen)


def _answer(question: str) -> str:
    """Ask for a key. The whole word counts as its key."""
    word = ask(question).lower()
    return word[:1] if word in ("yes", "skip", "quit") else word


def _cleanup(folder: Folder, options: argparse.Namespace) -> None:
    removed = remove_stages(folder.home)
    if options.json:
        emit_json({"removed": removed})
    say(f"Removed {counted(removed, 'stage', 'stages')}. Memory is unchanged.")


def _planned(folder: Folder, options: argparse.Namespace) -> Dream:
    since, skipped = start_of(options.since) if options.since else None, options.skip
    whole = next_dream(folder, since, say)
    if whole.staged and whole.items:
        say("A model proposed this plan. `boundmem dream cleanup` discards it.")
    numbers = range(1, len(whole.items) + 1)
    if unknown := [number for number in skipped if number not in numbers]:
        raise RefusedError(f"The plan has no item {unknown[0]}. `boundmem dream preview` numbers them.")
    return whole.only([number - 1 for number in numbers if number not in skipped])


def _show(planned: Dream) -> None:
    emit(planned.summary)
    for change in planned.changes:
        emit("")
        emit_diff(change.name, change.before, change.after)


def _facts(planned: Dream) -> dict[str, object]:
    items = [
        {"kind": item.kind, "title": item.title, "evidence": list(map(_evidence, item.evidence))}
        for item in planned.items
    ]
    repeated = [
        {"text": one.text, "times": one.times, "last": one.last.isoformat()} for one in planned.repeated
    ]
    return {"items": items, "frees": planned.frees, "diff": planned.diff, "repeated": repeated}


def _evidence(each: Evidence) -> dict[str, str]:
    return {"turn": each.turn, "at": each.at.isoformat(), "kind": each.kind, "quote": each.quote}
