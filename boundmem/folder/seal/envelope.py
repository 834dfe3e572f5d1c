"""The text of a sealed file: a header, then tokens, each `sealed:` and the base64 of AES-SIV.

- A store and the archive have a token for each entry, between the usual delimiters. Any other file is
  one token.
- A token is bound to its file's name. A conflict copy is bound to the file that it copies.
- Only tokens count. White space, line ends and delimiters may change, so editors and formatters do
  no harm, and git's conflict markers read as a conflict in the plain text.
- Whatever else the file holds is stray. It is never part of the plain text, and is kept across writes.
"""

import base64
import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from boundmem.folder.seal.key import Key
from boundmem.folder.seal.pieces import Frame, Piece, cut, joined
from boundmem.folder.seal.signs import VERSION, Header, header_of
from boundmem.store.conflict import has_markers, sides
from boundmem.store.copies import as_classic_copy, as_copy
from boundmem.store.encoding import Content, decode
from boundmem.store.entry import SEPARATOR, STORE_OF_FILE
from boundmem.store.format import unix_lines, usual_line_end

_PREFIX = "sealed:"
_WHOLE = b"="
_FILLER = re.compile(r"Â?§|<br ?/?>|\\|\ufeff")
_TOKEN_LIKE = re.compile(rf"{_PREFIX}\S|[A-Za-z0-9+/]{{24}}")
_STORES = {name.lower() for name in STORE_OF_FILE}


@dataclass(frozen=True)
class Strays:
    """The parts of a sealed file that are not sealed with the key."""

    above_header: str = ""
    plain: tuple[str, ...] = ()
    damaged: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.above_header or self.plain or self.damaged)


@dataclass(frozen=True)
class Opened:
    # None if no token opened.
    content: Content | None
    strays: Strays


def original_name(name: str) -> str:
    """Return the original's name for a conflict copy, and any other name unchanged."""
    while copy := as_copy(name):
        name = copy.original
    return name


def sealed_name(name: str) -> str:
    """Return the name that the file's own tokens are bound to. It is part of the format."""
    while copy := as_classic_copy(name):
        name = copy.original
    return name


@lru_cache(maxsize=256)
def holds_entries(name: str) -> bool:
    return _binding(original_name(name)) in _STORES or name.startswith("archive/")


def sealed(key: Key, name: str, content: Content, strays: Strays, line_end: str = "\n") -> bytes:
    if holds_entries(name):
        frame, pieces = cut(content)
        records = [["frame", *frame]] if frame != Frame() else []
        records += [["entry", *filter(None, piece)] for piece in pieces]
        plains = [
            json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() for record in records
        ]
    else:
        plains = [_WHOLE + content.encode()]
    binding = _binding(name)
    tokens = [_PREFIX + base64.b64encode(key.seal(plain, binding)).decode() for plain in plains]
    header = Header(VERSION, key.id, sealed_name(name)).line
    body = SEPARATOR.join([*tokens, *strays.damaged, *strays.plain])
    text = "\n\n".join(filter(None, [strays.above_header, header, body])) + "\n"
    return text.replace("\n", line_end).encode()


def opened(text: str, keys: Sequence[Key], names: Sequence[str]) -> Opened:
    """Read the text with any of the keys, as any of the named files."""
    bindings = list(dict.fromkeys(map(_binding, [*names, *map(original_name, names)])))

    def open_token(token: str) -> bytes | None:
        with suppress(ValueError):
            data = base64.b64decode(token.removeprefix(_PREFIX), validate=True)
            if token == _PREFIX + base64.b64encode(data).decode():
                return next(filter(None, (key.open(data, name) for key in keys for name in bindings)), None)
        return None

    text = unix_lines(text)
    conflicted = has_markers(text)
    ours, *others = (_read(side, open_token) for side in (sides(text) if conflicted else [text]))
    plains, strays = ours
    for their_plains, theirs in others:
        plains = list(dict.fromkeys([*plains, *their_plains]))
        above = {theirs.above_header} - {"", strays.above_header}
        strays = Strays(
            strays.above_header,
            tuple(dict.fromkeys([*strays.plain, *theirs.plain, *above])),
            tuple(dict.fromkeys([*strays.damaged, *theirs.damaged])),
        )
    return Opened(_content(plains, conflicted) if plains else None, strays)


def _binding(name: str) -> str:
    # File systems and sync clients change a name's letter case and normal form.
    return unicodedata.normalize("NFC", sealed_name(name)).lower()


def _read(text: str, open_token: Callable[[str], bytes | None]) -> tuple[list[bytes], Strays]:
    plains: list[bytes] = []
    plain_text: list[str] = []
    damaged: list[str] = []
    above = None
    for ours, group in groupby(text.split("\n"), _is_ours):
        if not ours:
            plain_text += filter(None, ["\n".join(group).strip("\n")])
            continue
        for line in group:
            if header_of(line) and above is None and not plains:
                above, plain_text = SEPARATOR.join(plain_text), []
            for token in () if header_of(line) else _FILLER.sub(" ", line).split():
                if plain := open_token(token):
                    plains.append(plain)
                else:
                    damaged.append(token)
    return plains, Strays(above or "", tuple(filter(str.strip, plain_text)), tuple(damaged))


def _is_ours(line: str) -> bool:
    """True for a header, a delimiter or a line of tokens, damaged ones included."""
    words = _FILLER.sub(" ", line).split()
    return bool(header_of(line)) or (all(map(_TOKEN_LIKE.match, words)) if words else "§" in line)


def _content(plains: list[bytes], conflicted: bool) -> Content:
    if wholes := [decode(plain[1:]) for plain in dict.fromkeys(plains) if plain.startswith(_WHOLE)]:
        texts = [whole.text.removesuffix("\n") + "\n" for whole in wholes]
        return wholes[0] if len(wholes) == 1 else Content(_conflict(texts[0], "".join(texts[1:])))
    records = [json.loads(plain) for plain in plains]
    frame = next((Frame(*record[1:]) for record in records if record[0] == "frame"), Frame())
    content = joined(frame, [Piece(*record[1:]) for record in records if record[0] == "entry"])
    if conflicted:
        # Both sides' entries are there already. The empty conflict leaves it to `merge` to settle them.
        line_end = usual_line_end(content.text)
        markers = f"{SEPARATOR}{_conflict('', '')}".replace("\n", line_end)
        return Content(content.text + markers, content.encoding)
    return content


def _conflict(ours: str, theirs: str) -> str:
    return f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
