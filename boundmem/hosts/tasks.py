"""The text that an agent gets for one of our commands, in a host where boundmem cannot ask the person."""

from boundmem.curate.dream.briefs import dream_prompt
from boundmem.curate.prompts import as_data
from boundmem.curate.remember.run import remember_prompt
from boundmem.errors import BoundmemError
from boundmem.logs.injected import injected
from boundmem.session import Session
from boundmem.store.screen import defused


def command_task(session: Session, name: str, argument: str, author: str = "", sigil: str = "/") -> str:
    """Return the command's task. After a refusal, the task is to pass that on to the user."""
    argument = argument.strip()
    if name == "memory-review":
        from boundmem.hosts.review import review_task

        return review_task(session, author, argument, sigil + name)
    try:
        if name == "remember":
            return remember_prompt(session.folder, argument)
        if task := dream_task(session, argument):
            closing = "Then tell the user to review and apply the plan with `boundmem dream run`."
            return f"{task}\n{injected(closing)}"
        problem = "Memory holds no entries and no messages yet, so there is nothing for a dream to do."
    except BoundmemError as refusal:
        problem = defused(str(refusal))
    return injected(f"/{name} did not start. Call no tool, and tell the user: {problem}")


def dream_task(session: Session, wish: str, frozen_prompt: str = "") -> str:
    """Start a dream. Returns "" if there is no entry and no message to judge."""
    task = dream_prompt(session.folder, session.id, frozen_prompt)
    if not (task and wish):
        return task
    return f"{task}\n{injected('The user asks this of the dream: ' + as_data(defused(wish)))}"
