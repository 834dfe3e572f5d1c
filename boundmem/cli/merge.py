"""`boundmem merge`: show what a merge would do, ask, and do it."""

from collections.abc import Sequence

from boundmem.cli.common import (
    AUTHOR,
    Style,
    command_parser,
    confirm,
    emit,
    emit_diff,
    emit_json,
    say,
    say_each,
)
from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_OF_FILE
from boundmem.store.snapshot import counted
from boundmem.upkeep.merge import Choices, FileMerge, MergePlan, apply_merge, plan_merge

_MARKS: dict[str, tuple[str, Style]] = {
    "keep": ("+", "green"),
    "archive": (">", "yellow"),
    "drop": ("-", "red"),
}


def merge(arguments: list[str]) -> int:
    description = "Merge conflict copies and git conflicts, and bring back vanished entries."
    parser = command_parser("merge", description, json=True, yes=True)
    parser.add_argument("files", metavar="FILE", nargs="*", help="also merge a file such as 'MEMORY 2.md'")
    parser.flag("--dry-run", "only show what would change")
    for flag, meaning in [
        ("--drop", "leave an entry out for good; 'vanished' stands for all that vanished"),
        ("--keep", "keep an entry that a device removed"),
    ]:
        parser.add_argument(flag, metavar="ID", nargs="+", action="extend", default=[], help=meaning)
    options = parser.parse_args(arguments)
    folder = Folder.open()
    plan = plan_merge(folder, Choices(tuple(options.files), frozenset(options.keep), frozenset(options.drop)))
    if options.json:
        emit_json(_facts(plan))
    else:
        _print(plan.files)
    say_each(plan.problems, "Not merged")
    for name in plan.doubtful:
        say(f"{name} may be your own file, so it is merged only if you name it.")
    if not plan.files:
        say("Nothing to merge.")
    elif not options.dry_run:
        revives = any(item.origin == "vanished" and item.outcome != "drop" for item in plan.items)
        if revives and not options.yes:
            say("If you deleted an entry on purpose, say so with --drop ID, or --drop vanished for all.")
        confirm("Merge?", options.yes)
        if revision := apply_merge(folder, AUTHOR, plan):
            say(f"Merged.{overflow_note(plan.files)} To take this back: boundmem undo {revision.number}")
    return int(bool(plan.problems))


def _print(files: Sequence[FileMerge]) -> None:
    for file in files:
        if file.name in STORE_OF_FILE or file.after == file.before:
            emit(f"  {file.name}", "bold")
        else:
            emit_diff(file.name, file.before, file.after)
        for item in file.items:
            sign, style = _MARKS[item.outcome]
            text = item.entry.text.replace("\n", "\n" + " " * 14)
            emit(f"  {sign} {item.entry.id}  {text}  ({item.reason})", style)
        if file.had_markers:
            emit("    git's conflict markers are taken out", "dim")
        for copy in file.copies:
            emit(f"    {copy} moves to the history", "dim")


def overflow_note(files: Sequence[FileMerge]) -> str:
    count = sum(item.outcome == "archive" for file in files for item in file.items)
    return f" {counted(count)} did not fit the cap and went to the archive." if count else ""


def _facts(plan: MergePlan) -> dict[str, object]:
    files = []
    for file in plan.files:
        entries = [
            {"id": item.entry.id, "text": item.entry.text, "origin": item.origin, "outcome": item.outcome}
            for item in file.items
        ]
        files.append(
            {"file": file.name, "copies": file.copies, "markers": file.had_markers, "entries": entries}
        )
    return {"files": files, "problems": plan.problems, "doubtful": plan.doubtful}
