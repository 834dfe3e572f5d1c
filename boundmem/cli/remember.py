"""`boundmem remember`: save an instruction where it belongs, unless it is known or unfit."""

from boundmem.cli.common import AUTHOR, command_parser, confirm, emit_json, has_terminal, say, text_argument
from boundmem.curate.remember import run
from boundmem.folder.folder import Folder
from boundmem.store.entry import STORE_FILES


def remember(arguments: list[str]) -> int:
    description = "Save an instruction in the right store, unless it is known already."
    parser = command_parser("remember", description, json=True)
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the instruction, or - for stdin")
    parser.add_argument("--target", type=str.lower, choices=STORE_FILES, help="default: chosen from the text")
    parser.flag("--force", "save it beside what is there, without judging it")
    parser.flag("--yes", "let a correction replace the entry, without asking")
    options = parser.parse_args(arguments)
    folder = Folder.open()
    instruction = text_argument(" ".join(options.text))
    result = run.remember(folder, AUTHOR, instruction, options.target, force=options.force)
    can_ask = has_terminal() and not options.json
    if result.outcome == "conflict" and result.known and (options.yes or can_ask):
        say(f"This differs from an entry in {STORE_FILES[result.target]}.")
        say(f"  saved: {result.known.span}\n  new:   {result.text}")
        confirm("Replace it? (To keep both, run again with --force.)", options.yes)
        result = run.correct(folder, AUTHOR, result.text, result.known)
    if options.json:
        emit_json({"outcome": result.outcome, "target": result.target, "reason": result.reason})
    say(result.reason)
    return 0 if result.outcome in ("saved", "duplicate") else 1
