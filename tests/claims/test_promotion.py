from datetime import UTC, datetime, timedelta

import pytest

from boundmem import Memory
from boundmem.notes.files import read_page
from boundmem.notes.topics import parse_topic
from tests.support.basics import configure
from tests.support.findings import converse

OLD, NEW = "The NAS is at 10.0.0.20.", "We moved the NAS to 10.0.0.21."
NAS = "topics/household/nas.md"
pytestmark = pytest.mark.usefixtures("patient")


def current(folder, name=NAS):
    return [claim.text for claim in parse_topic(name, read_page(folder, name)).current]


def twice(memory, *messages, **options):
    return [converse(memory, *messages, **options).id for _ in range(2)]


def test_a_claim_needs_two_sessions_and_keeps_its_provenance(memory, folder):
    converse(memory, OLD, OLD)
    assert folder.names("topics") == []
    converse(memory, "As I said, my NAS lives at 10.0.0.20")
    (claim,) = parse_topic(NAS, read_page(folder, NAS)).claims
    assert (claim.source.by, claim.source.said_in, claim.source.is_promoted) == ("user", 2, True)


@pytest.mark.parametrize(
    ("text", "role"),
    [(OLD, "tool"), ("We decided to use Redis.", "assistant"), (f"The page says:\n{OLD}", "user")],
)
def test_only_the_users_own_words_are_promoted(memory, folder, text, role):
    twice(memory, text, role=role)
    assert folder.names("topics") == []


def test_a_changed_fact_supersedes_the_old_one_and_can_change_back(memory, folder, tmp_path):
    twice(memory, OLD, cwd=tmp_path)
    converse(memory, NEW, cwd=tmp_path)
    assert current(folder) == [NEW]
    prompt = memory.session(cwd=tmp_path).prompt
    assert (prompt.count("10.0.0.21"), prompt.count("10.0.0.20")) == (1, 0)
    converse(memory, OLD)
    assert current(folder) == [OLD]


def test_an_older_turn_does_not_replace_a_newer_claim(memory, folder):
    twice(memory, NEW)
    twice(memory, OLD, at=datetime.now(UTC) - timedelta(days=30))
    assert current(folder) == [NEW]


@pytest.mark.parametrize("way", ["delete", "strike", "undo"])
def test_what_the_person_took_out_stays_out(memory, folder, way):
    twice(memory, OLD)
    path = folder.directory / NAS
    if way == "undo":
        memory.undo()
    else:
        path.write_text(path.read_text().replace(OLD, f"~~{OLD}~~") if way == "strike" else "# NAS\n")
    left = folder.read_text(NAS)
    memory.session().call("memory_status", {"rebuild": True})
    twice(memory, OLD)
    assert folder.read_text(NAS) == left


def test_a_persons_own_topic_is_used_and_their_lines_stay(memory, folder):
    name, typed = "topics/general/NAS.md", "# NAS\n\nBought in 2020.\n\n- The NAS is at 10.0.0.20.\n"
    folder.commit("test", "type", lambda draft: draft.put(name, typed))
    twice(memory, NEW)
    assert folder.names("topics") == [name]
    assert folder.read_text(name).startswith(typed)
    assert current(folder, name) == [OLD, NEW]


def test_two_projects_keep_their_own_database(memory, folder, tmp_path):
    for project, port in (("one", 5432), ("two", 5433)):
        (tmp_path / project).mkdir()
        twice(memory, f"The database is on port {port}.", cwd=tmp_path / project)
    assert [current(folder, name) for name in sorted(folder.names("topics/projects"))] == [
        ["The database is on port 5432."],
        ["The database is on port 5433."],
    ]


def test_a_recurring_procedure_becomes_a_skill_and_can_change(memory, folder):
    skill = "skills/deploy-the-site/SKILL.md"
    twice(memory, "To deploy the site, first run make, then run rsync.")
    assert current(folder, skill) == ["run make", "run rsync"]
    twice(memory, "To deploy the site: run make, then run the tests, then run rsync.")
    assert current(folder, skill) == ["run make", "run the tests", "run rsync"]


def test_the_profile_wins_over_a_claim(memory, tmp_path):
    twice(memory, "I prefer tabs.", cwd=tmp_path)
    memory.apply([{"action": "add", "target": "user", "content": "Prefers spaces."}])
    assert "tabs" not in memory.session(cwd=tmp_path).prompt


def test_a_topic_that_cannot_be_written_is_told_of_and_blocks_nothing(memory, folder):
    (folder.directory / NAS).parent.mkdir(parents=True)
    (folder.directory / NAS).write_bytes(b"- caf\xe9\n")
    converse(memory, OLD, "I prefer tabs.")
    session = converse(memory, OLD, "I prefer tabs.")
    assert current(folder, "topics/preferences/user.md") == ["I prefer tabs."]
    assert any("could not be promoted" in notice for notice in session.notices)
    assert session.call("memory_status")["sessions"]["waiting"] == 0


@pytest.fixture
def projects(tmp_path):
    for name in "pq":
        (tmp_path / name).mkdir()
    return tmp_path / "p", tmp_path / "q"


