"""Turning a session's due turns into checkpoints, each turn once.

The findings are made with no lock held. They are kept only if, under the lock, the turns are still due:
another process or `forget` may have run meanwhile. The turns stay due until promotion
has run, so the next run finishes the work of one that was killed.
"""

from collections.abc import Sequence

from boundmem.claims.extraction import findings_in
from boundmem.curate.checkpoints.problems import report
from boundmem.curate.checkpoints.summary import rolled
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.turn import Turn
from boundmem.logs.turns import TurnLog

_BATCH = 40
_TURNS_SEARCHED = 100_000


def checkpoint(folder: Folder, session: str) -> None:
    """Checkpoint the session's due turns, with the configured model if any. On an error they stay due."""
    due, log = Due(folder.home), Checkpoints(folder.home)
    while waiting := due.turns(session):
        previous = log.latest(session)
        if previous and not set(previous.turns).isdisjoint(waiting):
            _promote_and_settle(folder, previous)
        elif not (turns := _turns(folder, session, waiting)[:_BATCH]):
            due.settle(session, set(waiting))
        else:
            made = _new_checkpoint(folder, turns, previous)
            with log.locked():
                is_due = {turn.id for turn in turns} <= set(due.turns(session))
                if is_due and log.latest(session) == previous:
                    log.append(made)


def foreseen(folder: Folder, session: str) -> Checkpoint | None:
    """Return what plain rules find in the session's due turns. Nothing is written."""
    waiting = Due(folder.home).turns(session)
    if not (turns := _turns(folder, session, waiting) if waiting else []):
        return None
    last, findings = turns[-1], tuple(findings_in(turns))
    return Checkpoint(v=1, session=session, project=last.project, at=last.at, turns=(), findings=findings)


def _promote_and_settle(folder: Folder, made: Checkpoint) -> None:
    try:
        if any(finding.role == "user" for finding in made.findings):
            from boundmem.claims.promotion import promote

            promote(folder, made)
    except BoundmemError as error:
        # Retrying would block later checkpoints. The claim is promoted when it is next said.
        report(folder.home, f"A claim could not be promoted to its topic. {error}")
    Due(folder.home).settle(made.session, set(made.turns))


def _turns(folder: Folder, session: str, ids: Sequence[str]) -> list[Turn]:
    log, wanted = TurnLog(folder.home, folder.config.capture), set(ids)
    # Due turns are usually the session's last. Search further back if some are not found there.
    for limit in (len(ids), _TURNS_SEARCHED):
        turns = [turn for turn in log.recent(session, limit) if turn.id in wanted]
        if len(turns) == len(wanted):
            break
    return turns


def _stranger_before(folder: Folder, turn: Turn) -> list[Turn]:
    """Return the request that a turn answers, if it was a script's or a guest's."""
    if turn.role == "user":
        return []
    request = TurnLog(folder.home, folder.config.capture).request_before(turn)
    return [request] if request and not request.by_person else []


def _new_checkpoint(folder: Folder, turns: Sequence[Turn], previous: Checkpoint | None) -> Checkpoint:
    earlier, model, account = previous.summary if previous else (), folder.config.model, None
    heard = [*_stranger_before(folder, turns[0]), *turns]
    if model:
        from boundmem.curate.checkpoints.by_model import ask_for_findings

        findings, account = ask_for_findings(model, heard, earlier)
    else:
        findings = findings_in(heard)
    return Checkpoint(
        v=1,
        session=turns[-1].session,
        project=turns[-1].project,
        at=turns[-1].at,
        turns=tuple(turn.id for turn in turns),
        model=model.name if model else None,
        findings=tuple(findings),
        summary=rolled(earlier, turns, findings, account),
    )
