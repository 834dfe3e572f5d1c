"""Promoting a checkpoint's claims to topics, and its procedures to skills.

- Only the user's own words are promoted, and only once two separate sessions have them.
- A correction of a claim that a topic holds needs no second session: the topic must not stay wrong.
  What a person typed into a topic is never superseded.
- A promoted claim that the person deleted, struck out or undid is not promoted again.
"""

from collections.abc import Container, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from boundmem.claims.graph import Graph, with_graph
from boundmem.claims.log import ClaimLog
from boundmem.claims.mentions import HOUSEHOLD, Mention, found_mentions
from boundmem.claims.standing import Standing
from boundmem.errors import BoundmemError, RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.language.compare import replaces
from boundmem.language.reading import PERSONAL, USER, reading_of
from boundmem.logs.ageing import read_clock
from boundmem.logs.checkpoints.log import Checkpoint, Extract
from boundmem.logs.said import project_name
from boundmem.notes.files import draft_page, is_inside
from boundmem.notes.lookup import find_note
from boundmem.notes.names import ONLY_IN, skill_name, slug, topic_name
from boundmem.notes.properties import stamp
from boundmem.notes.provenance import Provenance
from boundmem.notes.topics import Kind, add_claim, draft_topic, supersede
from boundmem.notes.writing import save_note

_AUTHOR = "checkpoint"
_PLACES = frozenset({"office", "cabin", "flat", "apartment", "school", "gym", "studio", "warehouse", "shop"})
_KINDS: dict[str, Kind] = {"preference": "preference", "decision": "decision"}


def promote(folder: Folder, checkpoint: Checkpoint) -> None:
    """Write the claims that are due. Running it twice is safe, and one bad topic does not stop the rest."""
    clock = read_clock(folder.home, save=False)
    said = [
        (replace(mention, at=clock.when(mention.at)), finding)
        for mention, finding in found_mentions(checkpoint)
        if mention.by == "user"
    ]
    if not said:
        return

    def work(graph: Graph) -> list[list[Mention]]:
        graph.follow_checkpoints()
        graph.read_topics({mention.entity for mention, _ in said})
        return [graph.mentions(mention.entity, [mention.reading.key]) for mention, _ in said]

    log = ClaimLog(folder.home, "promoted")
    promoted, failure = log.times(), None
    for (mention, finding), others in zip(said, with_graph(folder, work), strict=True):
        same = [other for other in others if other.reading.key == mention.reading.key]
        heard = Standing([other for other in same if other.by == "user" and not other.note] or [mention])
        if _is_due(mention, heard, same, others, promoted):
            try:
                _write(folder, mention, finding, heard, others)
                log.record([mention.digest], max(datetime.now(UTC), mention.at))
            except BoundmemError as error:
                failure = error
    if failure:
        raise failure


def _is_due(
    mention: Mention, heard: Standing, same: list[Mention], others: list[Mention], promoted: Container[str]
) -> bool:
    """`same` are the mentions of this claim, `others` all of its entity, and `promoted` holds digests."""
    was_promoted = any(one.digest in promoted for one in (mention, *same))
    noted = [other for other in same if other.note]
    later = [other for other in others if other.by == "user" and not other.note and other.at > mention.at]
    if any(replaces(other.reading, mention.reading) for other in later):
        return False
    if any(not other.superseded for other in noted):
        return True
    if (noted or was_promoted) and not any(other.replaced_by for other in noted):
        return False
    return heard.sessions > 1 or any(_corrects(mention, other) for other in others)


def _corrects(mention: Mention, other: Mention) -> bool:
    is_kept = other.note and other.by and not other.superseded
    return bool(is_kept) and other.at.date() <= mention.at.date() and replaces(mention.reading, other.reading)


