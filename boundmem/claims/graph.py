"""The graph's SQLite file: every mention, by entity, by project and by its words.

It lies beside the search index and is deleted with it. It reads each checkpoint log from where it last
stopped, and a topic whenever its file has changed. `standing` works out which claims are current.
"""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from math import inf

import msgspec

from boundmem.claims.mentions import Mention, found_mentions, topic_mention
from boundmem.disk.jsonl import Cursor, Erased, JsonLines
from boundmem.disk.sqlite import Schema, Value, with_database, writing
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language.words import plain, searchable
from boundmem.logs.ageing import read_clock
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.notes.files import inside, modified_at, note_names, screened_page
from boundmem.notes.names import CATEGORIES, TOPICS
from boundmem.notes.recency import stamp
from boundmem.notes.topics import parse_topic

# Raise it with any change to the tables, or to how a sentence is read.
_VERSION = 4
_TABLES = (
    "TABLE sources (name TEXT PRIMARY KEY, stamp TEXT, offset INTEGER) WITHOUT ROWID",
    """TABLE mentions (
        source TEXT, entity TEXT, key TEXT, project TEXT, at REAL, noted INTEGER, mention BLOB,
        number INTEGER PRIMARY KEY)""",
    "INDEX by_source ON mentions (source)",
    "INDEX by_claim ON mentions (entity, key)",
    "INDEX by_entity ON mentions (entity, noted, at)",
    "INDEX by_project ON mentions (project, noted, at)",
    "VIRTUAL TABLE words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')",
)
_CHUNK = 200
_DECODER = msgspec.json.Decoder(Mention)


