"""The `memory_status` tool: how full memory is now, and what needs attention.

A part that cannot be read reports its error, and the others still report.
"""

from collections.abc import Callable

from boundmem.claims.lookup import update_graph
from boundmem.curate.checkpoints.problems import last_problem
from boundmem.curate.dream.schedule import last_dream
from boundmem.disk.sqlite import remove_index
from boundmem.errors import BoundmemError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.folder.pending import pending_log
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.notes.index import erase_listings
from boundmem.notes.names import SKILLS, TOPICS
from boundmem.notes.recency import newest_notes
from boundmem.recall.index.catchup import catch_up_later
from boundmem.recall.maintenance import index_status
from boundmem.store.screen import defused
from boundmem.store.snapshot import snapshot
from boundmem.tools.call import Arguments, Caller, Result

DEFINITION = {
    "name": "memory_status",
    "description": "Live usage and health of memory. rebuild remakes the indexes.",
    "parameters": {"type": "object", "properties": {"rebuild": {"type": "boolean"}}},
}
_PATIENCE_SECONDS = 5


def run(caller: Caller, arguments: Arguments) -> Result:
    folder = caller.folder
    rebuilt = _rebuild(folder) if arguments.flag("rebuild") else {}
    states = folder.read_stores().values()
    parts = {"sessions": _sessions, "topics": _topics, "search": _search, "graph": _graph, "dream": _dream}
    return {
        "success": True,
        **rebuilt,
        "stores": {each.store: {"usage": each.usage, "entry_count": len(each.entries)} for each in states},
        "pending": len(list(pending_log(folder.home))),
        **{name: _attempt(part, folder) for name, part in parts.items()},
        "warnings": [defused(warning) for warning in snapshot(states).warnings],
    }


def _attempt(part: Callable[[Folder], Result], folder: Folder) -> Result:
    try:
        with storage_errors("read the status"):
            return part(folder)
    except BoundmemError as error:
        return {"error": defused(str(error))}


def _rebuild(folder: Folder) -> Result:
    """Delete the indexes. Reading their status builds them again."""
    erase_listings(folder.home)
    remove_index(folder.home)
    if not index_status(folder).current or folder.config.recall.mode != "keyword":
        catch_up_later(folder)
    return {"rebuilt": True}


def _sessions(folder: Folder) -> Result:
    made = [(checkpoint.session, checkpoint.at) for checkpoint in Checkpoints(folder.home)]
    return {
        "checkpointed": len({session for session, _ in made}),
        "checkpoints": len(made),
        "last": max(at for _, at in made).isoformat(timespec="seconds") if made else None,
        "waiting": Due(folder.home).count(),
        "extractor": "model" if folder.config.model else "rules",
        **({"error": defused(problem)} if (problem := last_problem(folder.home)) else {}),
    }


def _topics(folder: Folder) -> Result:
    return {area: newest_notes(folder.directory, (area,)).total for area in (TOPICS, SKILLS)}


def _search(folder: Folder) -> Result:
    status = index_status(folder)
    notices = {"notices": list(map(defused, status.notices[:5]))} if status.notices else {}
    return {"mode": status.mode, "holds": status.counts, "current": status.current, **notices}


def _graph(folder: Folder) -> Result:
    entities, claims = update_graph(folder, _PATIENCE_SECONDS)
    return {"entities": entities, "claims": claims}


def _dream(folder: Folder) -> Result:
    at = last_dream(folder).at
    # The key stays for programs that read it. Only the person is advised to dream.
    return {"last": at and at.isoformat(timespec="seconds"), "advice": None}
