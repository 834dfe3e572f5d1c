"""Finding the claims in topics and skills that were promoted from deleted sessions only. No I/O.

A claim that another session also made stays, and so does one that was saved on purpose.
"""

import os
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from boundmem.claims.mentions import found_mentions, topic_mention
from boundmem.logs.checkpoints.log import Checkpoint
from boundmem.logs.sessions import page
from boundmem.notes.names import SKILLS, TOPICS, area
from boundmem.notes.page import Page
from boundmem.notes.topics import Claim, parse_topic
from boundmem.store.encoding import Content
from boundmem.upkeep.forget.needle import Needle
from boundmem.upkeep.forget.traces import bare_line


class Promoted(Needle):
    """A needle with no text. It finds only `claims`, and the files in `names`, which are deleted whole."""

    def __init__(self, checkpoints: Iterable[Checkpoint], is_deleted: Callable[[str], bool]) -> None:
        super().__init__(os.urandom(16).hex())
        self.names: set[str] = set()
        # The bare lines of each claim, by its entity and key.
        theirs: dict[tuple[str, str], set[str]] = {}
        others: dict[tuple[str, str], set[str]] = {}
        for checkpoint in checkpoints:
            said = theirs if is_deleted(checkpoint.session) else others
            for mention, extract in found_mentions(checkpoint):
                if mention.by == "user":
                    lines = map(bare_line, extract.steps or [mention.reading.text])
                    said.setdefault((mention.entity, mention.reading.key), set()).update(lines)
        self._keys = theirs.keys() - others.keys()
        self._said_by_others = {line for lines in others.values() for line in lines}
        self.claims = {line for key in self._keys for line in theirs[key]} - self._said_by_others

    def is_in_name(self, name: str) -> bool:
        return name in self.names

    def relinked(self, text: str) -> str:
        """Remove the links to the pages in `untitled`, since those pages are deleted whole."""

        def unlinked(link: re.Match[str]) -> str:
            found = re.search(page.NAME, link[0])
            return "" if found and page.untitled(found[0]) in self.untitled else link[0]

        link = rf"\[\[{page.NAME}(?:\|session)?\]\]"
        ours = rf'(?m) · {link}| [*_]\({link}\)[*_]|^ *- "{link}"\r?\n'
        return super().relinked(re.sub(ours, unlinked, text)) if self.untitled and "[[" in text else text

    def trace_note(self, name: str, content: Content | None) -> tuple[list[Claim], bool]:
        """Add a note's wording of these claims to `claims`. Return them, and whether it has no others."""
        if not ((self._keys or self.untitled) and content and area(name) in (TOPICS, SKILLS)):
            return [], False
        claims = parse_topic(name, Page.parse(content.text)).claims
        gone = [claim for claim in claims if claim.source.is_promoted and self._is_theirs(name, claim)]
        self.claims.update(bare_line(claim.text) for claim in gone)
        return gone, 0 < len(gone) == len(claims)

    def without(self, name: str, content: Content | None) -> Content | None:
        """Return an imported file without these claims, or None if it is a note that has no other."""
        gone, is_all = self.trace_note(name, content)
        return content if not gone else None if is_all else self.erased(name, content)[0]

    def _is_theirs(self, name: str, claim: Claim) -> bool:
        mention, line = topic_mention(name, claim, datetime.now(UTC)), bare_line(claim.text)
        is_reworded = (mention.entity, mention.reading.key) in self._keys
        # Another device's session left no checkpoints here, but its claims link to its page.
        is_linked = claim.source.said_in == 1 and page.untitled(claim.source.page) in self.untitled
        return line in self.claims or ((is_reworded or is_linked) and line not in self._said_by_others)
