import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.store.json_text import delete, put, read

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('a"\\{}[],: é\n', max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"}', max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(
    st.dictionaries(st.text("abc", max_size=2), VALUES, min_size=1),
    VALUES,
    st.sampled_from([None, 0, 4, "\t"]),
)
def test_what_is_put_can_be_read_and_deleting_it_gives_the_old_text_back(root, value, indent):
    before = json.dumps(root, indent=indent)
    after = put(before, ["new", "list", 0], value)
    assert json.loads(after) == root | {"new": {"list": [value]}}
    assert delete(after, ["new", "list", 0]) == before


@given(st.dictionaries(st.text("abc", max_size=2), VALUES, min_size=1), st.sampled_from([None, 2]))
def test_any_member_can_be_replaced_or_deleted(root, indent):
    text = json.dumps(root, indent=indent)
    for key in root:
        assert json.loads(put(text, [key], ["x"])) == root | {key: ["x"]}
        assert json.loads(delete(text, [key])) == {name: root[name] for name in root.keys() - {key}}


def test_numbers_escapes_and_spacing_stay_as_written():
    text = '{\n\t"a" : [1.0,1e3, "\\u00e9\\ud83d"],\n\t"b": {}\n}'
    assert put(text, ["b", "c"], 1) == text.replace("{}", '{\n\t\t"c": 1\n\t}')


def test_of_a_repeated_key_the_last_is_edited():
    assert put('{"a": {"b": 1}, "a": {"b": 2}}', ["a", "b"], 3) == '{"a": {"b": 1}, "a": {"b": 3}}'


def test_a_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r'"hooks\.Stop" is not a list'):
        read('{"hooks": {"Stop": {}}}', ["hooks", "Stop"], list)
