"""Entries, the stores that hold them, and how their size is counted."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import Literal, NamedTuple

Store = Literal["memory", "user", "rules"]
STORE_FILES: dict[Store, str] = {"memory": "MEMORY.md", "user": "USER.md", "rules": "RULES.md"}
STORE_OF_FILE: dict[str, Store] = {name: store for store, name in STORE_FILES.items()}
SEPARATOR = "\n§\n"


class Entry(NamedTuple):
    text: str

    @property
    def id(self) -> str:
        """Derived from the text, so it is the same on every device and changes with any edit."""
        return hashlib.sha256(self.text.encode("utf-8", "surrogatepass")).hexdigest()[:8]


def size(entries: Sequence[Entry]) -> int:
    """Count the code points of the entries joined by the separator. A cap limits this."""
    return len(SEPARATOR.join([entry.text for entry in entries]))


def usage(used: int, cap: int) -> str:
    return f"{used * 100 // cap}% — {used:,}/{cap:,} chars"


def distinct(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """Drop repeated entries, keeping the first of each."""
    return tuple(dict.fromkeys(entries))


def without(entries: Iterable[Entry], others: Iterable[Entry]) -> tuple[Entry, ...]:
    return tuple(filterfalse(set(others).__contains__, entries))


def is_made_of_entries(name: str) -> bool:
    return name in STORE_OF_FILE or name.startswith("archive/")
