"""Importing the three-tier pi-memory. Its topics and skills have the same headings as ours.

Its MEMORY.md fills ours. The overflow and its session summaries go to the archive.
It stamps what it appends with a comment: `<!-- 2026-03-01 10:15:00 [session] -->`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path

from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft, readable_entries
from boundmem.folder.folder import Folder
from boundmem.language.keys import key_words
from boundmem.notes.daily import append_log, day_of, read_log
from boundmem.notes.files import admitted, admitted_line, draft_page
from boundmem.notes.names import CATEGORIES, SCRATCHPAD, SKILL_FILE, skill_name, slug, stem, topic_name
from boundmem.notes.outline import one_line, passages, sections
from boundmem.notes.page import Page
from boundmem.notes.properties import as_skill
from boundmem.notes.provenance import Provenance, with_provenance
from boundmem.notes.scratchpad import add_items, parse_items
from boundmem.notes.topics import add_claim, draft_topic, parse_topic, supersede
from boundmem.places import agent_dir
from boundmem.store.admission import admit
from boundmem.store.entry import STORE_FILES, Entry, distinct, without
from boundmem.store.merge import merge_entries
from boundmem.store.screen import defused, preview
from boundmem.upkeep.importers import ImportPlan, archived_entries
from boundmem.upkeep.importers.markdown import Addition, MarkdownReader, whole_note

_STAMP = re.compile(r"^<!-- (?:last updated: )?\d{4}-\d\d-\d\d[ T](\d\d:\d\d)[^\n>]*+>[ \t]*+$", re.MULTILINE)
_FIELD = re.compile(r"([a-z_]+): (.*)")
_SUPERSEDED = re.compile(r" \(superseded (\d{4}-\d\d-\d\d)[^)]*\)\s*$")
_LONG_ENTRY_CHARS = 600
_BOOKKEEPING = ("Latest checkpoint", "Status")


def plan(folder: Folder, path: Path | None) -> ImportPlan:
    reader = MarkdownReader(folder, path or agent_dir() / "memory", "pi-memory's folder")
    parts = (_memory, _scratchpad, _daily_logs, _topics, _skills, _sessions)
    additions = [addition for part in parts for addition in part(reader)]
    if not (reader.problems or reader.sieve.count or any(addition.count for addition in additions)):
        raise RefusedError(
            f"{reader.root} holds nothing of pi-memory's. Nothing was changed. "
            "Give the folder that has its MEMORY.md, daily/ or topics/."
        )
    return reader.plan([addition for addition in additions if addition.count])


def _memory(reader: MarkdownReader) -> Iterator[Addition]:
    body = Page.parse(reader.text(reader.root / "MEMORY.md")).body
    entries = _entries(reader, "MEMORY.md", [text for _, part in _stamped(body) for text in _split(part)])

    def put(draft: Draft) -> int:
        new = _missing(draft, entries)
        merged = merge_entries(draft.entries("memory"), [new], (), draft.cap("memory"))
        draft.set_entries("memory", merged.entries)
        draft.archive(merged.overflow)
        return len(new)

    yield Addition("entries for MEMORY.md, or for the archive where it is full", len(entries), put)


def _sessions(reader: MarkdownReader) -> Iterator[Addition]:
    texts = []
    for path, text in reader.files(reader.root, "sessions/*/summary.md"):
        lines = [
            line for line in text.split("\n") if not line.startswith(("- Evidence: ", "- Checkpoints: "))
        ]
        kept = (part for part in _section_texts(lines) if not part.lstrip("# ").startswith(_BOOKKEEPING))
        texts.append("\n\n".join(kept) or f"Session {defused(path.parent.name)}")
    entries = _entries(reader, "sessions", texts)

    def put(draft: Draft) -> int:
        new = _missing(draft, entries)
        draft.archive(new)
        return len(new)

    yield Addition("session summaries, for the archive", len(entries), put)


def _scratchpad(reader: MarkdownReader) -> Iterator[Addition]:
    found = parse_items(Page.parse(reader.text(reader.root / SCRATCHPAD)))
    items = {item.text: item.done for item in found if item.text and reader.sieve.passes(item.text)}

    def put(draft: Draft) -> int:
        here = {item.text for item in parse_items(draft_page(draft, SCRATCHPAD) or Page())}
        new = [admitted_line(text, "An item") for text in items if text not in here]
        return sum(len(add_items(draft, text, done=items[text])) for text in new)

    yield Addition("scratchpad items", len(items), put)


def _daily_logs(reader: MarkdownReader) -> Iterator[Addition]:
    for path, text in reader.files(reader.root, "daily/*.md"):
        if day := day_of(path.stem):
            entries = dict.fromkeys(_stamped(Page.parse(text).body))
            yield _daily_log(reader.folder, day, [each for each in entries if reader.sieve.passes(each[1])])
        else:
            reader.problems.append(f"{path} is not named for a day")


def _daily_log(folder: Folder, day: date, entries: Sequence[tuple[time, str]]) -> Addition:
    def put(draft: Draft) -> int:
        here = one_line(read_log(folder, day).text)
        new = [(at, admitted(text)) for at, text in entries if f"{at:%H:%M} {one_line(text)}" not in here]
        for at, text in new:
            append_log(draft, text, datetime.combine(day, at))
        return len(new)

    return Addition(f"the log of {day}", len(entries), put)


def _topics(reader: MarkdownReader) -> Iterator[Addition]:
    for path, text in reader.files(reader.root, "topics/**/*.md"):
        page = _tidied("\n".join(line for line in text.split("\n") if reader.sieve.passes(line)))
        if reader.sieve.passes(path.stem, path.stem.replace("-", " "), page.text):
            category = path.parent.name if path.parent.name in CATEGORIES else "general"
            name = topic_name(category, slug(defused(path.stem)) or "topic")
            yield _topic(reader.folder.files.spelt_on_disk(name), page)


def _topic(name: str, page: Page) -> Addition:
    """Import a new topic whole. One that exists gains the claims that it never had."""
    source, lines = Provenance(day_of(page.get("updated_at")), "import"), page.lines
    for claim in parse_topic(name, page).claims:
        line = lines[claim.block.start]
        until = day_of(ended[1]) if (ended := _SUPERSEDED.search(line)) else None
        lines[claim.block.start] = with_provenance(_SUPERSEDED.sub("", line), replace(source, until=until))
    page = page.with_lines(lines)
    claims = [claim for claim in parse_topic(name, page).claims if key_words(claim.text)]

    def put(draft: Draft) -> int:
        if draft_page(draft, name) is None:
            draft.put(name, page.text)
            return len(claims) or 1
        here = {key_words(claim.text) for claim in draft_topic(draft, name).claims}
        new = [claim for claim in claims if key_words(claim.text) not in here]
        for claim in new:
            added = add_claim(draft, name, claim.text, source, claim.kind)
            if claim.superseded:
                supersede(draft, name, added.id, claim.source.until or date.today())
        return len(new)

    return Addition(name, len(claims) or 1, put)


def _skills(reader: MarkdownReader) -> Iterator[Addition]:
    for pattern in ("skills/*.md", f"skills/*/{SKILL_FILE}"):
        for path, text in reader.files(reader.root, pattern):
            if reader.sieve.passes(title := stem(path.as_posix()), text):
                name, page = skill_name(slug(defused(title)) or "skill"), _tidied(text)
                page = page.set("description", page.get("description") or page.get("trigger"))
                yield whole_note(
                    path, reader.folder.files.spelt_on_disk(name), as_skill(name, page, is_new=True)
                )


def _tidied(text: str) -> Page:
    """Parse a note: the `key: value` lines below its title become frontmatter, and empty sections go."""
    given = Page.parse(text)
    page, lines = Page.new().with_keys_of(given), given.body.strip().split("\n")
    while len(lines) > 1 and (field := _FIELD.fullmatch(lines[1].rstrip())):
        page = page.set(field[1], one_line(field[2]))
        del lines[1]
    title = [lines.pop(0)] if lines[0].startswith("# ") else []
    return replace(page, body="\n\n".join([*title, *_section_texts(lines)]) + "\n")


def _section_texts(lines: Sequence[str]) -> Iterator[str]:
    """Yield the text of each section that is not empty."""
    lines = [line for line in lines if line.strip() != "- None."]
    parts = sections(lines)
    for section, following in zip(parts, [*parts[1:], None], strict=True):
        has_text = "".join(lines[section.start + bool(section.level) : section.end]).strip()
        if has_text or (section.level > 1 and following and following.level > section.level):
            yield "\n".join(lines[section.start : section.end]).strip()


def _stamped(text: str) -> Iterator[tuple[time, str]]:
    """Split the text at its stamps, and yield each part with its time of day."""
    first, *rest = _STAMP.split(text)
    for stamp, part in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
        at = time()
        with suppress(ValueError):
            at = time.fromisoformat(stamp)
        if (stamp and part.strip()) or passages(part.split("\n")):
            yield at, part.strip()


def _split(text: str) -> Iterator[str]:
    """Yield an entry for each section; for a long one without code, for each item, led by the heading."""
    for part in _section_texts(text.split("\n")):
        lines = part.split("\n")
        heading = f"{lines[0].strip('# ')}: " if lines[0].startswith("#") else ""
        if len(part) > _LONG_ENTRY_CHARS and "```" not in part:
            yield from (heading + passage for passage in passages(lines))
        elif len(lines) > 1 or not re.match("#+ ", part):
            yield part


def _entries(reader: MarkdownReader, where: str, texts: Sequence[str]) -> tuple[Entry, ...]:
    entries = []
    for text in filter(reader.sieve.passes, texts):
        try:
            entries.append(admit(text))
        except RefusedError as error:
            reader.problems.append(f"{reader.root / where}, {preview(text, 40)!r}: {error}")
    return distinct(entries)


def _missing(draft: Draft, entries: Sequence[Entry]) -> tuple[Entry, ...]:
    stored = (entry for name in STORE_FILES.values() for entry in readable_entries(draft.content(name)))
    return without(entries, [*stored, *archived_entries(draft)])
