"""Topics and skills: notes whose list items are claims.

The heading above an item says its kind; under a person's own heading it is a fact. A claim is never
deleted by a newer one: it moves below "Superseded". Every change touches only the lines of its claim.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING, Literal

from boundmem.errors import RefusedError
from boundmem.language.keys import key_words
from boundmem.logs.said import project_name
from boundmem.notes.files import admitted_line, draft_page
from boundmem.notes.names import SKILLS, area, stem
from boundmem.notes.outline import Block, blocks, escaped, sections, unescaped
from boundmem.notes.page import Page
from boundmem.notes.properties import as_skill
from boundmem.notes.provenance import Provenance, read_provenance, with_provenance
from boundmem.store.entry import Entry

if TYPE_CHECKING:
    from boundmem.folder.draft import Draft

Kind = Literal["fact", "preference", "relation", "decision", "step"]
HEADINGS: dict[Kind, str] = {
    "fact": "Stable facts",
    "preference": "Preferences",
    "relation": "Relations",
    "decision": "Decisions",
    "step": "Steps",
}
_KINDS = {heading.lower(): kind for kind, heading in HEADINGS.items()}
_SUPERSEDED = "Superseded"
_NO_CLAIMS = ("evidence", "when to use")
_PLACEHOLDER = "None."


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    kind: Kind
    source: Provenance
    superseded: bool
    block: Block

    @property
    def id(self) -> str:
        return Entry(self.text).id


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    title: str
    claims: tuple[Claim, ...]

    @property
    def current(self) -> list[Claim]:
        return [claim for claim in self.claims if not claim.superseded]


def parse_topic(name: str, page: Page) -> Topic:
    lines, claims, title = page.lines, [], ""
    above: dict[int, str] = {}
    projects = _projects(page)
    for section in sections(lines):
        above = {level: heading for level, heading in above.items() if level < section.level}
        if section.level == 1 and not title:
            title = section.title.removeprefix("Topic: ").removeprefix("Skill: ")
        else:
            above[section.level] = section.title.lower().rstrip(":")
        if any(heading in _NO_CLAIMS for heading in above.values()):
            continue
        kind: Kind = next((_KINDS[heading] for heading in above.values() if heading in _KINDS), "fact")
        for block in blocks(lines, section):
            if block.marker and (text := block.text(lines)) not in ("", _PLACEHOLDER):
                struck = _is_struck(text)
                superseded = struck or _SUPERSEDED.lower() in above.values()
                source = read_provenance(lines[block.start])
                source = replace(source, project=projects.get(source.project, source.project))
                claims.append(Claim(text[2:-2] if struck else text, kind, source, superseded, block))
    return Topic(name, title or stem(name), tuple(claims))


def draft_topic(draft: Draft, name: str) -> Topic:
    return parse_topic(name, draft_page(draft, name) or Page())


def add_claim(
    draft: Draft,
    name: str,
    text: str,
    source: Provenance,
    kind: Kind = "fact",
    *,
    title: str = "",
    replaces: Sequence[str] = (),
) -> Claim:
    """Add a claim, or confirm the one that says the same. `replaces` has ids of claims that it supersedes."""
    # Reading a topic is on a hook's path; comparing is not.
    from boundmem.language.compare import repeats

    text = unescaped(admitted_line(text, "A claim"))
    if not key_words(text) or text == _PLACEHOLDER or _is_struck(text):
        raise RefusedError("The claim states nothing. Give a short statement.")
    same = next((claim for claim in draft_topic(draft, name).current if repeats(text, claim.text)), None)
    new_id = same.id if same else Entry(text).id
    for old_id in replaces:
        if old_id != new_id:
            supersede(draft, name, old_id, source.on or date.today(), replaced_by=new_id)
    page = draft_page(draft, name) or _new_page(name, title or stem(name), text)
    lines = page.lines
    if same:
        start = _current(name, page, new_id).block.start
        lines[start] = with_provenance(lines[start], read_provenance(lines[start]).confirmed(source))
        draft.put_text_verbatim(name, page.with_lines(lines).text)
    else:
        page, project = _with_project(page, source.project)
        line = with_provenance(escaped(text), replace(source, project=project))
        # The superseded claims link to this anchor.
        line += f" ^{new_id}" * bool(replaces and source.by)
        _insert(lines, HEADINGS[kind], [line], numbered=kind == "step")
        draft.put(name, page.with_lines(lines).text)
    return _current(name, page.with_lines(lines), new_id)


def supersede(draft: Draft, name: str, claim_id: str, on: date, replaced_by: str = "") -> Claim:
    """Move a current claim below "Superseded", with all that was written under it."""
    page = draft_page(draft, name) or Page()
    claim = _current(name, page, claim_id)
    _move(draft, name, page, claim.block, _SUPERSEDED, until=on, replaced_by=replaced_by)
    return claim


def reinstate(draft: Draft, name: str, successor: Claim) -> None:
    """Make the claims that `successor` superseded current again."""
    page = draft_page(draft, name) or Page()
    while old := [one for one in parse_topic(name, page).claims if one.source.replaced_by == successor.id]:
        page = _move(draft, name, page, old[0].block, HEADINGS[successor.kind], until=None, replaced_by="")


def _move(
    draft: Draft, name: str, page: Page, block: Block, heading: str, *, until: date | None, replaced_by: str
) -> Page:
    """Move a claim's lines below a heading, and record in its remark whether it is superseded."""
    lines = page.lines
    first, *rest = lines[block.start : block.end]
    del lines[block.start : block.end]
    source = replace(read_provenance(first), until=until, replaced_by=replaced_by)
    _insert(lines, heading, [with_provenance(first[len(block.marker) :], source), *rest])
    page = page.with_lines(lines)
    draft.put_text_verbatim(name, page.text)
    return page


