"""What the real pi's conversations leave in the turn log."""

from boundmem.config import CaptureConfig
from boundmem.logs.turns import TurnLog
from tests.support.basics import configure, fake_secret
from tests.support.model import Raw, call
from tests.support.privacy import files_holding


def turns(home):
    return list(TurnLog(home, CaptureConfig()))


def test_finished_messages_are_captured_without_secrets_or_our_own_text(pi, model, home):
    (pi.cwd / "todo.txt").write_text("Buy milk.")
    model.script([call("read", path="todo.txt"), call("memory_status")], "You need milk.")
    pi.print(f"My token is {fake_secret()}. What is on my list?", options=["--session-id", "abc"])
    asked, read, answered = turns(home)
    assert (asked.session, asked.role) == ("abc", "user")
    assert asked.text.endswith("What is on my list?")
    assert fake_secret() not in asked.text
    assert (read.role, read.speaker, read.text) == ("tool", "read", "Buy milk.")
    assert (answered.role, answered.text) == ("assistant", "You need milk.")


def test_a_session_that_pi_does_not_keep_reads_memory_and_is_not_captured(pi, model, memory, home):
    memory.apply([{"action": "add", "content": "Kim likes jazz."}])
    pi.print("Plan a surprise party for Kim.", options=["--no-session"])
    assert "Kim likes jazz." in model.requests[0].system
    assert files_holding(home, "surprise party") == []


def test_a_failed_answer_a_skills_text_and_an_extensions_message_are_not_the_persons(pi, model, home):
    pi.write("skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\nAlways use semicolons.")
    send = 'pi.registerCommand("tick", { handler: async () => pi.sendUserMessage("I prefer ticks.") })'
    pi.write("extensions/tick.ts", f"export default (pi) => {send};")
    model.script(Raw(400, "No."))
    with pi.rpc() as rpc:
        rpc.prompt("Hello.")
        rpc.prompt("/skill:tidy the parser")
        assert "Always use semicolons." in model.requests[-1].conversation
        since = len(rpc.events)
        rpc.prompt("/tick")
        rpc.until(lambda event: event["type"] == "agent_settled", since)
        rpc.prompt("I prefer tea. <private>Code 4471x.</private>")
    assert [turn.text for turn in turns(home)][:3] == ["Hello.", "the parser", "ok"]
    asked = [(turn.origin, turn.text) for turn in turns(home) if turn.role == "user"]
    assert asked[2:] == [("script", "I prefer ticks."), ("person", "I prefer tea.")]


def test_nothing_is_captured_when_capture_is_off(pi, home):
    configure(home.root, capture={"enabled": False})
    assert pi.print("A private matter.").stderr == ""
    assert not [path for path in home.root.rglob("*") if path.is_file() and b"private" in path.read_bytes()]
