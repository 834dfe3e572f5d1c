"""What `forget` takes from dreams: rules in this device's block, and staged plans.

The home's record of the block holds marks, not text, so it has nothing to erase.
"""

from collections.abc import Callable

from boundmem.curate.dream.block import edited, mark, rules_in_block
from boundmem.curate.dream.replica import append_file, system_file
from boundmem.curate.dream.stages import stages_holding
from boundmem.folder.draft import Draft
from boundmem.places import Home


def erase_from_block(draft: Draft, holds: Callable[[str], bool]) -> list[str]:
    """Gives the rules that go. The person's own text round the block is never touched."""
    gone = []
    for path in (system_file(), append_file()):
        text = draft.text(path) or ""
        if rules := [rule for rule in rules_in_block(str(path), text) if holds(rule)]:
            draft.put(path, edited(str(path), text, {mark(rule) for rule in rules}, []))
            gone += rules
    return gone


def erase_stages(home: Home, holds: Callable[[str], bool], *, dry_run: bool = False) -> list[str]:
    """Gives a line for each stage that goes."""
    paths = stages_holding(home, holds)
    if not dry_run:
        for path in paths:
            path.unlink(missing_ok=True)
    return [f"a dream's staged plan ({path.name})" for path in paths]
