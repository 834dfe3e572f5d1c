"""The `memory_note` tool. Every result has passed the screen and is bounded, however large the note."""

from collections.abc import Iterable

from boundmem.errors import RefusedError, StorageError
from boundmem.notes.daily import logged_days, parse_day, read_log
from boundmem.notes.files import MAX_LINE_CHARS
from boundmem.notes.names import SCRATCHPAD
from boundmem.notes.notebook import TYPES, Notebook, Type
from boundmem.notes.views import checklist, each_summary, outcome
from boundmem.notes.writing import Written
from boundmem.store.screen import defused, preview
from boundmem.tools.call import Arguments, Caller, Result

PAGE_CHARS = 8000
_MAX_PAGE = 10_000
_ROW_CHARS = MAX_LINE_CHARS + len("[ ] ")
_ACTIONS = ("add", "append", "edit", "remove", "read", "list", "done", "undo", "clear")
_SYNONYMS = {
    "save": "add", "write": "add", "create": "add", "update": "add", "replace": "add", "delete": "remove",
    "show": "read", "get": "read", "clear_done": "clear",
}  # fmt: skip
_TYPES = (*TYPES, "daily", "scratchpad")
_CONTENT = ("content", "new_text", "text")

DEFINITION = {
    "name": "memory_note",
    "description": (
        "Uncapped notes, by name. The first four types belong to this project: add overwrites, edit swaps "
        "old_text for content; description is the index line. topic (name like people/ana): add a claim; "
        "old_text picks one it supersedes. skill: reusable steps. daily: append; read by date. scratchpad: "
        "open tasks; add, done, undo by content; clear drops done ones."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": list(_ACTIONS)},
            "type": {"type": "string", "enum": list(_TYPES)},
            "name": {"type": "string"},
            "content": {"type": "string"},
            "description": {"type": "string"},
            "old_text": {"type": "string"},
            "page": {"type": "integer"},
        },
    },
}


def run(caller: Caller, arguments: Arguments) -> Result:
    notebook = Notebook(
        caller.folder, caller.author, caller.project, caller.session, lambda: _session_page(caller)
    )
    action = _SYNONYMS.get(arguments.text("action").strip().lower()) or arguments.choice("action", _ACTIONS)
    given = arguments.choice("type", _TYPES) if arguments.has("type") else _implied_type(action, arguments)
    if given == "scratchpad":
        result = _scratchpad(notebook, action, arguments)
    elif given == "daily":
        result = _daily(notebook, action, arguments)
    else:
        result = _note(notebook, action, next((type for type in TYPES if type == given), None), arguments)
    return {"success": True, **result}


def _session_page(caller: Caller) -> str:
    if not (caller.session and caller.folder.config.capture.sync):
        return ""
    from boundmem.logs.sessions.publishing import page_to_link

    return page_to_link(caller.folder, caller.session, caller.project)


def _implied_type(action: str, arguments: Arguments) -> str | None:
    name = arguments.text("name").lower().removesuffix(".md")
    is_meant = name == "scratchpad" or action in ("done", "undo") or (action == "clear" and not name)
    return "scratchpad" if is_meant else None


def _note(notebook: Notebook, action: str, type: Type | None, arguments: Arguments) -> Result:
    name = arguments.text("name", "title", "file")
    content, old = arguments.text(*_CONTENT), arguments.text("old_text")
    if action == "list":
        return _paged("notes", (note.line for note in each_summary(notebook, type)), arguments)
    if action == "read":
        from boundmem.claims.lookup import record_reading

        found = notebook.find(name, type)
        record_reading(notebook.folder, found)
        return {"name": defused(found), **_paged_text(notebook.read(found), arguments)}
    if action == "remove":
        return _written(notebook.remove(name, type, old), "Removed text from" if old else "Removed")
    if action == "append":
        return _written(notebook.append(name, content, type), "Added to")
    if action == "edit":
        return _written(notebook.edit(name, old, content, type), "Edited")
    if action == "add":
        return _written(notebook.save(name, content, type, arguments.text("description"), old), "Saved")
    raise RefusedError(f"{action} is for type scratchpad. For a note use add, append, edit, remove or read.")


def _scratchpad(notebook: Notebook, action: str, arguments: Arguments) -> Result:
    text = arguments.text(*_CONTENT) or arguments.text("old_text", "name")
    if action in ("read", "list"):
        items = sorted(notebook.items(), key=lambda item: item.done)
        return _paged("items", checklist(items), arguments)
    if action in ("add", "append"):
        message = f"Added to {SCRATCHPAD}." if notebook.add_items(text) else "Already open; nothing changed."
        return {"done": True, "message": message}
    if action in ("done", "undo"):
        item = notebook.mark_item(text, done=action == "done")
        state = "Done" if action == "done" else "Open again"
        return {"done": True, "message": f"{state}: {preview(defused(item.text), 200)}"}
    if action == "edit":
        raise RefusedError("A scratchpad item is not edited. Remove it, and add the new one.")
    cleared = notebook.clear_items(text if action == "remove" else None)
    dropped = _dropped("dropped", "\n".join(checklist(cleared)))
    return {"done": True, "message": f"Items removed: {len(cleared)}.", **dropped}


def _daily(notebook: Notebook, action: str, arguments: Arguments) -> Result:
    if action in ("add", "append"):
        return {"done": True, "message": f"Added to {notebook.log(arguments.text(*_CONTENT))}."}
    if action == "list":
        return _paged("days", [str(day) for day in logged_days(notebook.folder)], arguments)
    if action != "read":
        raise RefusedError("A daily log only grows. Use append, read or list.")
    day = parse_day(arguments.text("name", "date"))
    log = read_log(notebook.folder, day)
    if log.problems and not log.pages:
        raise StorageError(log.problems[0])
    warning = {"warning": defused(log.problems[0])} if log.problems else {}
    return {"name": str(day), **_paged_text(log.text, arguments), **warning}


def _written(written: Written, done: str) -> Result:
    return {
        "done": True,
        "name": defused(written.name),
        "message": defused(outcome(written, done)),
        **_dropped("dropped", written.dropped),
        **_dropped("superseded", "\n".join(written.superseded)),
    }


def _dropped(key: str, text: str) -> Result:
    text = defused(text)
    if len(text) > PAGE_CHARS:
        text = f"{text[:PAGE_CHARS]}\n[{len(text) - PAGE_CHARS:,} more characters; the history has them]"
    return {key: text} if text else {}


def _paged_text(text: str, arguments: Arguments) -> Result:
    # Screened whole, so that no secret is cut in two and passes.
    text, page = defused(text), arguments.integer("page", 1, _MAX_PAGE)
    more = {"next_page": page + 1} if len(text) > page * PAGE_CHARS else {}
    return {"text": text[(page - 1) * PAGE_CHARS : page * PAGE_CHARS], **more}


def _paged(key: str, rows: Iterable[str], arguments: Arguments) -> Result:
    """Return one page of rows. Later rows are not consumed, so their notes are not read."""
    page, used = arguments.integer("page", 1, _MAX_PAGE), 0
    shown: list[str] = []
    for row in (preview(defused(row), _ROW_CHARS) for row in rows):
        if used >= page * PAGE_CHARS:
            return {key: shown, "next_page": page + 1}
        if used >= (page - 1) * PAGE_CHARS:
            shown.append(row)
        used += len(row) + len('"", ')
    return {key: shown}
