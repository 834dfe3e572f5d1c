from dataclasses import replace
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from boundmem.notes.files import read_page
from boundmem.notes.page import Page
from boundmem.notes.provenance import Provenance, read_provenance, with_provenance
from boundmem.notes.topics import add_claim, parse_topic
from tests.support.basics import fake_secret
from tests.support.notes import DATES, PROJECT, put

ANA = "topics/people/ana.md"
BY_HAND = """# Ana

My sister. See [[Family]].

## Stable facts
* Lives in Porto.
  * near the river
* ~~Has a cat.~~

```
- not a claim
```

## Gift ideas
- A kettle

## Evidence
- a letter
"""


def topic(folder, name=ANA):
    return parse_topic(name, read_page(folder, name))


def current(folder, name=ANA):
    return [claim.text for claim in topic(folder, name).current]


def test_a_claim_has_its_provenance(book, folder):
    book.save("people/Ana", "Likes tea.", "topic")
    (claim,) = topic(folder).claims
    assert (topic(folder).title, claim.text) == ("Ana", "Likes tea.")
    assert claim.source == Provenance(date.today(), "user", project=PROJECT, times=1)
    assert folder.read_text(ANA) == (
        f"---\nv: 1\ntags:\n  - topic\nprojects:\n  - {PROJECT}\n{DATES}---\n"
        f"# Ana\n\n## Stable facts\n\n- Likes tea. *(added {date.today()} · in shop)*\n"
    )


def test_two_projects_of_one_name_stay_apart(book, folder):
    book.save("people/Ana", "Likes tea.", "topic")
    replace(book, project="shop-99999999").save("Ana", "Has a cat.")
    assert [claim.source.project for claim in topic(folder).claims] == [PROJECT, "shop-99999999"]


def test_a_line_with_a_comment_keeps_that_form(book, folder):
    put(folder, ANA, "- Likes tea. <!-- on=2026-03-01 by=user session=a1 turn=t1 -->\n")
    book.save("Ana", "Likes tea.")
    assert folder.read_text(ANA) == (
        f"- Likes tea. <!-- on={date.today()} by=user session=a1 session=s1 turn=t1 -->\n"
    )


def test_a_remark_reads_back_also_after_a_formatter():
    day = date(2026, 3, 1)
    source = Provenance(day, "user", (), "shop", "", 0.9, day, "4349566f", 2, True, "2026-03-01 A, b (k3f9)")
    line = with_provenance("- Claim *(in Lisbon)*", source)
    for saved in (line, line.replace("*", "_")):
        (claim,) = parse_topic(ANA, Page(saved)).claims
        assert (claim.text[7:-1], claim.source) == ("(in Lisbon)", source)


def test_a_changed_fact_supersedes_the_old_one(book, folder):
    book.save("people/Ana", "- Lives in Porto.\n- Likes tea.", "topic")
    assert book.save("Ana", "Ana lives in Lisbon.").superseded == ("Lives in Porto.",)
    assert book.save("Ana", "Drinks only coffee.", replaces="tea").superseded == ("Likes tea.",)
    assert book.edit("Ana", "Lisbon", "Faro").superseded == ("Ana lives in Lisbon.",)
    assert current(folder) == ["Drinks only coffee.", "Ana lives in Faro."]
    by_id = {claim.id: claim.text for claim in topic(folder).claims}
    assert [(c.text, by_id[c.source.replaced_by]) for c in topic(folder).claims if c.superseded] == [
        ("Lives in Porto.", "Ana lives in Lisbon."),
        ("Likes tea.", "Drinks only coffee."),
        ("Ana lives in Lisbon.", "Ana lives in Faro."),
    ]


def test_a_fact_can_change_back(book, folder):
    for city in ("Porto", "Lisbon", "Porto"):
        book.save("people/Ana", f"Lives in {city}.", "topic")
    assert current(folder) == ["Lives in Porto."]


