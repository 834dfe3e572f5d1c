"""Whether a dream would do something, and telling the person so. A model is never told.

One is due if a store is over its cap; or, a week or more after the last, if a store is 70% full, many
messages have not been read, or plain rules have a plan. None is due on a device that has just joined.
Hooks import this file, so it imports the planning only once the cheap checks have passed.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from boundmem import places
from boundmem.curate.dream.schedule import SOURCES, first_to_ask, has_just_joined, last_dream
from boundmem.disk.atomic import overwrite, read_if_present
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_FILES, Entry
from boundmem.store.snapshot import counted, is_filling_up

MANY_MESSAGES = 100
_RESTED = timedelta(days=7)
_CATCH_UP_SECONDS = 0.2


@dataclass(frozen=True)
class Advice:
    reason: str
    # The command that starts the dream.
    command: str


def why_due(folder: Folder) -> Advice | None:
    now, last, states = datetime.now(UTC), last_dream(folder).at, folder.read_stores()
    stores = [states[store] for store in SOURCES]
    reasons = [f"{STORE_FILES[state.store]} is over its cap" for state in stores if state.size > state.cap]
    if (not reasons and last and now - last < _RESTED) or has_just_joined(folder):
        return None
    reasons += [
        f"{STORE_FILES[state.store]} is {state.size * 100 // state.cap}% full"
        for state in stores
        if is_filling_up(state.size, state.cap)
    ]
    # A dream that would be refused does nothing. `status` and `doctor` say why.
    with suppress(BoundmemError, OSError):
        return _advice(folder, reasons)
    return None


def advise(folder: Folder, session: str, host: str) -> str:
    """Return a line for the person, or "". It is given at most once a day."""
    if not first_to_ask(folder, session):
        return ""
    today, path = f"{datetime.now():%Y-%m-%d}", folder.home.path(places.DREAM_CHECK)
    ids = " ".join(entry.id for state in folder.read_stores().values() for entry in state.entries)
    # Planning is slow for a session's start, so the same stores are looked at once a day.
    told, idle = f"{today} told".encode(), f"{today} {Entry(ids).id}".encode()
    with suppress(BoundmemError, OSError):
        if read_if_present(path) not in (told, idle):
            due = why_due(folder)
            overwrite(path, told if due else idle)
            return _line(folder, due, host) if due else ""
    return ""


def _line(folder: Folder, due: Advice, host: str) -> str:
    from boundmem.curate.dream.stages import waiting_stages

    # The review already mentions a staged plan.
    if waiting_stages(folder):
        return ""
    command = {"pi": "/dream", "codex": due.command.replace("/", "$")}.get(host, due.command)
    return f"A memory dream is recommended ({due.reason}): {command}"


def _advice(folder: Folder, reasons: list[str]) -> Advice | None:
    """Advise for the first of `reasons`; without one, for many unread messages or a plan by plain rules."""
    from boundmem.curate.dream.live import read_live
    from boundmem.curate.dream.log import BLOCK_KINDS, DreamLog
    from boundmem.curate.dream.messages import count_messages

    live, in_a_shell = read_live(folder), "boundmem dream run"
    count = 0 if reasons else count_messages(folder, DreamLog(folder).since(), _CATCH_UP_SECONDS)
    if count >= MANY_MESSAGES:
        reasons = [f"it can learn from {count:,} of your messages"]
    if reasons:
        return Advice(reasons[0], in_a_shell if folder.config.model else "/dream in your agent")
    if not live.sources:
        return None
    from boundmem.curate.dream.proposals import plan_by_rules

    count = sum(item.kind not in BLOCK_KINDS for item in plan_by_rules(live).items)
    return Advice(f"it has {counted(count, 'change', 'changes')} to propose", in_a_shell) if count else None
