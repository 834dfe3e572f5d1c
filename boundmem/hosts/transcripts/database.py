"""Reading another program's SQLite database, which that program may be writing to."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.hosts.transcripts import Transcript


def find_sessions(path: Path, table: str, owner: str) -> list[Transcript]:
    with read_only(path, owner) as database:
        rows = database.execute(f"SELECT id FROM {table} ORDER BY rowid")
        return [Transcript(path, str(row["id"]), made=number) for number, row in enumerate(rows)]


@contextmanager
def read_only(path: Path, owner: str) -> Iterator[sqlite3.Connection]:
    """Rows are dicts, so that a column which an older release lacks can be asked for with `get`."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = lambda cursor, row: {
                column[0]: value for column, value in zip(cursor.description, row, strict=True)
            }
            yield database
    except sqlite3.Error as error:
        raise RefusedError(
            f"{path} cannot be read as a database of {owner} ({error}). Check the path and its permissions."
        ) from None
