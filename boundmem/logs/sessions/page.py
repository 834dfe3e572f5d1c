"""A session's page: its properties, then a heading and a quotation for each turn. It is pure.

    ## You · 2026-03-02 09:14:05

    > Fix the cart badge

- Every line of a turn is quoted, so no text can forge a heading. Outside code, what Obsidian would hide or
  load (HTML, `%%` comments, images) is escaped with a backslash.
- Only quoted lines below our headings are read. Whatever else a person writes on the page stays theirs.
- Turns are only appended. The `turns` property counts all that ever were, which tells versions apart.
"""

import hashlib
import re
from base64 import b32encode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from boundmem.logs.said import project_name
from boundmem.logs.turn import LABEL_CHARS, ORIGIN_OF_ROLE, Role, Turn, as_logged
from boundmem.store.copies import PAGES, is_certain_copy
from boundmem.store.format import unix_lines, usual_line_end
from boundmem.store.frontmatter import Frontmatter, split
from boundmem.store.portable import readable

UNTITLED = "Session"
# A page's name without its folder and `.md`: the date, the title and the tag.
NAME = r"(\d{4}-\d\d-\d\d) ([^/()\[\]|\n]+) (\([a-z2-7]{4,8}\))"
_LABELS: dict[Role, str] = {"user": "You", "assistant": "Answer", "summary": "Record"}
_ROLES = {label: role for role, label in _LABELS.items()}
_HEADING = re.compile(r"#{1,6} +(You|Answer|Record)(?: \((.*)\))? · (\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?)\s*")
_HEAD_CHARS = 20_000
_ANY_HEADING = re.compile(r"#{1,6}\s")
_QUOTE = re.compile(r" {0,3}> ?")
_ACTIVE = r"<[A-Za-z/?%]|<\\*+!|!\["
_INLINE_CODE = r"(?<![`\\])(`++).+?(?<!`)\1(?!`)"
_FENCE = r"\s*(`{3,}+(?!.*`)|~{3,})(.*)"


class Head(NamedTuple):
    """What the properties say of the session."""

    session: str
    device: str
    project: str | None
    host: str | None
    zone: tzinfo
    written: int


def tag(device: str, session: str) -> str:
    """Return the tag that ends a page's name, so that two devices never choose the same name."""
    return b32encode(hashlib.sha256(f"{device} {session}".encode()).digest()).decode().lower()[:8]


def page_name(first: Turn, title: str, mark: str) -> str:
    name = f"{PAGES}{first.at.astimezone().date()} {readable(title) or UNTITLED} ({mark}).md"
    return page_name(first, "", mark) if is_certain_copy(name) else name


