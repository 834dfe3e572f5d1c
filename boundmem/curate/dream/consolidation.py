"""What a dream proposes for the topics: duplicates merge, and cold claims go to the archive.

A claim is cold when it was neither said nor used for 60 days and its score is low. Wording that goes is
archived. Superseded claims, skills, checkpoints and daily logs are never touched.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce

from boundmem.claims.log import ClaimLog
from boundmem.claims.mentions import Mention, topic_mention
from boundmem.curate.dream.plan import DreamChange, NoteEdit
from boundmem.errors import BoundmemError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.notes.files import draft_page, is_inside, modified_at, note_names
from boundmem.notes.names import TOPICS, short_name
from boundmem.notes.provenance import Provenance, read_provenance, with_provenance
from boundmem.notes.topics import Claim, parse_topic
from boundmem.store.screen import objection, preview

COLD_DAYS = 60
LOW_SCORE = 0.35
_FULL_USES, _FULL_SESSIONS = 5, 3
_MOST_ITEMS = 100


@dataclass(frozen=True)
class _Located:
    claim: Claim
    mention: Mention
    # The claim's raw lines, and how often they occur in the file.
    lines: str
    copies: int


def score(uses: int, idle_days: float, confidence: float, sessions: int) -> float:
    """`uses` are the days on which it was looked up, and the sessions that said it again."""
    usage, stability = min(1, uses / _FULL_USES), min(1, sessions / _FULL_SESSIONS)
    recency: float = 0.5 ** (idle_days / COLD_DAYS)
    return 0.4 * usage + 0.3 * recency + 0.2 * confidence + 0.1 * stability


def consolidation_items(folder: Folder, draft: Draft, now: datetime) -> list[DreamChange]:
    groups: dict[str, list[_Located]] = {}
    for name in note_names(folder, TOPICS):
        # A note that cannot be read is left as it is.
        with suppress(BoundmemError, OSError):
            for each in _claims_in(folder, draft, name):
                groups.setdefault(each.mention.digest, []).append(each)
    used = ClaimLog(folder.home, "used").times()
    items = (
        _item(group, used.get(digest, ()), now) for digest, group in groups.items() if _is_unambiguous(group)
    )
    return list(filter(None, items))[:_MOST_ITEMS]


def _claims_in(folder: Folder, draft: Draft, name: str) -> Iterator[_Located]:
    if not is_inside(folder, name) or not (page := draft_page(draft, name)):
        return
    text, lines = draft.text(name) or "", page.lines
    end = "\r\n" if "\r\n" in text else "\n"
    modified = modified_at(folder, name)
    for claim in parse_topic(name, page).current:
        own = end.join(lines[claim.block.start : claim.block.end])
        own += end * (own + end in text)
        if not objection(claim.text):
            yield _Located(claim, topic_mention(name, claim, modified), own, text.count(own))


def _is_unambiguous(group: Sequence[_Located]) -> bool:
    """An edit finds its lines by their text, so nothing else in the note may read the same."""
    places = [(each.mention.note, each.lines) for each in group]
    return all(places.count(place) == each.copies for place, each in zip(places, group, strict=True))


def _item(group: Sequence[_Located], uses: Sequence[datetime], now: datetime) -> DreamChange | None:
    # Keep the wording that a person typed, or else the longest.
    kept, *rest = sorted(group, key=lambda each: (bool(each.mention.by), -len(each.claim.text)))
    source = reduce(Provenance.confirmed, (each.claim.source for each in rest), kept.claim.source)
    idle = (now - max([*uses, *(each.mention.at for each in group)])).days
    sessions, confidence = source.said_in, max(each.mention.confidence for each in group)
    times_used = len({use.date() for use in uses}) + max(0, sessions - 1)
    said = f"{short_name(kept.mention.note)}: {preview(kept.claim.text)}"
    if idle >= COLD_DAYS and score(times_used, idle, confidence, sessions) < LOW_SCORE:
        return _taking_out(group, f"Archive a claim unused for {idle} days, from {said}")
    if not rest:
        return None
    first, *more = kept.lines.splitlines(keepends=True)
    bare = first.rstrip("\r\n")
    source = replace(source, project=read_provenance(bare).project)
    confirmed = "".join([with_provenance(bare, source), first[len(bare) :], *more])
    edits = [NoteEdit(kept.mention.note, kept.lines, confirmed)] if kept.mention.by else []
    return _taking_out(rest, f"Merge {len(group)} equal claims in {said}", *edits)


def _taking_out(claims: Sequence[_Located], title: str, *edits: NoteEdit) -> DreamChange:
    removals = (NoteEdit(each.mention.note, each.lines) for each in claims)
    archived = dict.fromkeys(f"{short_name(each.mention.note)}: {each.claim.text}" for each in claims)
    return DreamChange("consolidate", title, note_edits=(*removals, *edits), archived=tuple(archived))
