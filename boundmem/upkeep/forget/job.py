"""One `forget`: what each eraser is given."""

from dataclasses import dataclass, field

from boundmem.folder.folder import Folder
from boundmem.places import Home
from boundmem.upkeep.forget.history import HistoryRewrite
from boundmem.upkeep.forget.needle import Needle


@dataclass(frozen=True)
class Job:
    folder: Folder
    author: str
    needle: Needle
    history: HistoryRewrite
    dry_run: bool
    # What could not be searched or erased, each with its cause.
    problems: list[str] = field(default_factory=list)

    @property
    def home(self) -> Home:
        return self.folder.home
