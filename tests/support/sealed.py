"""Sealed folders for tests: devices that share one directory, and a process that is killed at a step."""

import multiprocessing
import signal
import sys
from pathlib import Path

from boundmem.cli import main
from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.folder.seal.key import Key
from boundmem.store.edits import Operation
from boundmem.upkeep.forget.run import Forgetting
from boundmem.upkeep.seal import run as sealing
from tests.support.basics import configure
from tests.support.dying import die_at_step


def device(root, name, directory="vault"):
    return Folder.open(configure(root / name, directory=root / directory))


def add(folder, *texts, target="memory"):
    apply_batch(folder, "test", [Operation("add", target, text) for text in texts])


def put(folder, name, text):
    folder.commit("test", "write a note", lambda draft: draft.put(name, text))


def texts(folder, store="memory"):
    return [entry.text for entry in folder.read_stores()[store].entries]


def seal(folder, verdict=None):
    return sealing.seal(folder, sealing.plan_seal(folder), verdict)


def join(folder, code):
    sealing.seal(folder, sealing.plan_join(folder, Key.from_code(code)))


def unseal(folder, verdict=None):
    sealing.unseal(folder, sealing.plan_unseal(folder), verdict)


def forget(folder, text):
    forgetting = Forgetting(folder, "test", text)
    forgetting.preview()
    return forgetting.erase()


def contents(root):
    """Every file below a folder, hidden ones too."""
    files = (path for path in sorted(Path(root).rglob("*")) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in files}


def holders(word, *roots):
    """The files whose name or bytes hold the word: in any letter case, as UTF-8 or UTF-16."""
    forms = [word.lower().encode(codec) for codec in ("utf-8", "utf-16-le")]
    return [
        name
        for root in roots
        for name, data in contents(root).items()
        if any(form in data.lower() or form in name.lower().encode() for form in forms)
    ]


def was_killed(step, *arguments):
    """Run a command in a process that is killed just before its Nth rename or deletion."""
    process = multiprocessing.get_context("fork").Process(target=_run_until, args=(step, list(arguments)))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def _run_until(step, arguments):
    die_at_step(step, "replace", "unlink")
    sys.exit(main(arguments))
