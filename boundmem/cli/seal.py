"""`boundmem seal` and `boundmem unseal`."""

import argparse
import getpass
from collections import Counter
from collections.abc import Sequence

from boundmem.cli.common import command_parser, confirm, emit, has_terminal, say, say_each, text_argument
from boundmem.errors import RefusedError
from boundmem.folder.folder import Folder
from boundmem.folder.removals import DEVICES
from boundmem.folder.seal.guard import set_aside_folder
from boundmem.folder.seal.key import Key, current_key
from boundmem.folder.seal.progress import progress
from boundmem.folder.seal.signs import key_file
from boundmem.store.screen import preview
from boundmem.store.snapshot import counted
from boundmem.upkeep.seal import run as sealing
from boundmem.upkeep.seal.survey import SurveyedFile

_WARNING = """\
Sealing encrypts the stores and notes in {directory} ({files} now), and all that is written there later.
- Obsidian and other editors will no longer show the text, and edits by hand are no longer trusted.
- Every other device needs the recovery code. Without the key or the code, nobody can read the folder.
- File names and sizes stay visible, and a session page's name shows the start of its first request.
- Earlier plain versions that a sync provider or git kept stay too."""
_OLD_VERSION_FOLDERS = (".stversions", ".trash", ".git")
_SETTLE = "Keep it with `boundmem seal --accept`, or move it to the home with `boundmem seal --discard`."


def seal(arguments: list[str]) -> int:
    parser = command_parser("seal", "Encrypt the memory directory.", yes=True)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--join", nargs="?", const="", metavar="CODE", help="use a folder that another device sealed"
    )
    mode.add_argument("--show-code", action="store_true", help="print the recovery code")
    _add_verdict(parser)
    options = parser.parse_args(arguments)
    folder = Folder.open()
    if options.show_code:
        if not (key := current_key(folder.home)):
            raise RefusedError("This device has no key. `boundmem seal` makes one.")
        emit(key.code)
        return 0
    folder.read_stores()
    if options.join is None:
        plan = sealing.plan_seal(folder)
    else:
        plan = sealing.plan_join(folder, Key.from_code(_code(options.join)))
    _show(plan.doubtful)
    _ask_to_seal(folder, plan, options)
    is_first = plan.key is None or progress(folder.home) is not None
    key = sealing.seal(folder, plan, options.verdict)
    say(f"The memory directory is sealed. This device's key is {key_file(folder.home)}.")
    if is_first and options.join is None:
        say("Keep this recovery code outside the folder. Other devices need it for `boundmem seal --join`:")
        emit(key.code)
    if plan.doubtful and not options.verdict:
        say(f"What is listed above stays out of the prompt. {_SETTLE}")
        return _report_skipped(folder, "seal") or int(options.join is None)
    _report_set_aside(folder, plan, options.verdict)
    return _report_skipped(folder, "seal")


def unseal(arguments: list[str]) -> int:
    description = "Make the memory directory plain text again, or confirm that another device did."
    parser = command_parser("unseal", description, yes=True)
    _add_verdict(parser)
    options = parser.parse_args(arguments)
    folder = Folder.open()
    folder.read_stores()
    plan = sealing.plan_unseal(folder)
    if not (plan.key or plan.is_marked or any(item.opens for item in plan.items)):
        say("The memory directory is not sealed.")
        return 0
    _show(plan.doubtful)
    if plan.key and not plan.is_marked and not progress(folder.home):
        say("The folder has been unsealed from elsewhere. Agree only if you did that yourself.")
        confirm("Trust its plain text on this device?", options.yes)
    elif options.verdict or not sealing.needs_verdict(plan):
        say(f"Whoever can read {folder.directory} or its synced copies will be able to read all of it.")
        confirm("Unseal it?", options.yes)
    sealing.unseal(folder, plan, options.verdict)
    say("The memory directory is plain text. Each other device confirms that with: boundmem unseal")
    _report_set_aside(folder, plan, options.verdict)
    return _report_skipped(folder, "unseal")


def _add_verdict(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    for verdict, line in (
        ("accept", "trust the plain text that was put into the sealed folder"),
        ("discard", "move it to the home instead, with whatever is damaged"),
    ):
        group.add_argument(f"--{verdict}", dest="verdict", action="store_const", const=verdict, help=line)


def _ask_to_seal(folder: Folder, plan: sealing.SealPlan, options: argparse.Namespace) -> None:
    if plan.key is None:
        say(_WARNING.format(directory=folder.directory, files=counted(len(plan.items), "file", "files")))
        for area, count in Counter("".join(item.name.partition("/")[:2]) for item in plan.items).items():
            files = f" ({counted(count, 'file', 'files')}, also any of your own)" if "/" in area else ""
            say(f"  {area}{files}")
        if kept := [name for name in _OLD_VERSION_FOLDERS if (folder.directory / name).exists()]:
            say(f"Plain copies may stay in {', '.join(kept)} there. Clear that yourself.")
        confirm("Seal it?", options.yes)
    elif plan.doubtful and options.verdict:
        confirm(f"{options.verdict.capitalize()} this?", options.yes)
    elif not plan.is_marked and options.join is None and not progress(folder.home):
        confirm("The folder has been unsealed from elsewhere. Seal it again?", options.yes)


def _code(given: str) -> str:
    if given:
        return text_argument(given)
    try:
        return getpass.getpass("Recovery code: ") if has_terminal() else text_argument("-")
    except EOFError:
        return ""


def _show(doubtful: Sequence[SurveyedFile]) -> None:
    for item in doubtful:
        say(f"{item.name} {item.doubt and item.doubt.cause}.")
        for line in () if item.name.startswith(DEVICES) else item.unseen_lines:
            say(f"  + {preview(line, 2000)}")


def _report_skipped(folder: Folder, command: str) -> int:
    """Name the files that were left as they are, and return the exit code."""
    problems = folder.files.tree().problems
    say_each(problems, f"Not {command}ed")
    if problems:
        say(f"Then run `boundmem {command}` again.")
    return int(bool(problems))


def _report_set_aside(folder: Folder, plan: sealing.SealPlan, verdict: sealing.Verdict | None) -> None:
    if any(item.doubt and (item.doubt.unusable or verdict == "discard") for item in plan.doubtful):
        say(f"What was taken out is in {set_aside_folder(folder.home)}.")
