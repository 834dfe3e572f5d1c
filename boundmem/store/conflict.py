"""Git's conflict markers in a file.

A line of `=` alone is a Markdown underline: it is a marker only between the other two.
"""

import re

# Prettier turns the closing marker into seven nested quotes.
_EDGE = re.compile(r"^(?:[^\S\n]|\ufeff)*+(?:(<{7})|>{7}|(?:> ){6}>)(?:[^\S\n].*)?$", re.MULTILINE)
_MIDDLE = re.compile(r"[ \t]*(?:(={7})|\|{7}(?: .*)?)[ \t]*")


def has_markers(text: str) -> bool:
    """Expects LF line ends."""
    return ("<<<<<<<" in text or ">>>>>>>" in text or "> > > >" in text) and bool(_EDGE.search(text))


def sides(text: str) -> tuple[str, str]:
    """Return the file as each side of the conflict had it. Expects LF line ends."""
    ours: list[str] = []
    theirs: list[str] = []
    into = [ours, theirs]
    for line in text.split("\n"):
        if edge := _EDGE.fullmatch(line):
            into = [ours] if edge[1] else [ours, theirs]
        elif len(into) < 2 and (middle := _MIDDLE.fullmatch(line)):
            # What follows ||||||| is the common ancestor, which neither side has any more.
            into = [theirs] if middle[1] else []
        else:
            for side in into:
                side.append(line)
    return "\n".join(ours), "\n".join(theirs)


def conflict_problem(name: str) -> str:
    return (
        f"{name} holds git conflict markers, so writes to it are blocked. Resolve them with: boundmem merge"
    )
