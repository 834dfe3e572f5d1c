"""Items about entries: two that clash, and one that clashes with what the person said later.

The loser goes to the archive whole. If only one of its sentences lost, the others stay in the store.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import cache, partial
from typing import NamedTuple

from boundmem.claims.lookup import persons_claims
from boundmem.claims.mentions import Mention
from boundmem.claims.standing import Standing
from boundmem.errors import RefusedError
from boundmem.folder.authorship import Origin, origins
from boundmem.folder.batches import edit_draft
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.folder.history import OUTSIDE
from boundmem.folder.removals import Removals
from boundmem.folder.settled import Settled, dated_record, pair_record, record_settled
from boundmem.language.clashes import Clash, clash, clashing
from boundmem.logs.said import project_name
from boundmem.notes.topics import draft_topic, supersede
from boundmem.store.edits import Operation
from boundmem.store.entry import STORE_FILES, Entry, Store
from boundmem.store.screen import objection
from boundmem.upkeep.review.item import CHANGED, Answer, Choice, Item, Kind, Quote

_TITLES: dict[Kind, str] = {
    "contradicts": "Two entries contradict each other",
    "differs": "Two entries may contradict or repeat each other",
    "repeats": "One entry repeats another",
}
_JOINT = r"(?:[,;] (?:and )?| and )"


class Held(NamedTuple):
    store: Store
    entry: Entry


class Stores:
    """The entries that reach a prompt. One that a device removed on purpose is left to `merge`."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.settled = Settled(folder.files)
        states = [state for state in folder.read_stores().values() if not state.problem]
        held = [Held(state.store, entry) for state in states for entry in state.entries]
        removed = Removals(Draft(folder.files, folder.cap)).among((store, entry.id) for store, entry in held)
        self.held = [
            one for one in held if (one.store, one.entry.id) not in removed and not objection(one.entry.text)
        ]
        self.origin = cache(self._origin)

    def _origin(self, held: Held) -> Origin | None:
        key = (held.store, held.entry.id)
        return origins(self.folder.home, [key]).get(key)

    def quote(self, held: Held) -> Quote:
        name, origin = STORE_FILES[held.store], self.origin(held)
        if origin is None:
            return Quote(held.entry.text, name, id=held.entry.id)
        how = "from an editor or another device" if origin.author == OUTSIDE else f"saved by {origin.author}"
        return Quote(held.entry.text, f"{name}, {how}", origin.at, held.entry.id)


def pair_items(stores: Stores, patience: float) -> Iterator[Item]:
    """Yield the pairs of entries that clash. Stop after `patience` seconds of processor time."""
    earlier: dict[str, list[Held]] = {}
    deadline = time.thread_time() + patience
    for new in stores.held:
        for text, found in clashing(new.entry.text, earlier.keys()).items():
            for old in earlier[text]:
                if pair_record(old.entry, new.entry) not in stores.settled and time.thread_time() < deadline:
                    yield _pair_item(stores, old, new, found)
        earlier.setdefault(new.entry.text, []).append(new)
        if time.thread_time() > deadline:
            return


def said_items(stores: Stores, unlogged: Sequence[Mention], patience: float) -> Iterator[Item]:
    """Yield one item for each entry, with the newest claim against each of its sentences."""
    if not stores.held:
        return
    against: dict[Held, dict[str, Standing]] = {}
    claims = persons_claims(stores.folder, unlogged, patience)
    texts = {held.entry.text for held in stores.held}
    for claim in claims:
        for text, found in clashing(claim.latest.reading.text, texts).items():
            for held in stores.held if found.sentence else ():
                if held.entry.text == text and _is_open(stores, held, claim):
                    against.setdefault(held, {}).setdefault(found.sentence, claim)
    for held, said in against.items():
        choices: dict[Choice, str] = {
            "1": "keep the entry",
            "2": "keep what you said",
            "both": "keep both",
            "edit": "edit the entry",
        }
        quotes = (stores.quote(held), *map(_said_quote, dict.fromkeys(said.values())))
        settle = partial(_settle_said, stores.folder, held, said)
        yield Item("said", "What you said may contradict an entry", quotes, choices, settle, held.store)


def archive_entry(draft: Draft, held: Held, rest: str = "") -> None:
    """Archive an entry, and leave `rest` in its place."""
    require_held(draft, held)
    draft.archive([held.entry])
    edit_draft(draft, [Operation("replace" if rest else "remove", held.store, rest, id=held.entry.id)])


def require_held(draft: Draft, *held: Held) -> None:
    if any(entry not in draft.entries(store) for store, entry in held):
        raise RefusedError(CHANGED)


def revise(folder: Folder, answer: Answer, summary: str, change: Callable[[Draft], None]) -> int | None:
    revision = folder.commit(answer.author, summary, change).revision
    return revision.number if revision else None


