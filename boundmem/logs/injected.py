"""Text that boundmem or a host puts into a conversation, and that is never captured as part of it.

Injected text stands between a `<boundmem>` line and a `</boundmem>` line. Neither tag can occur inside:
there its `<` is written `&lt;`. A tag without its partner is somebody's own text, and is kept.
"""

import re

OPEN = "<boundmem>"
CLOSE = "</boundmem>"
_OUR_TOOLS = frozenset({"memory", "memory_search", "memory_note", "memory_status", "dream"})

# The tags that hosts put round their own text in a user's message.
_HOST_TAGS = (
    "system-reminder|task-notification|cross-session-message|teammate-message|agent-message"
    "|local-command-(?:stdout|stderr|caveat)|bash-(?:stdout|stderr)|user-prompt-submit-hook"
    "|ide_(?:opened_file|selection|diagnostics)|channel(?= source=)"
    "|environment_context|user_instructions|subagent_notification|turn_aborted|user_shell_command|hook_prompt"
    "|hook_context|session_context|state_snapshot|memory-context"
    '|file(?= name="(?:/|[A-Za-z]:))'
)
# Lines that begin a host's report. Only a tagged block can end one.
_HOST_REPORTS = (
    r"\[(?:SYSTEM NOTIFICATION - NOT USER INPUT|SCHEDULED TASK - |ASYNC DELEGATION |Your active task list"
    r"|IMPORTANT: (?:Background process|MCP servers|Watch patterns))|\A\[System: "
)
_HOST_NOTES = (
    r"\[(?:System note: |Request interrupted by user|Triggering message id: "
    r"|IMPORTANT: You are running as a scheduled cron job)"
)
# Gemini CLI and Hermes Agent put the files that a message names with @ after one of these lines.
_ATTACHMENTS = ("Content from referenced files", "Context Warnings", "Attached Context")
_IDE_CONTEXT, _IDE_REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
# What a reply quotes. The quote may hold the closing mark too, and Hermes Agent cuts it at 500 characters.
_QUOTE = r'(?s)\s*\[Replying to(?: your previous message)?: "(?:.{0,500}"\](?=\n\n|\Z)|.*?"\](?!\S))\s*'


def injected(text: str) -> str:
    """Wrap the text in our tags. Call it once, on the whole text. Empty text stays empty."""
    if not text:
        return ""
    if "<" in text:
        text = re.sub(r"(?i)<(?=\s{0,8}/?\s{0,8}boundmem\b)", "&lt;", text)
    return f"{OPEN}\n{text}\n{CLOSE}"


def without_injected(text: str) -> str:
    *closed, rest = text.split(CLOSE)
    return "".join([*map(_before_block, closed), rest])


def _before_block(piece: str) -> str:
    before, tag, _ = piece.rpartition(OPEN)
    return before if tag else piece + CLOSE


def without_host_text(text: str) -> str:
    """Return what the person typed: a user's message without its host's blocks, reports, quotes and files.

    A tag that is never closed is the person's own, unless the message begins with it on a line of its own.
    """
    text = _without_attachments(text)
    if "<" not in text and "[" not in text:
        return text
    if "[Replying to" in text[:100] and (quote := re.match(_QUOTE, text)):
        text = text[quote.end() :]
    opening = re.compile(rf"(?m)(?<!`)<({_HOST_TAGS})(?: [^<>]*+)?>|^({_HOST_REPORTS})|^({_HOST_NOTES})")
    kept: list[str] = []
    unclosed: set[str] = set()
    start = position = 0
    is_report = False
    while found := opening.search(text, position):
        tag, report, note = found.groups()
        position = end = found.end()
        if note:
            end = len(text) if (end := text.find("\n\n", end)) < 0 else end
        elif tag and tag not in unclosed and (closing := text.find(f"</{tag}>", end)) >= 0:
            end = closing + len(tag) + 3
        elif tag:
            if not found.start() and text.startswith(("\n", "\r"), end):
                return ""
            unclosed.add(tag)
            continue
        if not is_report:
            kept.append(text[start : found.start()])
        is_report = bool(report or (is_report and note))
        start = position = end
    pieces = [*kept, "" if is_report else text[start:]]
    return "\n".join(filter(None, map(str.strip, pieces))) if kept else text


def _without_attachments(text: str) -> str:
    if text.lstrip().startswith(_IDE_CONTEXT):
        return text.rpartition(_IDE_REQUEST)[2].strip()
    for heading in _ATTACHMENTS:
        if (at := text.find(f"\n--- {heading} ---\n")) >= 0:
            text = text[:at].rstrip()
    return text


def is_our_tool(name: str) -> bool:
    """Whether a host's name for a tool, such as `memory` or `mcp__boundmem__dream`, is one of ours."""
    return name in _OUR_TOOLS or "boundmem" in name.lower()
