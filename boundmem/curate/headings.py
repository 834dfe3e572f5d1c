"""The sections of a prompt that checkpoints fill. A turn's path imports this, so it imports nothing."""

RECENT_SESSIONS = "Recent sessions on this project"
CLAIMS = "Known about this project"


def without_continuity(prompt: str) -> str:
    """These sections only digest what was said, so they are no reason to withhold the dated quotation."""
    sections = prompt.split("\n\n## ")
    return "\n\n## ".join(each for each in sections if not each.startswith((RECENT_SESSIONS, CLAIMS)))
