"""`boundmem note`: project notes, topics, skills, the scratchpad and the daily log."""

import argparse
import os

from boundmem.cli.common import AUTHOR, command_parser, confirm, emit, emit_json, say, say_each, text_argument
from boundmem.cli.parser import Parser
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
    notebook = Notebook(folder, AUTHOR, project_id(folder.home, folder.directory, os.getcwd()))
    {"scratchpad": _scratchpad, "daily": _daily}.get(options.action, _notes)(notebook, options)


def _parser() -> Parser:
    parser = command_parser("note", "Keep notes. The working directory says which project they are about.")
    parser.set_defaults(json=False, all=False)
    notes = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    add = _action(notes, "add NAME TEXT --type", "save a note or a skill, or add a claim to a topic")
    add.add_argument("--description", default="", metavar="TEXT", help="the note's line in the index")
    add.add_argument("--replaces", default="", metavar="OLD", help="the claim that this one supersedes")
    _action(notes, "append NAME TEXT --type", "add to the end of a note")
    _action(notes, "edit NAME OLD NEW --type", "swap a span inside a note")
    _action(notes, "remove NAME [OLD] --type", "delete a note, or one span or claim of it")
    _action(notes, "list --type --json", "list this project's notes, the topics and the skills")
    _action(notes, "show NAME --type --json", "print a note")
    _action(notes, "dir", "print the folder of this project's notes")
    _action(notes, "clear --yes", "delete all of this project's notes")

    scratchpad = _action(notes, "scratchpad", "a checklist of open tasks").add_subparsers(dest="step")
    _action(scratchpad, "list --all --json", "show the items of this project, or of all")
    _action(scratchpad, "add TEXT", "add an item")
    _action(scratchpad, "done TEXT", "tick the item that holds TEXT")
    _action(scratchpad, "undo TEXT", "open it again")
    _action(scratchpad, "clear", "remove the items that are done")

    daily = _action(notes, "daily", "a log of each day").add_subparsers(dest="step")
    _action(daily, "list --json", "show the days that have a log")
    _action(daily, "append TEXT", "add to today's log")
    _action(daily, "read [DATE] --json", "print a day's log, by default today's")
    return parser


def _action(group: "argparse._SubParsersAction[Parser]", usage: str, purpose: str) -> Parser:
    """Add a subcommand with the arguments that its usage line names."""
    name, *words = usage.split()
    parser = group.add_parser(name, help=purpose, description=purpose)
    for word in words:
        if word == "--type":
            parser.add_argument(word, choices=TYPES, type=str.lower)
        elif word.startswith("--"):
            parser.flag(word)
        else:
            bare = word.strip("[]")
            parser.add_argument(bare.lower(), metavar=bare, nargs=None if bare == word else "?", default="")
    return parser


def _notes(notebook: Notebook, options: Options) -> None:
    match options.action:
        case "add":
            text = text_argument(options.text)
            written = notebook.save(options.name, text, options.type, options.description, options.replaces)
            _report(written, "Saved")
        case "append":
            _report(notebook.append(options.name, text_argument(options.text), options.type), "Added to")
        case "edit":
            old, new = text_argument(options.old), text_argument(options.new)
            _report(notebook.edit(options.name, old, new, options.type), "Edited")
        case "remove":
            written = notebook.remove(options.name, options.type, text_argument(options.old))
            _report(written, "Removed text from" if options.old else "Removed")
        case "list":
            _list(notebook, options)
        case "show":
            text = notebook.read(name := notebook.find(options.name, options.type))
            _print(options, {"name": name, "text": text}, [text.removesuffix("\n")])
        case "dir":
            emit(str(notebook.directory))
        case "clear" if names := notebook.names("project"):
            confirm(f"Delete {counted(len(names), 'note', 'notes')} in {notebook.directory}?", options.yes)
            say(f"Deleted {counted(notebook.clear(), 'note', 'notes')}. `boundmem undo` takes that back.")
        case "clear":
            say("This project has no notes.")


def _report(written: Written, done: str) -> None:
    say(outcome(written, done))
    if written.dropped:
        say("Dropped (`boundmem undo` brings it back):\n  " + written.dropped.replace("\n", "\n  "))
    say_each(written.superseded, "Superseded")


def _list(notebook: Notebook, options: Options) -> None:
    notes = summaries(notebook, options.type)
    facts = [{"name": n.name, "type": n.type, "description": " | ".join(n.gist)} for n in notes]
    none = "There are no such notes here yet. Save one with: boundmem note add NAME TEXT"
    _print(options, facts, [found.line for found in notes], none)
    say_each(found.problem for found in notes if found.problem and not found.name.endswith("/"))
    if folders := [found.problem for found in notes if found.problem and found.name.endswith("/")]:
        raise StorageError("\n".join(folders))


def _scratchpad(notebook: Notebook, options: Options) -> None:
    match options.step:
        case "add":
            added = notebook.add_items(text_argument(options.text))
            say(
                f"Added {counted(len(added), 'item', 'items')}."
                if added
                else "Already open; nothing changed."
            )
        case "done" | "undo":
            item = notebook.mark_item(text_argument(options.text), done=options.step == "done")
            say(f"{'Done' if options.step == 'done' else 'Open again'}: {item.text}")
        case "clear":
            say("\n".join(f"Removed: {item.text}" for item in notebook.clear_items()) or "No item to clear.")
        case _:
            items = read_items(notebook.folder) if options.all else notebook.items()
            facts = [{"text": item.text, "done": item.done} for item in items]
            _print(options, facts, [*checklist(items)], "The scratchpad has no item here.")


def _daily(notebook: Notebook, options: Options) -> None:
    match options.step:
        case "append":
            say(f"Added to {notebook.log(text_argument(options.text))}.")
        case "read":
            log = read_log(notebook.folder, day := parse_day(options.date))
            none = "" if log.problems else f"There is no log for {day}."
            _print(options, {"date": str(day), "text": log.text}, [log.text] if log.pages else [], none)
            if log.problems:
                raise StorageError("\n".join(log.problems))
        case _:
            days = [str(day) for day in logged_days(notebook.folder)]
            _print(options, days, days, "There is no daily log yet.")


def _print(options: Options, facts: object, lines: list[str], if_none: str = "") -> None:
    if options.json:
        emit_json(facts)
    elif lines:
        emit("\n".join(lines))
    elif if_none:
        say(if_none)
