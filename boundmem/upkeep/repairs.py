"""The repairs that `doctor --fix` makes to a file. Each change of its content is a revision."""

import codecs
import os
import textwrap
from contextlib import suppress

from boundmem.disk import atomic
from boundmem.errors import RefusedError
from boundmem.folder.draft import Draft
from boundmem.folder.files import usable_name
from boundmem.folder.folder import Folder
from boundmem.folder.history import Revision
from boundmem.store.encoding import Content
from boundmem.store.entry import Entry
from boundmem.store.format import LIST_ITEM, parse, render


def known_encoding(name: str) -> str:
    try:
        b"text".decode(name, "replace")
    except (LookupError, ValueError):
        raise RefusedError(
            f"{name[:40]!r} is not a text encoding. Nothing was changed. Try one such as cp1252 or utf-16-le."
        ) from None
    return codecs.lookup(name).name


def convert(folder: Folder, author: str, name: str, encoding: str) -> Revision | None:
    def change(draft: Draft) -> None:
        content = draft.content(name)
        if content and not content.is_text:
            text = _decoded(content.encode(), encoding)
            if text is None:
                raise RefusedError(f"{name} cannot be read as {encoding}, so it was not converted.")
            draft.put_verbatim(name, Content(text.replace("\0", "")))

    return folder.commit(author, f"convert from {encoding}", change).revision


def rename(folder: Folder, author: str, name: str) -> None:
    """Give a file whose name cannot be used its percent-encoded name."""
    old, new = folder.files.path(name), folder.files.path(usable_name(name))
    with folder.locked("rename the file"):
        if os.path.lexists(new):
            raise RefusedError(f"{new} is there already. Nothing was changed. Rename one of them yourself.")
        atomic.make_private_directory(new.parent)
        atomic.rename(old, new)


def split_list(folder: Folder, author: str, name: str) -> Revision | None:
    def change(draft: Draft) -> None:
        content = draft.content(name)
        if content and (document := parse(content.text)).lone_list:
            text = render(content.text, list_entries(document.entries[0].text))
            draft.put_verbatim(name, Content(text, content.encoding))

    return folder.commit(author, f"split the list in {name}", change).revision


def list_entries(text: str) -> list[Entry]:
    """One for each outermost item, without its bullet. A heading stays on top of the item after it."""
    depth = min(len(item[0]) - len(item[0].lstrip()) for item in LIST_ITEM.finditer(text))
    blocks: list[list[str]] = [[]]
    has_item = fenced = False
    for line in text.split("\n"):
        item = None if fenced or line[depth : depth + 1].isspace() else LIST_ITEM.match(line)
        if has_item and (item or (line.startswith("#") and not fenced)):
            blocks.append([])
            has_item = False
        blocks[-1].append(line[item.end() :] if item else line)
        has_item = has_item or bool(item)
        fenced ^= line.lstrip().startswith(("```", "~~~"))
    texts = (f"{first}\n{textwrap.dedent(chr(10).join(rest))}".strip() for first, *rest in blocks)
    return [Entry(each) for each in texts if each]


def _decoded(data: bytes, encoding: str) -> str | None:
    """Return None if the named encoding cannot be right. Nearly any bytes decode, so that is checked too."""
    with suppress(UnicodeError):
        if encoding.startswith(("utf-16", "utf-32")):
            text = data[: len(data) // 2 * 2].decode(encoding)
            keeps_lines = b"\n" not in data or "\n" in text
            return (
                text.lstrip("\ufeff")
                if b"\0" in data and keeps_lines and "\n§".encode() not in data
                else None
            )
        # A crash leaves NUL bytes at the end. Elsewhere they rule out a code page.
        if encoding == "utf-8" or b"\0" not in data.rstrip(b"\0"):
            return "".join(_decoded_line(line, encoding) for line in data.splitlines(keepends=True))
    return None


def _decoded_line(line: bytes, encoding: str) -> str:
    # Another program may have appended to a file that was UTF-8 until then.
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode(encoding)