def _pair_item(stores: Stores, one: Held, other: Held, found: Clash) -> Item:
    times = [stores.quote(held).at for held in (one, other)]
    pair = (other, one) if times[0] and times[1] and times[1] < times[0] else (one, other)
    choices: dict[Choice, str] = {
        "1": "keep the first",
        "2": "keep the second",
        "both": "keep both",
        "edit": "write one entry for both",
    }

    def settle(answer: Answer) -> int | None:
        return revise(stores.folder, answer, "review two entries", partial(_settle_pair, pair, answer))

    quotes = tuple(map(stores.quote, pair))
    return Item(found.relation, _TITLES[found.relation], quotes, choices, settle, one.store + other.store)


def _settle_pair(pair: tuple[Held, Held], answer: Answer, draft: Draft) -> None:
    require_held(draft, *pair)
    if answer.choice == "both":
        record_settled(draft, pair_record(pair[0].entry, pair[1].entry))
    elif answer.choice == "edit":
        # A rule stays a rule.
        stays, goes = sorted(pair, key=lambda held: held.store != "rules")
        archive_entry(draft, goes)
        if answer.text != stays.entry.text:
            archive_entry(draft, stays, answer.text)
    else:
        winner, loser = pair if answer.choice == "1" else pair[::-1]
        archive_entry(draft, loser, _undisputed(loser.entry.text, winner.entry.text))


def _undisputed(loser: str, winner: str) -> str:
    """Return the loser without the sentences that clash with the winner. For a repeat, that is ""."""
    rest = loser
    while rest and (found := clash(winner, rest)):
        rest = _without(rest, found.sentence) if found.sentence and found.sentence in rest else ""
    return "" if rest == loser else rest


def _without(text: str, sentence: str) -> str:
    before, _, after = text.partition(sentence)
    if joint := re.match(_JOINT, after):
        after = after[joint.end() :]
        after = after[:1].upper() + after[1:] if not re.search(_JOINT + "$", before) else after
    elif joint := re.search(_JOINT + "$", before):
        before = before[: joint.start()] + sentence[len(sentence.rstrip(".!")) :]
    elif not after.partition("\n")[0].strip():
        # The line goes too if only its list marker is left.
        before = re.sub(r"(?:\A|\n)[ \t]*(?:[-*+•]|\d+[.)])?[ \t]*\Z", "", before).rstrip(" ")
    else:
        after = after.lstrip(" ")
    return (before + after).strip()


def _is_open(stores: Stores, held: Held, claim: Standing) -> bool:
    """False if the person has settled it, or if the entry was saved after the claim was last made."""
    both, kept = (stores.settled.at(verdict, held.entry) for verdict in ("both", "kept"))
    if both and any(_was_said_before(mention, both) for mention in claim.mentions):
        return False
    origin = stores.origin(held)
    # For an outside edit, the history knows only when it was noticed, not when it was made.
    saved = origin.at if origin and origin.author != OUTSIDE else None
    return not ((kept and _was_said_before(claim.latest, kept)) or (saved and claim.latest.at <= saved))


def _was_said_before(mention: Mention, moment: datetime) -> bool:
    """Compare by day for a claim in a topic, which records no time."""
    if mention.note:
        return mention.at.astimezone().date() <= moment.astimezone().date()
    return mention.at <= moment


def _said_quote(claim: Standing) -> Quote:
    said = claim.latest
    where = f" in the project {project_name(said.project)}" if said.project else ""
    kept = f", kept in {claim.noted.note}" if claim.noted else ""
    return Quote(said.reading.text, f"said by you{where}{kept}", said.at)


def _settle_said(folder: Folder, held: Held, said: dict[str, Standing], answer: Answer) -> int | None:
    now = max(datetime.now(UTC), *(claim.latest.at for claim in said.values()))
    text = answer.text or held.entry.text
    for sentence, claim in said.items() if answer.choice == "2" else ():
        words = claim.latest.reading.text
        text = text.replace(sentence, words if sentence.endswith(".") else words.removesuffix("."), 1)

    def change(draft: Draft) -> None:
        require_held(draft, held)
        if text != held.entry.text:
            archive_entry(draft, held, text)
        if answer.choice != "2":
            record = dated_record("both" if answer.choice == "both" else "kept", Entry(text), now)
            record_settled(draft, record)
        for claim in said.values() if answer.choice in ("1", "edit") else ():
            if claim.noted and (found := clash(text, claim.noted.reading.text)) and found.sentence:
                _strike(draft, claim.noted)

    return revise(folder, answer, "review an entry", change)


def _strike(draft: Draft, mention: Mention) -> None:
    for claim in draft_topic(draft, mention.note).current:
        if claim.text == mention.reading.text:
            supersede(draft, mention.note, claim.id, date.today())
