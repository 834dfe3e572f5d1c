"""A project's recent work, for a new session's prompt: what was asked, and where it ended.

There is one dated line for each of the person's sessions, newest first, and the newest is the longest.
A sentence that became a claim is left out, since the claims section shows whether it still holds.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, tee

from boundmem.claims.extraction import findings_in
from boundmem.curate.briefing_budget import BriefLine
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.language.sentences import sentences
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.exchanges import Exchange, changed_file, exchanges
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.sessions.story import shortened, unmarked, without_folders
from boundmem.logs.turn import Turn

_SESSIONS = 5
# Less than the section's cap, so that the prompt does not warn of an older session that was left out.
_CHARS = 1850
_LAST_TURNS = 150
_PATIENCE_SECONDS = 2.0
# The most characters of a request and of an answer, for the newest session and for the others.
_NEWEST_CHARS, _OLDER_CHARS = (180, 400), (110, 120)
_FILES = 4
_LEAST_WORDS = 4
# A line such as "Here is what changed:" only announces a list.
_LEAD_IN_WORDS = 8
_READ_CHARS = 20_000
_CODE_OR_TABLE = re.compile(r"(?ms)```.*?(?:```|\Z)|^[ \t]*\|[^\n]*")
_HEADING = re.compile(r"(?m)^(?:#{1,6} ([^\n]*?)|\*\*([^*\n]{1,40}(?<![.!?]))\*\*):?[ \t]*$")
_LIST_ITEM = re.compile(r"(?m)^[ \t]*(?:[-*•]|\d{1,2}[.)]) +([^\n]*\S)")


def recent_work(folder: Folder, project: str | None) -> list[BriefLine]:
    """Return the lines, or none if the sessions cannot be read."""

    def read(catalog: Catalog) -> Iterator[BriefLine]:
        if catalog.lacks_pages:
            from boundmem.recall.index.catchup import catch_up_later

            catch_up_later(folder)
        elif catalog.has_new_pages and folder.config.recall.lines:
            from boundmem.recall.index.catchup import catch_up_briefly

            # The code for pages is loaded now, so the first prompt is spared it.
            catch_up_briefly(folder)
        checkpoints, room = Checkpoints(folder.home), _CHARS
        for number, id in enumerate(catalog.recent(project or "", _SESSIONS)):
            session, turns = catalog.session(id), catalog.turns(id, _LAST_TURNS)
            if turns:
                facts = [session.host, f"session {catalog.short_id(id)}"]
                label = f"{turns[-1].at.astimezone():%Y-%m-%d} ({', '.join(filter(None, facts))})"
                said = _account(catalog.opening(session), turns, checkpoints.latest(id), is_newest=not number)
                line = BriefLine(tuple(said), label)
                room -= len(" | ".join([label, *line.statements]))
                if room < 0:
                    return
                yield line

    if project and folder.config.context.budget:
        with suppress(OSError, BoundmemError):
            return with_catalog(folder, lambda catalog: list(read(catalog)), _PATIENCE_SECONDS)
    return []


def _account(
    opening: Sequence[Turn], turns: Sequence[Turn], checkpoint: Checkpoint | None, *, is_newest: bool
) -> Iterator[str]:
    request_chars, answer_chars = _NEWEST_CHARS if is_newest else _OLDER_CHARS

    def gists(some: Sequence[Turn]) -> Iterator[str]:
        return (shortened(" ".join(_sentences(turn, checkpoint)), request_chars) for turn in some)

    openings, fallbacks = tee(gists(opening))
    if first := next(filter(_says_much, openings), "") or max(fallbacks, key=len, default=""):
        yield f"Asked: {first}"
    last = next(filter(_says_much, gists([turn for turn in reversed(turns) if turn.by_person])), first)
    if last != first:
        yield f"Last asked: {last}"
    progress = [point.text for point in checkpoint.summary if point.kind == "progress"] if checkpoint else []
    if progress:
        yield f"Ended: {shortened(' '.join(progress), answer_chars)}"
    elif ending := _ending([*exchanges(turns)][-1], checkpoint, answer_chars, with_close=is_newest):
        yield ending
    changed = dict.fromkeys(re.split(r"[/\\]", path)[-1] for path in map(changed_file, turns[::-1]) if path)
    if changed and is_newest:
        yield "Changed: " + ", ".join([*changed][:_FILES]) + ", …" * (len(changed) > _FILES)


def _ending(exchange: Exchange, checkpoint: Checkpoint | None, chars: int, *, with_close: bool) -> str:
    if not exchange.answer:
        call = next((turn for turn in reversed(exchange.turns) if turn.argument), None)
        doing = call and f"{call.speaker} {shortened(unmarked(call.argument or ''), chars // 2)}"
        return f"Stopped unanswered at: {doing}{' (failed)' * call.failed}" if call else ""
    whole = _sentences(exchange.answer, checkpoint)
    body = [one for one in whole if not (one.endswith(":") and len(one.split()) <= _LEAD_IN_WORDS)]
    said = list(dropwhile(lambda sentence: not _says_much(sentence), body)) or whole
    text = " ".join(said)
    if with_close and len(text) > chars and len(said) > 1 and not said[-1].endswith(";"):
        # What is left to do usually comes last, but not as the end of a list.
        close = shortened(said[-1], chars // 2)
        text = f"{shortened(' '.join(said[:-1]), chars - len(close) - 1)} {close}"
    return f"Ended: {shortened(text.removesuffix(';'), chars)}" if text else ""


def _sentences(turn: Turn, checkpoint: Checkpoint | None) -> list[str]:
    """Split a message, leaving out code, tables and claims. Headings end in ":", list items in ";"."""
    claims = [found.evidence for found in findings_in([turn])] if checkpoint and turn.by_person else []
    text = _CODE_OR_TABLE.sub("\n", turn.text[:_READ_CHARS])
    text = _HEADING.sub(lambda heading: (heading[1] or heading[2] or "").removesuffix(":") + ":", text)
    text = _LIST_ITEM.sub(lambda item: item[1] + ";" * (item[1].rstrip("* ")[-1:] not in ".:;!?"), text)
    return [
        without_folders(one)
        for one in map(unmarked, sentences(text))
        if one and not any(one.removesuffix(";") in claim or claim in one for claim in claims)
    ]


def _says_much(text: str) -> bool:
    """False for "Done!" or "yes, do that". Bytes count too, for scripts that have no spaces."""
    return len(text.split()) >= _LEAST_WORDS or len(text.encode()) > 20
