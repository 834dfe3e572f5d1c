"""pi's slash commands. Each is a generator of effects (hosts/effects.py).

Only /remember and /dream ask the model; what the others show is for the person alone. pi lists the
commands at every start, so each imports what it needs only when it runs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from boundmem.errors import RefusedError
from boundmem.hosts.effects import Confirm, Invocation, Send, Show, SlashCommand, Steps, Wait, Warn, agreement
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted

if TYPE_CHECKING:
    from collections.abc import Generator

    from boundmem.curate.dream.run import Dream
    from boundmem.hosts.effects import Effect
    from boundmem.notes.notebook import Notebook

_AUTHOR = "pi"
_INDEXING_SECONDS = 5
_WHAT_STAYS = (
    "Stores, notes and checkpoints stay, and checkpoints quote a few sentences of each session. "
    "To erase a text everywhere: boundmem forget TEXT"
)
_NO_NOTES = "This project has no notes yet. Ask the agent to keep one, or run: boundmem note add NAME TEXT"


def remember(typed: Invocation) -> Steps:
    from boundmem.curate.remember.run import remember_prompt

    folder = typed.session.folder
    # An empty instruction or a secret is refused now, not when its turn comes.
    remember_prompt(folder, typed.text)
    yield from _get_agent(typed, "memory", instead="boundmem remember TEXT")
    yield Show(f"Asking the agent to remember: {preview(typed.text, 200)}")
    typed.session.capture(typed.text)
    if not (yield Send(remember_prompt(folder, typed.text))):
        yield Warn("The agent did not finish, so the instruction may not be saved. Type /remember again.")


def dream(typed: Invocation) -> Steps:
    from boundmem.curate.dream.run import session_dream
    from boundmem.hosts.tasks import dream_task

    session = typed.session
    yield from _get_agent(typed, "dream", instead="boundmem dream run")
    if task := dream_task(session, typed.text, session.prompt):
        yield Show("Asking the agent for a plan that tidies memory and learns from your messages.")
        if not (yield Send(task)):
            raise RefusedError(
                "The agent did not finish, so the dream did not complete. Nothing was changed."
            )
    plan = session_dream(session.folder, session.id)
    if not plan.items:
        plan.apply(_AUTHOR)
        yield Show(plan.summary)
        return
    if not typed.interactive and (typed.text or any(item.evidence for item in plan.items)):
        # The argument may say "only show it", and the person must judge a lesson by its evidence.
        yield Show(f"{plan.text}\nNothing was changed yet. To apply this plan: boundmem dream run")
        return
    # Where nobody can be asked, typing /dream counts as agreeing.
    if not typed.interactive:
        yield Show(plan.text)
    elif not (yield Confirm("Apply this dream?", plan.text)):
        if not (chosen := (yield from _item_by_item(plan))):
            plan.discard()
            yield Show("The plan is dropped. Nothing was changed.")
            return
        plan = chosen
    revision = plan.apply(_AUTHOR)
    yield Show(
        f"The dream is applied, and counts from the next session. To take it back: boundmem undo {revision}"
    )


def _item_by_item(plan: Dream) -> Generator[Effect, bool, Dream | None]:
    """Ask about each item. Return the plan with the chosen ones, or None to drop it."""
    total, chosen = len(plan.items), []
    if total == 1 and not plan.items[0].evidence:
        return None
    if not (yield Confirm("Choose item by item?", "No drops the plan.")):
        return None
    for position in range(total):
        if (yield Confirm(f"Apply item {position + 1} of {total}?", plan.item_text(position))):
            chosen.append(position)
    # Escape counts as no, so nothing is skipped for good without this question.
    question = f"Apply {len(chosen)} and skip {total - len(chosen)}?"
    if len(chosen) == total or (yield Confirm(question, "What you skip is not proposed again.")):
        return plan.only(chosen)
    return None


def review(typed: Invocation) -> Steps:
    from boundmem.hosts.review import review_steps

    yield from review_steps(typed, _AUTHOR)


def _get_agent(typed: Invocation, tool: str, instead: str) -> Steps:
    if tool not in typed.tools:
        raise RefusedError(f"This agent does not have boundmem's {tool} tool. In a shell, run: {instead}")
    if typed.busy:
        yield Show("Queued until the agent is free.")
    yield Wait()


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
    switch = f"off, as {why}" if (why := typed.session.why_not_captured) else "on"
    lines.append(f"Capture  {switch}; {turns} from {sessions} ({counts.bytes / 1e6:,.1f} MB)")
    yield Show("\n".join([*lines, *index_status(folder).lines()]))


def clear_turns(typed: Invocation) -> Steps:
    from boundmem.curate.dream.stages import erase_stages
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
    erase_stages(folder.home, turns={turn.id for turn in log})
    erased = log.clear()
    remove_index(folder.home)
    yield Show(f"Erased {counted(erased, 'captured turn', 'captured turns')}. {_WHAT_STAYS}")


def notes(typed: Invocation) -> Steps:
    from boundmem.notes.notebook import Notebook

    notebook = Notebook(typed.session.folder, _AUTHOR, typed.session.project)
    match typed.text.split(maxsplit=1):
        case []:
            yield Show(_index(notebook))
        case ["show"]:
            yield Show(f"{_index(notebook)}\nRead one with: /notes show <name>")
        case ["show", name]:
            yield Show(notebook.read(name).rstrip())
        case ["dir"]:
            yield Show(str(notebook.directory))
        case ["clear"] | ["clear", "--yes"]:
            yield from _clear_notes(notebook, typed)
        case _:
            raise RefusedError("Usage: /notes, /notes show [name], /notes dir or /notes clear [--yes]")


def _index(notebook: Notebook) -> str:
    from boundmem.notes.views import summaries

    return "\n".join(note.problem or note.line for note in summaries(notebook)) or _NO_NOTES


def _clear_notes(notebook: Notebook, typed: Invocation) -> Steps:
    if not (names := notebook.names("project")):
        yield Show("This project has no notes.")
        return
    if not typed.text.endswith("--yes"):
        question = f"Delete this project's {counted(len(names), 'note', 'notes')}?"
        yield from agreement(typed, question, "Topics, skills and the scratchpad stay.")
    yield Show(f"Deleted {counted(notebook.clear(), 'note', 'notes')}. To take that back: boundmem undo")


COMMANDS = (
    SlashCommand("remember", "Save an instruction in long-term memory", remember),
    SlashCommand("dream", "Tidy memory and learn from your messages; shows the plan first", dream),
    SlashCommand("memory-review", "Settle what needs you in memory: [ID CHOICE [TEXT]]", review),
    SlashCommand("memory", "Search memory and past conversations: [--all] <query>", search_memory),
    SlashCommand("memory-stats", "Show how full the stores are, and what is captured", stats),
    SlashCommand("memory-clear", "Erase the captured turns; asks first", clear_turns),
    SlashCommand("notes", "This project's notes: [show [name] | dir | clear]", notes),
)
