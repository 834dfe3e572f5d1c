"""Every file that boundmem keeps in the home. No other module builds a path there.

A new file is a new row below. If it holds text, it also needs an eraser in upkeep/forget/erasers.py and an
export rule; if that rule is "exported", a reader in upkeep/export/gather.py.
"""

import hashlib
import os
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple


class Place(NamedTuple):
    # Below the home. A `*` in its last part stands for a name; a closing `/` means a whole folder.
    path: str
    # The file that its writers lock. Without one, each write is atomic, or the file is disposable.
    lock: str | None = None
    # Whether it holds what people or agents said or wrote, whole or in part.
    holds_text: bool = False
    # Whether `export` takes that text, or why it does not.
    export: Literal["exported", "of this device", "a copy"] | None = None
    synced: bool = False


_HOME_LOCK = "backups/lock"

# Settings and keys
CONFIG = Place("config.json")
DEVICE = Place("device", _HOME_LOCK)
SEAL_KEY = Place("seal.key", _HOME_LOCK)
RETIRED_KEYS = Place("retired-keys/*.key", _HOME_LOCK)
SEAL_PROGRESS = Place("seal.progress", _HOME_LOCK)
HOST_BACKUPS = Place("backups/hosts/*.bak")

# The memory directory, unless config.json names another, and its history
MEMORY = Place("memory/", _HOME_LOCK, holds_text=True, export="exported", synced=True)
HISTORY = Place("backups/history.jsonl", _HOME_LOCK, holds_text=True, export="of this device")
HISTORY_MARK = Place("backups/mark.json", _HOME_LOCK)
KNOWN_VERSIONS = Place("backups/known/*", _HOME_LOCK, holds_text=True, export="a copy")
STORE_BACKUPS = Place("backups/*.bak", _HOME_LOCK, holds_text=True, export="of this device")
SET_ASIDE = Place("backups/set-aside/*.md", _HOME_LOCK, holds_text=True, export="of this device")
USED_DIRECTORIES = Place("backups/directories/*", _HOME_LOCK)
SEEN_ENTRIES = Place("backups/seen.json")

# Logs
PENDING = Place("logs/pending.jsonl", _HOME_LOCK, holds_text=True, export="exported")
SHORTENED = Place("logs/shortened.jsonl", _HOME_LOCK, holds_text=True, export="of this device")
FORGOTTEN = Place("logs/forgotten.jsonl", _HOME_LOCK, export="exported")
TURNS = Place("logs/turns.jsonl", "logs/turns.lock", holds_text=True, export="exported")
TURN_TALLY = Place("logs/turns.tally", "logs/turns.tally.lock")
TURN_CLOCK = Place("logs/turns.clock")
IMPORT_LOCK = Place("logs/turns.import.lock")
# Folders of records that found their log's lock busy. They are read and erased as part of that log.
WAITING = Place("logs/*.waiting", holds_text=True, export="exported")
NAMES = Place("logs/identity.jsonl", "logs/identity.lock", holds_text=True, export="exported")
PROJECTS = Place("logs/projects.jsonl", "logs/projects.lock", holds_text=True, export="of this device")
OBSERVATIONS = Place("logs/observations.jsonl", "logs/observations.lock", holds_text=True, export="exported")
CHECKPOINTS = Place("logs/checkpoints/*.jsonl", "logs/checkpoints.lock", holds_text=True, export="exported")
DUE_TURNS = Place("logs/due/*.jsonl", "logs/due.lock")
# The ids of the turns that wait for their session's page, and of those that were written to it.
UNPAGED_TURNS = Place("logs/unpaged/*.jsonl", "logs/unpaged.lock")
PAGED_TURNS = Place("logs/paged.jsonl", _HOME_LOCK)
CLAIM_EVENTS = Place("logs/claims-*.jsonl", "logs/claims.lock")
# The locks of the worker that asks the model and of the next in line, and a mark that one is starting.
MODEL_QUEUE = Place("logs/checkpoints.model.lock")
NEXT_WORKER = Place("logs/checkpoints.starting", "logs/checkpoints.next.lock")
# A model server's error may quote what it was sent.
LAST_PROBLEM = Place("logs/checkpoints.problem", holds_text=True, export="of this device")
UNTOLD_PROBLEM = Place("logs/checkpoints.untold", holds_text=True, export="of this device")