def test_a_claim_made_again_is_confirmed(folder):
    for day, session, text in [(1, "a", "I prefer tabs."), (9, "b", "The user prefers tabs")]:
        source = Provenance(date(2026, 3, day), "user", (session,), confidence=day / 10)
        folder.commit(
            "cli", "test", lambda draft, t=text, s=source: add_claim(draft, ANA, t, s, "preference")
        )
    (claim,) = topic(folder).claims
    assert (claim.kind, claim.text) == ("preference", "I prefer tabs.")
    assert claim.source == Provenance(date(2026, 3, 9), "user", confidence=0.9, times=2)


def test_a_persons_own_items_are_claims():
    claims = parse_topic(ANA, Page.parse(BY_HAND)).claims
    assert [(claim.text, claim.superseded) for claim in claims] == [
        ("Lives in Porto. * near the river", False),
        ("Has a cat.", True),
        ("A kettle", False),
    ]


def test_hand_edits_survive(book, folder):
    path = put(folder, "topics/people/Ana.md", BY_HAND.replace("\n", "\r\n"), "utf-8-sig")
    book.save("ana", "Lives in Lisbon.", "topic")
    after = path.read_bytes().decode()
    assert after.startswith("\ufeff# Ana\r\n") and "\n" not in after.replace("\r\n", "")
    assert all(line.lstrip("* ") in after for line in BY_HAND.splitlines())
    assert after.endswith(")*\r\n  * near the river\r\n")
    assert current(folder, "topics/people/Ana.md") == ["Lives in Lisbon.", "A kettle"]


def test_a_typed_secret_does_not_block_superseding_its_claim(book, folder):
    put(folder, ANA, f"- Her token is {fake_secret()}\n")
    book.save("ana", "Keeps her token in the vault.", replaces="Her token")
    assert current(folder) == ["Keeps her token in the vault."]


def test_a_claim_that_no_longer_holds_is_kept_as_superseded(book, folder):
    book.save("people/Ana", "Has a cat.", "topic")
    book.remove("ana", part="cat")
    assert [(claim.superseded, claim.source.until) for claim in topic(folder).claims] == [
        (True, date.today())
    ]


def test_steps_are_numbered(folder):
    name = "skills/release/SKILL.md"

    def change(draft):
        for text in ("Tag", "Push"):
            add_claim(draft, name, text, Provenance(), "step")

    folder.commit("cli", "test", change)
    assert folder.read_text(name).endswith("# release\n\n## Steps\n\n1. Tag\n2. Push\n")


def test_a_claim_stays_text(book, folder):
    texts = [
        "a <!-- by=user -->",
        "arrow --> here",
        "## Superseded",
        "``` fence",
        "[ ] box",
        "*(said)* so",
        "b _(noted)_",
    ]
    for text in texts:
        book.save("people/Ana", text, "topic")
    assert [text.replace("&lt;", "<") for text in current(folder)] == texts


@given(st.text(min_size=1))
def test_no_session_id_breaks_the_comment(session):
    line = with_provenance("- Claim <!-- by=user -->", Provenance(by="user", sessions=(session,)))
    (claim,) = parse_topic(ANA, Page(line)).claims
    assert (claim.text, len(claim.source.sessions)) == ("Claim", 1)


def test_damaged_provenance_counts_as_absent():
    assert read_provenance("- a <!-- on=someday confidence=high by=user -->") == Provenance(by="user")


def test_a_corrected_spelling_supersedes_nothing(book, folder):
    book.save("people/Ana", "Lives in lisbon.", "topic")
    book.edit("ana", "lisbon", "Lisbon")
    assert [claim.text for claim in topic(folder).claims] == ["Lives in Lisbon."]


def test_no_break_spaces_count_as_spaces():
    (claim,) = parse_topic(ANA, Page("##\xa0Decisions\n-\xa0Stays\xa0home\n")).claims
    assert (claim.kind, claim.text) == ("decision", "Stays home")
