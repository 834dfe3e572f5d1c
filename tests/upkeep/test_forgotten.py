import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.places import Home
from boundmem.upkeep.forgotten import Forgotten, folded
from tests.support.basics import ROOT
from tests.support.sealed import holders


@pytest.mark.parametrize(
    "text",
    [
        "met Zoë O'Quokka today",
        "ZOË O’QUOKKA",
        "Zoe\u0308\r\n   o'quokkas",
        json.dumps("Zoë\nO'Quokka"),
        json.dumps(json.dumps("Zoë O’Quokka")),
    ],
)
def test_a_fingerprint_finds_the_text_however_it_is_spelt(home, text):
    Forgotten(home).add("Zoë O'Quokka")
    assert Forgotten(home).holds(text)
    assert not Forgotten(home).holds("Zoë O'Quokk and Zoe O'Quokka")
    assert holders("quokka", home.root) == []


@given(st.text("ab é", min_size=3).filter(str.strip), st.text("ab é\n"))
def test_fingerprints_agree_with_a_plain_search(tmp_path_factory, needle, text):
    forgotten = Forgotten(Home(tmp_path_factory.mktemp("home")))
    forgotten.add(needle)
    assert forgotten.holds(text) == (folded(needle) in folded(text))


def test_fingerprints_of_the_first_release_still_match():
    forgotten = Forgotten(Home(ROOT / "tests/fixtures/forgotten-v1"))
    assert forgotten.holds("A Quokka Farm.")
    assert not forgotten.holds("A quokka.")
