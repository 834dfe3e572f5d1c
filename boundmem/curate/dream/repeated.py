"""The requests that the person repeated. With no model, this list is all that a dream takes from sessions.

Two sentences are one request if they share three telling words and most of what either has. A message
that is only sent again, right after itself, is not a repeat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from boundmem.folder.folder import Folder
from boundmem.language.own_words import own_words
from boundmem.language.sentences import sentences
from boundmem.language.vocabulary import STOP_WORDS
from boundmem.language.words import words
from boundmem.logs.sessions.catalog import with_catalog
from boundmem.logs.turn import Turn
from boundmem.store.screen import defused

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


def repeated_requests(folder: Folder, since: datetime | None) -> list[Repeated]:
    """Those that were made again after `since`, the most frequent first."""
    turns = with_catalog(folder, lambda catalog: catalog.latest_requests(_MESSAGES_READ))
    found = [
        Repeated(defused(text), len(said), said[0].at)
        for text, said in _groups(turns)
        if len(said) > 1 and (since is None or said[0].at > since)
    ]
    return sorted(found, key=lambda request: -request.times)[:_LISTED]


def _groups(turns: Sequence[Turn]) -> list[tuple[str, list[Turn]]]:
    """Each request, with the messages that make it. `turns` must be newest first."""
    groups: list[tuple[str, frozenset[str], list[Turn]]] = []
    with_word: dict[str, list[int]] = defaultdict(list)
    # For each session, the groups of its next message.
    following: dict[str, set[int]] = {}
    for turn in turns:
        joined = set[int]()
        for text, telling in _requests(turn):
            shared = Counter(number for word in sorted(telling) for number in with_word[word])
            alike = (
                number
                for number, count in shared.most_common()
                if count >= _SHARED_WORDS and count >= _SHARED_PART * len(telling | groups[number][1])
            )
            if (number := next(alike, len(groups))) == len(groups):
                groups.append((text, telling, [turn]))
                for word in telling:
                    with_word[word].append(number)
            elif number not in joined | following.get(turn.session, set()):
                groups[number][2].append(turn)
            joined.add(number)
        following[turn.session] = joined
    # Sentences that were always said together are one request.
    return list({tuple(turn.id for turn in said): (text, said) for text, _, said in groups[::-1]}.values())[
        ::-1
    ]


def _requests(turn: Turn) -> Iterator[tuple[str, frozenset[str]]]:
    for sentence in sentences(own_words(turn.text)):
        telling = frozenset(words(sentence.lower())) - STOP_WORDS
        introduces_a_paste = sentence.endswith((":", "…"))
        if len(sentence) <= _LONGEST and len(telling) >= _SHARED_WORDS and not introduces_a_paste:
            yield sentence, telling
