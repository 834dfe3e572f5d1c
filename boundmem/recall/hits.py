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
    # The part of a long turn that matched.
    passage: str = ""

    @property
    def day(self) -> str | None:
        return self.at.date().isoformat() if self.at else None

    @property
    def source(self) -> str:
        """Who said it, or where it stands."""
        return (self.speaker or self.role if self.kind == "turn" else self.ref) or self.kind


def hit_for(index: Index, passage: Passage, score: float) -> Hit:
    is_turn = passage.kind == "turn"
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
        session=index.thread_name(passage.address).partition(" ")[2] if is_turn else None,
        project=index.project_name(passage.address),
        passage=passage.text if passage.text in text else text,
    )
