"""A home in which every feature that keeps users' text has been used. A new feature belongs here."""

from boundmem import Memory
from boundmem.places import agent_dir
from tests.support.basics import configure, run_cli


def use_everything(home, scratch, word):
    """Puts the word in every place. "Wombat" is put beside it."""
    configure(home.root, directory=scratch / "vault", userCharLimit=80)
    (agent_dir() / "SYSTEM.md").write_text("You are careful.\n")
    (project := scratch / f"{word}-app").mkdir()
    memory = Memory.open(home.root)
    for text in (
        "Wombat stays.",
        f'Says "{word}",\ntwice.',
        f"{word} goes.",
        f"Old {word}.",
        f"Always pet {word}.",
    ):
        memory.apply([{"action": "add", "content": text}])
    memory.apply([{"action": "remove", "old_text": "goes"}, {"action": "archive", "old_text": "Old"}])
    with memory.session(cwd=project) as session:
        _succeeds(session, "dream", action="read")
        _succeeds(session, "dream", **_promotion("Always pet"))
        _run("dream", "run", "--yes")
        assert word in (agent_dir() / "SYSTEM.md").read_text()
        assert not session.call("memory", {"action": "add", "target": "user", "content": f"{word} " * 20})[
            "success"
        ]
        for kind, name in (
            ("project", "pets"),
            ("topic", "animals"),
            ("skill", "feed"),
            ("daily", ""),
            ("scratchpad", ""),
        ):
            _succeeds(session, "memory_note", action="add", type=kind, name=name, content=f"Feed the {word}.")
        _succeeds(session, "memory_note", action="add", type="topic", name=f"zoo/{word}", content="Is small.")
        session.capture(f"My name is {word}.")
        session.capture(f"Where does the {word.upper()} live?")
        session.capture("The wombat digs.", role="assistant")
    memory.observe("regime", "SOL", word)
    with memory.session(cwd=scratch) as session:
        session.capture(f"We decided to use {word} for the queue.")
        session.capture("I prefer wombats for digging.")
    with memory.session(cwd=project) as session:
        session.context(f"Tell me of the {word}")
        _succeeds(session, "dream", action="read")
        _succeeds(session, "dream", **_promotion("twice"))
        session.compact()
    (scratch / "vault" / "MEMORY (1).md").write_bytes(f"Café {word}.\r\n".encode("utf-16"))
    (home.backups / ".history.jsonl.0.boundmem-tmp").write_text(word)
    assert memory.search(word)
    return memory


def _promotion(entry):
    return {"action": "stage", "operations": [{"action": "promote", "entries": [entry], "reason": "lasting"}]}


def _succeeds(session, tool, **arguments):
    result = session.call(tool, arguments)
    assert result["success"], result


def _run(*arguments):
    result = run_cli(*arguments)
    assert result.returncode == 0, result.stderr
