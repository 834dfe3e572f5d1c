"""The main job, and what only Windows does to it. On Linux, test_wine.py runs these."""

import json
import subprocess
import sys

import pytest

from boundmem.disk.background import on_path
from boundmem.logs.turns import TurnLog
from tests.support.basics import run_cli
from tests.support.hooks import HookHost
from tests.support.mcp_client import connected
from tests.support.pi_sessions import message, write_session

pytestmark = pytest.mark.windows

BOUNDMEM = [sys.executable, "-P", "-m", "boundmem"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
FACT = "Drinks crème de thé, 緑茶."
WRITER = """
import sys
from boundmem import Memory
memory = Memory.open()
print(flush=True)
sys.stdin.read()
for number in range(8):
    memory.apply([{"action": "add", "content": f"Writer {sys.argv[1]} wrote {number}."}])
    memory.snapshot()
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (path := tmp_path / "Zoë’s shop").mkdir()
    monkeypatch.chdir(path)
    return path


def succeeds(*arguments):
    done = run_cli(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def texts(memory):
    return [entry.text for entry in memory.entries("memory")]


def test_what_the_mcp_server_saves_is_in_a_hooks_snapshot_until_it_is_undone(project, memory):
    succeeds("install", "claude-code")
    host = HookHost("claude-code", project)
    with connected(host.server, project) as client:
        assert client.call("memory", action="add", content=FACT)["success"]
    assert host.start().context.count(FACT) == 1
    assert FACT in succeeds("undo")
    assert texts(memory) == []


def test_the_bridge_keeps_the_turns_of_a_host_that_has_gone(project, folder):
    start = {"op": "start", "v": 1, "host": "test", "session": "one", "cwd": str(project)}
    said = [{"op": "capture", "role": "user", "text": text} for text in (FACT, "Goodbye")]
    with subprocess.Popen([*BOUNDMEM, "bridge"], **PIPES) as bridge:
        bridge.stdin.write(json.dumps(start).encode() + b"\n")
        bridge.stdin.flush()
        assert json.loads(bridge.stdout.readline())["result"]["session"] == "one"
        bridge.stdout.close()
        bridge.stdin.write("".join(json.dumps(request) + "\r\n" for request in said).encode())
        bridge.stdin.close()
        assert bridge.stderr.read() == b""
    assert [turn.text for turn in TurnLog(folder.home, folder.config.capture)] == [FACT, "Goodbye"]


def test_a_command_whose_reader_has_gone_ends_quietly(memory):
    memory.apply([{"action": "add", "content": FACT}])
    with subprocess.Popen([*BOUNDMEM, "list"], **PIPES) as listing:
        listing.stdout.close()
        assert (listing.stderr.read(), listing.wait()) == (b"", 0)


def test_racing_writers_lose_nothing(memory):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name], **PIPES) for name in "ABC"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [(writer.stderr.read(), writer.wait()) for writer in writers] == [(b"", 0)] * 3
    assert len(set(texts(memory))) == 24


def test_an_imported_session_is_found(project):
    write_session("s1", message("user", f"The spare key is at the café. {FACT}"), cwd=project)
    succeeds("import", "pi-sessions", "--yes")
    assert FACT in succeeds("search", "spare key café")


def test_a_store_that_a_program_holds_is_named_and_stays_whole(memory, folder):
    memory.apply([{"action": "add", "content": FACT}])
    with (folder.directory / "MEMORY.md").open():
        refused = run_cli("add", "Likes jam.")
    assert (refused.returncode, "holds the file open" in refused.stderr) == (1, True)
    memory.apply([{"action": "add", "content": "Likes honey."}])
    assert texts(memory) == [FACT, "Likes honey."]


def test_a_note_has_one_history_in_any_letter_case(memory, project, folder):
    with memory.session(project) as session:
        for action, name in (("add", "deploy"), ("append", "DEPLOY")):
            assert session.call("memory_note", {"action": action, "name": name, "content": name})["success"]
    assert [path.name for path in folder.directory.glob("projects/*/*")] == ["deploy.md"]
    assert "DEPLOY.md" not in folder.home.history_file.read_text(encoding="utf-8")


def test_the_null_device_is_not_taken_for_a_terminal(memory):
    memory.apply([{"action": "add", "content": FACT}])
    done = subprocess.run([*BOUNDMEM, "forget", FACT], stdin=subprocess.DEVNULL, capture_output=True)
    assert (done.returncode, b"--yes" in done.stderr) == (1, True)


def test_an_editor_may_be_a_script_or_a_quoted_path(project, monkeypatch):
    from boundmem.tui.editor import editor_command

    (script := project / "code.cmd").write_text("")
    monkeypatch.setenv("PATH", str(project))
    for line in ("code --wait", f'"{script}" --wait'):
        program, *arguments = editor_command(line)
        assert (script.samefile(program), arguments) == (True, ["--wait"])


def test_a_program_in_the_project_is_not_taken_for_one_on_the_path(project, tmp_path, monkeypatch):
    for folder in (project, tmp_path):
        (folder / "git.cmd").write_text("")
    monkeypatch.setenv("PATH", f".;{tmp_path}")
    assert on_path("git") == str(tmp_path / "git.cmd")


def test_another_invalid_argument_is_not_taken_for_a_closed_pipe():
    # Windows has no local time before 1970, and says so with the errno of a closed pipe.
    script = "import boundmem.cli as c, time; c._dispatch = lambda _: time.localtime(-1e9); exit(c.main())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, b"Could not finish" in done.stderr) == (1, True)
