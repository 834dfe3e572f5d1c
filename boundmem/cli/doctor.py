"""`boundmem doctor`: what is wrong, and its fix. Exit 1 when something waits for the person."""

from itertools import groupby

from boundmem.cli.common import AUTHOR, command_parser, emit, emit_diff, emit_json, say
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.folder.undo import versions
from boundmem.hosts.installers import examine_all
from boundmem.places import Home
from boundmem.upkeep.diagnosis import Diagnosis


def doctor(arguments: list[str]) -> int:
    parser = command_parser("doctor", "Check the config, the files, the history and the hosts.", json=True)
    parser.flag("--fix", "make the safe repairs; `undo` takes them back")
    parser.add_argument("--encoding", metavar="NAME", help="with --fix: convert files from it, e.g. cp1252")
    options = parser.parse_args(arguments)
    if options.encoding is not None and not options.fix:
        parser.error("--encoding converts files, so it needs --fix")
    home = Home.locate()
    findings, fixed = examine_all(home, options.encoding), []
    # One repair can uncover another: a converted file may turn out to be a list.
    tried: set[Diagnosis] = set()
    while options.fix and (todo := [each for each in findings if each.repair and each not in tried]):
        tried.update(todo)
        fixed += [each for each in todo if _repair(each, quiet=options.json)]
        findings = examine_all(home, options.encoding)
    if options.json:
        emit_json({"findings": [*map(_facts, findings)], "fixed": [*map(_facts, fixed)]})
    else:
        _print(findings)
    return int(not all(each.advisory for each in findings))


def _print(findings: list[Diagnosis]) -> None:
    for fix, group in groupby(findings, lambda each: each.fix):
        for each in group:
            if each.advisory:
                emit(f"Note: {each.cause}", "yellow")
            else:
                emit(f"Problem: {each.cause}", "red")
        if fix:
            emit(f"  {fix}")
    if all(each.advisory for each in findings):
        emit("Nothing else was found." if findings else "All is well.", "green")


def _repair(found: Diagnosis, *, quiet: bool) -> bool:
    try:
        revision = found.repair(AUTHOR) if found.repair else None
    except BoundmemError as error:
        say(str(error))
        return False
    if not quiet:
        emit(f"Fixed: {found.cause}", "green")
        if revision:
            for version in versions(Folder.open(), revision):
                emit_diff(version.file, *version.texts)
            say(f"To take this back: boundmem undo {revision.number}")
    return True


def _facts(found: Diagnosis) -> dict[str, object]:
    return {
        "check": found.check,
        "cause": found.cause,
        "fix": found.fix,
        "repairable": bool(found.repair),
        "advisory": found.advisory,
    }
