"""A disk that fails: the calls that boundmem.disk makes to the system raise, from a chosen one on."""

import errno
import importlib
import itertools
import os
import pkgutil
from contextlib import ExitStack, contextmanager
from unittest import mock

import boundmem.disk

_FALLIBLE = ("open", "write", "pwrite", "fsync", "replace", "rename", "ftruncate", "unlink")


class _FailingSystem:
    def __init__(self, calls):
        self._calls, self._counter = calls, itertools.count()

    def __getattr__(self, name):
        real = getattr(os, name)
        if name not in _FALLIBLE:
            return real

        def call(*arguments, **options):
            if next(self._counter) not in self._calls:
                return real(*arguments, **options)
            if name == "write":
                # A disk fills up in the middle of a write.
                real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            raise OSError(errno.EIO, os.strerror(errno.EIO))

        return call


@contextmanager
def failing_disk(calls):
    """`calls` has the numbers, counted from 0, of the calls that fail."""
    system = _FailingSystem(calls)
    with ExitStack() as patches:
        for found in pkgutil.iter_modules(boundmem.disk.__path__, "boundmem.disk."):
            if hasattr(module := importlib.import_module(found.name), "os"):
                patches.enter_context(mock.patch.object(module, "os", system))
        yield
