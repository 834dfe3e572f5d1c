"""The README, docs/ and adr/ stay true to the tree, the commands and the places."""

import argparse
import re
from pathlib import Path

from boundmem import places
from boundmem.cli import COMMANDS, main
from boundmem.cli.parser import ParserExit
from tests.support.basics import ROOT

README, DOCS, DECISIONS = ROOT / "README.md", ROOT / "docs", ROOT / "adr"
PAGES = {path: path.read_text("utf-8") for path in (README, *DOCS.glob("*.md"), *DECISIONS.glob("*.md"))}
FENCE = re.compile(r"(?ms)^```.*?^```")
CODE = re.compile(r"`([^`\n]+)`")


def prose(page):
    return FENCE.sub("", PAGES[page])


def links(page):
    """Each link into the checkout, as its file and its anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", CODE.sub("", prose(page))):
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def table(page, heading):
    """The cells of the rows in a section whose first cell is code."""
    section = PAGES[page].split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"(?m)^\| `.*", section)
    return [[cell.strip(" `") for cell in row.split("|")[1:-1]] for row in rows]


def flags(parser):
    actions = parser._actions
    below = [
        each
        for one in actions
        if isinstance(one, argparse._SubParsersAction)
        for each in one.choices.values()
    ]
    return {flag for action in actions for flag in action.option_strings}.union(*map(flags, below))


def flags_of(command):
    try:
        main([command, "--help"])
    except ParserExit as shown:
        return flags(shown.parser)


def test_every_link_leads_to_a_file_and_a_heading():
    dead = [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert dead == []


def test_every_page_is_in_the_contents_and_every_decision_in_its_index():
    for index, folder in ((README, DOCS), (DECISIONS / "README.md", DECISIONS)):
        assert set(folder.glob("*.md")) - {index, *(path for path, _ in links(index))} == set()


def test_every_source_file_that_is_named_exists():
    named = {name for page in PAGES for name in CODE.findall(prose(page))}
    sources = {
        name for name in named if re.fullmatch(r"(?!src/)[\w/]+/\w+\.py|(boundmem|tests)/[\w/.-]+", name)
    }
    assert len(sources) > 15
    assert [
        name for name in sources if not (ROOT / name).exists() and not (ROOT / "boundmem" / name).exists()
    ] == []


def test_every_command_and_flag_that_is_shown_exists():
    known = {command: flags_of(command) for area in COMMANDS.values() for command in area}
    typed = re.compile(r"(?m)(?:`|^(?:\$ )?)boundmem ([a-z]+)([^`#\n]*)")
    shown = [
        (page.name, command, set(re.findall(r"--[a-z-]+", rest)))
        for page, text in PAGES.items()
        for part in (*FENCE.findall(text), *(f"`{code}" for code in CODE.findall(prose(page))))
        for command, rest in typed.findall(part)
    ]
    assert len(shown) > 100
    assert [each for each in shown if each[1] not in known or not each[2] <= known[each[1]]] == []


def test_the_tree_lists_every_part_of_the_package():
    parts = {
        path.name for path in (ROOT / "boundmem").glob("[a-z]*") if path.is_dir() or path.suffix == ".py"
    }
    assert {Path(row[0]).name for row in table(DOCS / "architecture.md", "The tree")} == parts


def test_the_places_table_is_that_of_the_code():
    rows = table(DOCS / "architecture.md", "The places")
    assert {(path, text == "yes", exported == "yes") for path, _, text, exported in rows} == {
        (place.path, place.holds_text, place.export == "exported")
        for place in places.PLACES
        if not place.path.endswith(".lock")
    }


def test_every_benchmark_is_on_the_benchmarks_page():
    scripts = (ROOT / "tests" / "bench").glob("*.py")
    runnable = {path.stem for path in scripts if '"__main__"' in path.read_text("utf-8")}
    assert set(re.findall(r"python -m tests\.bench\.(\w+)", PAGES[DOCS / "benchmarks.md"])) == runnable
