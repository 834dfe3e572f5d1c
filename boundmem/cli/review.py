"""`boundmem review`: what needs the person. In a terminal, it asks about each item in turn."""

import sys

from boundmem.cli.common import (
    AUTHOR,
    ask,
    command_parser,
    emit,
    emit_json,
    has_terminal,
    say,
    say_each,
    text_argument,
)
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.upkeep.review.item import Item
from boundmem.upkeep.review.listing import NOTHING, settle
from boundmem.upkeep.review.listing import review as gather

_HOW = "Settle one with: boundmem review ID --keep 1|2|both|none, or: boundmem review ID --edit TEXT"


def review(arguments: list[str]) -> None:
    description = "List what needs you, and settle it. `undo` takes that back."
    parser = command_parser("review", description, json=True)
    parser.add_argument("id", metavar="ID", nargs="?", help="one item; default: all")
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("--keep", type=str.lower, choices=["1", "2", "both", "none"], help="the text to keep")
    answer.add_argument("--edit", metavar="TEXT", help="a text to save in their place, or - for stdin")
    answer.add_argument("--list", action="store_true", help="only list, even in a terminal")
    options = parser.parse_args(arguments)
    settles = options.keep or options.edit is not None
    if settles and options.id is None:
        parser.error("name the item to settle by its ID; `boundmem review` lists them")
    folder = Folder.open()
    found = gather(folder)
    say_each(found.problems)
    items = found.items if options.id is None else (found.item(options.id),)
    if settles:
        say(settle(folder, items[0], AUTHOR, options.keep or "edit", text_argument(options.edit or "")))
        if options.json:
            emit_json({"success": True, "id": items[0].id})
    elif options.json:
        emit_json([_facts(item) for item in items])
    elif not items:
        say(NOTHING)
    elif has_terminal() and sys.stdout.isatty() and not options.list:
        _walk(folder, options.id and items[0].id)
    else:
        for item in items:
            _show(item)
            offered = " · ".join(f"{choice}: {label}" for choice, label in item.choices.items())
            emit(f"  {offered}\n", "dim")
        say(_HOW)


def _walk(folder: Folder, only: str | None) -> None:
    """Ask about each item. The list is gathered anew each time, as settling one can change others."""
    seen: set[str] = set()
    while items := [each for each in gather(folder).items if each.id not in seen and only in (None, each.id)]:
        item = items[0]
        _show(item)
        keys = {choice[0]: choice for choice in item.choices}
        offered = "  ".join(f"[{key}] {item.choices[choice]}" for key, choice in keys.items())
        while (key := ask(f"  {offered}  [s] skip  [q] quit:").lower()[:1]) not in (*keys, "s", "q", ""):
            pass
        if key == "q":
            return
        try:
            text = ask("  The new text (empty to skip):", at_end="") if key == "e" else ""
            if key in keys and (text or key != "e"):
                say(settle(folder, item, AUTHOR, keys[key], text))
        except BoundmemError as error:
            say(str(error))
        else:
            seen.add(item.id)
        emit("")


def _show(item: Item) -> None:
    emit(f"{item.id}  {item.title}", "bold")
    emit(item.text)


def _facts(item: Item) -> dict[str, object]:
    texts = [
        {"text": quote.text, "source": quote.source, "date": quote.date, "id": quote.id or None}
        for quote in item.quotes
    ]
    return {"id": item.id, "kind": item.kind, "title": item.title, "texts": texts, "choices": item.choices}
