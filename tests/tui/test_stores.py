import sys

import pytest

from boundmem.folder.history import History
from boundmem.folder.pending import pending_log
from boundmem.places import Home
from tests.support.basics import configure, fake_secret, run_cli
from tests.support.tui import inspecting, pilot_test


@pytest.fixture
def store(home):
    home.default_directory.mkdir(parents=True)
    path = home.default_directory / "MEMORY.md"
    path.write_text("Uses zsh.\n§\nLikes tea.\n", encoding="utf-8")
    return path


def held(path):
    return path.read_text(encoding="utf-8").strip().split("\n§\n") if path.exists() else []


@pilot_test
async def test_an_entry_is_added_with_a_live_count_and_its_author(home):
    async with inspecting(home) as tui:
        await tui.sees("Press a to add one")
        await tui.press("a", "ctrl+t", *"Tabs")
        await tui.sees("4/5,500, 5,496 left")
        await tui.press("ctrl+s")
        await tui.sees("4  now  tui      Tabs")
    assert held(home.default_directory / "USER.md") == ["Tabs"]


@pilot_test
async def test_entries_are_edited_reordered_moved_archived_removed_and_brought_back(home, store, folder):
    async with inspecting(home) as tui:
        await tui.press("e", "backspace", "!", "ctrl+s")
        await tui.sees("Saved.")
        await tui.press("J")
        await tui.until(lambda: held(store) == ["Likes tea.", "Uses zsh!"])
        await tui.press("m", "enter")
        await tui.sees("Moved.")
        assert (held(store), held(store.with_name("USER.md"))) == (["Likes tea."], ["Uses zsh!"])
        await tui.press("x")
        await tui.sees("Archived.")
        assert folder.read_text(folder.names("archive")[0]) == "Uses zsh!\n"
        await tui.click("Likes tea.")
        await tui.click("Remove")
        await tui.until(lambda: held(store) == [""])
        await tui.press("u")
        await tui.until(lambda: held(store) == ["Likes tea."])


@pilot_test
async def test_the_filter_narrows_as_you_type(home, store):
    async with inspecting(home) as tui:
        await tui.press("/", *"TEA")
        await tui.misses("Uses zsh.")
        await tui.press("enter", "d")
        await tui.until(lambda: held(store) == ["Uses zsh."])


@pilot_test
async def test_staged_changes_are_one_revision_and_only_their_final_size_counts(home, store):
    configure(home.root, memoryCharLimit=24)
    async with inspecting(home) as tui:
        await tui.press("s", "a", *"Uses nu.", "ctrl+s")
        await tui.sees("1 change,")
        await tui.press("w")
        await tui.sees("has no room")
        await tui.press("up", "up", "d")
        await tui.sees("2 changes")
        assert held(store) == ["Uses zsh.", "Likes tea."]
        await tui.press("q")
        await tui.sees("not yet written")
        await tui.press("escape", "w")
        await tui.misses("Staging")
    assert held(store) == ["Likes tea.", "Uses nu."]
    assert [revision.author for revision in History(home).log] == ["outside", "tui"]
    assert list(pending_log(home)) == []


@pilot_test
async def test_a_refusal_keeps_what_was_typed_and_pending_text_is_admitted_or_dropped(home, store, memory):
    configure(home.root, memoryCharLimit=24)
    async with inspecting(home) as tui:
        await tui.press("a", *"Uses nu.", "ctrl+s")
        await tui.sees("has no room")
        await tui.press(*["backspace"] * 3, *"Emacs", "ctrl+s")
        await tui.until(lambda: len(list(pending_log(home))) == 2)
        await tui.press("escape", "enter")
        await tui.sees("Pending")
        await tui.click("Uses zsh.")
        await tui.press("d")
        await tui.sees("Removed.")
        await tui.click("Uses nu.")
        await tui.press("p")
        await tui.sees("Admitted.")
        await tui.click("Uses Emacs")
        await tui.press("d", "enter")
        await tui.misses("Pending")
    assert (held(store), list(pending_log(home))) == (["Likes tea.", "Uses nu."], [])


@pilot_test
async def test_an_entry_that_changes_outside_while_it_is_edited_loses_neither_text(home, store):
    async with inspecting(home) as tui:
        await tui.press("e", *" Daily.")
        store.write_text("Uses fish.\n§\nLikes tea.\n", encoding="utf-8")
        await tui.press("ctrl+s")
        await tui.sees("Both texts are kept")
    assert held(store) == ["Uses fish.", "Likes tea.", "Uses zsh. Daily."]


