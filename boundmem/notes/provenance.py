"""Where a claim came from, as a remark at the end of its line.

    - Lives in Lisbon. *(said 2026-03-01 · 2 sessions · [[2026-03-01 Moving house (k3f9)|session]])*

Older lines have a comment in its place, with the ids of the sessions and the turn. They keep that form.

    - Lives in Lisbon. <!-- on=2026-03-01 by=user session=a1 session=b2 confidence=0.9 -->

A claim that a person typed has neither. A value that cannot be read counts as absent.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from boundmem.notes.outline import REMARK

_KEPT_SESSIONS = 5
_COMMENT = re.compile(r" ?<!-- ((?:[a-z_]++=[^\s>]*+ )++)-->")
_BY_VERB = {"said": "user", "added": "user", "noted": "agent", "imported": "import"}


@dataclass(frozen=True, slots=True)
class Provenance:
    # When it was last said, and who said it: "user", "agent" or "import".
    on: date | None = None
    by: str = ""
    # A comment holds these ids and `turn`. A remark holds `times` and `promoted` instead.
    sessions: tuple[str, ...] = ()
    project: str = ""
    # The id of the turn that is its evidence.
    turn: str = ""
    confidence: float | None = None
    # Once it is superseded: when, and the id of the claim that took its place, if one did.
    until: date | None = None
    replaced_by: str = ""
    times: int = 0
    promoted: bool = False
    # The session page on which it was last said, as a link names it.
    page: str = ""

    @property
    def said_in(self) -> int:
        """The number of sessions."""
        return max(self.times, len(self.sessions))

    @property
    def is_promoted(self) -> bool:
        """True if a checkpoint took the claim from the person's words, rather than someone saving it."""
        return self.promoted or bool(self.turn)

    def confirmed(self, again: "Provenance") -> "Provenance":
        """Return the provenance after the claim was made again."""
        sessions = tuple(dict.fromkeys(map(_token, self.sessions + again.sessions)))
        # Without ids, only another day shows that it is another session. A promotion brings its own count.
        is_another = bool(self.times and again.on != self.on and not again.turn)
        return replace(
            self,
            on=max(filter(None, [self.on, again.on]), default=None),
            by="user" if again.by == "user" else self.by,
            sessions=sessions[-_KEPT_SESSIONS:],
            confidence=max(filter(None, [self.confidence, again.confidence]), default=None),
            times=max(self.times + is_another, again.times),
            page=again.page or self.page,
        )


def read_provenance(line: str) -> Provenance:
    if "<!--" in line and (comment := _COMMENT.search(line)):
        return _from_comment(comment[1])
    remark = re.search(REMARK, line)
    return _from_remark(remark[1]) if remark else Provenance()


def with_provenance(line: str, source: Provenance) -> str:
    if match := _COMMENT.search(line):
        new = _comment(source)
    else:
        match, new = re.search(REMARK, line), _remark(source)
    return line[: match.start()] + new + line[match.end() :] if match else line.rstrip() + new


def _from_remark(remark: str) -> Provenance:
    def part(pattern: str) -> str:
        found = (re.fullmatch(pattern, each) for each in remark.split(" · "))
        return next((match[1] for match in found if match), "")

    verb, sure = part(rf"({'|'.join(_BY_VERB)})\b.*"), part(r"(\d{1,3})% sure")
    return Provenance(
        on=_day(part(f"{verb} (.*)")),
        by=_BY_VERB.get(verb, ""),
        project=part(r"in (\S+)"),
        confidence=min(1.0, int(sure) / 100) if sure else None,
        until=_day(part(r"(?:retired|.*\|replaced\]\]) (.*)")),
        replaced_by=part(r"\[\[#\^(\w+)\|replaced.*"),
        times=int(part(r"(\d{1,6}) sessions") or verb in ("said", "added", "noted")),
        promoted=verb == "said",
        page=part(r"\[\[(.*)\|session\]\]"),
    )


def _remark(source: Provenance) -> str:
    verb = {"user": "said" if source.is_promoted else "added", "agent": "noted", "import": "imported"}
    ended = f"[[#^{source.replaced_by}|replaced]]" if source.replaced_by else "retired"
    parts = [
        source.by in verb and f"{verb[source.by]} {source.on or ''}".rstrip(),
        source.by and source.project and f"in {_token(source.project)}",
        source.by and source.said_in > 1 and f"{source.said_in} sessions",
        source.by and source.confidence and f"{source.confidence:.0%} sure",
        source.page and f"[[{source.page}|session]]",
        source.until and f"{ended} {source.until}",
    ]
    said = " · ".join(part for part in parts if isinstance(part, str) and part)
    return f" *({said})*" if said else ""


def _from_comment(comment: str) -> Provenance:
    pairs = [word.split("=", 1) for word in comment.split()]
    values = dict(pairs)
    confidence = None
    with suppress(ValueError):
        confidence = min(1.0, max(0.0, float(values.get("confidence", ""))))
    return Provenance(
        on=_day(values.get("on", "")),
        by=values.get("by", ""),
        sessions=tuple(value for key, value in pairs if key == "session"),
        project=values.get("project", ""),
        turn=values.get("turn", ""),
        confidence=confidence,
        until=_day(values.get("until", "")),
        replaced_by=values.get("replaced_by", ""),
    )


def _comment(source: Provenance) -> str:
    pairs = [
        ("on", source.on),
        ("by", source.by),
        *(("session", session) for session in source.sessions[-_KEPT_SESSIONS:]),
        ("project", source.project),
        ("turn", source.turn),
        ("confidence", None if source.confidence is None else f"{source.confidence:.2f}"),
        ("until", source.until),
        ("replaced_by", source.replaced_by),
    ]
    words = " ".join(f"{key}={_token(str(value))}" for key, value in pairs if value)
    return f" <!-- {words} -->" if words else ""


def _token(value: str) -> str:
    """Replace the characters that could end a comment. A session's id is a host's text."""
    return re.sub(r"[^\w.:-]|(?<=-)-", "_", value[:80])


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None
