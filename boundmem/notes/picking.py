"""Finding the one item or claim that some words mean. An equal text wins over one that contains them."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from boundmem.errors import RefusedError
from boundmem.notes.outline import one_line
from boundmem.store.matching import folded
from boundmem.store.screen import defused, preview

_MAX_LISTED = 15


class HasText(Protocol):
    @property
    def text(self) -> str: ...


Found = TypeVar("Found", bound=HasText)


def pick(groups: Sequence[Sequence[Found]], wanted: str, what: str) -> Found:
    """Return the one match from the first group that has any. A refusal lists the choices."""
    needle = _plain(wanted)
    if not needle:
        raise RefusedError(f"Say which {what}: give a few of its words.")
    tests: tuple[Callable[[str], bool], ...] = (lambda text: text == needle, lambda text: needle in text)
    for test in tests:
        for group in groups:
            matches = [found for found in group if test(_plain(found.text))]
            if len({found.text for found in matches}) > 1:
                raise RefusedError(f"More than one {what} holds that; give more of it. {_listed(matches)}")
            if matches:
                return matches[0]
    raise RefusedError(f"No {what} holds {preview(defused(wanted[:2000]))!r}. {_listed(groups[0])}")


def _plain(text: str) -> str:
    return one_line(folded(text)).casefold()


def _listed(choices: Sequence[HasText]) -> str:
    shown = [f"\n- {preview(defused(choice.text), 120)}" for choice in choices[-_MAX_LISTED:]]
    more = f"\n(and {len(choices) - len(shown):,} more)" if len(choices) > len(shown) else ""
    return f"There are:{''.join(shown)}{more}" if shown else "There is none."