class Graph:
    def __init__(self, database: sqlite3.Connection, folder: Folder) -> None:
        self._database = database
        self._folder = folder
        self._clock = read_clock(folder.home, save=False)

    def follow_checkpoints(self, patience: float = inf) -> bool:
        """Index new checkpoints. Return False if `patience` seconds ran out first."""
        deadline = time.monotonic() + patience
        logs = {lines.path.name: lines for lines in Checkpoints(self._folder.home).files()}
        for gone in self._column("SELECT name FROM sources WHERE offset IS NOT NULL"):
            if gone not in logs:
                with writing(self._database):
                    self._drop(gone)
        for lines in logs.values():
            while self._follow(lines):
                if time.monotonic() > deadline:
                    return False
        return True

    def read_topics(self, entities: Iterable[str] | None = None) -> None:
        """Index the topics that changed. Naming entities limits it to theirs, at a constant cost."""
        if entities is None:
            names = self._column("SELECT name FROM sources WHERE offset IS NULL")
            with suppress(BoundmemError):
                names += note_names(self._folder, TOPICS)
        else:
            names = [f"{TOPICS}/{category}/{entity}.md" for entity in entities for category in CATEGORIES]
            for entity in entities:
                names += self._column("SELECT source FROM mentions WHERE entity = ? AND noted", entity)
        stamps = {name: stamp(f"{self._folder.directory}/{name}") for name in names}
        query = "SELECT name, stamp FROM sources WHERE name IN (SELECT value FROM json_each(?))"
        known = dict(self._database.execute(query, [msgspec.json.encode(names).decode()]))
        changed = [name for name, now in stamps.items() if not now or now != known.get(name, "absent")]
        for start in range(0, len(changed), _CHUNK):
            with writing(self._database):
                for name in changed[start : start + _CHUNK]:
                    self._read_topic(name, stamps[name])

    def mentions(self, entity: str, keys: Collection[str] = (), most: int = 150) -> list[Mention]:
        """Return the mentions of the entity's newest claims and of those with these keys, oldest first."""
        newest = "SELECT key FROM mentions WHERE entity = ? AND noted = ? ORDER BY at DESC LIMIT ?"
        wanted = {*keys, *(key for noted in (0, 1) for key in self._column(newest, entity, noted, most))}
        rows = self._column(
            "SELECT mention FROM mentions WHERE entity = ? AND key IN (SELECT value FROM json_each(?)) "
            "ORDER BY at, number",
            entity,
            msgspec.json.encode(wanted).decode(),
        )
        found = list(map(_DECODER.decode, rows))
        if not found or self._clock.is_right_until(found[-1].at):
            return found
        dated = (msgspec.structs.replace(one, at=self._clock.when(one.at)) for one in found)
        return sorted(dated, key=lambda one: one.at)

    def has(self, entity: str) -> bool:
        return bool(self._column("SELECT entity FROM mentions WHERE entity = ? LIMIT 1", entity))

    def entities_in(self, project: str, mentions: int) -> list[str]:
        """Return the entities of the project's last mentions, newest first."""
        newest = "SELECT entity FROM mentions WHERE project = ? AND noted = 0 ORDER BY at DESC LIMIT ?"
        return list(dict.fromkeys(self._column(newest, project, mentions)))

    def persons_entities(self, mentions: int) -> list[str]:
        """Return the entities of the person's last mentions, newest first."""
        newest = (
            "SELECT entity FROM mentions WHERE json_extract(CAST(mention AS TEXT), '$.by') = 'user' "
            "ORDER BY number DESC LIMIT ?"
        )
        return list(dict.fromkeys(self._column(newest, mentions)))

    def containing(self, terms: Sequence[str], limit: int) -> list[tuple[str, str]]:
        """Return (entity, key) for the newest mentions that contain every term."""
        return self._database.execute(
            "SELECT entity, key FROM mentions WHERE number IN "
            "(SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?) ORDER BY at DESC",
            [" ".join(f'"{plain(term)}"' for term in terms), limit],
        ).fetchall()

    def counts(self) -> tuple[int, int]:
        """Count the entities and the claims, superseded ones included."""
        query = "SELECT count(DISTINCT entity), count(*) FROM (SELECT DISTINCT entity, key FROM mentions)"
        entities, claims = self._database.execute(query).fetchone()
        return entities, claims

    def _follow(self, lines: JsonLines[Checkpoint]) -> bool:
        """Index the next chunk of a log. Return True if more may follow."""
        name, facts = lines.path.name, lines.path.stat()
        if self._source(name) == (str(facts.st_ino), facts.st_size):
            return False
        with writing(self._database):
            inode, offset = self._source(name)
            if inode != str(facts.st_ino) or offset > lines.size():
                self._drop(name)
                offset = 0
            with lines.follow(Cursor()) as news:
                records = list(islice(news.read(offset), _CHUNK))
            checkpoints = (record for record, _ in records if not isinstance(record, Erased))
            self._add(name, (mention for record in checkpoints for mention, _ in found_mentions(record)))
            self._save_source(name, str(facts.st_ino), records[-1][1].end if records else offset)
        return len(records) == _CHUNK

    def _read_topic(self, name: str, now: str | None) -> None:
        self._drop(name)
        # An unreadable topic gives no claims. The briefing reports it.
        with suppress(BoundmemError, OSError):
            if page := screened_page(self._folder, inside(self._folder, name)):
                modified = modified_at(self._folder, name)
                self._add(
                    name, (topic_mention(name, one, modified) for one in parse_topic(name, page).claims)
                )
                self._save_source(name, now, None)

    def _add(self, source: str, mentions: Iterable[Mention]) -> None:
        for one in mentions:
            row = (source, one.entity, one.reading.key, one.project, one.at.timestamp(), bool(one.note))
            number = self._database.execute(
                "INSERT INTO mentions VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", (*row, msgspec.json.encode(one))
            ).lastrowid
            text = searchable(f"{one.subject} {one.kind} {one.reading.text}")
            self._database.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, text))

    def _drop(self, source: str) -> None:
        execute = self._database.execute
        execute("DELETE FROM words WHERE rowid IN (SELECT number FROM mentions WHERE source = ?)", [source])
        execute("DELETE FROM mentions WHERE source = ?", [source])
        execute("DELETE FROM sources WHERE name = ?", [source])

    def _save_source(self, source: str, mark: str | None, offset: int | None) -> None:
        self._database.execute("REPLACE INTO sources VALUES (?, ?, ?)", (source, mark, offset))

    def _source(self, name: str) -> tuple[str | None, int]:
        row = self._database.execute("SELECT stamp, offset FROM sources WHERE name = ?", [name]).fetchone()
        return row or (None, 0)

    def _column(self, query: str, *values: object) -> list[str]:
        return [row[0] for row in self._database.execute(query, values)]


def with_graph(folder: Folder, work: Callable[[Graph], Value], *, wait: float = 10.0) -> Value:
    schema = Schema.of("claims.sqlite", _VERSION, _TABLES)
    return with_database(
        folder.home, lambda database: work(Graph(database, folder)), wait=wait, schema=schema
    )
