"""What tests of dreams share: filling the stores, the prompt file, staging as a model would."""

from boundmem.curate.dream.replica import system_file
from boundmem.curate.dream.run import next_dream
from boundmem.folder.batches import apply_batch
from boundmem.folder.folder import Folder
from boundmem.logs.turns import TurnLog
from boundmem.session import Session
from boundmem.store.edits import Operation
from tests.support.basics import configure

OWN_TEXT = "You are a careful assistant.\n"
RULE = "Never push on Fridays."
OTHER_RULE = "Always sign commits."


def add(folder, *texts, target="memory"):
    apply_batch(folder, "test", [Operation("add", target, text) for text in texts])


def texts(folder, store="memory"):
    return [entry.text for entry in folder.read_stores()[store].entries]


def archived(folder):
    return "".join(map(folder.read_text, folder.names("archive")))


def configured(folder, **settings):
    return Folder.open(configure(folder.home.root, **settings))


def write_system(content=OWN_TEXT):
    path = system_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def dream(folder, *entries):
    """Add the entries, then make a plan and apply all of it."""
    if entries:
        add(folder, *entries)
    return next_dream(folder).apply("test")


def stage(folder, *operations, session="s1"):
    return Session(folder, id=session).call("dream", {"action": "stage", "operations": list(operations)})


def covered_bytes(folder):
    """Every file that a dream may change. Removals are recorded in devices/, and stay recorded."""
    home = folder.home.root
    paths = [*folder.directory.rglob("*"), *system_file().parent.glob("*"), *home.glob("*.json")]
    return {path: path.read_bytes() for path in paths if path.is_file() and path.parent.name != "devices"}


def said(folder, text, session="past", project="shop-00000000", **details):
    """Capture a turn, the person's unless `role` or `origin` says otherwise, and return its id."""
    return (
        TurnLog(folder.home, folder.config.capture)
        .capture(text, session=session, project=project, **details)
        .id
    )


def ran(folder, command, failed=False, output="done"):
    return said(folder, output, role="tool", speaker="Bash", argument=command, failed=failed)


def lesson(turn, quote, content="Uses pnpm.", action="add", **fields):
    return {"action": action, "content": content, "evidence": [{"turn": turn, "quote": quote}], **fields}


def read(folder, **arguments):
    return Session(folder, id="s1").call("dream", {"action": "read", **arguments})


def messages(page):
    return [row for run in page["sessions"] for row in run["messages"]]
