"""What checkpoints give a session: recent summaries and claims at its start, and later its own summary."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from boundmem.claims.lookup import project_claims
from boundmem.claims.standing import Standing
from boundmem.curate.briefing import Continuity, scratchpad_offer
from boundmem.curate.briefing_budget import Line, Offer, within_budget
from boundmem.curate.checkpoints.summary import SUMMARY_CHARS, standing, within
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language.keys import key_of
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints, Point
from boundmem.logs.frozen import kept_prompt
from boundmem.notes.names import slug

_RECENT_SESSIONS = 6
_LATEST_CHARS, _OLDER_CHARS = 900, 350
_COURSE = ("opening", "request", "outcome", "progress")
_LABELS = {"opening": "Began with", "request": "Last asked", "outcome": "Last answer", "procedure": "How to"}


def continuity(folder: Folder, project: str | None) -> Continuity:
    """For a fresh prompt. What cannot be read is left out: the session must start."""
    recent: list[Checkpoint] = []
    claims: list[Standing] = []
    if project and folder.config.context.budget:
        with suppress(OSError, BoundmemError):
            if recent := Checkpoints(folder.home).recent(project, _RECENT_SESSIONS):
                claims = project_claims(folder, project)
    # A summary quotes its turns, so it leaves the prompt when they expire.
    if days := folder.config.capture.max_age_days:
        recent = [one for one in recent if datetime.now(UTC) - one.at <= timedelta(days=days)]
    return Continuity(recent_sessions=_summaries(recent), claims=list(map(_claim_line, claims)))


def recap(folder: Folder, session: str) -> str:
    """A resumed or compacted session keeps its frozen prompt, so this goes beside its next turn."""
    latest = Checkpoints(folder.home).latest(session)
    points = [Line((point.text,), _LABELS.get(point.kind, "")) for point in latest.summary] if latest else []
    offers = [
        scratchpad_offer(folder)[0],
        Offer("session summary", "This session so far", points, SUMMARY_CHARS),
    ]
    sections = within_budget(offers, folder.config.context.budget, kept_prompt(folder.home, session) or "")
    return "\n\n".join(section.text for section in sections if section.text)


def _summaries(recent: list[Checkpoint]) -> list[Line]:
    """Facts and preferences are left to the claims, which know what has changed since."""
    decisions = standing([point for one in recent for point in one.summary if point.kind == "decision"])
    lines: list[Line] = []
    for checkpoint in recent:
        points = [point for point in checkpoint.summary if point in decisions or point.kind in _COURSE]
        if shown := within(points, _OLDER_CHARS if lines else _LATEST_CHARS):
            lines.append(Line(tuple(map(_labelled, shown)), checkpoint.at.date().isoformat()))
    return lines


def _labelled(point: Point) -> str:
    return f"{_LABELS[point.kind]}: {point.text}" if point.kind in _LABELS else point.text


def _claim_line(claim: Standing) -> Line:
    mention = claim.noted or claim.latest
    text, days = mention.reading.text, (claim.day if claim.latest.by else "",)
    if mention.entity == slug(mention.project):
        return Line((text,), days=days)
    is_named = mention.entity == "user" or key_of(mention.subject) in key_of(text)
    return Line((text,), "" if is_named else mention.subject, mention.subject, days=days)
