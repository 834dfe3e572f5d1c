import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.language.compare import repeats
from tests.bench.remember import judged
from tests.support.basics import cases

SENTENCES = [case["text"] for case in cases("remember_tuned") if case["outcome"] == "saved"]


def test_the_tuned_cases_are_judged_as_labelled():
    wrong = []
    for case in cases("remember_tuned"):
        outcome, target = judged(case)
        expected = case.get("plain_rules_give", case["outcome"])
        if (outcome, target) != (expected, case.get("target", target)):
            wrong.append((case["text"], outcome, target))
    assert wrong == []


@pytest.mark.parametrize("name", ["tuned", "unseen"])
def test_nothing_new_is_ever_called_a_duplicate(name):
    new = [case for case in cases(f"remember_{name}") if case["outcome"] != "duplicate"]
    assert [case["text"] for case in new if judged(case)[0] == "duplicate"] == []


@given(st.sampled_from(SENTENCES), st.sampled_from(["not", "never", "7", "only", "Zed", "nicht"]), st.data())
def test_one_more_word_anywhere_makes_no_duplicate(sentence, word, data):
    words = sentence.split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    assert not repeats(" ".join(words), sentence)


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("Push on Fridays", "Never do this:\n- Push on Fridays"),
        ("Use tabs", "## Old habits\n- Use tabs"),
        ("I use vim", "I use vim. Not any more."),
        ("I use vim", "I use vim (only at work)"),
        ("1. Test\n2. Lint", "1. Lint\n2. Test"),
        ("Keep x < 5", "Keep x > 5"),
        ("Offset is -5", "Offset is 5"),
        ("Use C#", "Use C"),
        ("React with 👍", "React with 👎"),
        ("Config is in ~/Code", "Config is in ~/code"),
        ("Take vitamin A daily", "Take vitamin daily"),
        ("Do not always rebase", "Never rebase"),
        ("I was a manager", "I am a manager"),
        ("I review your code", "You review my code"),
        ("Use ssh", "Use ssh over port 443"),
        ("I prefer tabs. I hate YAML.", "I prefer tabs"),
        ("Use the .env file", "Use the env file"),
        ("Indent by 1.5", "Indent by 15"),
    ],
)
def test_a_near_miss_is_no_duplicate(text, entry):
    assert not repeats(text, entry)
