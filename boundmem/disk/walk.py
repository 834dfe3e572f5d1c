"""The one way to list folders. Unlike `os.walk` and `glob`, it reports a folder that it cannot read."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

# How each message about a folder starts.
UNREADABLE = "The folder"


class Visit(NamedTuple):
    """One folder."""

    # Its path below the root, ending in "/". Empty for the root itself.
    prefix: str
    # Everything in it that is not a folder, hidden files and links to folders included.
    files: list[os.DirEntry[str]]
    # Why it could not be listed, with the way out.
    problem: str | None = None


def is_visible(prefix: str) -> bool:
    return not (prefix.startswith(".") or "/." in prefix)


def walk(
    root: str | os.PathLike[str], start: str = "", enter: Callable[[str], bool] = is_visible
) -> Iterator[Visit]:
    """Visit the folder `start` below `root`, then each subfolder whose prefix `enter` accepts, by name.

    Links are not followed. A folder that does not exist is empty. Nesting of any depth is fine.
    """
    waiting = [f"{start.rstrip('/')}/" if start else ""]
    while waiting:
        prefix, files, folders, problem = waiting.pop(), [], [], None
        path = os.path.join(root, prefix[:-1]) if prefix else os.fspath(root)
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{prefix}{entry.name}/")
                    else:
                        files.append(entry)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            shown = os.fsencode(path).decode(errors="backslashreplace")
            shown = shown if len(shown) <= 300 else f"{shown[:300]}…"
            problem = f"{UNREADABLE} {shown} cannot be read ({error.strerror}). Check it and its permissions."
        yield Visit(prefix, files, problem)
        waiting += sorted(filter(enter, folders), reverse=True)
