import pytest

from boundmem.hosts.mcp.texts import instructions
from boundmem.tools.guidance import MEMORY_CHECK
from tests.support.basics import fake_secret


@pytest.mark.parametrize("filler", ["x", "😀"])
def test_full_stores_share_the_clients_limit_in_whole_entries(filler, folder, memory):
    folder.directory.mkdir(parents=True)
    for name in ("MEMORY", "USER", "RULES"):
        entries = [f"Key {fake_secret()}", *(f"{name} {number} {filler * 90}." for number in range(35))]
        (folder.directory / f"{name}.md").write_text("\n§\n".join(entries), encoding="utf-8")
    text = instructions(memory.session(), read_only=False)
    assert 3800 < len(text.encode("utf-16-le")) // 2 <= 4096
    assert all(f"{name} 3 {filler * 90}." in text for name in ("MEMORY", "USER", "RULES"))
    assert text.count(filler * 90) == text.count(filler * 90 + ".")
    assert all(part in text for part in ("boundmem://snapshot", "of 36 entries", MEMORY_CHECK))
    assert fake_secret() not in text


def test_an_unreadable_store_is_not_shown_as_empty(folder, memory):
    memory.apply([{"action": "add", "content": "long " * 1000}, {"action": "add", "content": "Short."}])
    (folder.directory / "USER.md").write_bytes(b"Caf\xe9")
    text = instructions(memory.session(), read_only=False)
    assert "USER PROFILE (who the user is) [unavailable]" in text
    assert "[1 of 2 entries]\nShort." in text
