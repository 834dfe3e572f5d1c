from tests.support.dreams import lesson, said, stage
from tests.support.tui import inspecting, pilot_test

COPY = "MEMORY.sync-conflict-20260301-101500-ABCDEF1.md"


def add(memory, *texts):
    for text in texts:
        memory.apply([{"action": "add", "content": text}])


def held(memory, store="memory"):
    return [entry.text for entry in memory.entries(store)]


@pilot_test
async def test_the_prompt_is_a_new_sessions_and_shows_what_the_last_lacked(home, memory):
    memory.session(cwd=".")
    add(memory, "Uses zsh.")
    async with inspecting(home) as tui:
        await tui.press("2")
        await tui.sees("differs")
        shown = tui.app.pane.query_one(".detail Static").content.plain
        await tui.press("down")
        await tui.sees("+ Uses zsh.")
        assert shown == memory.session(cwd=".").prompt
        await tui.sees("the same bytes")


@pilot_test
async def test_a_revision_is_undone_or_restored_and_an_overlap_is_explained(home, memory):
    add(memory, "One.", "Two.", "Three.")
    memory.apply([{"action": "edit", "old_text": "Three", "content": "Tres"}])
    async with inspecting(home) as tui:
        await tui.press("3")
        await tui.sees("+ Tres.")
        await tui.press("down", "u")
        await tui.sees("overlaps")
        await tui.press("down", "u")
        await tui.sees("Undone")
        assert held(memory) == ["One.", "Tres."]
        await tui.press("r", "enter")
        await tui.sees("Restored")
    assert held(memory) == ["One.", "Two."]


@pilot_test
async def test_older_revisions_load_on_request(home, memory):
    add(memory, *(f"Entry {number}." for number in range(1, 103)))
    async with inspecting(home) as tui:
        await tui.press("3")
        await tui.sees("Revision 102,")
        await tui.press("end", "enter")
        await tui.misses("Older")
        await tui.press("end")
        await tui.sees("+ Entry 1.")


@pilot_test
async def test_only_the_accepted_items_of_a_dream_are_applied(home, memory):
    add(memory, "Always write tests first.", "Never push on Fridays.")
    async with inspecting(home) as tui:
        await tui.press("4")
        await tui.sees("2 of 2 items")
        assert "A dream is due" in tui.screen
        await tui.press("down", "space")
        await tui.sees("1 of 2 items")
        assert not home.dream_file.exists()
        await tui.press("w", "enter")
        await tui.sees("No dream is due")
    assert (held(memory), held(memory, "rules")) == (
        ["Always write tests first."],
        ["Never push on Fridays."],
    )


@pilot_test
async def test_a_lesson_shows_its_evidence_and_a_rejected_one_does_not_return(home, folder):
    proposal = lesson(said(folder, "Always use pnpm."), "Always use pnpm")
    stage(folder, proposal)
    async with inspecting(home) as tui:
        await tui.press("4")
        await tui.sees('you said: "Always use pnpm"')
        await tui.press("down", "space")
        await tui.sees("0 of 1 item")
        await tui.press("w", "enter")
        await tui.sees("Nothing to change")
    assert stage(folder, proposal)["staged"] == 0


@pilot_test
async def test_findings_are_fixed_from_the_health_pane(home, memory):
    home.default_directory.mkdir(parents=True)
    (home.default_directory / "USER.md").write_bytes("- Likes café\n- Likes tea\n".encode("cp1252"))
    async with inspecting(home) as tui:
        await tui.press("5")
        await tui.sees("is not UTF-8")
        await tui.press("f", "enter")
        await tui.sees("delimiter")
        await tui.press("f")
        await tui.sees("All is well")
    assert held(memory, "user") == ["Likes café", "Likes tea"]


@pilot_test
async def test_a_conflict_copy_is_merged_entry_by_entry(home, memory):
    add(memory, "Ours.")
    (home.default_directory / COPY).write_text("Wanted.\n§\nUnwanted.", encoding="utf-8")
    async with inspecting(home) as tui:
        await tui.press("5")
        await tui.sees("conflict copy")
        await tui.press("m")
        await tui.sees("│ Unwanted.")
        await tui.press("end", "space")
        await tui.sees("drop    ")
        await tui.press("w")
        await tui.sees("Merged.")
    assert held(memory) == ["Ours.", "Wanted."]
    assert not (home.default_directory / COPY).exists()


@pilot_test
async def test_search_finds_turns_as_you_type(home, memory):
    memory.session().capture("I moved the [bold]NAS[/] to the attic")
    async with inspecting(home) as tui:
        await tui.press("6", *'attic "')
        await tui.sees("turn    I moved the [bold]NAS[/] to the attic")


@pilot_test
async def test_a_note_is_added_edited_beside_an_outside_edit_and_removed(home, folder):
    async with inspecting(home) as tui:
        await tui.press("7")
        await tui.sees("No notes here")
        await tui.press("a", *"release", "enter", *"Tuesdays.", "ctrl+s")
        await tui.sees("This project")
        (name,) = folder.names("projects")
        await tui.press("e", *"Typed.")
        with (folder.directory / name).open("a") as file:
            file.write("By hand.\n")
        await tui.press("ctrl+s")
        await tui.sees("changed outside")
        assert folder.read_text(name).endswith("Tuesdays.\nBy hand.\nTyped.\n")
        await tui.press("d")
        await tui.sees("Removed.")
    assert folder.names("projects") == []
