"""The requests that the person repeated. With no model, this list is all that a dream takes from sessions.

Two sentences are one request if, stop words aside, they share three words and most of all. A message
that is only sent again, right after itself, is not a repeat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from boundmem.curate.dream.messages import START, count_messages
from boundmem.folder.folder import Folder
from boundmem.language.own_words import own_words
from boundmem.language.sentences import sentences
from boundmem.language.vocabulary import STOP_WORDS
from boundmem.language.words import words
from boundmem.logs.sessions.catalog import with_catalog
from boundmem.logs.turn import Turn
from boundmem.store.screen import defused
from boundmem.store.snapshot import counted

_MESSAGES_READ = 2000
_LISTED = 10
_SHARED_WORDS, _SHARED_PART = 3, 0.6
_LONGEST = 200


@dataclass(frozen=True)
class Repeated:
    # The latest wording.
    text: str
    times: int
    last: datetime


@dataclass(frozen=True)
class Unread:
    """The messages that no model has read. This is no part of a plan, so no stage keeps it."""

    # The requests that were made again in them, the most frequent first.
    repeated: list[Repeated] = field(default_factory=list)
    # What the person is told of them.
    lines: list[str] = field(default_factory=list)


def unread_messages(folder: Folder, since: datetime | None) -> Unread:
    if not (count := count_messages(folder, since)):
        return Unread()
    turns = with_catalog(folder, lambda catalog: catalog.latest_requests(_MESSAGES_READ))
    found = [
        Repeated(defused(text), len(said), said[0].at)
        for text, said in _groups(turns)
        if len(said) > 1 and (since is None or said[0].at > since)
    ]
    found = sorted(found, key=lambda request: -request.times)[:_LISTED]
    period = f"since {since.astimezone():%Y-%m-%d}" if since and since > START else "since the start"
    lines = ["Requests that you repeated, to keep with `boundmem remember` if they last:"] if found else []
    lines += [f"  {request.times} times: {request.text}" for request in found]
    lines.append(
        f"No model has read your {counted(count, 'message', 'messages')} {period}. "
        f"To learn from them, type this in your agent: /dream {period}"
    )
    return Unread(found, lines)


def _groups(turns: Sequence[Turn]) -> list[tuple[str, list[Turn]]]:
    """Return each request with the messages that make it. `turns` must be newest first."""
    groups: list[tuple[str, frozenset[str], list[Turn]]] = []
    with_word: dict[str, list[int]] = defaultdict(list)
    # For each session, the groups of its next message.
    following: dict[str, set[int]] = {}
    for turn in turns:
        joined = set[int]()
        for text, terms in _requests(turn):
            shared = Counter(number for word in sorted(terms) for number in with_word[word])
            alike = (
                number
                for number, count in shared.most_common()
                if count >= _SHARED_WORDS and count >= _SHARED_PART * len(terms | groups[number][1])
            )
            if (number := next(alike, len(groups))) == len(groups):
                groups.append((text, terms, [turn]))
                for word in terms:
                    with_word[word].append(number)
            elif number not in joined | following.get(turn.session, set()):
                groups[number][2].append(turn)
            joined.add(number)
        following[turn.session] = joined
    # Sentences that were always said together are one request.
    by_turns = {tuple(turn.id for turn in said): (text, said) for text, _, said in reversed(groups)}
    return list(reversed(by_turns.values()))


def _requests(turn: Turn) -> Iterator[tuple[str, frozenset[str]]]:
    for sentence in sentences(own_words(turn.text)):
        terms = frozenset(words(sentence.lower())) - STOP_WORDS
        introduces_a_paste = sentence.endswith((":", "…"))
        if len(sentence) <= _LONGEST and len(terms) >= _SHARED_WORDS and not introduces_a_paste:
            yield sentence, terms
