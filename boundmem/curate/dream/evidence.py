"""Checking a proposal's evidence against the turns that this device captured.

A quotation counts if it stands in the turn that it names, whatever its spacing and letter case, and that
turn is a message of the person's or a command that succeeded. Text that the person only pasted into a code
block, a tag or a block quote does not count.
"""

from collections.abc import Iterable, Mapping

from boundmem.curate.dream.plan import Citation, Evidence
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.language.own_words import own_words, without_blocks
from boundmem.logs.exchanges import is_command
from boundmem.logs.sessions.catalog import Catalog, with_catalog
from boundmem.logs.turn import Turn
from boundmem.store.matching import folded
from boundmem.store.screen import defused

MAX_CITATIONS = 5
_LEAST_BYTES, _MOST_CHARS = 8, 600


def cited_turns(folder: Folder, citations: Iterable[Citation]) -> dict[str, Turn]:
    ids = {_id(citation) for citation in citations}

    def read(catalog: Catalog) -> dict[str, Turn]:
        return {turn.id: turn for id in ids for turn in catalog.captured(id)}

    return with_catalog(folder, read) if ids else {}


def checked(citation: Citation, turns: Mapping[str, Turn]) -> Evidence:
    """Return the evidence, or raise. The error never repeats the quotation, since a stage may keep it."""
    if not (turn := turns.get(_id(citation))):
        raise RefusedError("Its evidence names no captured turn.")
    if is_command(turn) and turn.failed:
        raise RefusedError("Its evidence is a command that did not succeed.")
    if not (turn.by_person or is_command(turn)):
        raise RefusedError("Its evidence is not a message of the user's.")
    quote = " ".join(defused(citation.quote[: 4 * _MOST_CHARS]).strip("… ").split())
    source, wanted = _plain(turn.text if turn.by_person else turn.argument or ""), _plain(quote)
    if not wanted or (start := source.find(wanted)) < 0:
        raise RefusedError("Its quotation is not in that turn.")
    if len(quote) > _MOST_CHARS or (len(quote.encode()) < _LEAST_BYTES and wanted != source):
        raise RefusedError(f"Its quotation must be a few words, and under {_MOST_CHARS} characters.")
    span = (start, start + len(wanted))
    if not turn.by_person:
        return Evidence(turn.id, quote, turn.at, "worked", span)
    typed = _plain(without_blocks(citation.quote)).strip("… ")
    if not typed or typed not in _plain(without_blocks(turn.text)):
        raise RefusedError("Its quotation is of text that the user only pasted.")
    is_sure = _plain(own_words(quote)).strip("… ") in _plain(own_words(turn.text))
    return Evidence(turn.id, quote, turn.at, "said" if is_sure else "said or pasted", span)


def _id(citation: Citation) -> str:
    return defused(str(citation.turn)[:200]).strip()


def _plain(text: str) -> str:
    return " ".join(folded(text).casefold().split())
