"""The index's tables, read and changed over one connection. Changes belong inside `disk.sqlite.writing`."""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from itertools import chain, repeat
from typing import Any, TypeVar

import msgspec
from msgspec.structs import astuple, replace

from boundmem.disk.sqlite import Schema, with_database
from boundmem.language.words import plain, searchable, words
from boundmem.places import Home
from boundmem.recall.index.passage import (
    CALLS,
    EXCHANGE,
    EXCHANGE_SHIFT,
    NO_PROJECT,
    PROJECT_SHIFT,
    REPLIES,
    THREAD_SHIFT,
    Passage,
    analyze,
    digest_of,
    span_of,
    start_of,
)

Value = TypeVar("Value")

# Raise it with any change to the tables, or to how a text becomes passages, words and traits.
VERSION = 23
# The two sources that are no files of the memory directory. No file's name starts with a slash.
TURN_LOG, OBSERVATIONS = "/turns", "/observations"

_TOKENS = """columnsize = 0, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'" """
_TEXT_TABLES = {
    "state": "TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "projects": "TABLE projects (number INTEGER PRIMARY KEY, name TEXT UNIQUE, passages INTEGER DEFAULT 0)",
    "threads": """TABLE threads (
        number INTEGER PRIMARY KEY, source TEXT, session TEXT, summaries INTEGER, project INTEGER)""",
    "voices": "TABLE voices (word TEXT, thread INTEGER, PRIMARY KEY (word, thread)) WITHOUT ROWID",
    "files": """TABLE files (
        name TEXT PRIMARY KEY, stamp TEXT, changed INTEGER, retry INTEGER, problem TEXT) WITHOUT ROWID""",
    "passages": """TABLE passages (
        kind TEXT, text TEXT, key TEXT, piece INTEGER, role TEXT, speaker TEXT, origin TEXT, at TEXT,
        ref TEXT, expires REAL, traits INTEGER, address INTEGER UNIQUE, day INTEGER, length INTEGER,
        digest INTEGER, serial INTEGER PRIMARY KEY AUTOINCREMENT)""",
    # By address: all words of a passage, and once more those of its questions.
    "words": f"VIRTUAL TABLE words USING fts5 (text, {_TOKENS})",
    "questions": f"VIRTUAL TABLE questions USING fts5 (text, {_TOKENS})",
}
_INDEXES = (
    "INDEX by_source ON threads (source, session)",
    "INDEX by_session ON threads (session)",
    "INDEX by_change ON files (changed)",
    "INDEX by_day ON passages (day, address)",
    "INDEX by_digest ON passages (digest, address)",
    "INDEX by_key ON passages (key)",
)
_VECTORS = (
    "TABLE IF NOT EXISTS vectors (digest INTEGER PRIMARY KEY, model INTEGER, vector BLOB)",
    # Apart, because each process reads all of the vectors and only a few of these.
    "TABLE IF NOT EXISTS word_bits (digest INTEGER PRIMARY KEY, bits BLOB)",
    """TRIGGER IF NOT EXISTS with_its_vector AFTER DELETE ON vectors
        BEGIN DELETE FROM word_bits WHERE digest = old.digest; END""",
)
_INSERT = f"INSERT INTO passages VALUES ({', '.join('?' * len(Passage.__struct_fields__))})"
_AMONG = "IN (SELECT value FROM json_each(?))"
_THREAD_START = f"((project << {PROJECT_SHIFT}) | (number << {THREAD_SHIFT}))"
_SHAPES = f"""SELECT value,
    (SELECT address - piece FROM passages WHERE address BETWEEN value + {REPLIES} AND value + {CALLS - 1}
        ORDER BY address DESC LIMIT 1),
    (SELECT max(serial) FROM passages WHERE address BETWEEN value + {CALLS} AND value + {EXCHANGE - 1})
    FROM json_each(?)"""


class Scope(msgspec.Struct, frozen=True):
    """The addresses that a search covers, and how many passages they hold."""

    ranges: tuple[range, ...]
    size: int


