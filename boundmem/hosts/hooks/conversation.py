"""Whether a conversation that is resumed or forked holds the snapshot already, going by its transcript."""

import mmap

# How every snapshot begins, in any release.
_SNAPSHOT = b"You have long-term memory. Keep project knowledge"
# Codex's transcript of a fork names its parent, and may not repeat the parent's history.
_FORKED = b'"forked_from_id":"'


def holds_snapshot(transcript: str, compaction_mark: bytes, turn_end_mark: bytes, is_fork: bool) -> bool:
    """True if a snapshot follows the last compaction, or was inherited and never compacted."""
    try:
        with open(transcript, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            # A compaction in the turn that is now starting brings the snapshot by an event of its own.
            compaction = data.rfind(compaction_mark, 0, max(data.rfind(turn_end_mark), 0))
            snapshot = data.rfind(_SNAPSHOT)
            if snapshot == compaction == -1:
                return is_fork or _FORKED in data.readline()
            return snapshot > compaction
    except (OSError, ValueError):
        return is_fork
