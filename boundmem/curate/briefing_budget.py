"""Fitting the briefing into the budget. No I/O.

The budget covers every character: headings, the gaps between sections, and the line that names what was
cut. Sections come by priority, and once the budget cuts one, those below it get nothing. Lines are whole.
What the prompt already says is not repeated, and the user's profile overrules a claim about the user.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from boundmem.language.compare import surely_corrects
from boundmem.language.keys import Words, is_about_user, key_words
from boundmem.language.sentences import statements
from boundmem.logs.injected import CLOSE, OPEN, injected
from boundmem.store.screen import defused, objection, preview

MAX_LINES = 200
MAX_BYTES = 25_000
_GAP = "\n\n"
_STATEMENT_CHARS = 500
_BRIEF_NOTE = "[Notes left out for space.]"
# A section's limits on lines and bytes leave room for the line that says it was cut.
_NOTE_BYTES = 400


@dataclass(frozen=True, slots=True)
class BriefLine:
    """Shown as `- label: one | another`. If no statement is new, it is left out unless `listed`."""

    statements: tuple[str, ...]
    label: str = ""
    # If the statements are claims, whom they are about: such as "ana", or "user".
    subject: str = ""
    listed: bool = False
    # For claims: the day on which each statement was made, or "" if a person typed it.
    days: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Offer:
    """What a section could hold, the most important line first."""

    name: str
    heading: str
    lines: Sequence[BriefLine]
    cap: int
    # How many more lines exist, but were not read.
    unread: int = 0
    # Shown bottom up, for lines that are offered newest first and read oldest first.
    reverse: bool = False


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    text: str
    left_out: int = 0

    @property
    def size(self) -> int:
        """The characters that it takes of the budget, with the blank line before it."""
        return len(self.text) + len(_GAP) if self.text else 0


def within_budget(offers: Sequence[Offer], budget: int, said: str = "", profile: str = "") -> list[Section]:
    """`said` is the rest of the prompt, and `profile` is its USER.md section."""
    if not any(offer.lines for offer in offers):
        return []
    known = frozenset(key_words(sentence) for sentence in statements(said))
    about_user = statements(profile)
    reserved = 0
    while True:
        sections = _fill(offers, budget - reserved, set(known), about_user)
        notes = [Section("cut", note) for note in _cut_notes(sections)]
        note = next((note for note in notes if note.size <= budget), Section("cut", ""))
        if sum(section.size for section in sections) + note.size <= budget:
            return [*sections, note] if note.text else sections
        reserved = max(note.size, reserved + 1)


def _fill(offers: Sequence[Offer], room: int, known: set[Words], profile: Sequence[str]) -> list[Section]:
    sections = []
    for offer in offers:
        section, is_full = _section(offer, min(offer.cap, room - len(_GAP)), known, profile)
        room = 0 if is_full and room - len(_GAP) < offer.cap else room - section.size
        if section.text or section.left_out:
            sections.append(section)
    return sections


def _section(offer: Offer, room: int, known: set[Words], profile: Sequence[str]) -> tuple[Section, bool]:
    """Return the section, and whether `room` cut it short."""
    heading = f"## {offer.heading}"
    room, spare_bytes = room - len(heading), MAX_BYTES - _NOTE_BYTES - len(heading.encode())
    shown: list[str] = []
    left = len(offer.lines)
    for line in offer.lines:
        text, says = _rendered(line, known, profile)
        if text:
            room, spare_bytes = room - len(text) - 1, spare_bytes - len(text.encode()) - 1
            if room < 0 or spare_bytes < 0 or len(shown) == MAX_LINES - 3:
                break
            shown.append(text)
            known |= says
        left -= 1
    text = "\n".join([heading, *(shown[::-1] if offer.reverse else shown)]) if shown else ""
    return Section(offer.name, text, left + offer.unread), bool(left) and room < 0


def _rendered(line: BriefLine, known: set[Words], profile: Sequence[str]) -> tuple[str, set[Words]]:
    """Return the line's text ("" to leave it out), and the meanings that it adds to `known`."""
    fresh: list[str] = []
    says: set[Words] = set()
    for given, day in zip_longest(line.statements, line.days):
        statement, meanings, is_on_user = _read(given[: _STATEMENT_CHARS * 20], line.subject)
        is_overruled = is_on_user and any(surely_corrects(sentence, statement) for sentence in profile)
        if not is_overruled and not meanings - says <= known:
            fresh.append(f"{statement} ({day})" if day else statement)
            says |= meanings
    if not (fresh or line.listed):
        return "", says
    text = ": ".join(filter(None, [_clipped(line.label), " | ".join(fresh)]))
    # Marking the prompt as ours escapes our tags in it, and that takes characters too.
    marked = injected(defused(text) if objection(text) else text)
    return "- " + marked.removeprefix(f"{OPEN}\n").removesuffix(f"\n{CLOSE}"), says


@lru_cache(maxsize=1024)
def _read(given: str, subject: str) -> tuple[str, frozenset[Words], bool]:
    """Return (the statement on one line, its sentences' key words, whether it is about the user)."""
    statement = _clipped(given)
    is_on_user = bool(subject) and (subject == "user" or is_about_user(statement))
    # The subject is part of the meaning: Ana's "Lives in Porto" does not repeat the user's.
    about = () if is_on_user else key_words(subject.replace("-", " "))
    meanings = (
        said if set(about) <= set(said) else about + said for said in map(key_words, statements(statement))
    )
    return statement, frozenset(meanings), is_on_user


def _clipped(text: str) -> str:
    # Screened first, because half a secret would pass.
    return preview(defused(text) if len(text) > _STATEMENT_CHARS else text, _STATEMENT_CHARS)


def _cut_notes(sections: Sequence[Section]) -> list[str]:
    """Return wordings of the line that says what was cut, longest first."""
    cut = [section for section in sections if section.left_out]
    counts = ", ".join(
        f"{section.name} ({section.left_out:,}{' more' * bool(section.text)})" for section in cut
    )
    full = f"[Warning: left out for space: {counts}. memory_note and memory_search reach them.]"
    return [full, f"[Left out: {', '.join(section.name for section in cut)}]", _BRIEF_NOTE] if cut else []
