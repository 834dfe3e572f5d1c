"""What `doctor` reports about sealing. A folder that is not sealed costs it no import of cryptography."""

import os
import sys
from contextlib import suppress

from boundmem.errors import StorageError
from boundmem.folder.folder import Folder
from boundmem.folder.seal.signs import key_file
from boundmem.store.copies import as_copy, is_ours
from boundmem.store.entry import STORE_OF_FILE


def seal_problems(folder: Folder) -> list[str]:
    """Each names its fix, and needs a person."""
    if not folder.files.is_sealed():
        return []
    problems = _key_mode(folder)
    try:
        names = [name for name in folder.files.tree().names if is_ours(name) or as_copy(name)]
    except StorageError as error:
        return [*problems, str(error)]
    for name in dict.fromkeys([*STORE_OF_FILE, *names]):
        try:
            problems += folder.files.read(name).notices
        except StorageError as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))


def _key_mode(folder: Folder) -> list[str]:
    path = key_file(folder.home)
    with suppress(OSError):
        if sys.platform != "win32" and os.stat(path).st_mode & 0o077:
            return [f"Other users can read the key {path}. Make it yours alone with: chmod 600 {path}"]
    return []
