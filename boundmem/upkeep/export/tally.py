"""What an import would do, counted as it is tried out."""

from dataclasses import dataclass, field


@dataclass
class Tally:
    preview: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    new: int = 0
    already_here: int = 0
    expired: int = 0

    def count(self, new: int, offered: int, *lines: str) -> None:
        self.new += new
        self.already_here += offered - new
        self.preview += lines if new else ()
