"""Finding and erasing what boundmem made from the text: promoted claims, and sessions' kept prompts."""

import re

from boundmem import places
from boundmem.claims.mentions import found_mentions
from boundmem.disk.atomic import read_if_present
from boundmem.logs.checkpoints.erasure import Erasure
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.logs.frozen import prompt_in
from boundmem.logs.identity import Identity
from boundmem.logs.said import project_name
from boundmem.store.snapshot import counted
from boundmem.upkeep.forget.job import Job
from boundmem.upkeep.forget.traces import bare_line

# The label of a session in a prompt's recent work, such as "2026-03-01 (pi, session abc):".
_SESSION_LABEL = re.compile(r"\d{4}-\d\d-\d\d \((?:[^,()\n]*, )?session (.+?)\):")


def trace_turns(job: Job) -> None:
    """Add to the needle and the traces the claims, summaries and names made from the matching turns."""
    needle, erasure = job.needle, Erasure(job.needle.holds)
    erasure.turns = {turn.id for turn in job.turns}
    job.traces.sessions.update(turn.session for turn in job.turns)
    for checkpoint in Checkpoints(job.home):
        if erasure.cleaned(checkpoint).findings == checkpoint.findings:
            continue
        for mention, extract in found_mentions(checkpoint):
            if extract.turn in erasure.turns:
                job.traces.add([mention.reading.text])
                claims = [mention.reading.text] if needle.overlaps(extract.evidence) else []
                needle.claims.update(map(bare_line, [*claims, *filter(needle.overlaps, extract.steps)]))
    job.traces.add([*erasure.gone, *names_that_go(job)])


def names_that_go(job: Job) -> set[str]:
    """Return the names that hold the text, or are part of it and were taken from a matching turn."""
    said_at = {turn.at for turn in job.turns}
    return {
        naming.name
        for naming in Identity(job.home)
        if job.needle.holds(naming.name) or (naming.at in said_at and job.needle.overlaps(naming.name))
    }


def erase_kept_prompts(job: Job) -> list[str]:
    def holds(data: bytes) -> bool:
        if (prompt := prompt_in(data)) is None:
            # A damaged file may hold anything.
            return True
        if any(quoted in id for quoted in _SESSION_LABEL.findall(prompt) for id in job.traces.sessions):
            return True
        said = _SESSION_LABEL.sub("", prompt)
        return job.needle.holds(said) or job.traces.are_in(said)

    def names_it(data: bytes) -> bool:
        return job.needle.holds(project_name(data.decode(errors="replace")))

    paths = [
        path
        for place, goes in ((places.KEPT_PROMPTS, holds), (places.CHECKPOINT_BOOKMARKS, names_it))
        for path in job.home.files(place)
        if (data := read_if_present(path)) is not None and goes(data)
    ]
    job.delete(paths)
    count = len({path.name.partition(".")[0] for path in paths})
    return [f"those of {counted(count, 'session', 'sessions')}"] if count else []
