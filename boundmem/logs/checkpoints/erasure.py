"""Erasing from the checkpoints, for `forget`. The rest of each checkpoint stays.

What goes: each finding and point that holds the text, or came from a turn that does, in whatever words;
and from such a turn on, every line that a model wrote about its session.
"""

from collections.abc import Iterable

import msgspec

from boundmem.disk.atomic import write_atomic
from boundmem.errors import storage_errors
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.erasure import Holds, erase_lines
from boundmem.logs.turn import Turn
from boundmem.places import Home


def erase_checkpoints(home: Home, holds: Holds, turns: Iterable[Turn], *, dry_run: bool = False) -> list[str]:
    """`turns` are those that will be erased. Gives the texts that go."""
    log, erasure = Checkpoints(home), Erasure(holds)
    with storage_errors("erase from the checkpoints"), log.locked():
        for turn in turns:
            erasure.turns.add(turn.id)
            if not dry_run:
                Due(home).settle(turn.session, [turn.id])
        for lines in log.files():
            old = lines.path.read_bytes().splitlines(keepends=True)
            new = [
                erasure.line_of(record) or line if (record := lines.decode(line)) else line for line in old
            ]
            if new != old and not dry_run:
                write_atomic(lines.path, b"".join(new))
            # Torn lines, and records of a later version.
            erasure.gone += erase_lines(lines.path, holds, dry_run=dry_run)
    return list(dict.fromkeys(erasure.gone))


class Erasure:
    def __init__(self, holds: Holds) -> None:
        self.turns: set[str] = set()
        self.gone: list[str] = []
        self._holds = holds
        self._sessions: set[str] = set()

    def line_of(self, checkpoint: Checkpoint) -> bytes | None:
        """None if it stays as it is."""
        clean = self.cleaned(checkpoint)
        return None if clean == checkpoint else msgspec.json.encode(clean) + b"\n"

    def cleaned(self, checkpoint: Checkpoint) -> Checkpoint:
        """Checkpoints must come in the order in which they were made."""
        for one in checkpoint.findings:
            if any(map(self._holds, (one.text, one.evidence, one.subject, *one.steps))):
                self.turns.add(one.turn)
        if not self.turns.isdisjoint(checkpoint.turns):
            self._sessions.add(checkpoint.session)
        findings = tuple(one for one in checkpoint.findings if one.turn not in self.turns)
        is_touched = checkpoint.session in self._sessions
        summary = tuple(
            point
            for point in checkpoint.summary
            if not (self._holds(point.text) or (point.turn in self.turns if point.turn else is_touched))
        )
        self.gone += [one.text for one in checkpoint.findings if one not in findings]
        self.gone += [point.text for point in checkpoint.summary if point not in summary]
        return msgspec.structs.replace(checkpoint, findings=findings, summary=summary)