def _projects(page: Page) -> dict[str, str]:
    """Map each project's name, as remarks give it, to its id in the page's `projects` property."""
    ids = " ".join(page.frontmatter.get_list("projects")).replace(",", " ").split()
    return {project_name(id): id for id in reversed(ids)}


def _with_project(page: Page, project: str) -> tuple[Page, str]:
    """Return the page with the project listed, and the project's name (its id if the name is taken)."""
    known, name = _projects(page), project_name(project)
    if name == project or page.front is None or known.get(name, project) != project:
        return page, project
    ids = sorted({*known.values(), project})
    return page.with_front(page.frontmatter.set_list("projects", ids)), name


def _is_struck(text: str) -> bool:
    return text.startswith("~~") and text.endswith("~~")


def _current(name: str, page: Page, claim_id: str) -> Claim:
    for claim in reversed(parse_topic(name, page).current):
        if claim.id == claim_id:
            return claim
    raise RefusedError(f"{name} has no current claim {claim_id}. Nothing was changed. Read it again.")


def _new_page(name: str, title: str, first_claim: str) -> Page:
    page = Page.new(f"# {admitted_line(title, 'A title')}\n")
    if area(name) == SKILLS:
        return as_skill(name, page.set("description", first_claim), is_new=True)
    return page.with_keys_of(Page(front=("tags:", "  - topic")))


def _insert(lines: list[str], heading: str, item: list[str], *, numbered: bool = False) -> None:
    """Insert an item after the last one below the heading. A missing heading is added."""
    found = [section for section in sections(lines) if section.level > 1]
    section = next((s for s in found if s.title.lower().rstrip(":") == heading.lower()), None)
    items = [block for block in blocks(lines, section) if block.marker] if section else []
    real = [block for block in items if block.text(lines) != _PLACEHOLDER]
    marker = f"{len(real) + 1}. " if numbered else real[-1].marker if real else "- "
    new = [marker + item[0], *item[1:]]
    if items:
        lines[items[-1].end if real else items[-1].start : items[-1].end] = new
        return
    old = next((s for s in found if s.title.lower() == _SUPERSEDED.lower()), None)
    end = section.end if section else old.start if old else len(lines)
    start = end
    while start and not lines[start - 1].strip():
        start -= 1
    opening = [""] * bool(start) + ([] if section else [f"## {heading}", ""])
    lines[start:end] = [*opening, *new, *[""] * (end < len(lines))]
