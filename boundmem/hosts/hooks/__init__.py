"""The hooks of Claude Code, Codex and Gemini CLI, which share the shape of their settings and payloads.

What differs between them is a Dialect. The dialects stand here, which spares every hook an import.
"""

import os
from contextlib import suppress
from typing import Any

import msgspec

from boundmem.config import CaptureConfig
from boundmem.store.encoding import as_utf8

# How every snapshot begins, in any release.
_SNAPSHOT = b"You have long-term memory. Keep project knowledge"
# Codex's transcript of a fork names its parent, and may not repeat the parent's history.
_FORKED = b'"forked_from_id":"'
_SCHEDULE_MARKS = (b'"name":"CronCreate"', b'"name":"ScheduleWakeup"', b'"scheduled_task_fire"')
_SCHEDULE_REACH_BYTES, _HEADER_BYTES = 2 * 2**20, 16 * 2**20


class Dialect:
    """How a host's hooks behave. An unknown host gets these defaults."""

    # What the person types before a command's name.
    sigil = "/"
    # Whether a command has an event of its own. If not, its task comes beside the prompt.
    expands_commands = False
    answer_field = "last_assistant_message"
    # Whether the snapshot is added to each model request, and not once to the conversation.
    snapshot_per_request = False
    subagent_has_transcript = False
    # Whether the host writes `<` and `>` as HTML entities in what a prompt's hook gives.
    escapes_tags = False
    # Whether a shell runs the hook. PowerShell may pass the reply on in the console's code page.
    needs_ascii = False
    # Said after the memory check, where the host has a memory that cannot be switched off.
    own_memory_note = ""
    # What marks a compaction, and the end of a turn, in the transcript.
    compaction_mark, turn_end_mark = b'"subtype":"compact_boundary"', b""

    def keeps_session(self, payload: dict[str, Any], capture: CaptureConfig) -> bool:
        """False only if the host says so. A transcript that is merely missing says nothing."""
        return True

    def is_headless(self, transcript: str) -> bool:
        return False

    def is_scheduled(self, prompt: str, transcript: str) -> bool:
        return False

    def holds_snapshot(self, transcript: str, *, is_fork: bool) -> bool:
        """True if a snapshot follows the last compaction, or was inherited and never compacted."""
        import mmap

        try:
            with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                # A compaction in the turn that is now starting brings the snapshot by an event of its own.
                compaction = data.rfind(self.compaction_mark, 0, max(data.rfind(self.turn_end_mark), 0))
                snapshot = data.rfind(_SNAPSHOT)
                if snapshot == compaction == -1:
                    return is_fork or _FORKED in data.readline()
                return snapshot > compaction
        except (OSError, ValueError):
            return is_fork


class _ClaudeCode(Dialect):
    expands_commands = True

    def keeps_session(self, payload: dict[str, Any], capture: CaptureConfig) -> bool:
        # A `cd` in its shell moves `cwd`, perhaps out of the excluded folder that the session is in.
        is_excluded = capture.why_excluded(os.environ.get("CLAUDE_PROJECT_DIR") or None)
        return not is_excluded and os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING") != "1"

    def is_headless(self, transcript: str) -> bool:
        is_unattended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
        return is_unattended or os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk-")

    def is_scheduled(self, prompt: str, transcript: str) -> bool:
        """A scheduled prompt's event looks like a typed one's. Only the transcript tells them apart."""
        field = b'"prompt":' + msgspec.json.encode(prompt)
        with suppress(OSError, ValueError), open(transcript, "rb") as file:
            file.seek(max(os.path.getsize(transcript) - _SCHEDULE_REACH_BYTES, 0))
            return any(field in line and any(mark in line for mark in _SCHEDULE_MARKS) for line in file)
        return False


class _Codex(Dialect):
    sigil = "$"
    subagent_has_transcript = needs_ascii = True
    compaction_mark, turn_end_mark = b'"type":"compacted"', b'"type":"task_complete"'

    def keeps_session(self, payload: dict[str, Any], capture: CaptureConfig) -> bool:
        return payload.get("transcript_path", "") is not None

    def is_headless(self, transcript: str) -> bool:
        """The transcript's first record says how Codex was started."""
        with suppress(OSError, ValueError, RecursionError), open(transcript, "rb") as file:
            match msgspec.json.decode(as_utf8(file.readline(_HEADER_BYTES))):
                case {"payload": {"source": "exec"} | {"originator": "codex_exec"}}:
                    return True
        return False


class _Gemini(Dialect):
    """It does not say whether it runs headless."""

    answer_field = "prompt_response"
    snapshot_per_request = escapes_tags = needs_ascii = True
    own_memory_note = "Save with these tools, and not in a private MEMORY.md or the global GEMINI.md."


DIALECTS = {"claude-code": _ClaudeCode(), "codex": _Codex(), "gemini": _Gemini()}
