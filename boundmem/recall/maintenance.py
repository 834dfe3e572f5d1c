"""Moved to `boundmem.recall.index.maintenance`."""

from boundmem.recall.index.maintenance import index_status

__all__ = ["index_status"]
