import pytest

from boundmem.errors import RefusedError
from boundmem.notes.scratchpad import read_items
from boundmem.notes.views import checklist
from tests.support.basics import fake_secret
from tests.support.notes import put

BY_HAND = """My list

* [X] Pay rent
* [x] Plan the trip
\t- [/] Book a hotel
1. [-] Cancelled
```
- [ ] an example
```

## Ideas
Something else.
"""


def test_add_done_undo_clear(book, folder):
    assert book.add_items("- Fix login\n- Fix logout\n  soon") == ["Fix login", "Fix logout soon"]
    assert book.add_items("Fix login") == []
    book.mark_item("LOGIN", done=True)
    book.mark_item("fix", done=True)
    book.mark_item("logout", done=False)
    assert checklist(book.clear_items()) == ["[x] Fix login"]
    assert checklist(read_items(folder)) == ["[ ] Fix logout soon"]


def test_words_that_fit_several_items_or_none_are_refused_with_the_choices(book):
    book.add_items("- Fix login\n- Fix logout")
    for wanted in ("Fix", "zebra"):
        with pytest.raises(RefusedError, match="- Fix login\n- Fix logout"):
            book.mark_item(wanted, done=True)


def test_a_persons_own_lines_stay(book, folder):
    path = put(folder, "SCRATCHPAD.md", BY_HAND.replace("\n", "\r\n"))
    book.add_items("New")
    assert checklist(book.clear_items()) == ["[x] Pay rent", "[x] Cancelled"]
    expected = BY_HAND.replace("* [X] Pay rent\n", "").replace(
        "1. [-] Cancelled", "- [ ] New <!-- project=shop-1a2b3c4d -->"
    )
    assert path.read_bytes().decode() == expected.replace("\n", "\r\n")
    assert [item.text for item in read_items(folder) if not item.done] == ["Book a hotel", "New"]


def test_an_item_with_a_typed_secret_can_be_ticked(book, folder):
    put(folder, "SCRATCHPAD.md", f"- [ ] Revoke {fake_secret()}\n")
    book.mark_item("Revoke", done=True)
    assert [item.done for item in read_items(folder)] == [True]


def test_an_item_shows_in_its_own_project_and_one_with_no_project_in_all(memory, folder, tmp_path):
    def call(session, action, content=""):
        return session.call("memory_note", {"type": "scratchpad", "action": action, "content": content})

    put(folder, "SCRATCHPAD.md", "- [ ] Typed by hand\n")
    for name in ("shop", "blog"):
        (tmp_path / name).mkdir()
    shop, blog = memory.session(tmp_path / "shop"), memory.session(tmp_path / "blog")
    call(shop, "add", "- Fix the cart badge\n- Write tests")
    call(blog, "add", "Write tests")
    call(memory.session(), "add", "Pay <!-- project=x --> rent")
    shared = ["[ ] Typed by hand", "[ ] Write tests", "[ ] Pay <!-- project=x --> rent"]
    assert call(blog, "list")["items"] == shared
    assert "cart badge" in memory.session(tmp_path / "shop").prompt
    assert "cart badge" not in memory.session(tmp_path / "blog").prompt
    assert "cart badge" in str(shop.call("memory_search", {"query": "cart badge"}))
    assert blog.recall("What is left to fix in the cart badge?") == []
    for session in (shop, blog):
        session.compact()
    assert "Pay" in blog.context("Go on.") and "cart badge" not in blog.context("Go on.")

    assert not call(blog, "done", "cart badge")["success"]
    call(shop, "done", "Write tests")
    assert call(blog, "clear")["message"] == "Items removed: 0."
    assert call(blog, "list")["items"] == shared
