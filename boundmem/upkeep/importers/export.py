"""Importing what `boundmem export` wrote. It only adds, so it is safe in a home that is in use.

Nothing is imported from a file that is damaged, or that names a file outside the memory directory.
"""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from boundmem.errors import RefusedError
from boundmem.folder.files import checked_name, usable_name
from boundmem.folder.folder import Folder
from boundmem.upkeep.export.format import ExportFile, File
from boundmem.upkeep.export.gather import is_exported
from boundmem.upkeep.export.passphrase import passphrase
from boundmem.upkeep.forget.promoted import Promoted
from boundmem.upkeep.forgotten import Sieve
from boundmem.upkeep.importers import ImportPlan, Tally, trial_draft
from boundmem.upkeep.importers.export_files import add_files, sieved
from boundmem.upkeep.importers.export_logs import Logs


def plan(folder: Folder, path: Path | None) -> ImportPlan:
    if path is None:
        raise RefusedError("Give the file that `boundmem export` wrote: boundmem import export PATH")
    export, sieve, tally = ExportFile(path, passphrase), Sieve(folder.home), Tally()
    logs, offered = Logs(folder, export, sieve), []
    for record in export:
        logs.take(record)
        if record.file:
            offered.append(record.file)
    forgotten = sieve.forgotten
    checkpoints = (record.checkpoint for record in export if record.checkpoint)
    deleted = Promoted(checkpoints if forgotten.has_sessions else (), forgotten.has_session)
    files = [
        (file.name, content)
        for file in _checked(path, offered)
        if (content := deleted.without(file.name, sieved(sieve, file)))
    ]
    add_files(trial_draft(folder), files, tally)
    logs.tally(tally)

    def apply() -> None:
        folder.commit("import", "imported an export", lambda draft: add_files(draft, files, Tally()))
        logs.apply()

    return tally.plan(path, sieve.count, apply)


def _checked(path: Path, files: list[File]) -> list[File]:
    """Refuse foreign names, and return the files under usable ones: older exports hold any name."""
    folders = {str(parent).lower() for file in files for parent in PurePosixPath(file.name).parents}
    for file in files:
        if not _is_ours(file.name) or file.name.lower() in folders:
            raise RefusedError(
                f"{path} names {file.name[:80]!r}, which is no file of boundmem's inside the memory "
                "directory. Nothing was changed. `boundmem export` did not write this file; do not import it."
            )
    return [msgspec.structs.replace(file, name=usable_name(file.name)) for file in files]


def _is_ours(name: str) -> bool:
    with suppress(RefusedError):
        return "\0" not in name and is_exported(checked_name(usable_name(name)))
    return False
