"""/memory, /memory-stats and /memory-clear. What they show is for the person; no model is asked."""

from boundmem.errors import RefusedError
from boundmem.hosts.effects import Invocation, Show, Steps, agreement
from boundmem.store.snapshot import counted

_INDEXING_SECONDS = 5
_WHAT_STAYS = (
    "Stores, notes and checkpoints stay, and checkpoints quote a few sentences of each session. "
    "To erase a text everywhere: boundmem forget TEXT"
)


def search_memory(typed: Invocation) -> Steps:
    from boundmem.recall.listing import listing
    from boundmem.recall.search import search

    query, everywhere = typed.without_flag("--all")
    if not query:
        raise RefusedError("Usage: /memory <query>, or /memory --all <query> to search every project.")
    project = None if everywhere else typed.session.project
    results = search(typed.session.folder, query, project=project, patience=_INDEXING_SECONDS)
    hint = "" if results.hits or everywhere else " /memory --all <query> searches every project."
    yield Show(listing(results) + hint)


def stats(typed: Invocation) -> Steps:
    from boundmem.logs.turns import TurnLog
    from boundmem.recall.maintenance import index_status

    folder = typed.session.folder
    lines = [
        f"{store.title():<8} "
        + (state.problem or f"{state.usage}, {counted(len(state.entries), 'entry', 'entries')}")
        for store, state in folder.read_stores().items()
    ]
    counts = TurnLog(folder.home, folder.config.capture).counts()
    turns, sessions = counted(counts.turns, "turn", "turns"), counted(counts.sessions, "session", "sessions")
    switch = "on" if folder.config.capture.enabled else "off"
    lines.append(f"Capture  {switch}; {turns} from {sessions} ({counts.bytes / 1e6:,.1f} MB)")
    yield Show("\n".join([*lines, *index_status(folder).lines()]))


def clear(typed: Invocation) -> Steps:
    from boundmem.disk.sqlite import remove_index
    from boundmem.logs.turns import TurnLog

    rest, agreed = typed.without_flag("--yes")
    if rest:
        raise RefusedError("Usage: /memory-clear [--yes]. To erase one thing: boundmem forget TEXT")
    folder = typed.session.folder
    log = TurnLog(folder.home, folder.config.capture)
    question = f"Erase {counted(log.counts().turns, 'captured turn', 'captured turns')}, of all projects?"
    if not agreed:
        yield from agreement(typed, question, f"This cannot be undone. {_WHAT_STAYS}")
    erased = log.clear()
    remove_index(folder.home)
    yield Show(f"Erased {counted(erased, 'captured turn', 'captured turns')}. {_WHAT_STAYS}")
