"""Stages: plans kept in the home. Each session may have one that waits for the person; others have failed.

A failed stage stays until `dream cleanup`. A stage that is older than the last dream no longer waits.
A stage quotes turns as evidence, so it goes when one of them is erased.
"""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from boundmem import places
from boundmem.curate.dream.plan import DreamPlan
from boundmem.curate.dream.schedule import last_dream
from boundmem.disk.atomic import write_atomic
from boundmem.errors import storage_errors
from boundmem.folder.folder import Folder
from boundmem.logs.said import said_in
from boundmem.places import Home


class Stage(msgspec.Struct, frozen=True, omit_defaults=True):
    v: int
    at: datetime
    # None where the proposals made no plan.
    plan: DreamPlan | None
    error: str | None = None


def stage_file(home: Home, session: str) -> Path:
    return home.session_file(places.DREAM_STAGES, session)


def keep_stage(path: Path, plan: DreamPlan | None, error: str | None = None) -> None:
    write_atomic(path, msgspec.json.encode(Stage(1, datetime.now(UTC), plan, error)))


def keep_failed(home: Home, plan: DreamPlan, error: str) -> None:
    keep_stage(home.path(places.DREAM_STAGES, f"failed-{os.urandom(4).hex()}"), plan, error)


def read_stage(path: Path) -> Stage | None:
    with suppress(OSError, ValueError):
        stage = msgspec.json.decode(path.read_bytes(), type=Stage)
        return stage if stage.v == 1 else None
    return None


def stage_files(home: Home) -> list[Path]:
    """Return every file among the stages, even unreadable ones and temp files."""
    with storage_errors("list the staged dreams"), suppress(FileNotFoundError):
        return sorted(path for path in home.stages.iterdir() if path.is_file())
    return []


def waiting_stages(folder: Folder) -> dict[Path, Stage]:
    """Return the stages that wait for the person, oldest first."""
    last = last_dream(folder).at
    stages = [(path, read_stage(path)) for path in stage_files(folder.home) if path.suffix == ".json"]
    waiting = [
        (path, stage) for path, stage in stages if stage and not stage.error and (not last or stage.at > last)
    ]
    return dict(sorted(waiting, key=lambda pair: pair[1].at))


def remove_stages(home: Home) -> int:
    paths = stage_files(home)
    for path in paths:
        path.unlink(missing_ok=True)
    return len(paths)


def erase_stages(
    home: Home,
    holds: Callable[[str], bool] = lambda _: False,
    turns: Collection[str] = (),
    *,
    dry_run: bool = False,
) -> list[str]:
    """Delete each stage that holds the text, quotes one of the turns or cannot be read, and name it."""
    paths = [
        path
        for path in stage_files(home)
        if not (stage := read_stage(path))
        or any(turn in turns for turn in _quoted_turns(stage))
        or any(map(holds, said_in(path.read_bytes())))
    ]
    if not dry_run:
        for path in paths:
            path.unlink(missing_ok=True)
    return [f"a dream's staged plan ({path.name})" for path in paths]


def _quoted_turns(stage: Stage) -> list[str]:
    return [each.turn for item in stage.plan.items for each in item.evidence] if stage.plan else []