@pilot_test
async def test_a_staged_removal_of_an_entry_that_has_since_changed_is_skipped_and_says_so(home, store):
    async with inspecting(home) as tui:
        await tui.press("s", "d")
        await tui.sees("1 change,")
        store.write_text("Uses fish.\n", encoding="utf-8")
        await tui.press("w")
        await tui.sees("had changed outside")
    assert held(store) == ["Uses fish."]


@pilot_test
async def test_the_editor_variable_is_used(home, store, tmp_path, monkeypatch):
    script = tmp_path / "my editor.py"
    script.write_text("import sys; open(sys.argv[1], 'a').write(' At work.\\r\\n')")
    monkeypatch.setenv("VISUAL", f'{sys.executable} "{script}"')
    async with inspecting(home) as tui:
        await tui.press("E")
        await tui.sees("Saved.")
        monkeypatch.setenv("VISUAL", str(tmp_path / "missing"))
        await tui.press("E")
        await tui.sees("Could not run")
    assert held(store) == ["Uses zsh. At work.", "Likes tea."]


@pilot_test
async def test_text_is_literal_and_what_the_prompt_lacks_is_marked(home, store):
    configure(home.root, memoryCharLimit=30)
    async with inspecting(home) as tui:
        store.write_text(f"[bold]a[/] [/]\n§\n\x1b[2Jb\n§\n{fake_secret()}\n§\n{'c' * 30}", encoding="utf-8")
        await tui.sees("outside  [bold]a[/] [/]")
        assert "screened \\x1b[2Jb" in tui.screen
        assert "over cap ccc" in tui.screen
        await tui.press("down", "e")
        await tui.sees("Edit an entry")
        assert "\x1b" not in tui.screen


@pilot_test
async def test_wide_and_right_to_left_text_keep_the_layout(home, store):
    store.write_text("\n§\n".join(text * 30 for text in ("请用中文", "🙂👨‍👩‍👧", "שלום ")), encoding="utf-8")
    async with inspecting(home) as tui:
        await tui.sees("outside")
        rows = [strip for strip in tui.strips if "outside  " in strip.text]
        assert [(sum(each.cell_length for each in row), row.text[-1]) for row in rows] == [(80, "│")] * 3


@pytest.mark.parametrize(("used", "colour"), [(69, "success"), (70, "warning"), (100, "error")])
@pilot_test
async def test_a_gauge_turns_at_70_percent_and_at_the_cap(used, colour, home, store):
    configure(home.root, memoryCharLimit=100)
    store.write_text("a" * used)
    async with inspecting(home) as tui:
        assert f"$text-{colour}" in [span.style for span in tui.app.query_one("#gauge-memory").render().spans]


@pilot_test
async def test_a_bad_config_and_an_unreadable_store_are_screens_that_heal(home, store):
    home.config_file.write_text('{"userCharLimt": [1]}')
    store.write_bytes(b"caf\xe9")
    async with inspecting(home) as tui:
        await tui.sees("userCharLimit")
        await tui.press("3", "a", "u", "?", "escape", "1")
        home.config_file.unlink()
        await tui.sees("MEMORY.md is not UTF-8")
        for pane in "234571":
            await tui.press(pane)
        await tui.press("a", "x", "ctrl+s")
        await tui.until(lambda: tui.app.screen.query_one("#refusal").display)
    assert store.read_bytes() == b"caf\xe9"


@pilot_test
async def test_a_missing_key_is_a_readable_screen(home, store):
    assert run_cli("seal", "--yes").returncode == 0
    other = configure(home.root.with_name("other"), directory=store.parent)
    async with inspecting(Home(other)) as tui:
        await tui.sees("cannot be read")
        assert "key" in tui.screen
        assert "Uses zsh" not in tui.screen


@pilot_test
async def test_the_palette_runs_the_panes_actions(home, store):
    async with inspecting(home) as tui:
        await tui.press("ctrl+p", *"entry down")
        await tui.sees("Move the entry down")
        await tui.misses("Add an entry")
        await tui.press("enter")
        await tui.until(lambda: held(store) == ["Likes tea.", "Uses zsh."])
