"""Erasing from the checkpoints, for `forget`. The rest of each checkpoint stays.

It erases each finding and point that holds the text or came from a turn that does. From such a turn on,
it also erases every line that a model wrote about that session.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import msgspec

from boundmem.disk.jsonl import JsonLines
from boundmem.errors import storage_errors
from boundmem.logs.checkpoints.due import Due
from boundmem.logs.checkpoints.log import Checkpoint, Checkpoints
from boundmem.logs.said import Holds, said_in
from boundmem.logs.turn import Turn
from boundmem.places import Home


def erase_checkpoints(home: Home, holds: Holds, turns: Iterable[Turn], *, dry_run: bool = False) -> list[str]:
    """Erase the text and all that came from `turns`, and return the erased texts."""
    log, erasure, by_session = Checkpoints(home), Erasure(holds), defaultdict[str, set[str]](set)
    for turn in turns:
        erasure.turns.add(turn.id)
        by_session[turn.session].add(turn.id)
    with storage_errors("erase from the checkpoints"):
        for session, ids in () if dry_run else by_session.items():
            # Under this lock, so that no checkpoint of these turns is added from here on.
            with log.locked():
                Due(home).settle(session, ids)
        for lines in log.files():
            if dry_run:
                for line in lines.lines():
                    erasure.cleaned_line(lines, line)
            else:
                lines.edit(partial(erasure.cleaned_line, lines))
    return list(dict.fromkeys(erasure.gone))


class Erasure:
    def __init__(self, holds: Holds) -> None:
        self.turns: set[str] = set()
        self.gone: list[str] = []
        self._holds = holds
        self._sessions: set[str] = set()

    def cleaned_line(self, log: JsonLines[Checkpoint], line: bytes) -> bytes:
        """Return a checkpoint's new line, the same bytes if nothing was erased from it, or b""."""
        checkpoint = log.decode(line)
        clean = checkpoint and self.cleaned(checkpoint)
        line = line if clean == checkpoint else msgspec.json.encode(clean) + b"\n"
        # Erase the whole line if the text remains: in its project's name, or in a line that does not decode.
        held = list(filter(self._holds, said_in(line)))
        self.gone += held
        return b"" if held else line

    def cleaned(self, checkpoint: Checkpoint) -> Checkpoint:
        """Return the checkpoint without what is erased. Call it in the order in which they were made."""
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
