import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.store.copies import as_copy, copies_among
from boundmem.store.entry import Entry, size
from boundmem.store.merge import is_conflicted, merge_entries, merge_lines

POOL = [Entry(letter * length) for length, letter in enumerate("abcdefgh", 1)]
versions = st.lists(st.sampled_from(POOL), unique=True).map(tuple)
copies = st.lists(versions, max_size=3)
removals = st.sets(st.sampled_from([entry.id for entry in POOL]))
caps = st.integers(1, 70)
notes = st.lists(st.sampled_from(["a", "b", "- c", "", "# d", "  e", "```", "é"]), max_size=8).map("\n".join)


def letters(text):
    return tuple(map(Entry, text))


@given(versions, copies, removals, caps)
def test_each_entry_is_kept_archived_or_was_removed_on_purpose(ours, others, removed, cap):
    merged = merge_entries(ours, others, removed, cap)
    every = set(ours).union(*others)
    assert sorted([*merged.entries, *merged.overflow, *merged.dropped], key=POOL.index) == sorted(
        every, key=POOL.index
    )
    assert set(merged.dropped) == {entry for entry in every if entry.id in removed}


@given(versions, copies, removals, caps)
def test_our_entries_keep_their_order_and_only_what_cannot_fit_overflows(ours, others, removed, cap):
    merged = merge_entries(ours, others, removed, cap)
    staying = [entry for entry in ours if entry.id not in removed]
    assert [entry for entry in merged.entries if entry in ours] == staying
    assert size(merged.entries) <= max(cap, size(staying))
    assert all(size([*merged.entries, entry]) > cap for entry in merged.overflow)


@given(versions, copies, removals, caps)
def test_merging_again_changes_nothing(ours, others, removed, cap):
    once = merge_entries(ours, others, removed, cap).entries
    assert merge_entries(once, [ours, *others], removed, cap).entries == once


@given(versions, versions, versions, removals)
def test_neither_the_side_nor_the_grouping_decides_which_entries_stay(a, b, c, removed):
    def merged(one, other):
        return merge_entries(one, [other], removed, None).entries

    assert set(merged(a, b)) == set(merged(b, a))
    assert set(merged(merged(a, b), c)) == set(merged(a, merged(b, c)))


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [("abx", "aby", "abxy"), ("axc", "ayc", "axyc"), ("bc", "abc", "abc"), ("", "ba", "ba")],
)
def test_a_newcomer_goes_where_it_stood(ours, theirs, merged):
    assert merge_entries(letters(ours), [letters(theirs)], (), None).entries == letters(merged)


@given(notes, notes)
def test_a_merged_note_has_every_line_of_both_and_ours_in_order(ours, theirs):
    merged = merge_lines(ours, theirs)
    lines = iter(merged.split("\n"))
    assert all(line in lines for line in ours.split("\n") if line)
    assert set(merged.split()) == {*ours.split(), *theirs.split()}
    assert merge_lines(merged, theirs) == merged


def test_a_merged_note_keeps_its_line_ends_and_has_each_property_once():
    ours = "---\r\ntype: guide\r\nupdated: 2\r\n---\r\nBuild.\r\nTest."
    theirs = "--- \nupdated: 3\ntags:\n  - ops\n--- \nBuild.  \nShip.\n"
    merged = "---\ntype: guide\nupdated: 2\ntags:\n  - ops\n---\nBuild.\nTest.\nShip.\n"
    assert merge_lines(ours, theirs) == merged.replace("\n", "\r\n")


def test_a_long_note_changed_at_both_ends_is_not_doubled():
    body = "".join(f"Line {number}\n" for number in range(5000))
    assert merge_lines(body, f"First\n{body}Last\n") == f"First\n{body}Last\n"


def test_markers_that_a_note_only_quotes_are_no_conflict():
    markers = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n"
    assert not is_conflicted("topics/git.md", f"They look so:\n```\n{markers}```\n")
    assert is_conflicted("topics/git.md", f"```\ncode\n```\n{markers}")


@pytest.mark.parametrize(
    ("name", "original", "certain"),
    [
        ("MEMORY.sync-conflict-20260301-101500-ABCDEF1.md", "MEMORY.md", True),
        ("USER.sync-conflict-20260301-101500-A.sync-conflict-20260302-101500-B.md", "USER.md", True),
        ("MEMORY (Conflicted copy Laptop 202603011015).md", "MEMORY.md", True),
        ("RULES (Ana's conflicted copy 2026-03-01).md", "RULES.md", True),
        ("MEMORY (Ana's conflicted copy 2026-03-01 (1)).md", "MEMORY.md", True),
        ("MEMORY (In Konflikt stehende Kopie von Ana 2026-03-01).md", "MEMORY.md", True),
        ("MEMORY (conflicted copy 2026-03-01 101500).md", "MEMORY.md", True),
        ("SCRATCHPAD_conflict-20260301-101500.md", "SCRATCHPAD.md", True),
        ("topics/ci (old) (conflicted copy 2026-03-01 101500).md", "topics/ci (old).md", True),
        ("MEMORY 2.md", "MEMORY.md", False),
        ("MEMORY (1).md", "MEMORY.md", False),
        ("MEMORY-LAPTOP.md", "MEMORY.md", False),
        ("USER-Ana’s MacBook Air.md", "USER.md", False),
        ("MEMORY (Anaの競合コピー 2026-03-01).md", "MEMORY.md", True),
        ("MEMORY-ideas.sync-conflict-20260301-101500-ABCDEF1.md", "MEMORY.md", False),
        ("topics/deploy-DESKTOP-4F2.md", "topics/deploy.md", False),
    ],
)
def test_each_clients_copy_is_known_by_its_name(name, original, certain):
    copy = as_copy(name)
    assert (copy.original, copy.certain) == (original, certain)


def test_other_files_are_not_taken_for_copies():
    names = ["MEMORY.md", "MEMORYLANE.md", "topics/deploy.md", "topics/deploy-2.md", "topics/Python 3.md"]
    names += [
        "Diary.md",
        "Diary (conflicted copy 2026-03-01).md",
        "Work/MEMORY 2.md",
        "daily/2026-03-01-pc.md",
    ]
    assert copies_among(names) == []
