import pytest
import yaml

from boundmem.notes.page import Page
from boundmem.store.format import parse
from boundmem.store.frontmatter import split
from boundmem.store.merge import merge_lines

HEADS = {
    "plain": "---\ntitle: Tea\n---\n",
    "spaces after the fences": "--- \t\ntitle: Tea\n---\u00a0\n",
    "closed with dots": "---\ntitle: Tea\n...\n",
    "after a blank line": "\n---\ntitle: Tea\n---\n",
    "a comment first": "---\n# mine\n\ntitle: Tea\n---\n",
    "a quoted key": '---\n"Title" : "Tea"\n---\n',
    "indented": "---\n  title: Tea\n  tags:\n    - a\n---\n",
    "a key with spaces": "---\ndate created: 2026-03-01\ntitle: 'Tea'\n---\n",
    "folded": "---\ntitle: >-\n  Tea\n---\n",
    "below metadata": "---\nmetadata:\n    title: Tea\n---\n",
    "not YAML": "---\nnote: a: b: [\ntitle: Tea\n---\n",
}


@pytest.mark.parametrize("head", HEADS.values(), ids=HEADS)
def test_stores_notes_and_merges_agree_on_frontmatter(head):
    text = head + "Body\n"
    assert [entry.text for entry in parse(text).entries] == ["Body"]
    assert (Page.parse(text).get("title"), Page.parse(text).body) == ("Tea", "Body\n")
    merged = Page.parse(merge_lines(text, "---\nextra: 1\n---\nBody\nMore\n"))
    assert (merged.get("title"), merged.get("extra"), merged.body) == ("Tea", "1", "Body\nMore\n")
    assert merge_lines(text, text) == text


@pytest.mark.parametrize(
    "text", ["---\nJust prose.\n---\nBody", "---\ntitle: never closed\nBody", "Body\n---\na: b\n---"]
)
def test_what_is_no_frontmatter_is_text_in_stores_and_notes_alike(text):
    assert [entry.text for entry in parse(text).entries] == [text]
    assert Page.parse(text) == Page(text)


@pytest.mark.parametrize("lines", ["", "{}\n", "  a: 1\n", "a: 1 # why\n# end\n", "b:\n  - x\na: 1\n"])
def test_a_key_is_added_as_valid_yaml_and_removed_without_a_trace(lines):
    front = split(f"---\n{lines}---\n")[0]
    added = front.set("title", "a: b")
    assert yaml.safe_load("\n".join(added.lines)) == (yaml.safe_load(lines) or {}) | {"title": "a: b"}
    assert added.set("title", "").lines == tuple(line for line in front.lines if line != "{}")


@pytest.mark.parametrize(
    ("written", "items"),
    [
        ("[a, b c]", ["a", "b c"]),
        ("a, b c", ["a", "b c"]),
        ("\n  - a\n  - 'b, c'", ["a", "b, c"]),
        ('\n- "[[a]]"', ["[[a]]"]),
        ('["a, b",\n  c]', ["a, b", "c"]),
        ("[]", []),
        ("", []),
    ],
)
def test_a_list_is_read_in_each_form(written, items):
    assert split(f"---\naliases: {written}\n---\n")[0].get_list("aliases") == items


def test_nesting_of_any_depth_is_read_and_kept():
    nested = "".join(f"{' ' * depth}metadata:\n" for depth in range(1500))
    page = Page.parse(f"---\n{nested}type: user\n---\nBody\n")
    assert (page.get("type"), page.get("description")) == ("user", "")
    assert nested in page.set("description", "Deep").text
