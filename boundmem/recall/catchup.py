"""Moved to `boundmem.recall.index.catchup`."""

from boundmem.recall.index.catchup import Progress, catch_up_later, no_progress

__all__ = ["Progress", "catch_up_later", "no_progress"]
