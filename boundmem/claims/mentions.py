"""A mention: one time that a claim about an entity was made, in a checkpoint or in a topic. It is pure.

An entity is a slug. Decisions, and things that every project has ("the database"), belong to the project's
entity, so that one project's port never replaces another's.
"""

import hashlib
import re
from collections.abc import Iterator
from datetime import date, datetime, time

import msgspec

from boundmem.language.instructions import is_passing
from boundmem.language.keys import key_of
from boundmem.language.reading import USER, Reading, frozen_key, reading_of
from boundmem.logs.checkpoints.log import Checkpoint, Extract
from boundmem.notes.names import TOPICS, slug, stem
from boundmem.notes.topics import Claim

NO_PROJECT = "decisions"
HOUSEHOLD = re.compile(
    r"(?i)\b(?:nas|router|printer|wi-?fi|modem|thermostat|boiler|car|tv|laptop|pi|house|home|garage|media)\b"
)
_OF_A_PROJECT = re.compile(
    r"(?i)\b(?:database|db|api|app|server|service|backend|frontend|site|cache|queue|ci|build|repo|repository"
    r"|branch|config|docs|test|staging|production|prod|dev|project|code|codebase|log|cli|package|schema|file"
    r"|folder|directory|script|module|worker|default|main|release)s?\b"
)
_HERE = re.compile(r"(?i)\bthis (?:repo|repository|project|codebase)\b|\bhere\b")
_TYPED_CONFIDENCE, _SAVED_CONFIDENCE = 1.0, 0.7


class Mention(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    entity: str
    subject: str
    kind: str
    reading: Reading
    # Names the claim in the claim logs.
    digest: str
    at: datetime
    # "user", "agent" or "import"; "" if a person typed it into a topic.
    by: str
    confidence: float
    sessions: tuple[str, ...] = ()
    project: str = ""
    turn: str = ""
    # Set only for a mention in a topic.
    note: str = ""
    superseded: bool = False
    until: date | None = None
    replaced_by: str = ""


def found_mentions(checkpoint: Checkpoint) -> Iterator[tuple[Mention, Extract]]:
    for finding in checkpoint.findings:
        # A model, or an earlier release, may have kept what holds only for the moment.
        if is_passing(finding.kind, finding.text):
            continue
        subject = _subject(finding, checkpoint.project)
        if finding.steps:
            text = f"{finding.text}: {'; '.join(finding.steps)}"
            reading = Reading(text, slot="steps", value=key_of(" ".join(finding.steps)))
            key = reading.key
        else:
            reading, key = reading_of(finding.text, subject), frozen_key(finding.text, subject)
        mention = Mention(
            entity=slug(subject),
            subject=subject,
            kind=finding.kind,
            reading=reading,
            digest=_digest(subject, key),
            at=finding.at,
            by="user" if finding.role == "user" else "agent",
            confidence=finding.confidence,
            sessions=(checkpoint.session,),
            project=checkpoint.project or "",
            turn=finding.turn,
        )
        yield mention, finding


def topic_mention(note: str, claim: Claim, modified: datetime) -> Mention:
    source, subject = claim.source, topic_subject(note)
    return Mention(
        entity=slug(subject),
        subject=subject,
        kind=claim.kind,
        reading=reading_of(claim.text, subject),
        digest=_digest(subject, frozen_key(claim.text, subject)),
        at=noted_at(source.on, modified),
        by=source.by,
        confidence=source.confidence or (_SAVED_CONFIDENCE if source.by else _TYPED_CONFIDENCE),
        # A remark has only their number.
        sessions=source.sessions or tuple(map(str, range(source.times))),
        project=source.project,
        turn=source.turn,
        note=note,
        superseded=claim.superseded,
        until=source.until,
        replaced_by=source.replaced_by,
    )


def noted_at(day: date | None, modified: datetime) -> datetime:
    """Return the time of a topic's claim: the end of its day, or the file's last change if earlier."""
    if day and 1970 < day.year < 9999:
        return min(modified, datetime.combine(day, time.max).astimezone())
    return modified


def topic_subject(note: str) -> str:
    is_user = note.startswith(f"{TOPICS}/preferences/") or stem(note).lower() in (USER, "me")
    return USER if is_user else stem(note)


def _digest(subject: str, key: str) -> str:
    return hashlib.sha256(f"{slug(subject)} {key}".encode()).hexdigest()[:16]


def _subject(finding: Extract, project: str | None) -> str:
    if finding.kind == "procedure":
        return f"how to {key_of(finding.text)}"
    subject = finding.subject if slug(finding.subject) else ""
    is_local = _HERE.search(finding.text) or (_OF_A_PROJECT.search(subject) and not HOUSEHOLD.search(subject))
    return project if project and (is_local or not subject) else subject or NO_PROJECT
