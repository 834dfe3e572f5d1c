"""What a search gives."""

from datetime import datetime

import msgspec

from boundmem.recall.index.passage import Kind, Passage
from boundmem.recall.index.tables import Index
from boundmem.store.screen import defused


class Hit(msgspec.Struct, frozen=True):
    """A turn, an entry, a section of a note or an observation. All of its text has passed the screen."""

    text: str
    # A turn's `ref`, as it was captured; for the other kinds, the file in the memory directory.
    ref: str | None
    score: float
    kind: Kind
    at: datetime | None = None
    # For a store entry, the id that the `memory` tool takes; its target is `kind`.
    id: str | None = None
    role: str | None = None
    speaker: str | None = None
    session: str | None = None
    project: str | None = None
    # The part of a long text that matched.
    passage: str = ""
    # For a turn, the id that `open` takes, and whose words they are.
    turn: str | None = None
    origin: str | None = None

    @property
    def day(self) -> str | None:
        return self.at.date().isoformat() if self.at else None

    @property
    def source(self) -> str:
        """Who said it, or where it stands. A script's or a guest's words are never shown as the user's."""
        if self.kind != "turn":
            return self.ref or self.kind
        if self.origin in ("script", "guest"):
            return f"{self.origin} {self.speaker}" if self.speaker else self.origin
        return self.speaker or self.role or self.kind


def hit_for(index: Index, passage: Passage, score: float) -> Hit:
    thread = index.thread_at(passage.address)
    # Screened again, because a log can be edited, and an index can be older than a rule of the screen.
    text = defused(index.whole_text(passage))
    return Hit(
        text=text,
        ref=passage.ref and defused(passage.ref),
        score=round(score, 3),
        kind=passage.kind,
        at=datetime.fromisoformat(passage.at) if passage.at else None,
        id=passage.key if passage.kind in ("memory", "user", "rules") else None,
        role=passage.role,
        speaker=passage.speaker and defused(passage.speaker),
        session=thread.session,
        project=thread.project,
        passage=passage.text if passage.text in text else text,
        turn=passage.key if passage.kind == "turn" else None,
        origin=passage.origin,
    )
