"""Search results as a model reads them: for each exchange, the request and the passages that matter.

The best passages are taken in their order until the room is used, whichever exchange they are from. So an
exchange that answers the query gets several passages, and one that only touches on it gets one.
"""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import msgspec

from boundmem.language.sentences import sentences
from boundmem.language.words import words
from boundmem.recall.index import passage as traits
from boundmem.recall.index.passage import CALLS, CHANGES, EXCHANGE_SHIFT, THREAD_SHIFT, Passage, span_of
from boundmem.recall.index.tables import Index
from boundmem.recall.rank.excerpt import excerpt
from boundmem.recall.rank.finder import Ranking
from boundmem.recall.rank.query import Query
from boundmem.recall.rank.ranking import Ranked
from boundmem.recall.turn.focus import asks
from boundmem.store.screen import defused

# The room for each hit that is asked for, and what a hit's other fields take of it.
_HIT_CHARS, _FIELD_CHARS = 620, 110
_EXCHANGE_CHARS = 1_500
_REQUEST_CHARS = 100
_COMMAND_CHARS = 160
_FILES = 5
# A request of another session that is so young may still be waiting for this search.
_OPEN_FOR = timedelta(minutes=30)


class Extract(msgspec.Struct, frozen=True):
    """What to show of one exchange, entry or section. All of it has passed the screen."""

    best: Ranked
    # The chosen passages of the best one's turn.
    text: str
    # Each of these leaves out what `text` has.
    request: str = ""
    answer: str = ""
    commands: list[str] = []
    changed: list[str] = []
    # "script" or "guest", if the request was not the person's.
    asked_by: str | None = None

    @property
    def fields(self) -> dict[str, object]:
        """In the order in which they are read."""
        marks = {
            "failed": bool(self.best.passage.traits & traits.FAILED),
            "narration": self.best.signals.narration,
        }
        texts = {"commands": self.commands, "changed": self.changed, "answer": self.answer}
        return {"asked_by": self.asked_by, "request": self.request, **marks, "text": self.text, **texts}

    @property
    def size(self) -> int:
        return _FIELD_CHARS + sum(
            map(len, [self.text, self.request, self.answer, *self.commands, *self.changed])
        )


def extracts(index: Index, ranked: list[Ranked], query: Query, limit: int) -> list[Extract]:
    chosen: dict[int, list[Ranked]] = {}
    made: dict[int, Extract] = {}
    exchanges: dict[int, list[Passage]] = {}
    for one in ranked:
        start = one.passage.exchange
        if (one.signals.narration and start in made) or (len(made) >= limit and start not in made):
            continue
        if start not in exchanges:
            exchanges[start] = index.within(span_of(start, EXCHANGE_SHIFT))
        extract = _extract([*chosen.get(start, ()), one], exchanges[start], query)
        size = sum(other.size for other in (made | {start: extract}).values())
        if made and size > max(limit * _HIT_CHARS, _EXCHANGE_CHARS):
            break
        if start not in made or extract.size <= _EXCHANGE_CHARS:
            chosen.setdefault(start, []).append(one)
            made[start] = extract
    return list(made.values())


