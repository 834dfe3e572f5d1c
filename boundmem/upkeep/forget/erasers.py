"""Every place that holds users' text, with its eraser. Each names its rows in places.py.

An eraser takes its own lock, gives a line for each thing that goes, and changes nothing in a dry run.
Each can run again, so a `forget` that was cut short is finished by the next.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from boundmem import places
from boundmem.curate.checkpoints.problems import problem_file, untold_file
from boundmem.curate.dream.erasure import erase_stages
from boundmem.disk.atomic import TEMP_SUFFIX, read_if_present, write_atomic
from boundmem.disk.sqlite import remove_index
from boundmem.folder.pending import pending_log, shortened_log
from boundmem.logs.checkpoints.erasure import erase_checkpoints
from boundmem.logs.frozen import kept_prompts
from boundmem.logs.identity import Identity
from boundmem.logs.observations.store import Observations
from boundmem.logs.project import erase_sightings
from boundmem.logs.said import Holds, erase_said
from boundmem.logs.turns import TurnLog
from boundmem.notes.index import erase_listings
from boundmem.places import Home
from boundmem.store.encoding import decode
from boundmem.store.snapshot import counted
from boundmem.upkeep.forget.directory import erase_in_a_commit, erase_in_place
from boundmem.upkeep.forget.job import Job

Erase = Callable[[Job], list[str]]


class Eraser(NamedTuple):
    label: str
    erase: Erase
    covers: tuple[places.Place, ...]


class _HomeEraser(Protocol):
    def __call__(self, home: Home, holds: Holds, *, dry_run: bool) -> list[str]: ...


def _of_home(erase: _HomeEraser) -> Erase:
    return lambda job: erase(job.home, job.needle.holds, dry_run=job.dry_run)


def _history(job: Job) -> list[str]:
    if job.dry_run:
        job.history.catch_up()
    else:
        with job.folder.locked("rewrite the history"):
            job.history.publish()
    count = job.history.count
    return [f"{counted(count, 'revision', 'revisions')}, rewritten without it"] if count else []


def _backups(job: Job) -> list[str]:
    home, gone = job.home, []
    with job.folder.locked("erase from the backups"):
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
    with job.folder.locked("erase pending text"):
        logs = (pending_log(job.home), shortened_log(job.home))
        return [text for log in logs for text in erase_said(log, job.needle.holds, dry_run=job.dry_run)]


def _checkpoints(job: Job) -> list[str]:
    holds = job.needle.holds
    log = TurnLog(job.home, job.folder.config.capture)
    turns = [turn for turn in log if any(map(holds, (turn.text, turn.speaker or "", turn.ref or "")))]
    gone = erase_checkpoints(job.home, holds, turns, dry_run=True)
    if not job.dry_run:
        # A snapshot may quote what goes, in words that do not hold the text.
        for path, prompt in kept_prompts(job.home).items() if gone else ():
            if any(text in prompt for text in gone):
                path.unlink(missing_ok=True)
        erase_checkpoints(job.home, holds, turns)
    return gone


def _turns(job: Job) -> list[str]:
    return TurnLog(job.home, job.folder.config.capture).erase(job.needle.holds, dry_run=job.dry_run)


def _names(job: Job) -> list[str]:
    return Identity(job.home).erase(job.needle.holds, dry_run=job.dry_run)


def _observations(job: Job) -> list[str]:
    return Observations(job.home).erase(job.needle.holds, dry_run=job.dry_run)


def _snapshots(job: Job) -> list[str]:
    deleted = _delete_holders(
        job, [*job.home.files(places.KEPT_PROMPTS), *job.home.files(places.CHECKPOINT_BOOKMARKS)]
    )
    count = len({path.name.partition(".")[0] for path in deleted})
    return [f"those of {counted(count, 'session', 'sessions')}"] if count else []


def _temp_files(job: Job) -> list[str]:
    # A model server's error may quote what it was sent.
    paths = [*job.home.root.rglob(f".*{TEMP_SUFFIX}"), problem_file(job.home), untold_file(job.home)]
    return [path.name for path in _delete_holders(job, paths)]


def _indexes(job: Job) -> list[str]:
    """They hold only copies, some cut short, so they go whole and are rebuilt."""
    if not job.dry_run:
        erase_listings(job.home)
        remove_index(job.home)
    return []


def _delete_holders(job: Job, paths: list[Path]) -> list[Path]:
    holders = [path for path in paths if job.needle.is_in(decode(read_if_present(path) or b""))]
    if not job.dry_run:
        for path in holders:
            path.unlink(missing_ok=True)
    return holders


# What copies from another place comes after it, so that nothing is copied again meanwhile.
ERASERS = (
    Eraser("stores, rules and notes", erase_in_a_commit, (places.MEMORY,)),
    Eraser("other text in a memory directory", erase_in_place, (places.MEMORY,)),
    Eraser("history", _history, (places.HISTORY,)),
    Eraser("backups", _backups, (places.STORE_BACKUPS, places.SET_ASIDE, places.KNOWN_VERSIONS)),
    Eraser("pending text", _pending, (places.PENDING, places.SHORTENED)),
    # Before the turns, which say what was made from them.
    Eraser("checkpoints", _checkpoints, (places.CHECKPOINTS,)),
    Eraser("turns", _turns, (places.TURNS, places.WAITING)),
    Eraser("names", _names, (places.NAMES,)),
    Eraser("observations", _observations, (places.OBSERVATIONS,)),
    Eraser("project names", _of_home(erase_sightings), (places.PROJECTS,)),
    Eraser("dream stages", _of_home(erase_stages), (places.DREAM_STAGES,)),
    Eraser("kept snapshots", _snapshots, (places.KEPT_PROMPTS, places.CHECKPOINT_BOOKMARKS)),
    Eraser("temp files", _temp_files, (places.LAST_PROBLEM, places.UNTOLD_PROBLEM)),
    Eraser("indexes", _indexes, (places.SEARCH_INDEX, places.REMOVED_INDEXES, places.NOTE_LISTINGS)),
)
