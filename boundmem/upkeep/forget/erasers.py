"""Every place that holds users' text, with its eraser. Each names its rows in places.py.

An eraser returns a line for each thing that goes. In a dry run it changes nothing and takes no lock.
Each can run again, so a `forget` that was cut short is finished by the next.
"""

from pathlib import Path

from boundmem import places
from boundmem.curate.dream.stages import erase_stages
from boundmem.disk.atomic import TEMP_SUFFIX, read_if_present, write_atomic
from boundmem.disk.walk import walk
from boundmem.folder.pending import pending_log, shortened_log
from boundmem.logs.checkpoints.erasure import erase_checkpoints
from boundmem.logs.identity import Identity
from boundmem.logs.observations.store import Observations
from boundmem.logs.project import erase_sightings
from boundmem.logs.said import erase_said
from boundmem.logs.turns import TurnLog
from boundmem.notes.index import erase_listings
from boundmem.recall.maintenance import purge_index
from boundmem.store.encoding import Content, decode
from boundmem.store.snapshot import counted
from boundmem.upkeep.forget.derived import erase_kept_prompts, names_that_go
from boundmem.upkeep.forget.directory import erase_in_a_commit, erase_in_place
from boundmem.upkeep.forget.job import Eraser, Job
from boundmem.upkeep.forget.pages import erase_pages


def _history(job: Job) -> list[str]:
    job.history.catch_up()
    if not job.dry_run:
        with job.folder.locked("rewrite the history"):
            job.history.publish()
    count = job.history.count
    return [f"{counted(count, 'revision', 'revisions')}, rewritten without it"] if count else []


def _backups(job: Job) -> list[str]:
    home, gone = job.home, []
    with job.locked("erase from the backups"):
        for path in (*home.files(places.STORE_BACKUPS), *home.files(places.SET_ASIDE)):
            clean, texts = job.needle.erased(path.name.removesuffix(".bak"), decode(path.read_bytes()))
            if clean and texts:
                gone.append(path.name)
                if not job.dry_run:
                    write_atomic(path, clean.encode())
        # Rebuilt from the history when they are next needed.
        _delete_holders(job, home.files(places.KNOWN_VERSIONS))
    return gone


def _pending(job: Job) -> list[str]:
    with job.locked("erase pending text"):
        logs = (pending_log(job.home), shortened_log(job.home))
        return [text for log in logs for text in erase_said(log, job.needle.is_said_in, dry_run=job.dry_run)]


def before_checkpoints(job: Job) -> None:
    if job.needle.claims:
        job.require_erased("stores, rules and notes", keeping="checkpoints")


def before_turns(job: Job) -> None:
    job.require_erased("names", "checkpoints", "dream stages", keeping="turns")


def _checkpoints(job: Job) -> list[str]:
    before_checkpoints(job)
    return erase_checkpoints(job.home, job.needle.is_said_in, job.turns, dry_run=job.dry_run)


def _names(job: Job) -> list[str]:
    names = names_that_go(job)
    return Identity(job.home).erase(lambda name: name in names or job.needle.holds(name), dry_run=job.dry_run)


def _turns(job: Job) -> list[str]:
    before_turns(job)
    return TurnLog(job.home, job.folder.config.capture).erase(job.needle.is_said_in, dry_run=job.dry_run)


def _observations(job: Job) -> list[str]:
    return Observations(job.home).erase(job.needle.is_said_in, dry_run=job.dry_run)


def _projects(job: Job) -> list[str]:
    return erase_sightings(job.home, job.needle.holds, dry_run=job.dry_run)


def _stages(job: Job) -> list[str]:
    turns = {turn.id for turn in job.turns}
    return erase_stages(job.home, job.needle.is_quoted_in, turns, dry_run=job.dry_run)


def _temp_files(job: Job) -> list[str]:
    """Erase from temp files and saved errors. The walk also reports each unreadable folder in the home."""
    paths = [job.home.path(places.LAST_PROBLEM), job.home.path(places.UNTOLD_PROBLEM)]
    for visit in walk(job.home.root):
        job.problems.extend(filter(None, [visit.problem]))
        paths += [Path(file.path) for file in visit.files if file.name.endswith(TEMP_SUFFIX)]
    return [path.name for path in _delete_holders(job, paths)]


def _indexes(job: Job) -> list[str]:
    """Indexes hold only copies, so purging them after the other erasers is enough."""
    if not job.dry_run:
        purge_index(job.folder)
        erase_listings(job.home)
    return []


def _delete_holders(job: Job, paths: list[Path]) -> list[Path]:
    def holds(content: Content) -> bool:
        # A killed writer may have stopped in the middle of the text.
        return job.needle.is_in(content) or job.needle.is_quoted_in(f"{content.text}…")

    holders = [path for path in paths if holds(decode(read_if_present(path) or b""))]
    job.delete(holders)
    return holders


KEPT_PROMPTS = Eraser(
    "kept snapshots", erase_kept_prompts, (places.KEPT_PROMPTS, places.CHECKPOINT_BOOKMARKS)
)
# A place that holds copies is erased after their source, so that nothing is copied again meanwhile.
ERASERS = (
    Eraser("stores, rules and notes", erase_in_a_commit, (places.MEMORY,)),
    Eraser("other text in a memory directory", erase_in_place, (places.MEMORY,)),
    Eraser("history", _history, (places.HISTORY,)),
    Eraser("backups", _backups, (places.STORE_BACKUPS, places.SET_ASIDE, places.KNOWN_VERSIONS)),
    Eraser("pending text", _pending, (places.PENDING, places.SHORTENED)),
    # These three come before the turns, because their records are found through the turns.
    Eraser("names", _names, (places.NAMES,)),
    Eraser("checkpoints", _checkpoints, (places.CHECKPOINTS,)),
    Eraser("dream stages", _stages, (places.DREAM_STAGES,)),
    Eraser("turns", _turns, (places.TURNS, places.WAITING)),
    Eraser("session pages", erase_pages, (places.MEMORY,)),
    Eraser("observations", _observations, (places.OBSERVATIONS,)),
    Eraser("project names", _projects, (places.PROJECTS,)),
    KEPT_PROMPTS,
    Eraser("temp files", _temp_files, (places.LAST_PROBLEM, places.UNTOLD_PROBLEM)),
    Eraser("indexes", _indexes, (places.SEARCH_INDEX, places.REMOVED_INDEXES, places.NOTE_LISTINGS)),
)
