from datetime import date

import pytest

from boundmem.recall.rank.query import parse_query

A_WEDNESDAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("phrase", "first", "last"),
    [
        ("on 8 May, 2023", "2023-05-08", "2023-05-08"),
        ("on May 8th 2023", "2023-05-08", "2023-05-08"),
        ("on the 3rd of March", "2026-03-03", "2026-03-03"),
        ("on Dec 24", "2025-12-24", "2025-12-24"),
        ("on 2024-02-29", "2024-02-29", "2024-02-29"),
        ("on 29.12.2023", "2023-12-29", "2023-12-29"),
        ("on 12/29/2023", "2023-12-29", "2023-12-29"),
        ("in June", "2025-06-01", "2025-06-30"),
        ("in December 2023", "2023-12-01", "2023-12-31"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("this morning", "2026-03-11", "2026-03-11"),
        ("three days ago", "2026-03-08", "2026-03-08"),
        ("2 weeks ago", "2026-02-22", "2026-02-28"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("past week", "2026-03-04", "2026-03-11"),
        ("last weekend", "2026-03-07", "2026-03-08"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("last year", "2025-01-01", "2025-12-31"),
    ],
)
def test_a_period_is_read_and_its_words_are_not_searched(phrase, first, last):
    query = parse_query(f"what broke {phrase}?", A_WEDNESDAY)
    assert [str(date.fromordinal(day)) for day in query.period[:2]] == [first, last]
    assert [term.text for term in query.terms if not term.optional] == ["broke"]


def test_a_weekday_is_the_last_one_and_stays_a_search_word():
    query = parse_query("what broke on Monday?", A_WEDNESDAY)
    assert date.fromordinal(query.period.first) == date(2026, 3, 9)
    assert "monday" in [term.text for term in query.terms]


@pytest.mark.parametrize(
    "text", ["it may break", "ask April", "port 2024", "on 31 February 2023", "v1.2.3", "a busy week"]
)
def test_what_only_looks_like_a_date_is_none(text):
    assert parse_query(text, A_WEDNESDAY).period is None
