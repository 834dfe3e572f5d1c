import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.curate.dream.block import BEGIN, END, edited, mark, rules_in_block, stated_in
from boundmem.errors import RefusedError
from tests.support.programs import program

PIECES = st.sampled_from(
    ["\n", "\n\n", " ", "- ", "a", "b c", "\t", "\u2028", "## Standing rules from the user"]
)
RULES = st.lists(PIECES | st.sampled_from([BEGIN, END]), min_size=1).map("".join).map(str.strip).filter(bool)
OWN = st.lists(PIECES | st.just("\r\n")).map("".join)


def marks(text):
    return [mark(rule) for rule in rules_in_block("SYSTEM.md", text)]


@given(OWN, OWN, st.lists(RULES, min_size=2, max_size=4, unique_by=mark))
def test_any_rule_reads_back_and_every_byte_outside_stays(before, after, rules):
    first, *rest = rules
    text = edited("SYSTEM.md", before, (), [first]) + after
    head = text[: text.index(BEGIN)]
    assert head.startswith(before) and not head[len(before) :].strip()
    text = edited("SYSTEM.md", text, (), rest)
    assert marks(text) == list(map(mark, rules))
    assert set(map(mark, rules)) <= stated_in(text)
    assert (text.count(BEGIN), text.count(END)) == (1, 1)
    text = edited("SYSTEM.md", text, [mark(first)], [])
    assert marks(text) == list(map(mark, rest))
    assert text.startswith(head + BEGIN) and text.endswith(after)
    assert edited("SYSTEM.md", text, list(map(mark, rest)), []) == head + after


@pytest.mark.parametrize(
    "lines",
    [[BEGIN], [END], [END, BEGIN], [BEGIN, END, BEGIN, END], [BEGIN[:-4], END], [BEGIN, f"- a rule {END}"]],
)
def test_damaged_markers_are_refused_with_their_lines(lines):
    with pytest.raises(RefusedError, match=r"SYSTEM.md are damaged \(line 2"):
        rules_in_block("SYSTEM.md", "\n".join(["Mine.", *lines]))


def test_the_layout_of_a_rule_that_stays_is_kept():
    text = f"{BEGIN}  \n*   One\n\tmore\nTwo\n1. Three\n  {END}"
    assert rules_in_block("SYSTEM.md", text) == ["One\n\tmore", "Two", "Three"]
    changed = edited("SYSTEM.md", text, [mark("Two")], ["Four"])
    assert changed == f"{BEGIN}  \n*   One\n\tmore\n1. Three\n- Four\n\n  {END}"


def test_a_heading_or_a_comment_in_the_block_is_no_rule():
    text = f"{BEGIN}\n### My\u00a0rules\n<!-- tidy these -->\n- # of retries is 3\n{END}\n"
    assert rules_in_block("SYSTEM.md", text) == ["# of retries is 3"]


def test_part_of_a_line_is_not_stated():
    assert mark("Never push") not in stated_in("- Never push on Fridays\n")


@pytest.mark.posix
def test_prettier_changes_no_rule():
    rules = [
        "Never use *stars* or __bold__ in a_b * c",
        "Always:\n* lint\n* test\n\nthen push",
        f"Never {END}",
    ]
    text = edited("SYSTEM.md", "Mine.", (), rules)
    command = [program("prettier"), "--parser", "markdown", "--prose-wrap", "always", "--print-width", "24"]
    formatted = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    assert formatted != text
    assert marks(formatted) == list(map(mark, rules))
