"""What the person is told as a session starts."""

from boundmem.curate.dream.health import block_findings
from boundmem.curate.dream.schedule import last_dream
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import snapshot
from boundmem.upkeep.notices import session_notices
from boundmem.upkeep.review.listing import daily_line


def greeting(folder: Folder) -> list[str]:
    states = folder.read_stores()
    return [
        *snapshot(states.values()).warnings,
        *session_notices(folder),
        *filter(None, [last_dream(folder).warning, daily_line(folder)]),
        *block_findings(folder, states["rules"]),
    ]
