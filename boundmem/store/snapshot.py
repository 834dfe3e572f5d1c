"""The stores as a prompt gets them.

Whole entries only, in order, never more than the cap. What is left out is counted, a screened entry
shows as its id and the reason, and a store that cannot be read says so. There is no clock in it:
the same files give the same bytes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from boundmem.store.entry import SEPARATOR, STORE_FILES, Entry, Store, size, usage
from boundmem.store.screen import defused, objection

FRAME = "═" * 46
TITLES: dict[Store, str] = {
    "memory": "MEMORY (your personal notes)",
    "user": "USER PROFILE (who the user is)",
    "rules": "RULES (standing instructions)",
}
_MAX_NAMED = 3


class StoreState(NamedTuple):
    """One store as it is on disk. With a `problem`, writes to it are blocked."""

    store: Store
    cap: int
    entries: tuple[Entry, ...] = ()
    problem: str | None = None
    # Warnings about the file. They go to the person, not into the prompt.
    notices: tuple[str, ...] = ()

    @property
    def unreadable(self) -> bool:
        """A store with conflict markers has a problem too, but its entries can be read."""
        return bool(self.problem) and not self.entries

    @property
    def size(self) -> int:
        return size(self.entries)

    @property
    def usage(self) -> str:
        return usage(self.size, self.cap)


def is_filling_up(used: int, cap: int) -> bool:
    """True from 70% of the cap: gauges turn yellow, and a dream comes due sooner."""
    return used * 100 >= cap * 70


class Fit(NamedTuple):
    shown: tuple[Entry, ...]
    overflow: tuple[Entry, ...]
    screened: tuple[Entry, ...]


class Snapshot(NamedTuple):
    text: str
    warnings: tuple[str, ...]


def fit(entries: Sequence[Entry], cap: int) -> Fit:
    """Take whole entries that pass the screen, in order, while they fit the cap."""
    screened = tuple(entry for entry in entries if objection(entry.text))
    passed = tuple(entry for entry in entries if not objection(entry.text)) if screened else tuple(entries)
    used, count = -len(SEPARATOR), 0
    for entry in passed:
        used += len(SEPARATOR) + len(entry.text)
        if used > cap:
            break
        count += 1
    return Fit(passed[:count], passed[count:], screened)


def for_model(entry: Entry) -> str:
    """Return the entry's text, or its id and the reason if the screen withholds it."""
    cause = objection(entry.text)
    return f"[entry {entry.id} is withheld: it holds {cause}]" if cause else entry.text


def snapshot(states: Iterable[StoreState]) -> Snapshot:
    sections: list[str] = []
    warnings: list[str] = []
    for state in states:
        fitted = fit(state.entries, state.cap)
        omissions = _omissions(state, fitted)
        warnings += [*omissions, *state.notices]
        if fitted.shown or omissions:
            title = TITLES[state.store]
            gauge = "unavailable" if state.unreadable else state.usage
            body = SEPARATOR.join(entry.text for entry in fitted.shown)
            notes = "\n".join(f"[Warning: {' '.join(defused(omission).split())}]" for omission in omissions)
            sections.append(
                f"{FRAME}\n{title} [{gauge}]\n{FRAME}\n" + "\n\n".join(filter(None, [body, notes]))
            )
    return Snapshot("\n\n".join(sections), tuple(warnings))


def _omissions(state: StoreState, fitted: Fit) -> list[str]:
    """Return a warning for whatever the prompt does not get of this store."""
    name = STORE_FILES[state.store]
    omissions = [state.problem] if state.problem else []
    omissions += [
        f"Entry {entry.id} of {name} is left out of the prompt: it holds {objection(entry.text)}."
        for entry in fitted.screened[:_MAX_NAMED]
    ]
    if len(fitted.screened) > _MAX_NAMED:
        omissions.append(
            f"The screen leaves out {counted(len(fitted.screened) - _MAX_NAMED)} more of {name}."
        )
    if fitted.overflow:
        omissions.append(
            f"{name} is over its cap: {counted(len(fitted.overflow))} ({size(fitted.overflow):,} chars) "
            "left out of the prompt. Shorten or archive entries to make room."
        )
    return omissions


def counted(number: int, one: str = "entry", many: str = "entries") -> str:
    return f"{number:,} {one if number == 1 else many}"
