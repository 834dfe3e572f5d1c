"""Devices for tests of syncing: each is a home with a memory directory of its own."""

import os
import shutil

from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.store.edits import Operation
from boundmem.store.entry import Entry
from boundmem.store.format import parse
from boundmem.upkeep.merge import Choices, apply_merge, plan_merge
from boundmem.upkeep.notices import session_notices, stores_and_warnings
from tests.support.basics import configure, run_cli

SYNCTHING_COPY = "MEMORY.sync-conflict-20260301-101500-ABCDEF1.md"


def ids(*texts):
    return frozenset(Entry(text).id for text in texts)


def store_text(*texts):
    return "\n§\n".join(texts) + "\n"


class Device:
    def __init__(self, root, **settings):
        self.directory = root / "vault"
        self.directory.mkdir(parents=True, exist_ok=True)
        self.home = configure(root / "home", directory=self.directory, **settings)

    @property
    def folder(self):
        return Folder.open(self.home)

    def do(self, action, target="memory", **arguments):
        return apply_batch(self.folder, "test", [Operation(action, target, **arguments)]).revision

    def add(self, *texts, target="memory"):
        for text in texts:
            self.do("add", target, content=text)

    def remove(self, text, target="memory"):
        return self.do("remove", target, old_text=text)

    def entries(self, store="memory"):
        return [entry.text for entry in self.folder.read_stores()[store].entries]

    def archived(self):
        texts = map(self.folder.read_text, self.folder.names("archive"))
        return [entry.text for text in texts for entry in parse(text).entries]

    def save(self, name, text, encoding="utf-8"):
        """As an editor or a sync client would."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))

    def read(self, name):
        return (self.directory / name).read_bytes().decode()

    def files(self):
        paths = (path for path in self.directory.rglob("*.md") if path.is_file())
        return {path.relative_to(self.directory).as_posix(): path.read_bytes() for path in paths}

    def send(self, other, name="", *, to=None):
        """Copy one file, one folder or everything over the other device's."""
        source = self.directory / name
        if source.is_dir():
            shutil.copytree(source, other.directory / name, dirs_exist_ok=True)
        else:
            shutil.copy(source, other.directory / (to or name))

    def plan(self, **choices):
        return plan_merge(self.folder, Choices(**choices))

    def merge(self, **choices):
        return apply_merge(self.folder, "test", self.plan(**choices))

    def notices(self):
        return "\n".join(session_notices(self.folder))

    def warnings(self):
        return "\n".join(stores_and_warnings(self.folder)[1])

    def cli(self, *arguments, **options):
        return run_cli(*arguments, env={**os.environ, "BOUNDMEM_HOME": str(self.home)}, **options)
