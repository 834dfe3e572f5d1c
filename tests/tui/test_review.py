from tests.support.tui import inspecting, pilot_test


@pilot_test
async def test_one_key_settles_an_item_and_another_takes_that_back(memory, home):
    memory.apply([{"action": "add", "content": f"Lives in {town}. [b]"} for town in ("Porto", "Graz")])
    async with inspecting(home) as user:
        await user.press("8")
        await user.sees("Lives in Graz. [b]")
        await user.press("x", "b")
        await user.sees("Nothing waits")
        assert "Porto" not in memory.snapshot().text
        await user.press("u")
        await user.sees("Two entries contradict")
        await user.press("e")
        await user.sees("Write one entry")
        await user.type("X")
        await user.press("ctrl+s")
        await user.sees("Nothing waits")
    assert [entry.text for entry in memory.entries()] == ["Lives in Graz. [b]X"]
