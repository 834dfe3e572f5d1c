"""An item of the review, as a value that the command line, the inspector and the hosts all show."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from boundmem.errors import RefusedError
from boundmem.store.admission import FullError, admit
from boundmem.store.screen import preview

Kind = Literal["said", "contradicts", "differs", "repeats", "pending", "inbox", "dream", "copy"]
# Keep the first text, the second, both or none; or put a new text in their place.
Choice = Literal["1", "2", "both", "none", "edit"]
CHANGED = "That item has changed, or is settled already. Nothing was changed. See the list: boundmem review"
_SHOWN_CHARS = 2000


@dataclass(frozen=True)
class Quote:
    text: str
    source: str
    at: datetime | None = None
    # Only for an entry.
    id: str = ""

    @property
    def date(self) -> str | None:
        return self.at.astimezone().date().isoformat() if self.at else None

    @property
    def caption(self) -> str:
        return ", ".join(filter(None, [self.source, self.date, self.id and f"id {self.id}"]))


@dataclass(frozen=True)
class Answer:
    author: str
    choice: Choice
    # For "edit".
    text: str = ""


@dataclass(frozen=True)
class Item:
    kind: Kind
    title: str
    quotes: tuple[Quote, ...]
    # The available choices, each with its label.
    choices: dict[Choice, str] = field(compare=False)
    # Returns the revision, if one was made. It refuses if the texts are no longer as quoted.
    carry_out: Callable[[Answer], int | None] = field(compare=False)
    # Tells apart two items that have the same texts.
    key: str = ""

    @property
    def id(self) -> str:
        """Derived from the texts, so an id never settles texts that the person has not seen."""
        parts = [self.kind, self.key, *(quote.text for quote in self.quotes)]
        return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:6]

    @property
    def text(self) -> str:
        """The quotations, numbered."""
        lines = []
        for number, quote in enumerate(self.quotes, 1):
            cut = len(quote.text) - _SHOWN_CHARS
            shown = quote.text[:_SHOWN_CHARS] + f"… ({cut:,} more characters)" * (cut > 0)
            lines += [f"  {number}  " + "\n     ".join(shown.splitlines()), f"     ({quote.caption})"]
        return "\n".join(lines)

    def settle(self, author: str, choice: str, text: str = "") -> str:
        """Carry out the person's choice, and return what to tell them."""
        if (chosen := next((each for each in self.choices if each == choice), None)) is None:
            offered = "; ".join(f"{each}: {label}" for each, label in self.choices.items())
            raise RefusedError(
                f"Item {self.id} has no choice {preview(choice, 20)!r}. Nothing was changed. "
                f"Choose from {offered}."
            )
        try:
            revision = self.carry_out(Answer(author, chosen, admit(text).text if chosen == "edit" else ""))
        except FullError as error:
            raise RefusedError(
                f"{error} Make room with `boundmem archive OLD`, or edit it shorter."
            ) from None
        way_back = f" To take it back: boundmem undo {revision}" if revision else ""
        return f"Settled {self.id}: {self.choices[chosen]}.{way_back}"