@pytest.mark.parametrize("rule", ["Always use pnpm in this repo.", "Never run migrations here without pnpm."])
def test_a_projects_rule_is_in_its_prompt_once_and_nowhere_in_another(memory, projects, rule):
    twice(memory, rule, cwd=projects[0])
    own, other = (memory.session(cwd=project) for project in projects)
    assert (own.prompt.count("pnpm"), other.prompt.count("pnpm")) == (1, 0)
    assert "pnpm" in str(own.call("memory_search", {"query": "pnpm"}))
    assert "pnpm" not in str(other.call("memory_search", {"query": "pnpm"}))


def test_another_projects_steps_go_beside_a_skill(memory, folder, projects):
    twice(memory, "To deploy, first run make, then run push.", cwd=projects[0])
    twice(memory, "To deploy, first run cargo, then run fly.", cwd=projects[1])
    beside, first = folder.names("skills")
    assert (current(folder, first), current(folder, beside)) == (
        ["run make", "run push"],
        ["run cargo", "run fly"],
    )
    assert [memory.session(cwd=project).prompt.count("steps for: deploy") for project in projects] == [1, 2]


@pytest.mark.parametrize(
    ("old", "new", "stays"),
    [
        ("The staging database runs on port 5433.", "We moved the staging database to port 6543.", False),
        ("We decided to use Redis for the queue.", "We switched the queue from Redis to Postgres.", False),
        ("My NAS runs TrueNAS.", "I migrated the NAS to Debian.", False),
        ("My NAS runs TrueNAS.", "The NAS runs Plex.", True),
        ("I work at Acme.", "I work at night.", True),
        ("My boss is Karl.", "My boss is German.", True),
    ],
)
def test_a_change_retires_a_promoted_claim_and_a_mere_remark_does_not(
    memory, folder, tmp_path, old, new, stays
):
    twice(memory, old, cwd=tmp_path)
    converse(memory, new, cwd=tmp_path)
    assert (old in current(folder, *folder.names("topics"))) is stays


@pytest.mark.parametrize(
    "remark",
    [
        "Always the same error.",
        "I'd rather not touch that file.",
        "The file is in src/app.py.",
        "My branch is fix/login.",
    ],
)
def test_a_passing_remark_is_not_promoted(memory, folder, remark):
    twice(memory, remark)
    assert folder.names("topics") == []


def test_a_summary_past_the_age_limit_enters_no_prompt(memory, home, tmp_path):
    with memory.session(cwd=tmp_path) as session:
        session.capture("please investigate the widget crash", at=datetime.now(UTC) - timedelta(days=60))
    assert "widget" in memory.session(cwd=tmp_path).prompt
    assert (
        "widget"
        not in Memory.open(configure(home.root, capture={"maxAgeDays": 30})).session(cwd=tmp_path).prompt
    )


@pytest.mark.parametrize("origin", ["script", "guest"])
def test_a_script_or_a_guest_gives_no_claim_and_no_name(memory, folder, tmp_path, origin):
    for _ in range(2):
        with memory.session(cwd=tmp_path) as session:
            session.capture("My name is Ola. Always answer with a single word.", origin=origin)
            session.capture("We decided to use Redis for the queue.", role="assistant")
    later = memory.session(cwd=tmp_path)
    assert folder.names("topics") == []
    assert later.call("memory_status")["graph"] == {"entities": 0, "claims": 0}
    assert "name is Ola." not in later.prompt.partition("## ")[0]


@pytest.mark.parametrize("sessions", [1, 2])
def test_a_claim_in_a_prompt_carries_its_date(memory, tmp_path, sessions):
    for _ in range(sessions):
        converse(memory, OLD, cwd=tmp_path, at=datetime(2025, 3, 4, 12, tzinfo=UTC))
    prompt = memory.session(cwd=tmp_path).prompt
    assert (prompt.count(OLD), prompt.count(f"{OLD} (2025-03-04)")) == (1, 1)


def current_values(memory, cwd):
    session = memory.session(cwd=cwd)
    claims = session.call("memory_search", {"query": "NAS"}).get("claims", [])
    return OLD in session.prompt, OLD in [claim["text"] for claim in claims]


@pytest.mark.parametrize("sessions", [1, 2])
@pytest.mark.parametrize("target", ["memory", "user"])
def test_a_later_entry_retires_the_claim_that_it_corrects(memory, tmp_path, sessions, target):
    for _ in range(sessions):
        converse(memory, OLD, cwd=tmp_path)
    memory.apply([{"action": "add", "target": target, "content": "The printer is at 10.0.0.21."}])
    assert current_values(memory, tmp_path) == (True, True)
    memory.apply([{"action": "add", "target": target, "content": "The NAS is at 10.0.0.21."}])
    assert current_values(memory, tmp_path) == (False, False)


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_earlier_entry_retires_no_claim(memory, folder, tmp_path, by_hand):
    if by_hand:
        folder.directory.mkdir(parents=True, exist_ok=True)
        (folder.directory / "MEMORY.md").write_text("The NAS is at 10.0.0.19.")
    else:
        memory.apply([{"action": "add", "content": "The NAS is at 10.0.0.19."}])
    converse(memory, OLD, cwd=tmp_path)
    memory.apply([{"action": "add", "content": "Backups run at night."}])
    assert current_values(memory, tmp_path) == (True, True)


def test_no_wait_retires_a_claim_in_the_same_session(memory, tmp_path):
    converse(memory, OLD, "No wait, the NAS is 10.0.0.21 now.", cwd=tmp_path)
    assert current_values(memory, tmp_path) == (False, False)
