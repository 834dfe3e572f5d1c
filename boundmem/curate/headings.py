"""The headings of the prompt's sections on earlier sessions. A prompt's hook loads this: import nothing."""

RECENT_SESSIONS = "Recent sessions on this project"
CLAIMS = "Known about this project"


def without_continuity(prompt: str) -> str:
    """Remove these sections. They only summarise turns, so recall may still quote those turns."""
    sections = prompt.split("\n\n## ")
    return "\n\n## ".join(each for each in sections if not each.startswith((RECENT_SESSIONS, CLAIMS)))
