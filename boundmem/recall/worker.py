"""The background process of `catch_up_later`: it indexes and embeds what is waiting, and ends."""

import os
import sys
from contextlib import suppress

from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.logs.sessions.catalog import with_catalog
from boundmem.recall.index.catchup import catch_up, worker_mark
from boundmem.recall.index.tables import Index, with_index
from boundmem.recall.semantic.modes import MODES, load_models


def main(home: str, mode: str) -> None:
    folder = Folder.open(home)
    mark = worker_mark(folder.home)

    def still_wanted(*progress: object) -> None:
        try:
            os.utime(mark)
        except FileNotFoundError:
            sys.exit()

    def work(index: Index) -> None:
        still_wanted()
        catch_up(index, folder, progress=still_wanted)
        models = load_models(folder.config.recall, MODES[mode != "keyword"])
        if models.embedder:
            from boundmem.recall.semantic.vectors import embed_pending

            embed_pending(index, models.embedder, progress=still_wanted)

    still_wanted()
    # First, because a session's start waits for it.
    with_catalog(folder, lambda catalog: None)
    with_index(folder.home, work)
    mark.unlink(missing_ok=True)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    with suppress(BoundmemError):
        main(*sys.argv[1:])