def link_name(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(".md")


def title_in(name: str) -> str:
    """Return the title in a page's name, or the whole name if a person renamed the page."""
    ours = re.match(NAME, link_name(name))
    return ours[2] if ours else link_name(name)


def untitled(link: str) -> str:
    """Return the link name that the page has once its title is erased."""
    ours = re.match(NAME, link)
    return f"{ours[1]} {UNTITLED} {ours[3]}" if ours else link


def project_page(project: str) -> str:
    """The page that a project's sessions link to. Projects of one name share it."""
    return f"projects/{project_name(project)}.md"


def new_page(first: Turn, device: str, project_link: bool) -> str:
    at = first.at.astimezone()
    front = Frontmatter(("v: 1",)).set_list("tags", ["session"]).set_time("date", at.date())
    if first.project and project_link:
        front = front.set("project", f"[[{project_page(first.project)[:-3]}|{project_name(first.project)}]]")
    front = front.set("host", first.host or "").set("device", device)
    front = (
        front.set_time("started", _local_time(at))
        .set_time("ended", _local_time(at))
        .set("timezone", f"{at:%z}")
    )
    front = front.set_time("turns", 0).set("session", first.session).set("project_id", first.project or "")
    return front.text


def head_of(text: str) -> Head | None:
    """Read a page's properties. Return None for other Markdown, and for a page of a later format."""
    front = split(unix_lines(text[:_HEAD_CHARS]))[0]
    if not front or front.get("v") not in ("", "1") or not (session := front.get("session")):
        return None
    zone: tzinfo = UTC
    with suppress(ValueError):
        zone = datetime.strptime(front.get("timezone"), "%z").tzinfo or UTC
    project, written = front.get("project_id"), front.get("turns")
    return Head(
        _label(session),
        front.get("device"),
        project if re.fullmatch(r"[\w.-]{1,200}", project) else None,
        _label(front.get("host")) or None,
        zone,
        int(written) if re.fullmatch(r"[0-9]{1,9}", written) else 0,
    )


def turns_of(head: Head, text: str) -> list[Turn]:
    """Return the page's turns, unscreened: anyone may have edited them."""
    return [turn for turn, _ in _turns_with_lines(head, _front_and_lines(text)[1])]


def appended(head: Head, text: str, turns: Sequence[Turn]) -> str:
    """Return the page with the turns added. All else stays as it is, line ends too."""
    front, body = _front_and_lines(text)
    front = front.set_time("ended", _local_time(turns[-1].at.astimezone(head.zone)))
    parts = ["\n".join(body).rstrip("\n")]
    for turn in turns:
        speaker = f" ({name})" if (name := readable(turn.speaker or "")) else ""
        parts.append(f"## {_LABELS[turn.role]}{speaker} · {_local_time(turn.at.astimezone(head.zone))}")
        parts.append("\n".join(f"> {line}" if line else ">" for line in _escaped_lines(turn.text)))
    page = front.set_time("turns", head.written + len(turns)).text + "\n\n".join(filter(None, parts))
    return f"{page}\n".replace("\n", usual_line_end(text))


def merged(ours: str, theirs: str) -> str:
    """Merge two versions of a page: keep what both have, and the turns added since the earlier one.

    Only one device appends, so an older quoted line that one version lacks was deleted on purpose.
    """
    heads = [head_of(text) for text in (ours, theirs)]
    ahead = heads[1].written - heads[0].written if heads[0] and heads[1] else 0
    (old_front, old), (front, new) = map(_front_and_lines, (ours, theirs) if ahead > 0 else (theirs, ours))
    starts = [number for number, line in enumerate(new) if _HEADING.fullmatch(line)]
    cut = min(starts[-abs(ahead) :], default=0) if ahead else len(new)
    in_old, in_new = {line.rstrip() for line in old}, {line.rstrip() for line in new[:cut]}
    kept = [line for line in old if line.rstrip() in in_new or not _QUOTE.match(line)]
    remarks = [
        line
        for line in new[:cut]
        if line.rstrip() not in in_old and not (_QUOTE.match(line) or _HEADING.fullmatch(line))
    ]
    parts = ("\n".join(lines).strip("\n") for lines in (kept, remarks, new[cut:]))
    page = front.completed(old_front).text + "\n\n".join(filter(None, parts))
    return f"{page}\n".replace("\n", usual_line_end(ours))


def without(text: str, is_erased: Callable[[Turn], bool]) -> tuple[str, list[Turn]]:
    """Return the page without the turns for which `is_erased` is true, and those turns. Remarks stay."""
    head, (front, lines) = head_of(text), _front_and_lines(text)
    gone = (
        [(turn, numbers) for turn, numbers in _turns_with_lines(head, lines) if is_erased(turn)]
        if head
        else []
    )
    if not gone:
        return text, []
    doomed = {number for _, numbers in gone for number in numbers}
    body = re.sub(r"\n{3,}", "\n\n", "\n".join(line for n, line in enumerate(lines) if n not in doomed))
    page = f"{front.text}{body.strip()}".rstrip() + "\n"
    return page.replace("\n", usual_line_end(text)), [turn for turn, _ in gone]


def _unescaped(text: str) -> str:
    return re.sub(rf"(?<!\\)\\++(?={_ACTIVE}|%)", lambda run: run[0][: len(run[0]) // 2], text)


def _escaped_lines(text: str) -> Iterator[str]:
    def escaped(prose: str) -> str:
        # Backslashes that are there already are doubled, so that they cannot undo ours.
        return re.sub(rf"(?<!\\)(\\*+)(?={_ACTIVE}|(?<=[%\\])%)", r"\1\1\\", prose)

    return _outside_code(text.split("\n"), escaped)


def _outside_code(lines: Sequence[str], change: Callable[[str], str]) -> Iterator[str]:
    fence = ""
    for line in lines:
        mark = re.match(_FENCE, line) if "```" in line or "~~~" in line else None
        if mark and (not fence or (mark[1].startswith(fence) and not mark[2].strip())):
            fence = "" if fence else mark[1]
        if mark or fence or not ("<" in line or "![" in line or "%" in line):
            yield line
            continue
        parts, start = [], 0
        for code in re.finditer(_INLINE_CODE, line):
            parts += [change(line[start : code.start()]), code[0]]
            start = code.end()
        yield "".join([*parts, change(line[start:])])


def _turns_with_lines(head: Head, lines: Sequence[str]) -> Iterator[tuple[Turn, list[int]]]:
    """Yield each turn, with the numbers of its lines."""
    seen = Counter[str]()
    for heading, numbers in _sections(lines):
        quoted = [lines[number].partition(">")[2].removeprefix(" ") for number in numbers[1:]]
        text, role = "\n".join(quoted), _ROLES[heading[1]]
        text = ("\n".join(_outside_code(quoted, _unescaped)) if "\\" in text else text).strip()
        try:
            at = datetime.fromisoformat(heading[3]).replace(tzinfo=head.zone)
        except ValueError:
            continue
        key = f"{head.device} {head.session} {role} {heading[3]}"
        seen[key] += 1
        if text and 1 < at.year < 9999:
            id = hashlib.sha256(f"{key} {seen[key]}".encode()).hexdigest()[:16]
            turn = Turn(
                v=1,
                id=id,
                session=head.session,
                project=head.project,
                role=role,
                speaker=heading[2] and _label(heading[2]),
                at=at,
                text=text,
                host=head.host,
                origin=ORIGIN_OF_ROLE[role],
            )
            yield turn, numbers


def _sections(lines: Sequence[str]) -> list[tuple[re.Match[str], list[int]]]:
    """Return each turn's heading, with the numbers of its line and of the quoted lines below it."""
    found = []
    numbers: list[int] = []
    for number, line in enumerate(lines):
        if line[:1] == ">" or _QUOTE.match(line):
            numbers.append(number)
        elif _ANY_HEADING.match(line):
            numbers = [number]
            if heading := _HEADING.fullmatch(line):
                found.append((heading, numbers))
    return found


def _front_and_lines(text: str) -> tuple[Frontmatter, list[str]]:
    text = unix_lines(text)
    front, start = split(text)
    return front or Frontmatter(), text[start:].split("\n")


def _local_time(at: datetime) -> str:
    return at.replace(tzinfo=None).isoformat(" ", "seconds")


def _label(text: str) -> str:
    return as_logged(text[:LABEL_CHARS])
