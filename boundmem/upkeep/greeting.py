"""What the person is told as a session starts."""

from boundmem.curate.dream.health import block_findings
from boundmem.curate.dream.schedule import has_just_joined, last_dream
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import snapshot
from boundmem.upkeep.notices import session_notices
from boundmem.upkeep.review.listing import daily_line


def greeting(folder: Folder, *, is_person: bool = True) -> list[str]:
    """Return the notices. A script's or a guest's session gets no daily line about the review."""
    states = folder.read_stores()
    block = block_findings(folder, states["rules"])
    return [
        *snapshot(states.values()).warnings,
        *session_notices(folder),
        *filter(None, [last_dream(folder).warning, daily_line(folder) if is_person else None]),
        # On a new device, the rules come through the snapshot until the person wants a block.
        *(block if block and not has_just_joined(folder) else ()),
    ]
