import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.recall.rank.excerpt import match_spans
from boundmem.recall.rank.query import parse_query
from tests.support.recall import found, say

SPELLINGS = [
    ("café", "cafe"),
    ("Straße", "strasse"),
    ("Großmann", "GROSSMANN"),
    ("Łódź", "lodz"),
    ("Tromsø", "tromso"),
    ("Ærøskøbing", "aeroskobing"),
    ("cœur", "coeur"),
    ("Đà Nẵng", "da nang"),
    ("Diyarbakır", "DİYARBAKIR"),
    ("Αθήνας", "ΑΘΗΝΑΣ"),
    ("Королёв", "королев"),
    ("مُحَمَّد", "محمد"),
    ("שָׁלוֹם", "שלום"),
]
BOTH_WAYS = [*SPELLINGS, *((plain, marked) for marked, plain in SPELLINGS)]


@pytest.mark.parametrize(("written", "typed"), BOTH_WAYS)
def test_a_word_is_found_and_quoted_however_it_is_typed(memory, written, typed):
    text = f"{'Größere Sätze über anderes. ' * 12}It is {written} then.{' More of the rest.' * 12}"
    say(memory, text)
    say(memory, "Nothing of the kind")
    assert found(memory, typed) == [text]
    assert f"It is {written} then." in memory.session().context(f"what about {typed}?")


@pytest.mark.parametrize(("one", "other"), [("мой", "мои"), ("किताब", "कुतुब"), ("がき", "かぎ")])
def test_a_mark_that_makes_another_letter_counts(memory, one, other):
    say(memory, one)
    assert found(memory, one) == [one]
    assert found(memory, other) == []


def test_a_speaker_is_known_without_accents(memory):
    say(memory, "I play the cello", speaker="Zoë")
    say(memory, "I play the tuba", speaker="Bo")
    assert found(memory, "What does Zoe play?")[0] == "I play the cello"


@given(st.text(), st.text(max_size=4))
def test_a_match_lies_inside_the_text_whatever_its_letters(text, query):
    for start, end, _ in match_spans(text + query, parse_query(query).terms):
        assert 0 <= start <= end <= len(text + query)


@pytest.mark.parametrize(("said", "typed"), [("$1,500", "1500"), ("1500", "1,500"), ("2,000,000", "2000000")])
def test_a_number_is_found_with_or_without_its_commas(memory, said, typed):
    say(memory, f"The budget is {said}")
    say(memory, "The rent is 900")
    assert found(memory, typed) == [f"The budget is {said}"]
