from hypothesis import given
from hypothesis import strategies as st

from boundmem.recall.index.passage import PASSAGE_CHARS, pieces
from boundmem.recall.rank.excerpt import excerpt
from boundmem.recall.rank.query import parse_query

PADDING = "Nothing of note stands in this sentence. " * 10


def cut(text, query, width=80):
    return excerpt(text, parse_query(query).terms, width)


def test_the_cut_goes_round_the_place_with_the_most_terms():
    text = f"A port. {PADDING}The staging servers listen on port 5433. {PADDING}"
    assert cut(text, "staging server port").startswith("…The staging servers listen on port 5433.")


def test_text_without_spaces_is_cut_round_its_match():
    assert "数据库在上海" in cut("天气很好" * 50 + "数据库在上海" + "天气很好" * 50, "数据库", 30)


@given(st.lists(st.text(max_size=30)), st.lists(st.text(max_size=30)), st.integers(20, 120))
def test_an_excerpt_is_one_line_within_the_width_and_holds_the_match(before, after, width):
    line = cut(" ".join([*before, "zebra", *after]), "zebra", width)
    assert len(line) <= width and line.splitlines() == [line] and "zebra" in line


@given(st.lists(st.sampled_from(["word ", "\n", ". ", "x" * 900, "。"]), max_size=400).map("".join))
def test_pieces_are_bounded_and_lose_nothing(text):
    assert "".join(pieces(text)) == text
    assert max(map(len, pieces(text))) <= PASSAGE_CHARS


def test_a_piece_of_a_longer_text_is_marked_where_it_was_cut():
    whole = "One goes. Two stays. Three goes.\n"
    marked = [excerpt(piece, [], 80, whole) for piece in ("One goes. ", "Two stays. ", "Three goes.", whole)]
    assert marked == ["One goes.…", "…Two stays.…", "…Three goes.", whole.strip()]