# Dreams
LAST_DREAM = Place("dream.json", _HOME_LOCK)
RULES_BLOCK = Place("block.json", _HOME_LOCK)
DREAMS = Place("logs/dreams.jsonl", "logs/dreams.lock")
# The day on which a dream was last advised, or found to have nothing to do.
DREAM_CHECK = Place("logs/dreams.checked")
DREAM_STAGES = Place("stages/*.json", holds_text=True, export="of this device")

# Reviews
REVIEW_TOLD = Place("logs/review.told")
# `@henryqw/pi-memory` writes it, and boundmem only reads it. `forget` names it if it holds the text.
PI_MEMORY_INBOX = Place("review-inbox.json")

# One file for each recent session
KEPT_PROMPTS = Place("sessions/*.prompt.json", holds_text=True, export="a copy")
GIVEN_LINES = Place("sessions/*.seen.json")
CHECKPOINT_BOOKMARKS = Place("sessions/*.checkpointed", CHECKPOINTS.lock, holds_text=True, export="a copy")
OWED_RECAPS = Place("sessions/*.recap")
GIVEN_RECAPS = Place("sessions/*.recapped")
TRANSCRIPT_BOOKMARKS = Place("sessions/*.read.json")
PART_BATONS = Place("sessions/*.part")
WANTED_CHECKPOINTS = Place("sessions/*.wanted")
DREAM_ADVICE = Place("sessions/*.dream")

# Indexes
SEARCH_INDEX = Place("index/search/", holds_text=True, export="a copy")
REMOVED_INDEXES = Place("index/removed-*", holds_text=True, export="a copy")
NOTE_LISTINGS = Place("index/notes/*.json", holds_text=True, export="a copy")

PLACES = tuple(value for value in globals().values() if isinstance(value, Place))


def agent_dir() -> Path:
    """pi's global folder, which holds SYSTEM.md and, by default, the home."""
    return _absolute(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def claude_state_file() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser().absolute() / ".claude.json"


def session_name(session: str) -> str:
    # Hashed, because a session id is a host's text and must not become a path.
    return hashlib.sha256(session.encode("utf-8", "replace")).hexdigest()[:24]


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


@lru_cache(maxsize=128)
def _joined(root: Path, below: str) -> Path:
    """Cached, because building the same few paths would be a fifth of a capture's time."""
    return root / below


class Home:
    """The per-device folder: config, history, logs and index. It is never synced."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def locate(cls, root: str | os.PathLike[str] | None = None) -> "Home":
        return cls(_absolute(root or os.environ.get("BOUNDMEM_HOME") or agent_dir() / "config" / "pi-memory"))

    def path(self, place: Place, name: str = "*") -> Path:
        """Return the place's path, with `name` for its `*`."""
        return _joined(self.root, place.path.replace("*", name))

    def session_file(self, place: Place, session: str) -> Path:
        return self.path(place, session_name(session))

    def lock(self, place: Place) -> Path:
        assert place.lock, f"{place.path} has no lock"
        return _joined(self.root, place.lock)

    def folder(self, place: Place) -> Path:
        """Return the folder that holds the place's files."""
        return self.root / place.path.rpartition("/")[0]

    def files(self, place: Place) -> list[Path]:
        """Return the place's existing files, sorted. Raise OSError if its folder cannot be read."""
        folder, pattern = self.folder(place), place.path.rpartition("/")[2] or "*"
        try:
            return [folder / name for name in sorted(os.listdir(folder)) if fnmatchcase(name, pattern)]
        except FileNotFoundError:
            return []

    @property
    def config_file(self) -> Path:
        return self.path(CONFIG)

    @cached_property
    def history_file(self) -> Path:
        return self.path(HISTORY)

    @property
    def pending_file(self) -> Path:
        return self.path(PENDING)

    @property
    def observations_file(self) -> Path:
        return self.path(OBSERVATIONS)

    @property
    def dream_file(self) -> Path:
        return self.path(LAST_DREAM)

    @property
    def default_directory(self) -> Path:
        return self.path(MEMORY)

    @property
    def backups(self) -> Path:
        return self.folder(HISTORY)

    @property
    def logs(self) -> Path:
        return self.folder(TURNS)

    @property
    def index(self) -> Path:
        return self.folder(REMOVED_INDEXES)

    @property
    def sessions(self) -> Path:
        return self.folder(KEPT_PROMPTS)

    @property
    def stages(self) -> Path:
        return self.folder(DREAM_STAGES)
