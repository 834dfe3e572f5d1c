"""`forget` as the person meets it: a preview, the erasure, and the files that still hold the text."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from boundmem import places
from boundmem.curate.dream.block import edited, mark, rules_in_block
from boundmem.curate.dream.replica import append_file, system_file
from boundmem.disk.walk import walk
from boundmem.errors import BoundmemError
from boundmem.folder.files import MAX_NOTE_BYTES
from boundmem.folder.folder import Folder
from boundmem.folder.seal.signs import is_marker
from boundmem.store.encoding import decode
from boundmem.upkeep.forget.derived import trace_turns
from boundmem.upkeep.forget.directory import our_names
from boundmem.upkeep.forget.erasers import ERASERS, KEPT_PROMPTS
from boundmem.upkeep.forget.history import HistoryRewrite
from boundmem.upkeep.forget.job import Job
from boundmem.upkeep.forget.needle import Needle
from boundmem.upkeep.forget.pages import trace_pages
from boundmem.upkeep.forget.traces import Traces
from boundmem.upkeep.forgotten import Forgotten

# Erasing from a store makes a revision and a backup, which these then erase too. The report omits those.
_AFTER_THE_COMMIT = [eraser for eraser in ERASERS if eraser.label in ("history", "backups")]


@dataclass(frozen=True)
class ForgetReport:
    # For each place that holds the text, a line for each thing that goes.
    places: dict[str, list[str]]
    # Files that hold the text, and are not ours to change.
    left: list[str]
    problems: list[str]


class Forgetting:
    def __init__(self, folder: Folder, author: str, text: str) -> None:
        self._folder, self.needle = folder, Needle(text)
        # Each run takes a copy, which shares the traces and the history's replay.
        self._job = Job(folder, author, self.needle, Traces(text), HistoryRewrite(folder, self.needle))
        self._is_previewed = False

    def preview(self) -> ForgetReport:
        self._folder.read_stores()
        job = replace(self._job, dry_run=True)
        with job.reporting("find what was made from the turns"):
            trace_turns(job)
            trace_pages(job)
        self._is_previewed = True
        return self._report(job, job.run(ERASERS))

    def erase(self) -> ForgetReport:
        if not self._is_previewed:
            self.preview()
        with self._folder.locked("keep the text out of later imports"):
            forgotten = Forgotten(self._folder.home)
            for spelling in filter(None, [self.needle.text, self.needle.slug]):
                forgotten.add(spelling)
        before, job = replace(self._job, dry_run=True).run(_AFTER_THE_COMMIT), replace(self._job)
        # Kept prompts also go first: once their sources are erased, a second run could not recognise them.
        found = job.run((KEPT_PROMPTS, *ERASERS))
        found |= {label: before.get(label, []) for label, *_ in _AFTER_THE_COMMIT if label in found}
        return self._report(job, {label: lines for label, lines in found.items() if lines})

    def _report(self, job: Job, found: dict[str, list[str]]) -> ForgetReport:
        left = [*self._prompt_files(), *(str(path) for path in self._other_files() if self._holds(path))]
        return ForgetReport(found, left, list(dict.fromkeys(job.problems)))

    def _prompt_files(self) -> Iterator[str]:
        """Yield SYSTEM.md or APPEND_SYSTEM.md if it holds the text outside our block of rules."""
        for path in (system_file(), append_file()):
            with suppress(BoundmemError):
                text = self._folder.read_text(path) or ""
                rules = {mark(rule) for rule in rules_in_block(str(path), text)}
                if self.needle.holds(edited(str(path), text, rules, [])):
                    yield str(path)

    def _other_files(self) -> Iterator[Path]:
        """Yield a vault's own notes, sync tools' old versions, hosts' settings and pi-memory's inbox."""
        files, home = self._folder.files, self._folder.home
        yield from (home.config_file, home.path(places.PI_MEMORY_INBOX))
        with suppress(OSError):
            yield from home.files(places.HOST_BACKUPS)
        with suppress(BoundmemError):
            tree = files.tree()
            ours = {*our_names(files, tree), *tree.temps}
            for visit in walk(files.directory, enter=lambda prefix: not f"/{prefix}".endswith("/.git/")):
                names = sorted(visit.prefix + file.name for file in visit.files if not is_marker(file.name))
                yield from (files.path(name) for name in names if name not in ours)

    def _holds(self, path: Path) -> bool:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_NOTE_BYTES:
                content = decode(path.read_bytes())
                # Trying every legacy encoding on each binary attachment would be slow.
                is_worth_reading = content.encoding != "bytes" or ".md" in path.name
                return is_worth_reading and self.needle.is_in(content)
        return False