def _extract(chosen: list[Ranked], exchange: list[Passage], query: Query) -> Extract:
    best = chosen[0].passage
    picked = sorted((one.passage for one in chosen), key=lambda one: one.address)
    if best.kind != "turn":
        # An entry or a section is short, and was written to be read whole.
        whole = sum(len(one.text) for one in exchange) <= _HIT_CHARS
        return Extract(chosen[0], _joined(exchange if whole else picked, exchange))
    others = [one for one in picked if one.key != best.key]
    # A command comes with its call, whichever piece of it matched.
    own = [
        one
        for one in exchange
        if one.key == best.key and (one in picked or (one.part == CALLS and not one.piece))
    ]
    asked = [one for one in others if one.role == "user"]
    opening = [one for one in exchange[:1] if one.role == "user" and one.key != best.key]
    replies = [one for one in others if one.role == "assistant"]
    calls = [one for one in others if one.part == CALLS]
    changes = [one for one in others if one.part == CHANGES]
    if best.role == "tool" or chosen[0].signals.narration or (best.role == "user" and not replies):
        replies = replies or _start_of_answer(exchange, best)
    if best.traits & traits.FAILED:
        # What was done about it.
        later = [one for one in exchange if (one.serial or 0) > (best.serial or 0) and not one.piece]
        calls = (
            calls
            or [one for one in later if one.traits & (traits.COMMAND | traits.FAILED) == traits.COMMAND][:2]
        )
        # A file is indexed once for each exchange, so a later edit may lie under an earlier one.
        changes = [one for one in later if one.part == CHANGES] or [
            one for one in exchange if one.part == CHANGES
        ]
    return Extract(
        chosen[0],
        _joined(own, exchange),
        _joined(asked, exchange) or excerpt(_joined(opening, exchange), query.terms, _REQUEST_CHARS),
        _joined(replies, exchange),
        [excerpt(defused(one.text), query.terms, _COMMAND_CHARS * (1 + (one in picked))) for one in calls],
        list(dict.fromkeys(defused(one.text.strip()) for one in changes if not one.piece))[:_FILES],
        exchange[0].origin if exchange[0].origin in ("script", "guest") else None,
    )


def _start_of_answer(exchange: list[Passage], best: Passage) -> list[Passage]:
    """The first passage of the assistant's last message, unless that is narration."""
    replies = [one for one in exchange if one.role == "assistant" and not one.piece]
    last_call = max((one.serial or 0 for one in exchange if one.role == "tool"), default=0)
    return [one for one in replies[-1:] if not one.is_narration(last_call) and one.key != best.key]


def _joined(passages: list[Passage], exchange: list[Passage]) -> str:
    """The passages on one line, with an ellipsis wherever text is left out."""
    if not passages:
        return ""
    parts = ["… " * bool(passages[0].piece), passages[0].text]
    for before, one in pairwise(passages):
        parts += ["" if one.piece and one.address == before.address + 1 else " … ", one.text]
    goes_on = any(one.piece and one.address == passages[-1].address + 1 for one in exchange)
    return " ".join(defused("".join(parts) + " …" * goes_on).split())


def without_open_request(index: Index, ranking: Ranking, session: str | None) -> list[Ranked]:
    """Leave out the request that this search is made for. It matches best of all, and answers nothing.

    A tool may be served by another process than the one that captures, so a young unanswered question of any
    session counts too. What only states something is kept if nothing else matches: it may be the answer.
    """
    ranked, queried = ranking.ranked, words(ranking.query.text.lower())
    requests = {one.passage.exchange for one in ranked if one.passage.role == "user" and one.held}
    left_out: set[int] = set()
    for start in requests:
        thread = span_of(start, THREAD_SHIFT)
        if (index.last_address(thread) or start) not in span_of(start, EXCHANGE_SHIFT):
            continue
        exchange = index.within(span_of(start, EXCHANGE_SHIFT))
        request, text = exchange[0], "".join(one.text for one in exchange if one.role == "user")
        is_answered = bool(_start_of_answer(exchange, request))
        is_own = index.thread_at(start).session == session
        is_young = abs(datetime.now(UTC) - datetime.fromisoformat(request.at or "")) < _OPEN_FOR
        if not (is_own or (is_young and not is_answered)):
            continue
        is_asked = request.traits & traits.ONLY_ASKS or (session and any(map(asks, sentences(text))))
        is_echo = not is_answered and (is_own or (session and words(text.lower()) == queried))
        if is_asked or (is_echo and any(one.held and one.passage.address not in thread for one in ranked)):
            roles = ("user",) if is_answered else ("user", "assistant")
            left_out.update(one.address for one in exchange if one.role in roles)
    return [one for one in ranked if one.passage.address not in left_out]
