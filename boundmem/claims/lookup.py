"""The current claims for a query, or for a project's prompt.

A query gets every claim of an entity that it names, and any other claim that holds all of its words.
A claim that a query returns counts as used, which keeps it out of the archive.
"""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from math import inf

import msgspec

from boundmem.claims.entries import Entries
from boundmem.claims.graph import Graph, with_graph
from boundmem.claims.log import ClaimLog
from boundmem.claims.mentions import Mention, topic_mention
from boundmem.claims.standing import Standing, current_claims
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language import vocabulary
from boundmem.language.reading import USER
from boundmem.language.words import words
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.notes.files import read_page
from boundmem.notes.names import TOPICS, area, slug
from boundmem.notes.topics import parse_topic
from boundmem.store.screen import defused, preview

_MOST_CLAIMS, _MOST_RELATED, _TEXT_CHARS = 12, 3, 300
_QUERY_CHARS, _MATCHES, _NAME_WORDS = 400, 60, 4
_MENTIONS, _ENTITIES, _PROJECT_CLAIMS = 100, 12, 50
# How many of the person's last mentions a review looks at.
_REVIEWED = 2000
# How long a search, and a session's start, wait for the graph to catch up.
_PATIENCE_SECONDS, _START_SECONDS = 5, 0.5
_ASKING = frozenset({"know", "known", "remember", "tell", "everything", "about", "decide", "decided", USER})


class Known(msgspec.Struct, frozen=True, omit_defaults=True):
    """A current claim, screened."""

    about: str
    text: str
    date: str
    confidence: float
    source: str
    replaced: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return f"{self.about} · {self.date} · {self.source} · confidence {self.confidence}"

    @property
    def told(self) -> str:
        replaced = (f"Replaced: {text}" for text in self.replaced)
        return " | ".join([self.text, *replaced, *(f"Contradicts: {text}" for text in self.contradicts)])


def look_up(folder: Folder, query: str, project: str | None = None) -> list[Known]:
    """Return the claims that match the query. If a project is given, leave out other projects' claims."""
    if len(query) > _QUERY_CHARS:
        query = f"{query[: _QUERY_CHARS // 2]} {query[-_QUERY_CHARS // 2 :]}"
    said = [word.lower() for word in words(query.encode("utf-8", "replace").decode())]
    promoted = ClaimLog(folder.home, "promoted").times()

    def work(graph: Graph) -> list[Standing]:
        graph.follow_checkpoints(_PATIENCE_SECONDS)
        graph.read_topics()
        named, keys = _named_entities(graph, said, project), _matching_keys(graph, said)
        found: list[Standing] = []
        for entity in dict.fromkeys([*named, *keys]):
            claims = current_claims(graph.mentions(entity, keys.get(entity, ())), promoted)
            matching = [claim for claim in claims if _has_key(claim, keys.get(entity, ()))]
            found += dict.fromkeys(matching + claims) if entity in named else matching
        return [claim for claim in found if not project or not _is_of_another_project(claim, project)]

    claims = _not_retired(folder, with_graph(folder, work), _MOST_CLAIMS)
    ClaimLog(folder.home, "used").record({claim.latest.digest for claim in claims})
    return list(map(_known, claims))


def project_claims(folder: Folder, project: str) -> list[Standing]:
    """Return what the person said in this project and what its topic holds, if current. Newest first."""
    promoted = ClaimLog(folder.home, "promoted").times()

    def work(graph: Graph) -> list[Standing]:
        # A log that is only partly indexed could give a claim that a later checkpoint replaces.
        if not graph.follow_checkpoints(_START_SECONDS):
            return []
        entities = dict.fromkeys([slug(project), *graph.entities_in(project, _MENTIONS)[:_ENTITIES]])
        graph.read_topics(entities)
        mentions = (graph.mentions(entity, most=_PROJECT_CLAIMS) for entity in entities)
        return [claim for some in mentions for claim in current_claims(some, promoted)]

    found = [
        claim for claim in with_graph(folder, work, wait=_START_SECONDS) if _is_for_prompt(claim, project)
    ]
    found.sort(key=lambda claim: claim.latest.at, reverse=True)
    return _not_retired(folder, found, _PROJECT_CLAIMS)


