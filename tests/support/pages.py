"""Devices whose sessions get pages, and a sync client that copies one's memory directory to another."""

import os
import shutil
from unittest import mock

from boundmem import Memory
from boundmem.cli import main
from boundmem.logs.sessions.catalog import with_catalog
from tests.support.devices import Device


class Computer(Device):
    def __init__(self, root, project, sync=True, **capture):
        super().__init__(root, capture={"sync": sync, **capture})
        self.project = project

    def session(self, id="abc"):
        return Memory.open(self.home).session(cwd=self.project, id=id)

    def talk(self, *messages, id="abc"):
        """One session, in which the person and the agent speak in turn."""
        with self.session(id) as session:
            for number, text in enumerate(messages):
                session.capture(text, role=("user", "assistant")[number % 2])

    def pages(self):
        return sorted(self.directory.glob("sessions/**/*.md"))

    def page(self):
        (path,) = self.pages()
        return path

    def mirror(self, other):
        """Deletions and renames are carried too."""
        shutil.rmtree(other.directory)
        shutil.copytree(self.directory, other.directory)

    def found(self, query):
        return [hit.text for hit in Memory.open(self.home).search(query) if hit.kind == "turn"]

    def told(self, id="abc"):
        """The texts of a session's turns, as the catalog has them."""
        return with_catalog(self.folder, lambda catalog: [turn.text for turn in catalog.turns(id)])

    def run(self, *arguments):
        """A command, in this process."""
        with mock.patch.dict(os.environ, BOUNDMEM_HOME=str(self.home)):
            assert not main(list(map(str, arguments)))
