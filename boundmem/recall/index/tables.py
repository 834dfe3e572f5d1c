"""Reading and changing the index, over one connection. Changes belong inside `database.writing`."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, repeat
from typing import Any

import msgspec
from msgspec.structs import astuple, replace

from boundmem.language.words import plain, searchable, words
from boundmem.recall.index.passage import (
    NO_PROJECT,
    PROJECT_SHIFT,
    Passage,
    analyze,
    digest_of,
    first_address,
    project_addresses,
    thread_addresses,
    thread_of,
)

# The name of the observations in the `files` table. No real file can have it.
OBSERVATIONS = "/observations"
_INSERT = f"INSERT INTO passages VALUES ({', '.join('?' * len(Passage.__struct_fields__))})"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Scope(msgspec.Struct, frozen=True):
    """The addresses that a search covers, and how many passages they hold."""

    ranges: tuple[range, ...]
    size: int


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def value(self, statement: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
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

    def scope(self, project: str | None, *, tools: bool = True) -> Scope:
        """A project, and what belongs to none."""
        statement = "SELECT number, passages FROM projects WHERE number = ? OR name = ?"
        rows = self.database.execute(statement, (NO_PROJECT, project)).fetchall()
        return Scope(
            tuple(project_addresses(number, tools=tools) for number, _ in rows), sum(size for _, size in rows)
        )

    def holding(self, phrases: Iterable[str], scope: Scope, column: str = "", *, most: int = -1) -> set[int]:
        """The addresses of the passages with any of the phrases. Quoted, a phrase is never FTS syntax."""
        quoted = " OR ".join('"' + plain(phrase).replace('"', " ") + '"' for phrase in phrases)
        statement = f"""SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ? LIMIT {most})"""
        return self._addresses(statement, scope, f"{column} : ({quoted})" if column else quoted)

    def dated(self, first: int, last: int, scope: Scope, limit: int) -> set[int]:
        """The addresses of the passages from these days; the earliest, if there are more than `limit`."""
        statement = f"""SELECT json_group_array(address) FROM (SELECT address FROM passages INDEXED BY by_day
            WHERE day BETWEEN ? AND ? AND address BETWEEN ? AND ? LIMIT {limit})"""
        return self._addresses(statement, scope, first, last)

    def threads_with_voice(self, word: str, scope: Scope) -> set[int]:
        """The threads in which somebody with this word in their name speaks, by their first addresses."""
        statement = "SELECT json_group_array(thread) FROM voices WHERE word = ? AND thread BETWEEN ? AND ?"
        return self._addresses(statement, scope, plain(word))

    def passages(self, addresses: Iterable[int]) -> list[Passage]:
        """Those that exist and have not expired, in order."""
        statement = f"SELECT * FROM passages WHERE address {_AMONG} AND coalesce(expires > ?, 1)"
        rows = self.database.execute(statement, (_listed(sorted(addresses)), time.time()))
        return [Passage(*row) for row in rows]

    def embedded(self, addresses: Iterable[int]) -> dict[int, tuple[bytes, bytes]]:
        """The vector and the word bits of those that have them."""
        statement = f"""SELECT address, vector, bits FROM passages
            JOIN vectors USING (digest) JOIN word_bits USING (digest) WHERE address {_AMONG}"""
        rows = self.database.execute(statement, [_listed(sorted(addresses))])
        return {address: (vector, bits) for address, vector, bits in rows}

    def whole_text(self, passage: Passage) -> str:
        """The turn or the entry that a passage is a piece of. A piece of a note stands alone."""
        if not passage.key:
            return passage.text
        statement = "SELECT key, text FROM passages WHERE address >= ? ORDER BY address"
        found = []
        for key, text in self.database.execute(statement, [passage.start]):
            if key != passage.key:
                break
            found.append(text)
        return "".join(found)

    def thread_name(self, address: int) -> str:
        return str(self.value("SELECT name FROM threads WHERE number = ?", thread_of(address)))

    def project_name(self, address: int) -> str | None:
        return self.value("SELECT name FROM projects WHERE number = ?", address >> PROJECT_SHIFT) or None

    def threads_named(self, name: str) -> list[range]:
        rows = self.database.execute("SELECT project, number FROM threads WHERE name = ?", [name])
        return [thread_addresses(*row) for row in rows]

    def thread(self, name: str, project: str | None, *, tools: bool = False) -> range:
        """The addresses of a thread, which is made if it is new."""
        self.database.execute("INSERT OR IGNORE INTO projects (name) VALUES (?)", [project or ""])
        number = self.value("SELECT number FROM projects WHERE name = ?", project or "")
        self.database.execute("INSERT OR IGNORE INTO threads (name, project) VALUES (?, ?)", (name, number))
        thread = self.value("SELECT number FROM threads WHERE name = ? AND project = ?", name, number)
        return thread_addresses(number, thread, tools=tools)

    def next_address(self, thread: range) -> int:
        last = self.value(
            "SELECT max(address) FROM passages WHERE address BETWEEN ? AND ?", thread[0], thread[-1]
        )
        return thread[0] if last is None else int(last) + 1

    def add(self, passages: Sequence[Passage], titles: Sequence[str] = ()) -> None:
        """Add passages that have their addresses. Each is also found by the words of its title."""
        rows, texts, voices = [], [], set()
        for passage, title in zip(passages, chain(map(searchable, titles), repeat("")), strict=False):
            found = analyze(passage.text)
            day = date.fromisoformat(passage.at[:10]).toordinal() if passage.at else None
            digest = digest_of(passage.text)
            traits = passage.traits | found.traits
            rows.append(astuple(replace(passage, day=day, length=found.length, traits=traits, digest=digest)))
            texts.append((passage.address, f"{title} {found.told}", found.asked))
            if passage.speaker and passage.role != "tool":
                voices.add((passage.speaker, first_address(passage.address)))
        self.database.executemany(_INSERT, rows)
        # FTS5 writes a new segment whenever a row id is lower than the one before.
        self.database.executemany("INSERT INTO words (rowid, told, asked) VALUES (?, ?, ?)", sorted(texts))
        self.database.executemany(
            "INSERT OR IGNORE INTO voices VALUES (?, ?)",
            [(word, thread) for speaker, thread in voices for word in words(plain(speaker))],
        )
        self._count((passage.address for passage in passages), 1)

    def remove(self, condition: str, *parameters: int | str) -> list[int]:
        """Gives the digests of what went, for `drop_vectors`."""
        statement = f"SELECT address, digest FROM passages WHERE {condition}"
        digests = dict(self.database.execute(statement, parameters))
        rows = [(address,) for address in sorted(digests)]
        self.database.executemany("DELETE FROM words WHERE rowid = ?", rows)
        self.database.executemany("DELETE FROM passages WHERE address = ?", rows)
        self._count(digests, -1)
        return list(digests.values())

    def drop_vectors(self, digests: list[int]) -> None:
        """Those that no passage needs any longer. Much of a text could be read back from them."""
        statement = f"""DELETE FROM vectors WHERE digest {_AMONG}
            AND NOT EXISTS (SELECT 1 FROM passages WHERE passages.digest = vectors.digest)"""
        self.database.execute(statement, [_listed(digests)])

    def _count(self, addresses: Iterable[int], sign: int) -> None:
        counts = Counter(address >> PROJECT_SHIFT for address in addresses)
        self.database.executemany(
            "UPDATE projects SET passages = passages + ? WHERE number = ?",
            [(sign * count, number) for number, count in counts.items()],
        )

    def _addresses(self, statement: str, scope: Scope, *parameters: object) -> set[int]:
        # One JSON array crosses from SQLite to Python several times faster than as many rows.
        found: set[int] = set()
        for span in scope.ranges:
            found.update(msgspec.json.decode(self.value(statement, *parameters, span[0], span[-1])))
        return found


def _listed(numbers: list[int]) -> str:
    return msgspec.json.encode(numbers).decode()
