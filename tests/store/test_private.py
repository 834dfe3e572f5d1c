import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.store.screen import without_private


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Book a table. <private>My code is 4471.</private>", "Book a table. "),
        ("<private>4471</private>Thanks.", "Thanks."),
        ("A.\n<PRIVATE>\n4471\n</Private>\nB.", "A.\n\nB."),
        ("Hi. <private>4471 and all the rest.\n\nThis too.", "Hi. "),
        ("A. <private>1 <private>2</private> 3</private> B.", "A.  B."),
        ('A. <private reason="pin">1</private> B. < private >2< /private > C.', "A.  B.  C."),
        ("Always deploy to <private>db7</private> first.", "Always deploy to … first."),
        ("`<private>4471</private>`", "`…`"),
    ],
)
def test_a_span_goes_and_the_rest_stays(text, kept):
    assert without_private(text) == kept


@pytest.mark.parametrize(
    "text",
    ["ssh -i <private key> nas", "What does `<private>` do? Tell me.", "a </private> b", "<private-ip>:22"],
)
def test_what_opens_no_span_stays(text):
    assert without_private(text) == text


@given(st.lists(st.sampled_from(["<private>", "</private>", "a. ", "b", "\n", "<", "`x"])))
def test_nothing_right_after_an_opening_tag_is_kept(pieces):
    text = "".join(pieces).replace("<private>", "<private>SECRET")
    assert "SECRET" not in without_private(text)
