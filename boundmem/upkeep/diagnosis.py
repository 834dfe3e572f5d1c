"""What `doctor` finds, as values that the command line and the inspector both show."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from boundmem.folder.history import Revision

_LAST_SENTENCE = re.compile(r"(.*(?:[.?](?= [A-Z`])|\n))\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Diagnosis:
    # What was checked: "config", "encoding", "conflict", "vanished" and so on.
    check: str
    cause: str
    fix: str
    # Called with an author to make the fix. Only set if the fix is safe and needs no decision.
    repair: Callable[[str], Revision | None] | None = field(default=None, compare=False)
    # Worth knowing, but nothing waits for the person.
    advisory: bool = False


def finding(check: str, message: str) -> Diagnosis:
    """Split one of our error messages into its cause and its fix, which is always the last part."""
    cause, unchanged, fix = message.partition(" Nothing was changed.")
    if not (unchanged and fix) and (match := _LAST_SENTENCE.fullmatch(message)):
        cause, fix = match.groups()
    return Diagnosis(check, cause.strip(), fix.strip())
