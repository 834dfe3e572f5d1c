"""Which claims about one entity are current, and what each replaced. It is pure.

- A later claim replaces an earlier one that it corrects.
- Both stay current, marked as contradicting each other, if the agent corrects the user, if a person typed
  either into a topic, or if a topic lists both as current.
- A topic wins over the checkpoints. A claim that is superseded in it, or was deleted from it, is not
  current until it is said again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from boundmem.claims.mentions import Mention
from boundmem.language.compare import replaces
from boundmem.store.entry import Entry


@dataclass(eq=False)
class Standing:
    """One claim, with all of its mentions."""

    mentions: list[Mention]
    replaced: list["Standing"] = field(default_factory=list)
    contradicts: list["Standing"] = field(default_factory=list)

    @cached_property
    def noted(self) -> Mention | None:
        """The claim's current line in a topic, if it has one."""
        return next((mention for mention in self.mentions if mention.note and not mention.superseded), None)

    @cached_property
    def latest(self) -> Mention:
        if len(self.mentions) == 1:
            return self.mentions[0]
        # Within one day, prefer a checkpoint's mention: a topic records no time of day.
        return max(self.mentions, key=lambda one: (one.at.astimezone().date(), not one.note, one.at))

    @property
    def day(self) -> str:
        return self.latest.at.date().isoformat()

    @property
    def sessions(self) -> int:
        return len(
            {session for mention in self.mentions for session in mention.sessions if not mention.note}
        ) or max(len(mention.sessions) for mention in self.mentions)

    @property
    def confidence(self) -> float:
        """Each further session that says it halves the doubt."""
        said = [mention.confidence for mention in self.mentions if not mention.note]
        heard = 1 - (1 - max(said)) / 2 ** min(self.sessions - 1, 4) if said else 0
        return round(max([heard, *(mention.confidence for mention in self.mentions)]), 2)


def current_claims(mentions: Sequence[Mention], promoted: Mapping[str, Sequence[datetime]]) -> list[Standing]:
    """Return the current claims, newest first. `mentions` must be oldest first."""
    by_key: dict[str, Standing] = {}
    for mention in mentions:
        key = mention.reading.key
        by_key[key] = by_key.pop(key) if key in by_key else Standing([])
        by_key[key].mentions.append(mention)
    claims = sorted(by_key.values(), key=lambda claim: claim.latest.at)
    struck = [claim for claim in claims if _is_struck(claim)]
    current: list[Standing] = []
    for claim in claims:
        if claim not in struck and not _is_withdrawn(claim, promoted):
            _add_current(claim, current)
    for old in reversed(struck):
        if successor := next((claim for claim in reversed(current) if _succeeds(claim, old)), None):
            successor.replaced.append(old)
    return current[::-1]


def _add_current(claim: Standing, current: list[Standing]) -> None:
    """Add the claim to `current`, and replace or mark as contradicted each claim that it corrects."""
    reading = claim.latest.reading
    for old in [old for old in current if replaces(reading, old.mentions[-1].reading)]:
        if _is_in_dispute(claim, old):
            claim.contradicts.append(old)
            old.contradicts.append(claim)
        else:
            current.remove(old)
            claim.replaced += [old, *old.replaced]
            for other in old.contradicts:
                other.contradicts.remove(old)
    current.append(claim)


def _is_in_dispute(new: Standing, old: Standing) -> bool:
    if new.noted and old.noted:
        return True
    new_by, old_by = ({mention.by for mention in claim.mentions} for claim in (new, old))
    return "" in new_by | old_by or (new_by == {"agent"} and "user" in old_by and not new.noted)


def _is_struck(claim: Standing) -> bool:
    """True if a topic lists the claim as superseded, and it was not said again since."""
    struck = [mention for mention in claim.mentions if mention.superseded]
    said = [mention.at.astimezone().date() for mention in claim.mentions if not mention.note]
    if not struck or claim.noted:
        return False
    return not said or max(said) <= max(mention.until or max(said) for mention in struck)


def _is_withdrawn(claim: Standing, promoted: Mapping[str, Sequence[datetime]]) -> bool:
    """True if the claim was promoted, then deleted from its topic, and not said again since."""
    times = [at for digest in {one.digest for one in claim.mentions} for at in promoted.get(digest, ())]
    if not times or claim.latest.kind == "procedure" or any(mention.note for mention in claim.mentions):
        return False
    return claim.latest.at <= max(times)


def _succeeds(claim: Standing, old: Standing) -> bool:
    """True if `claim` took the place of the superseded claim `old`."""
    ids = {Entry(mention.reading.text).id for one in (claim, *claim.replaced) for mention in one.mentions}
    is_named = any(mention.replaced_by in ids for mention in old.mentions)
    return is_named or replaces(claim.latest.reading, old.latest.reading)
