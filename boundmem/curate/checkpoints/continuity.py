"""What a session gets from before: recent work and claims at its start, and later its own summary."""

from contextlib import suppress

from boundmem.claims.lookup import project_claims
from boundmem.claims.standing import Standing
from boundmem.curate.briefing import Continuity, scratchpad_offer
from boundmem.curate.briefing_budget import Line, Offer, within_budget
from boundmem.curate.checkpoints.summary import SUMMARY_CHARS
from boundmem.curate.recent_work import recent_work
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language.keys import key_of
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.frozen import kept_prompt
from boundmem.notes.names import slug

_LABELS = {"opening": "Began with", "request": "Last asked", "outcome": "Last answer", "procedure": "How to"}


def continuity(folder: Folder, project: str | None) -> Continuity:
    """Return a new prompt's recent work and claims. Unreadable parts are left out, so the session starts."""
    claims: list[Standing] = []
    if project and folder.config.context.budget:
        with suppress(OSError, BoundmemError):
            if Checkpoints(folder.home).recent(project, 1):
                claims = project_claims(folder, project)
    return Continuity(recent_work(folder, project), list(map(_claim_line, claims)))


def recap(folder: Folder, session: str, project: str | None) -> str:
    """Return a resumed or compacted session's summary. Its prompt is frozen, so this goes with a turn."""
    latest = Checkpoints(folder.home).latest(session)
    points = [Line((point.text,), _LABELS.get(point.kind, "")) for point in latest.summary] if latest else []
    offers = [
        scratchpad_offer(folder, project)[0],
        Offer("session summary", "This session so far", points, SUMMARY_CHARS),
    ]
    sections = within_budget(offers, folder.config.context.budget, kept_prompt(folder.home, session) or "")
    return "\n\n".join(section.text for section in sections if section.text)


def _claim_line(claim: Standing) -> Line:
    mention = claim.noted or claim.latest
    text, days = mention.reading.text, (claim.day if claim.latest.by else "",)
    if mention.entity == slug(mention.project):
        return Line((text,), days=days)
    is_named = mention.entity == "user" or key_of(mention.subject) in key_of(text)
    return Line((text,), "" if is_named else mention.subject, mention.subject, days=days)
