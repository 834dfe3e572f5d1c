"""A note's text as frontmatter and body. It is written back with the line end that it had."""

from dataclasses import dataclass, replace

from boundmem.store.format import unix_lines, usual_line_end
from boundmem.store.frontmatter import Frontmatter, split


@dataclass(frozen=True, slots=True)
class Page:
    body: str = ""
    # The lines between the fences; None if there are no fences.
    front: tuple[str, ...] | None = None
    line_end: str = "\n"

    @classmethod
    def parse(cls, text: str) -> "Page":
        line_end, text = usual_line_end(text), unix_lines(text)
        front, body_start = split(text)
        return cls(text[body_start:], front.lines if front else None, line_end)

    @classmethod
    def new(cls, body: str = "") -> "Page":
        return cls(body, ("v: 1",))

    @property
    def frontmatter(self) -> Frontmatter:
        return Frontmatter(self.front or ())

    @property
    def text(self) -> str:
        head = "" if self.front is None else self.frontmatter.text
        return (head + self.body).replace("\n", self.line_end)

    @property
    def lines(self) -> list[str]:
        return self.body.removesuffix("\n").split("\n") if self.body else []

    def with_lines(self, lines: list[str]) -> "Page":
        return replace(self, body="".join(f"{line}\n" for line in lines))

    def get(self, key: str) -> str:
        return self.frontmatter.get(key)

    def set(self, key: str, value: str) -> "Page":
        return self.with_front(self.frontmatter.set(key, value))

    def with_keys_of(self, other: "Page") -> "Page":
        return self.with_front(self.frontmatter.updated(other.frontmatter))

    def with_front(self, front: Frontmatter) -> "Page":
        return self if front == self.frontmatter else replace(self, front=front.lines)