def persons_claims(folder: Folder, unlogged: Sequence[Mention], patience: float) -> list[Standing]:
    """Return what the person said lately in any project, if no later claim replaces it. Newest first.

    `unlogged` are mentions that no checkpoint holds yet. `patience` is in seconds.
    """
    if not (unlogged or Checkpoints(folder.home).files() or (folder.directory / TOPICS).is_dir()):
        return []
    promoted, deadline = ClaimLog(folder.home, "promoted").times(), time.thread_time() + patience

    def work(graph: Graph) -> list[Standing]:
        if not graph.follow_checkpoints(patience):
            return []
        # Reading every topic would make a session's start grow with their number.
        graph.read_topics(None if patience == inf else graph.persons_entities(_MENTIONS))
        found: list[Standing] = []
        for entity in dict.fromkeys([*(one.entity for one in unlogged), *graph.persons_entities(_REVIEWED)]):
            if time.thread_time() > deadline:
                break
            mentions = [*graph.mentions(entity), *(one for one in unlogged if one.entity == entity)]
            found += current_claims(sorted(mentions, key=lambda one: one.at), promoted)
        return [claim for claim in found if claim.latest.by == "user" and claim.latest.kind != "procedure"]

    claims = with_graph(folder, work, wait=min(patience, _PATIENCE_SECONDS))
    return sorted(claims, key=lambda claim: claim.latest.at, reverse=True)


def update_graph(folder: Folder, patience: float = inf) -> tuple[int, int]:
    """Bring the graph up to date, and return the numbers of entities and of claims."""

    def work(graph: Graph) -> tuple[int, int]:
        graph.follow_checkpoints(patience)
        graph.read_topics()
        return graph.counts()

    return with_graph(folder, work)


def record_reading(folder: Folder, note: str) -> None:
    """Count a topic's claims as used, because an agent has read it. Other notes are ignored."""
    with suppress(BoundmemError):
        if area(note) == TOPICS and (page := read_page(folder, note)):
            now = datetime.now(UTC)
            digests = {topic_mention(note, claim, now).digest for claim in parse_topic(note, page).current}
            ClaimLog(folder.home, "used").record(digests)


def _not_retired(folder: Folder, claims: list[Standing], most: int) -> list[Standing]:
    """Leave out claims that a later entry corrects. A line that a person typed into a topic stays."""
    entries = Entries(folder)

    def is_current(claim: Standing) -> bool:
        corrected = claim.latest.by and entries.corrected_at(claim.latest.reading.text)
        return not corrected or corrected < claim.latest.at

    return list(islice(filter(is_current, claims), most))


def _named_entities(graph: Graph, said: list[str], project: str | None) -> list[str]:
    """Return the entities that the words name, longest name first."""
    runs = (said[start : start + size] for size in range(_NAME_WORDS, 0, -1) for start in range(len(said)))
    names = [slug(" ".join(run)) for run in runs if not set(run) <= vocabulary.STOP_WORDS | _ASKING]
    names += [USER] * vocabulary.has_phrase(said, ("about me", "about the user"))
    names += [slug(project)] if project and vocabulary.has_phrase(said, ("this project",)) else []
    return [name for name in dict.fromkeys(names) if graph.has(name)]


def _matching_keys(graph: Graph, said: list[str]) -> dict[str, set[str]]:
    keys: dict[str, set[str]] = {}
    if terms := [word for word in said if word not in vocabulary.IDLE_WORDS and word not in _ASKING]:
        for entity, key in graph.containing(terms, _MATCHES):
            keys.setdefault(entity, set()).add(key)
    return keys


def _has_key(claim: Standing, keys: Collection[str]) -> bool:
    return any(one.mentions[0].reading.key in keys for one in (claim, *claim.replaced))


def _is_for_prompt(claim: Standing, project: str) -> bool:
    """True for what the person said in this project, and for what its topic holds."""
    mentions = [mention for one in (claim, *claim.replaced) for mention in one.mentions]
    is_here = any(mention.project == project or mention.entity == slug(project) for mention in mentions)
    return is_here and claim.latest.kind != "procedure" and bool(claim.noted or claim.latest.by == "user")


def _is_of_another_project(claim: Standing, project: str) -> bool:
    mention = claim.latest
    return mention.project != project and mention.entity == slug(mention.project)


def _known(claim: Standing) -> Known:
    mention = claim.noted or claim.latest
    who = f"said by the {claim.latest.by}" if claim.latest.by in ("user", "agent") else ""
    often = f" in {claim.sessions} sessions" if claim.sessions > 1 else ""
    replaced = sorted(claim.replaced, key=lambda old: old.latest.at, reverse=True)
    return Known(
        about=_shown(mention.subject),
        text=_shown(mention.reading.text),
        date=claim.day,
        confidence=claim.confidence,
        source=_shown(", ".join(filter(None, [who and who + often, mention.note]))),
        replaced=tuple(map(_dated, replaced[:_MOST_RELATED])),
        contradicts=tuple(map(_dated, claim.contradicts[:_MOST_RELATED])),
    )


def _dated(claim: Standing) -> str:
    return f"{_shown(claim.latest.reading.text)} ({claim.day})"


def _shown(text: str) -> str:
    return preview(defused(text), _TEXT_CHARS)
