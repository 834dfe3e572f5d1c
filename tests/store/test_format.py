import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from boundmem.errors import RefusedError
from boundmem.store.entry import SEPARATOR, Entry
from boundmem.store.format import _any_layout, _plain_layout, parse, render
from tests.support.strategies import PIECES, entry_lists, file_texts


def texts(text):
    return [entry.text for entry in parse(text).entries]


def added(text, new="New."):
    return render(text, [*parse(text).entries, Entry(new)])


@settings(max_examples=600)
@given(file_texts, entry_lists)
def test_what_is_written_reads_back_as_meant_over_any_file(previous, entries):
    document = parse(render(previous, entries))
    assert (document.entries, document.lone_list) == (entries, False)


@settings(max_examples=600)
@given(file_texts)
def test_an_add_keeps_every_entry_of_any_file(previous):
    assert texts(added(previous)) == [*texts(previous), "New."]


@pytest.mark.parametrize("mark", ["  ", "<br>", "<br/>", "\\", "\u00a0", "\t"])
def test_what_a_linter_appends_to_every_line_is_not_part_of_an_entry(mark):
    assert texts(f"One{mark}\ntwo{mark}\n§{mark}\nThree{mark}\nfour\n") == ["One\ntwo", "Three\nfour"]


def test_the_bom_of_a_file_that_was_appended_is_not_part_of_its_first_entry():
    assert texts("One\n§\n\ufeff Two") == texts("One\n \ufeff §\nTwo") == ["One", "Two"]


def test_a_marker_counts_with_any_white_space_round_it():
    assert parse("One\n\u00a0<<<<<<<\u2028\n").conflicted


def test_entries_that_would_not_read_back_are_refused():
    with pytest.raises(RefusedError, match="read back"):
        render("", [Entry("One\n§\nTwo")])


def test_a_backslash_that_the_delimiter_lacks_is_text():
    assert texts("Lives in C:\\\n§\nTwo") == ["Lives in C:\\", "Two"]


def test_lines_indented_with_their_delimiter_read_as_unindented():
    assert texts("- vim\n  §\n  One\n  two\n\n    code") == ["- vim", "One\ntwo\n\n    code"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "New.\n"),
        ("A", "A\n§\nNew."),
        ("A\r\n", "A\r\n§\r\nNew.\r\n"),
        ("A\r§\rB\r", "A\r§\rB\r§\rNew.\r"),
        ("A\n\n§\n\nB\n", "A\n\n§\n\nB\n\n§\n\nNew.\n"),
        ("A  \n§  \nB\n", "A  \n§  \nB\n§\nNew.\n"),
        ("# Title", "# Title\n\nNew.\n"),
        ("---\nk: v\n---\n# T\n\nA\n", "---\nk: v\n---\n# T\n\nA\n§\nNew.\n"),
    ],
)
def test_an_add_follows_the_layout_of_the_file(before, after):
    assert added(before) == after


def test_the_preamble_outlives_the_last_entry():
    assert render("---\nk: v\n---\n# T\n\nA\n", []) == "---\nk: v\n---\n# T\n\n"


def test_a_heading_without_a_blank_line_after_it_is_an_entry():
    assert texts("# Shell\nzsh\n§\nB") == ["# Shell\nzsh", "B"]


def test_only_a_list_that_we_did_not_write_is_a_lone_list():
    assert parse("- a\n- b\n").lone_list
    assert not parse(render("", [Entry("- a\n- b")])).lone_list


def test_a_conflict_reads_as_both_sides_without_markers_or_ancestor():
    text = "A\n§\n<<<<<<< HEAD\nB\n||||||| base\nOld\n=======\nC\n>>>>>>> other\n"
    assert (texts(text), parse(text).conflicted) == (["A", "B", "C"], True)


short_texts = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@given(st.lists(short_texts, min_size=1, max_size=4), st.sampled_from(["", "\n", " \n\n"]))
@example(["a", "b", "a"], "\n")
def test_the_quick_way_to_read_a_plain_store_agrees_with_the_general_one(pieces, end):
    text = SEPARATOR.join(pieces) + end
    quick, general = _plain_layout(text), _any_layout(text)
    assert quick is None or (quick, list(quick.blocks)) == (general, list(general.blocks))
    assert quick or not all(piece in ("a", "b") for piece in pieces)
