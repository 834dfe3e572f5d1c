import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.language.sentences import is_question, sentences, statements


@pytest.mark.parametrize(
    "parts",
    [
        ["It works.", "Does it?", "Yes!"],
        ["it works.", "ship it"],
        ["Use v1.2 of main.py at 10.0.0.20."],
        ["Use a linter, e.g. Ruff.", "Tabs vs. Spaces is settled, i.e. Tabs."],
        ["Call me Dr. Chen.", "Mrs. Ito and Prof. Roy agree."],
        ["It took 30 ms.", "Open an MR.", "Then wait."],
        ["Logs, dumps, etc. go to /tmp, etc.", "Nothing else does."],
        ['He said "stop."', "(We did.)", "Good."],
        ["The NAS is up; the printer is not: check it."],
        ["我住在北京。", "你呢？", "好！"],
    ],
)
def test_where_a_sentence_ends(parts):
    assert sentences(" ".join(parts)) == parts


def test_a_line_break_ends_a_sentence():
    assert sentences("one\r\n\n  two") == ["one", "two"]


def test_a_semicolon_parts_two_statements():
    assert statements("I use vim; I hate YAML. Run a;b") == ["I use vim", "I hate YAML.", "Run a;b"]


@pytest.mark.parametrize("text", ["Why?", "Why?!", '"Why?"', "你呢？", "لماذا؟"])
def test_a_question_ends_in_a_question_mark(text):
    assert is_question(text)
    assert not is_question(f"{text} No.")


@given(st.text('ab .!?;"。\n'))
def test_splitting_loses_only_white_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(part in text for part in statements(text))