class Shape(msgspec.Struct, frozen=True):
    """Where an exchange's last reply starts, and the serial of its last tool call."""

    last_reply: int | None = None
    last_call: int | None = None


class Thread(msgspec.Struct, frozen=True):
    source: str
    session: str | None
    project: str | None


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def value(self, statement: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None."""
        row = self.database.execute(statement, parameters).fetchone()
        return row and row[0]

    def state(self, key: str) -> Any:
        return self.value("SELECT value FROM state WHERE key = ?", key)

    def set_state(self, key: str, value: object) -> None:
        self.database.execute("REPLACE INTO state VALUES (?, ?)", (key, value))

    def unembedded(self) -> int:
        return int(self.value("SELECT count(*) FROM passages WHERE serial > ?", self.state("embedded") or 0))

    def everything(self) -> Scope:
        return Scope((range(2**63 - 1),), self.value("SELECT sum(passages) FROM projects"))

    def scope(self, project: str | None) -> Scope:
        """A project, and what belongs to none."""
        statement = "SELECT number, passages FROM projects WHERE number = ? OR name = ? ORDER BY number"
        sizes = dict(self.database.execute(statement, (NO_PROJECT, project)))
        return Scope(tuple(span_of(n << PROJECT_SHIFT, PROJECT_SHIFT) for n in sizes), sum(sizes.values()))

    def holding(self, phrases: Iterable[str], scope: Scope, table: str = "words", most: int = 0) -> list[int]:
        """The addresses of the passages with any of the phrases, in order. No phrase is read as syntax."""
        quoted = " OR ".join('"' + plain(phrase).replace('"', " ") + '"' for phrase in phrases)
        rows = f"{table} WHERE {table} MATCH ? AND rowid BETWEEN ? AND ?"
        if most:
            rows = f"(SELECT rowid FROM {rows} LIMIT {most})"
        statement = f"SELECT json_group_array(rowid) FROM {rows}"
        return self._addresses(statement, scope, quoted)

    def dated(self, first: int, last: int, scope: Scope, limit: int) -> list[int]:
        """The addresses of the passages from these days; the earliest, if there are more than `limit`."""
        statement = f"""SELECT json_group_array(address) FROM (SELECT address FROM passages INDEXED BY by_day
            WHERE day BETWEEN ? AND ? AND address BETWEEN ? AND ? LIMIT {limit})"""
        return self._addresses(statement, scope, first, last)

    def has_voice(self, word: str, scope: Scope) -> bool:
        """Whether somebody with this word in their name speaks."""
        statement = "SELECT 1 FROM voices WHERE word = ? AND thread BETWEEN ? AND ?"
        return any(self.value(statement, plain(word), span[0], span[-1]) for span in scope.ranges)

    def threads_with_voices(self, names: list[str], scope: Scope) -> list[int]:
        """The first addresses of the threads in which they speak."""
        statement = (
            f"SELECT json_group_array(thread) FROM voices WHERE word {_AMONG} AND thread BETWEEN ? AND ?"
        )
        return self._addresses(statement, scope, msgspec.json.encode(list(map(plain, names))).decode())

    def passages(self, addresses: Iterable[int]) -> list[Passage]:
        """Return those that exist and have not expired, in order."""
        statement = f"SELECT * FROM passages WHERE address {_AMONG} AND coalesce(expires > ?, 1)"
        return [Passage(*row) for row in self.database.execute(statement, (_listed(addresses), time.time()))]

    def within(self, span: range, *, last: int = -1) -> list[Passage]:
        """Return the passages of a span, or only its `last` ones, in order."""
        statement = "SELECT * FROM passages WHERE address BETWEEN ? AND ? ORDER BY address DESC LIMIT ?"
        return [Passage(*row) for row in self.database.execute(statement, (span[0], span[-1], last))][::-1]

    def last_address(self, span: range) -> int | None:
        statement = "SELECT max(address) FROM passages WHERE address BETWEEN ? AND ?"
        return self.value(statement, span[0], span[-1])  # type: ignore[no-any-return]

    def sizes(self, starts: Iterable[int], length: int) -> dict[int, int]:
        """Count the passages in the `length` addresses from each start."""
        statement = f"""SELECT value, (SELECT count(*) FROM passages
            WHERE address BETWEEN value AND value + {length - 1}) FROM json_each(?)"""
        return dict(self.database.execute(statement, [_listed(starts)]))

    def shapes(self, exchanges: Iterable[int]) -> dict[int, Shape]:
        return {start: Shape(*rest) for start, *rest in self.database.execute(_SHAPES, [_listed(exchanges)])}

    def embedded(self, addresses: Iterable[int]) -> dict[int, tuple[bytes, bytes]]:
        """Return the vector and the word bits of the passages that have them."""
        statement = f"""SELECT address, vector, bits FROM passages
            JOIN vectors USING (digest) JOIN word_bits USING (digest) WHERE address {_AMONG}"""
        rows = self.database.execute(statement, [_listed(addresses)])
        return {address: (vector, bits) for address, vector, bits in rows}

    def whole_text(self, passage: Passage) -> str:
        """Return the turn, entry or section that a passage is a piece of."""
        if not passage.key:
            return "".join(one.text for one in self.within(span_of(passage.address, EXCHANGE_SHIFT)))
        statement = """SELECT piece, text FROM passages INDEXED BY by_key
            WHERE key = ? AND address BETWEEN ? AND ? ORDER BY piece"""
        thread = span_of(passage.address, THREAD_SHIFT)
        return "".join(dict(self.database.execute(statement, (passage.key, thread[0], thread[-1]))).values())

    def thread_at(self, address: int) -> Thread:
        statement = """SELECT source, session, nullif(name, '') FROM threads
            JOIN projects ON projects.number = project WHERE threads.number = ?"""
        number = address % (1 << PROJECT_SHIFT) >> THREAD_SHIFT
        return Thread(*self.database.execute(statement, [number]).fetchone())

    def threads(self, condition: str, *parameters: object) -> list[range]:
        rows = self.database.execute(f"SELECT {_THREAD_START} FROM threads WHERE {condition}", parameters)
        return [span_of(start, THREAD_SHIFT) for (start,) in rows]

    def open_thread(self, thread: Thread, *, summaries: bool = False, new: bool = False) -> range:
        """Return a thread's addresses. It is made if there is none, or if a `new` one must continue it."""
        name = thread.project or ""
        self.database.execute("INSERT OR IGNORE INTO projects (name) VALUES (?)", [name])
        project = self.value("SELECT number FROM projects WHERE name = ?", name)
        row = thread.source, thread.session, summaries, project
        condition = "source = ? AND session IS ? AND summaries = ? AND project = ? ORDER BY number"
        if new or not self.threads(condition, *row):
            self.database.execute("INSERT INTO threads VALUES (NULL, ?, ?, ?, ?)", row)
        return self.threads(condition, *row)[-1]

    def add(self, passages: Sequence[Passage], titles: Sequence[str] = ()) -> None:
        """Add passages that have their addresses. Each is also found by the words of its title."""
        rows, texts, questions = [], [], []
        for passage, title in zip(passages, chain(map(searchable, titles), repeat("")), strict=False):
            found = analyze(passage.text)
            day = date.fromisoformat(passage.at[:10]).toordinal() if passage.at else None
            traits, length = passage.traits | found.traits, found.words.count(" ") + 1
            digest = digest_of(passage.text)
            rows.append(astuple(replace(passage, day=day, length=length, traits=traits, digest=digest)))
            texts.append((passage.address, f"{title} {found.words}"))
            if found.asked:
                questions.append((passage.address, found.asked))
        self.database.executemany(_INSERT, rows)
        # FTS5 writes a new segment whenever a row id is lower than the one before.
        self.database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", sorted(texts))
        self.database.executemany("INSERT INTO questions (rowid, text) VALUES (?, ?)", sorted(questions))
        self._add_voices((one.speaker, one.address) for one in passages if one.speaker and one.role != "tool")
        self._count((passage.address for passage in passages), 1)

    def remove(self, condition: str, *parameters: object) -> list[int]:
        """Delete passages, and return their digests for `drop_vectors`."""
        statement = f"SELECT address, digest FROM passages WHERE {condition}"
        digests = dict(self.database.execute(statement, parameters))
        rows = [(address,) for address in sorted(digests)]
        self.database.executemany("DELETE FROM words WHERE rowid = ?", rows)
        self.database.executemany("DELETE FROM questions WHERE rowid = ?", rows)
        self.database.executemany("DELETE FROM passages WHERE address = ?", rows)
        self._count(digests, -1)
        return list(digests.values())

    def drop_vectors(self, digests: list[int]) -> None:
        """Delete those that no passage needs any longer. Much of a text could be read back from them."""
        statement = f"""DELETE FROM vectors WHERE digest {_AMONG}
            AND NOT EXISTS (SELECT 1 FROM passages WHERE passages.digest = vectors.digest)"""
        self.database.execute(statement, [_listed(digests)])

    def drop_leftovers(self) -> None:
        """Delete what removed passages leave behind: names, vectors, and words only marked as gone."""
        for statement in (
            f"""DELETE FROM threads WHERE NOT EXISTS (SELECT 1 FROM passages
                WHERE address BETWEEN {_THREAD_START} AND {_THREAD_START} + {(1 << THREAD_SHIFT) - 1})""",
            f"DELETE FROM projects WHERE passages = 0 AND number != {NO_PROJECT}",
            "DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)",
            "DELETE FROM voices",
            "INSERT INTO words (words) VALUES ('optimize')",
            "INSERT INTO questions (questions) VALUES ('optimize')",
        ):
            self.database.execute(statement)
        spoken = "SELECT speaker, address FROM passages WHERE speaker IS NOT NULL AND role != 'tool'"
        self._add_voices(self.database.execute(spoken))
        # Processes that hold vectors in memory read them again.
        self.set_state("generation", os.urandom(8).hex())

    def _add_voices(self, spoken: Iterable[tuple[str, int]]) -> None:
        voices = {(speaker, start_of(address, THREAD_SHIFT)) for speaker, address in spoken}
        self.database.executemany(
            "INSERT OR IGNORE INTO voices VALUES (?, ?)",
            [(word, thread) for speaker, thread in voices for word in words(plain(speaker))],
        )

    def _count(self, addresses: Iterable[int], sign: int) -> None:
        counts = Counter(address >> PROJECT_SHIFT for address in addresses)
        self.database.executemany(
            "UPDATE projects SET passages = passages + ? WHERE number = ?",
            [(sign * count, number) for number, count in counts.items()],
        )

    def _addresses(self, statement: str, scope: Scope, *parameters: object) -> list[int]:
        # One JSON array crosses from SQLite to Python several times faster than as many rows.
        found: list[int] = []
        for span in scope.ranges:
            found += msgspec.json.decode(self.value(statement, *parameters, span[0], span[-1]))
        return found


def start_afresh(database: sqlite3.Connection) -> None:
    """Empty every table but the vectors, which are costly to make and are found by their text's digest."""
    from boundmem.logs.sessions import following

    for name in (*_TEXT_TABLES, "pages"):
        database.execute(f"DROP TABLE IF EXISTS {name}")
    for definition in (*_TEXT_TABLES.values(), *_INDEXES, *_VECTORS, *following.TABLES):
        database.execute(f"CREATE {definition}")
    database.execute(f"INSERT INTO projects (number, name) VALUES ({NO_PROJECT}, '')")
    database.execute("INSERT INTO state VALUES ('generation', ?)", [os.urandom(8).hex()])
    database.execute(f"PRAGMA user_version = {VERSION}")


SCHEMA = Schema("index.sqlite", VERSION, start_afresh)


def with_index(home: Home, work: Callable[[Index], Value], *, wait: float = 10.0) -> Value:
    """Do the work on the index; if that proves damaged, or is deleted meanwhile, on a new one."""
    return with_database(home, lambda database: work(Index(database)), wait=wait, schema=SCHEMA)


def _listed(numbers: Iterable[int]) -> str:
    return msgspec.json.encode(sorted(numbers)).decode()
