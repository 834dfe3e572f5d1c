"""`boundmem note`: project notes, topics, skills, the scratchpad and the daily log."""

import argparse
import os
from collections.abc import Callable

from boundmem.cli.common import AUTHOR, command_parser, confirm, emit, emit_json, say, text_argument
from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.logs.project import project_id
from boundmem.notes.daily import logged_days, parse_day, read_log
from boundmem.notes.notebook import TYPES, Notebook
from boundmem.notes.scratchpad import read_items
from boundmem.notes.views import checklist, outcome, summaries
from boundmem.notes.writing import Written
from boundmem.store.snapshot import counted

Options = argparse.Namespace


def note(arguments: list[str]) -> None:
    options = _parser().parse_args(arguments or ["list"])
    folder = Folder.open()
    options.run(Notebook(folder, AUTHOR, project_id(folder.home, folder.directory, os.getcwd())), options)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser("note", "Keep notes. The working directory says which project they are about.")
    notes = parser.add_subparsers(required=True, metavar="ACTION")

    def action(
        group: "argparse._SubParsersAction[argparse.ArgumentParser]",
        usage: str,
        run: Callable[[Notebook, Options], None],
        purpose: str,
    ) -> argparse.ArgumentParser:
        name, *wanted = usage.split()
        made = group.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        made.set_defaults(run=run, json=False)
        for word in wanted:
            if word == "--type":
                made.add_argument(word, choices=TYPES, type=str.lower)
            elif word.startswith("--"):
                made.add_argument(word, action="store_true")
            else:
                bare = word.strip("[]")
                made.add_argument(bare.lower(), metavar=bare, nargs=None if bare == word else "?", default="")
        return made

    add = action(notes, "add NAME TEXT --type", _add, "save a note or a skill, or add a claim to a topic")
    add.add_argument("--description", default="", metavar="TEXT", help="the note's line in the index")
    add.add_argument("--replaces", default="", metavar="OLD", help="the claim that this one supersedes")
    action(notes, "append NAME TEXT --type", _append, "add to the end of a note")
    action(notes, "edit NAME OLD NEW --type", _edit, "swap a span inside a note")
    action(notes, "remove NAME [OLD] --type", _remove, "delete a note, or one span or claim of it")
    action(notes, "list --type --json", _list, "list this project's notes, the topics and the skills")
    action(notes, "show NAME --type --json", _show, "print a note")
    action(notes, "dir", _directory, "print the folder of this project's notes")
    action(notes, "clear --yes", _clear, "delete all of this project's notes")

    scratchpad = action(notes, "scratchpad", _items, "a checklist of open tasks").add_subparsers()
    action(scratchpad, "list --all --json", _items, "show the items of this project, or of all")
    action(scratchpad, "add TEXT", _add_item, "add an item")
    action(scratchpad, "done TEXT", _mark_item, "tick the item that holds TEXT").set_defaults(done=True)
    action(scratchpad, "undo TEXT", _mark_item, "open it again").set_defaults(done=False)
    action(scratchpad, "clear", _clear_items, "remove the items that are done")

    daily = action(notes, "daily", _days, "a log of each day").add_subparsers()
    action(daily, "list --json", _days, "show the days that have a log")
    action(daily, "append TEXT", _log, "add to today's log")
    action(daily, "read [DATE] --json", _read_log, "print a day's log, by default today's")
    return parser


def _add(notebook: Notebook, options: Options) -> None:
    text = text_argument(options.text)
    _report(notebook.save(options.name, text, options.type, options.description, options.replaces), "Saved")


def _append(notebook: Notebook, options: Options) -> None:
    _report(notebook.append(options.name, text_argument(options.text), options.type), "Added to")


def _edit(notebook: Notebook, options: Options) -> None:
    old, new = text_argument(options.old), text_argument(options.new)
    _report(notebook.edit(options.name, old, new, options.type), "Edited")


def _remove(notebook: Notebook, options: Options) -> None:
    written = notebook.remove(options.name, options.type, text_argument(options.old))
    _report(written, "Removed text from" if options.old else "Removed")


def _report(written: Written, done: str) -> None:
    say(outcome(written, done))
    if written.dropped:
        say("Dropped (`boundmem undo` brings it back):\n  " + written.dropped.replace("\n", "\n  "))
    for claim in written.superseded:
        say(f"Superseded: {claim}")


def _list(notebook: Notebook, options: Options) -> None:
    notes = summaries(notebook, options.type)
    if options.json:
        emit_json([{"name": n.name, "type": n.type, "description": " | ".join(n.gist)} for n in notes])
    elif notes:
        emit("\n".join(found.line for found in notes))
    else:
        say("There are no such notes here yet. Save one with: boundmem note add NAME TEXT")
    for found in notes:
        if found.problem and not found.name.endswith("/"):
            say(found.problem)
    if folders := [found.problem for found in notes if found.problem and found.name.endswith("/")]:
        raise StorageError("\n".join(folders))


def _show(notebook: Notebook, options: Options) -> None:
    name = notebook.find(options.name, options.type)
    if options.json:
        emit_json({"name": name, "text": notebook.read(name)})
    else:
        emit(notebook.read(name).removesuffix("\n"))


def _directory(notebook: Notebook, options: Options) -> None:
    emit(str(notebook.directory))


def _clear(notebook: Notebook, options: Options) -> None:
    if not (names := notebook.names("project")):
        return say("This project has no notes.")
    confirm(f"Delete {counted(len(names), 'note', 'notes')} in {notebook.directory}?", options.yes)
    return say(f"Deleted {counted(notebook.clear(), 'note', 'notes')}. `boundmem undo` takes that back.")


def _items(notebook: Notebook, options: Options) -> None:
    items = read_items(notebook.folder) if getattr(options, "all", False) else notebook.items()
    if options.json:
        emit_json([{"text": item.text, "done": item.done} for item in items])
    elif items:
        emit("\n".join(checklist(items)))
    else:
        say("The scratchpad has no item here.")


def _add_item(notebook: Notebook, options: Options) -> None:
    added = notebook.add_items(text_argument(options.text))
    say(f"Added {counted(len(added), 'item', 'items')}." if added else "Already open; nothing changed.")


def _mark_item(notebook: Notebook, options: Options) -> None:
    item = notebook.mark_item(text_argument(options.text), done=options.done)
    say(f"{'Done' if options.done else 'Open again'}: {item.text}")


def _clear_items(notebook: Notebook, options: Options) -> None:
    say("\n".join(f"Removed: {item.text}" for item in notebook.clear_items()) or "No item to clear.")


def _days(notebook: Notebook, options: Options) -> None:
    days = [str(day) for day in logged_days(notebook.folder)]
    if options.json:
        emit_json(days)
    elif days:
        emit("\n".join(days))
    else:
        say("There is no daily log yet.")


def _log(notebook: Notebook, options: Options) -> None:
    say(f"Added to {notebook.log(text_argument(options.text))}.")


def _read_log(notebook: Notebook, options: Options) -> None:
    day = parse_day(options.date)
    log = read_log(notebook.folder, day)
    if options.json:
        emit_json({"date": str(day), "text": log.text})
    elif log.pages:
        emit(log.text)
    elif not log.problems:
        say(f"There is no log for {day}.")
    if log.problems:
        raise StorageError("\n".join(log.problems))
