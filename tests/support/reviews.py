"""The review of a test's device."""

from boundmem import Memory
from boundmem.folder.undo import undo
from boundmem.upkeep.review.listing import review
from tests.support.findings import converse

OLD, NEW = "The NAS is at 10.0.0.20.", "We moved the NAS to 10.0.0.21."


def items(device):
    found = review(device.folder)
    assert not found.problems
    return list(found.items)


def listed(device):
    return [(item.kind, *(quote.text for quote in item.quotes)) for item in items(device)]


def settle(device, choice, text=""):
    (item,) = items(device)
    return item.settle("test", choice, text)


def take_back(device):
    undo(device.folder, "test")


def say(device, *messages, **turn):
    converse(Memory.open(device.home), *messages, cwd=device.home.parent, **turn)


def prompt(device):
    return Memory.open(device.home).session(cwd=device.home.parent).prompt


def archived(device):
    return [text for text in device.archived() if not text.startswith(("both ", "kept ", "inbox "))]