def _write(
    folder: Folder, mention: Mention, finding: Extract, heard: Standing, others: Sequence[Mention]
) -> None:
    source = Provenance(
        on=mention.at.date(),
        by="user",
        sessions=tuple(dict.fromkeys(session for one in heard.mentions for session in one.sessions)),
        project=mention.project,
        turn=mention.turn,
        confidence=heard.confidence,
        page=_session_page(folder, mention),
    )
    if finding.steps:
        name = find_note(folder, None, finding.text, "skill") if slug(finding.text) else None
        if is_inside(folder, name := name or skill_name(slug(finding.text) or "procedure")):
            folder.commit(
                _AUTHOR, "promote a procedure", lambda draft: _put_skill(draft, name, finding, source)
            )
    elif is_inside(folder, topic := _topic(folder, mention, others)):
        folder.commit(_AUTHOR, "promote a claim", lambda draft: _put_claim(draft, topic, mention, source))


def _session_page(folder: Folder, mention: Mention) -> str:
    if not folder.config.capture.sync:
        return ""
    from boundmem.logs.sessions.publishing import page_to_link

    return page_to_link(folder, mention.sessions[-1])


def _put_claim(draft: Draft, name: str, mention: Mention, source: Provenance) -> None:
    current = [(claim, reading_of(claim.text, mention.subject)) for claim in draft_topic(draft, name).current]
    text = next(
        (claim.text for claim, old in current if old.key == mention.reading.key), mention.reading.text
    )
    replaced = {claim.id for claim, old in current if claim.source.by and replaces(mention.reading, old)}
    kind = _KINDS.get(mention.kind, "fact")
    title = project_name(mention.subject)
    add_claim(draft, name, text, source, kind, title=title, replaces=sorted(replaced))
    if _category(mention) == "projects":
        _limit_to_project(draft, name, mention.project)
    stamp(draft, name, mention.at.date(), source.page)


def _limit_to_project(draft: Draft, name: str, project: str) -> None:
    if (page := draft_page(draft, name)) and not page.get(ONLY_IN):
        draft.put(name, page.set(ONLY_IN, project).text)


def _put_skill(draft: Draft, name: str, finding: Extract, source: Provenance) -> None:
    """New steps replace those that were promoted. A skill that anyone else wrote is left alone."""
    others = [step for step in draft_topic(draft, name).current if step.source.project != source.project]
    if source.project and others and all(step.source.project for step in others):
        if [step.text for step in others] == list(finding.steps):
            return
        # The skill holds another project's steps, so these get a skill of their own.
        name = skill_name(f"{slug(finding.text)[:30]}-{source.project}")
    if draft.text(name) is None:
        where = f" (from the project {project_name(source.project)})" * bool(source.project)
        save_note(
            draft, name, f"# {finding.text}", description=f"The user's steps for: {finding.text}{where}"
        )
        if others:
            _limit_to_project(draft, name, source.project)
    elif (old := draft_topic(draft, name).current) and all(step.source.is_promoted for step in old):
        if [step.text for step in old] != list(finding.steps):
            for step in old:
                supersede(draft, name, step.id, finding.at.date())
    else:
        return
    for text in finding.steps:
        add_claim(draft, name, text, source, "step")
    stamp(draft, name, finding.at.date())


def _topic(folder: Folder, mention: Mention, others: Sequence[Mention]) -> str:
    """Return the topic that holds the claim or the one it corrects, else the entity's, else a new name."""
    for other in others:
        if other.note and (other.reading.key == mention.reading.key or _corrects(mention, other)):
            return other.note
    with suppress(RefusedError):
        if mention.entity != USER and (name := find_note(folder, None, mention.entity, "topic")):
            return name
    return folder.files.spelt_on_disk(topic_name(_category(mention), mention.entity))


def _category(mention: Mention) -> str:
    if mention.entity == slug(mention.project):
        return "projects"
    if mention.entity == USER:
        return "preferences" if mention.kind == "preference" else "people"
    if HOUSEHOLD.search(mention.subject):
        return "household"
    if not _PLACES.isdisjoint(mention.entity.split("-")):
        return "places"
    return "people" if PERSONAL.search(mention.reading.text) else "general"
