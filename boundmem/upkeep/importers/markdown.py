"""What the Markdown importers share: reading a source folder, and trying the import out on a draft.

Secrets are masked. An import is one revision, and never overwrites what was written here: an imported
note carries a digest of its source, and is replaced only while it still matches that digest.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from boundmem.disk.walk import is_visible, walk
from boundmem.errors import BoundmemError, RefusedError, StorageError
from boundmem.folder.draft import Draft
from boundmem.folder.folder import Folder
from boundmem.notes.files import draft_page, refuse_markers
from boundmem.notes.names import SKILL_FILE, skill_name, stem
from boundmem.notes.outline import one_line
from boundmem.notes.page import Page
from boundmem.notes.properties import as_skill
from boundmem.store.copies import as_copy
from boundmem.store.encoding import decode, why_not_text
from boundmem.store.format import unix_lines
from boundmem.store.screen import defused
from boundmem.upkeep.forgotten import Sieve
from boundmem.upkeep.importers import ImportPlan, Tally, require_access, trial_draft

_MAX_BYTES = 2_000_000


@dataclass(frozen=True)
class Addition:
    """`count` items from one place in the source. `put` adds the missing ones and returns how many."""

    label: str
    count: int
    put: Callable[[Draft], int]


class MarkdownReader:
    def __init__(self, folder: Folder, root: Path, what: str) -> None:
        require_access(root)
        if not root.is_dir():
            raise RefusedError(f"There is no folder at {root}. Nothing was changed. Give the path of {what}.")
        if folder.directory.resolve() in (root.resolve(), *root.resolve().parents):
            raise RefusedError(
                f"{root} is in boundmem's own memory directory. Nothing was changed. Import from a copy."
            )
        self.folder, self.root = folder, root
        self.sieve, self._tally = Sieve(folder.home), Tally()
        self.problems = self._tally.problems

    def text(self, path: Path) -> str:
        """Return a file's text with LF line ends and secrets masked, or "" if it is missing or unusable."""
        try:
            text = _decoded(path)
            refuse_markers(str(path), text)
        except FileNotFoundError:
            return ""
        except OSError as error:
            self.problems.append(f"{path} cannot be read ({error.strerror})")
        except BoundmemError as error:
            self.problems.append(str(error))
        else:
            return defused(text)
        return ""

    def files(self, parent: Path, pattern: str) -> Iterator[tuple[Path, str]]:
        """Yield each non-empty file with its text, oldest first, so that notes keep their order here."""
        self.check_folders(parent / pattern.partition("*")[0])
        for path in sorted(parent.glob(pattern), key=lambda path: (_modified(path), path)):
            copy = as_copy(f"projects/{path.name}")
            is_hidden = any(part.startswith(".") for part in path.relative_to(parent).parts)
            if not is_hidden and not (copy and copy.certain) and (text := self.text(path)).strip():
                yield path, text

    def check_folders(self, top: Path, enter: Callable[[str], bool] = is_visible) -> None:
        """Report each folder that cannot be listed, which `glob` passes over."""
        found = (visit.problem for visit in walk(top, enter=enter))
        self.problems += [problem for problem in found if problem and problem not in self.problems]

    def plan(self, additions: Sequence[Addition]) -> ImportPlan:
        trial, wanted = trial_draft(self.folder), list[Addition]()
        for each in additions:
            try:
                new = each.put(trial)
            except BoundmemError as error:
                self.problems.append(f"{each.label}: {error}")
                continue
            self._tally.count(new, each.count, f"{each.label} ({new:,})" if each.count > 1 else each.label)
            wanted += [each] if new else []

        apply = partial(
            self.folder.commit, "import", "imported notes", lambda draft: [each.put(draft) for each in wanted]
        )
        return self._tally.plan(self.root, self.sieve.count, apply)


def whole_note(source: Path, name: str, page: Page, remark: str = "") -> Addition:
    """Import a file as a note. It replaces only an unedited import of that file; else it gets a new name."""
    digest, origin = _digest(page), hashlib.sha256(bytes(source.resolve())).hexdigest()[:8]
    ending = f"/{SKILL_FILE}" if name.endswith(f"/{SKILL_FILE}") else ".md"
    beside = f"{name.removesuffix(ending)}-{digest[:6]}{ending}"
    beside = skill_name(stem(beside)) if ending != ".md" else beside

    def put(draft: Draft) -> int:
        here = {candidate: draft_page(draft, candidate) for candidate in (name, beside)}
        if any(old and digest in (old.get("imported"), _digest(old)) for old in here.values()):
            return 0
        old = here[name]
        is_ours = old is None or (old.get("imported"), old.get("imported_from")) == (_digest(old), origin)
        if not is_ours and here[beside]:
            raise RefusedError(f"{name} and {beside} both hold other text. Rename one, and import again.")
        front = (old if old and is_ours else Page.new()).with_keys_of(page).set("imported", digest)
        front = front.set("imported_from", origin)
        target, new = name if is_ours else beside, front.with_lines(page.lines)
        draft.put(target, (as_skill(target, new, is_new=True) if ending != ".md" else new).text)
        return 1

    return Addition(name + remark, 1, put)


def _digest(page: Page) -> str:
    return hashlib.sha256(one_line(f"{page.get('description')} {page.body}").encode()).hexdigest()[:12]


def _decoded(path: Path) -> str:
    if path.stat().st_size > _MAX_BYTES or not path.is_file():
        raise StorageError(f"{path} is over {_MAX_BYTES:,} bytes, or is no regular file")
    content = decode(path.read_bytes())
    if not content.is_text:
        raise StorageError(f"{path} {why_not_text(content)}; save it as UTF-8")
    return unix_lines(content.text).rstrip("\x1a")


def _modified(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return 0
