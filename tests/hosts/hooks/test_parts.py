import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from boundmem.hosts.hooks.parts import in_parts, parts_needed
from boundmem.store.snapshot import FRAME

RUNS = st.lists(
    st.tuples(st.sampled_from(["a", "é", "😀", '"', "\n", "\n§\n", "ab\n"]), st.integers(1, 4000))
)


def inside(part):
    return re.fullmatch(r"<boundmem>\n(?:\[Part \d+ of \d+\]\n)?(.*)\n</boundmem>", part, re.DOTALL)[1]


@settings(max_examples=40)
@given(RUNS)
def test_any_text_fits_the_parts_that_its_length_asks_for(runs):
    text = "".join(piece * count for piece, count in runs)
    parts, left_out = in_parts(text, parts_needed(len(text)))
    assert (left_out, "".join(map(inside, parts))) == (0, text)
    assert all(len(json.dumps(part, ensure_ascii=False).encode("utf-16-le")) // 2 < 9_900 for part in parts)


def test_an_entry_of_many_lines_is_not_cut_while_there_are_parts_to_spare():
    entries = [f"entry {number}\n" + "line\n\n" * 700 + "end" for number in range(5)]
    parts, _ = in_parts("\n§\n".join(entries), 6)
    assert all(any(entry in part for part in parts) for entry in entries)


def store(title, count):
    return f"{FRAME}\n{title} [99%]\n{FRAME}\n" + "\n§\n".join(["x" * 95] * count)


def test_a_store_that_fits_a_part_is_not_cut_and_a_longer_one_is_named_where_it_goes_on():
    sections = ["Intro. " * 200, store("MEMORY", 88), "## Notes\n" + "- note\n" * 400]
    parts, _ = in_parts("\n\n".join(sections), 6)
    assert all(any(section in part for part in parts) for section in sections)

    parts, _ = in_parts(store("MEMORY", 150), 6)
    assert [part.split("\n")[1] for part in parts] == ["[Part 1 of 2]", "[Part 2 of 2: MEMORY, continued]"]


def test_short_text_is_one_part_with_no_label():
    assert in_parts("Likes tea.", 6) == (["<boundmem>\nLikes tea.\n</boundmem>"], 0)
