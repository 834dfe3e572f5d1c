import pytest

from boundmem.language.keys import key_words
from boundmem.language.statements import contradicts


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lives in Porto.", "I live in Lisbon now."),
        ("My editor is Vim.", "The user's editor is Helix."),
        ("Prefers tabs.", "I prefer spaces."),
        ("Prefers tea over coffee.", "Prefers coffee."),
        ("Prefers pytest for tests.", "Prefers unittest for tests."),
        ("Eats meat.", "I no longer eat meat."),
        ("Has 4 bays.", "Has 8 bays."),
    ],
)
def test_these_cannot_both_hold(one, other):
    assert contradicts(one, other) and contradicts(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Prefers tabs.", "Prefers dark mode."),
        ("Prefers tabs in Go.", "Prefers spaces in Python."),
        ("Likes green tea.", "Likes black tea."),
        ("Tests are slow.", "Tests are flaky."),
        ("Is a doctor.", "Is vegetarian."),
        ("Bay 1 holds a red disk.", "Bay 2 holds a red disk."),
        ("Never deploys on Fridays.", "Never deploys on Mondays."),
        ("Prefers tabs.", "I prefer tabs"),
        ("Lives in Porto.", "My sister lives in Faro."),
    ],
)
def test_these_can(one, other):
    assert not contradicts(one, other) and not contradicts(other, one)


def test_order_and_negation_count_but_the_person_does_not():
    assert key_words("I prefer tabs over spaces.") == key_words("The user prefers tabs over spaces")
    assert (
        len({key_words(text) for text in ("Tabs over spaces", "Spaces over tabs", "No tabs over spaces")})
        == 3
    )


@pytest.mark.parametrize(("one", "other"), [("Uses https", "Uses http"), ("Is set to -18", "Is set to 18")])
def test_a_small_difference_in_a_value_is_a_difference(one, other):
    assert key_words(one) != key_words(other)
