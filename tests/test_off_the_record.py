"""What the person keeps out of the log: private spans, a process, a folder."""

import json

import pytest

from boundmem import Memory
from boundmem.config import CaptureConfig
from boundmem.logs.checkpoints.log import Checkpoints
from boundmem.session import Session
from tests.support.basics import configure, run_cli
from tests.support.privacy import files_holding, logged
from tests.support.transcripts import claude, claude_call, imported, story, write_lines

SPAN = "<private>The locker code is zebra4471.</private>"


def test_a_private_span_reaches_no_file_from_any_role(memory, folder, tmp_path):
    for _ in range(2):
        with memory.session(tmp_path) as session:
            session.context(f"Where is the locker? {SPAN}")
            session.capture(f"Book a table. {SPAN} I prefer tea. <private>My name is Zebra4471.")
            session.capture(f"ok {SPAN}", "tool", "Bash", argument=f"echo '{SPAN}'")
            session.capture("start\n" * 500 + f"<private>{'zebra4471 ' * 900}</private>\nend", "tool", "Read")
            session.capture(f"The user booked. {SPAN}", "summary")
            session.capture(SPAN, "assistant")
            session.capture(f"Booked. {SPAN}", "assistant")
            session.compact()
    assert memory.search("book a table")[0].text == "Book a table.  I prefer tea."
    assert "I prefer tea." in memory.session(tmp_path).prompt
    assert files_holding(folder.home, "zebra4471") == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory", {"action": "add", "content": f"Has a locker. {SPAN}"}),
        ("memory", {"action": "add", "content": f"{'Too long to fit. ' * 600}{SPAN}"}),
        ("memory_note", {"action": "add", "name": "gym", "content": SPAN}),
        ("memory_note", {"action": "add", "name": "gym", "content": "Lockers.", "description": SPAN}),
        ("memory_note", {"action": "add", "name": "<private>zebra4471</private>", "content": "Lockers."}),
        ("memory_note", {"action": "add", "type": "topic", "name": "gym", "content": SPAN}),
        ("memory_note", {"action": "append", "type": "daily", "content": SPAN}),
        ("memory_note", {"action": "add", "type": "scratchpad", "content": "<private>zebra4471"}),
    ],
)
def test_a_tool_refuses_to_save_a_private_span(memory, folder, tmp_path, tool, arguments):
    result = memory.session(tmp_path).call(tool, arguments)
    assert not result["success"] and "<private>" in result["error"]
    assert files_holding(folder.home, "zebra4471") == []


@pytest.mark.parametrize("field", ["entries", "content", "reason"])
def test_a_staged_dream_keeps_no_private_span(memory, folder, tmp_path, field):
    memory.apply([{"action": "add", "content": "Always lock the locker."}])
    operation = {"action": "promote", "entries": "Always lock", field: SPAN}
    memory.session(tmp_path).call("dream", {"operations": [operation]})
    assert list(folder.home.stages.iterdir()) and files_holding(folder.home, "zebra4471") == []


def test_an_entry_typed_with_the_tag_is_still_read(memory, folder):
    folder.directory.mkdir(parents=True)
    (folder.directory / "MEMORY.md").write_text("macOS logs hide values as <private>.")
    memory.apply([{"action": "add", "content": "Wrap a secret in `<private>` to hide it."}])
    assert memory.snapshot().text.count("<private>") == 2


def _talk(memory, cwd, id=None):
    with memory.session(cwd, id) as session:
        session.capture("My name is Kim. I prefer rooibos.")
        session.capture("Noted, rooibos.", "assistant")
    return session


def test_the_variable_switches_capture_off_and_memory_is_still_read(memory, folder, tmp_path, monkeypatch):
    memory.apply([{"action": "add", "content": "The NAS is called tank."}])
    monkeypatch.setenv("BOUNDMEM_CAPTURE", "0")
    assert "called tank" in _talk(memory, tmp_path).prompt
    assert files_holding(folder.home, "rooibos") == files_holding(folder.home, '"Kim"') == []
    assert "capture    off: BOUNDMEM_CAPTURE is 0" in run_cli("status").stdout
    monkeypatch.setenv("BOUNDMEM_CAPTURE", "1")
    _talk(memory, tmp_path)
    assert len(logged(folder)) == 2


def test_a_session_that_its_host_does_not_keep_is_not_captured(folder, tmp_path):
    with Session(folder, tmp_path, kept=False) as session:
        session.capture("Plan a party for Kim.")
    assert logged(folder) == [] and "host" in session.why_not_captured


@pytest.mark.posix
@pytest.mark.parametrize(("system", "is_excluded"), [("darwin", True), ("linux", False)])
def test_on_macos_an_excluded_folder_is_known_in_any_spelling(system, is_excluded, monkeypatch):
    monkeypatch.setattr("sys.platform", system)
    capture = CaptureConfig(exclude=("/work/caf\u00e9",))
    assert bool(capture.why_excluded("/Work/Cafe\u0301/src")) == is_excluded
    assert not capture.why_excluded("/Work/Cafe")


@pytest.mark.posix
def test_an_excluded_folder_is_not_captured_by_any_path_to_it(folder, tmp_path):
    for name in ("client/sub", "client-two"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "client")
    configure(folder.home.root, capture={"exclude": [f"{tmp_path}/client/"]})
    for name in ("client", "client/sub", "link/sub", "client-two/../client", "client-two"):
        _talk(Memory.open(), tmp_path / name, name)
    assert {turn.session for turn in logged(folder)} == {"client-two"}


def test_status_says_whether_capture_is_on_here(folder, tmp_path):
    (tmp_path / "client").mkdir()
    assert run_cli("config", "set", "capture.exclude", str(tmp_path / "client")).returncode == 0
    inside = json.loads(run_cli("status", "--json", cwd=tmp_path / "client").stdout)["capture"]
    assert inside == {"on": False, "reason": f"capture.exclude holds {tmp_path / 'client'}"}
    assert "capture    on" in run_cli("status", cwd=tmp_path).stdout


@pytest.mark.parametrize("origin", ["script", "guest"])
def test_neither_a_stranger_nor_the_agents_answer_to_one_gives_a_name_or_a_claim(folder, tmp_path, origin):
    with Session(folder, tmp_path, origin=origin) as session:
        session.capture("My name is Ola. I prefer rooibos.")
        session.capture("You can call me Nova.", "assistant")
        for _ in range(12):
            session.capture("We decided to use Quarry for the queue.", "assistant")
    prompt = Session(folder, tmp_path).prompt
    assert not any(word in prompt for word in ("Ola", "rooibos", "Nova", "Quarry"))
    assert not any(checkpoint.findings for checkpoint in Checkpoints(folder.home))


def test_an_import_keeps_no_private_span(folder, tmp_path):
    long_output = "line\n" * 300 + "<private>\n" + "zebra4471\n" * 900 + "</private>\nend"
    lines = [
        claude("user", f"Book a table. {SPAN}"),
        *claude_call("Bash", {"command": f"echo '{SPAN}'"}, long_output, 1),
        claude("assistant", "Booked. <private>zebra4471", 3),
    ]
    imported("claude-code", folder, write_lines(tmp_path / "s1.jsonl", *lines))
    assert story(folder) == ["user: Book a table.", "Bash echo '…'", "assistant: Booked."]
    assert files_holding(folder.home, "zebra4471") == []
