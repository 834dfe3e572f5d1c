from tests.support.transcripts import logged
from tests.support.tui import inspecting, pilot_test


@pilot_test
async def test_a_session_is_found_read_and_deleted_once_the_person_agrees(home, memory, folder):
    for id, request in (("one", "Fix the [bold]cart[/] badge"), ("two", "Write the thesis outline")):
        session = memory.session(id=id)
        session.capture(request)
        session.capture("2 failed", role="tool", speaker="Bash", argument=f"make {id}", failed=True)
    async with inspecting(home) as tui:
        await tui.press("9")
        await tui.sees("Ran (failed): make two")
        await tui.press("/", *"cart", "enter")
        await tui.sees("User: Fix the [bold]cart[/] badge")
        await tui.misses("thesis")
        await tui.press("d")
        await tui.sees("2 turns")
        await tui.press("escape")
        await tui.misses("2 turns")
        assert len(logged(folder)) == 4
        await tui.press("d")
        await tui.sees("2 turns")
        await tui.press("enter")
        await tui.sees("Deleted.")
        await tui.misses("badge")
    assert {turn.session for turn in logged(folder)} == {"two"}
