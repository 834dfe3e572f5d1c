"""Notes as a person or a sync client leaves them in the memory directory."""

import os
from datetime import date

PROJECT = "shop-1a2b3c4d"
DATES = f"created: {date.today()}\nupdated: {date.today()}\n"


def put(folder, name, text, encoding="utf-8", modified=None):
    """Write a file in place, behind boundmem's back."""
    path = folder.directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    if modified is not None:
        os.utime(path, (modified, modified))
    return path


def own(name):
    return f"projects/{PROJECT}/{name}.md"


def tree(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
