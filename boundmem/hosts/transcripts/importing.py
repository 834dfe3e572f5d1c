"""`import HOST-sessions`: streams every transcript of a host into one import plan."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.folder.folder import Folder
from boundmem.hosts.transcripts import Transcript, reader
from boundmem.logs.injected import without_host_text
from boundmem.recall.index.catchup import Progress, no_progress
from boundmem.upkeep.importers import ImportPlan
from boundmem.upkeep.importers.turns import plan_turns
from boundmem.upkeep.message import Message


def plan(host: str, folder: Folder, path: Path | None = None, progress: Progress = no_progress) -> ImportPlan:
    source, problems = reader(host), list[str]()
    path = path or source.default_path()
    with storage_errors(f"look for sessions at {path}"):
        found = sorted(source.find(path, problems), key=lambda each: (each.made, each.path.name))
    if not found and not problems:
        raise RefusedError(
            f"There are no {source.NAME} sessions at {path}. Nothing was changed. "
            "Give the path of the file or folder that holds them."
        )
    messages = _messages(host, found, problems, progress)
    return plan_turns(folder, path, messages, problems, typed=without_host_text, progress=progress)


def _messages(
    host: str, found: list[Transcript], problems: list[str], progress: Progress
) -> Iterator[Message]:
    source = reader(host)
    task, done, total = f"Reading {source.NAME} sessions", 0, sum(each.size for each in found)
    for transcript in found:
        try:
            for message in source.read(transcript):
                if message.role == "user":
                    progress(task, done + min(transcript.position, transcript.size), total)
                    yield replace(message, host=host, text=without_host_text(message.text))
                else:
                    yield replace(message, host=host)
        except BoundmemError as error:
            transcript.problems.append(str(error))
        problems += transcript.problems
        progress(task, done := done + transcript.size, total)
