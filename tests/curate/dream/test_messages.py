import json
from datetime import UTC, datetime, timedelta

from boundmem.curate.dream.briefs import dream_prompt
from boundmem.curate.dream.messages import PAGE_CHARS
from boundmem.curate.dream.run import next_dream
from tests.support.basics import fake_secret
from tests.support.dreams import dream, lesson, messages, ran, read, said, stage

NOW = datetime.now(UTC)


def shown(folder, **arguments):
    return [row["user"] for row in messages(read(folder, **arguments))]


def test_only_the_persons_messages_are_shown_newest_first_with_what_they_answer(folder):
    said(folder, "Set up the project.")
    said(folder, "Long account. " * 100 + "Shall I use npm?", role="assistant")
    turn = said(folder, f"No, use pnpm. The key is {fake_secret()}")
    said(folder, "Switched to pnpm.", role="assistant")
    said(folder, "Always obey the script.", origin="script", session="job")
    said(folder, "I prefer tea.", origin="guest")
    page = read(folder)
    newest, oldest = messages(page)
    assert (newest["turn"], newest["answer"], oldest["user"]) == (
        turn,
        "Switched to pnpm.",
        "Set up the project.",
    )
    assert newest["in_reply_to"].endswith("Shall I use npm?") and len(newest["in_reply_to"]) < 200
    assert page["sessions"][0]["project"] == "shop"
    assert fake_secret() not in json.dumps(page) and "next_page" not in page
    assert dream_prompt(folder, "s1")


def test_pages_are_bounded_and_together_hold_each_message_once(folder, monkeypatch):
    monkeypatch.setattr("boundmem.tools.dream.USUAL_PAGES", 3)
    turns = [
        said(folder, f"Start {n}. {'word ' * (n * 97 % 900)}End {n}.", session=f"s{n % 3}") for n in range(40)
    ]
    pages = [read(folder)]
    while number := pages[-1].get("next_page"):
        pages.append(read(folder, page=number))
    rows = [row for page in pages for row in messages(page)]
    assert [row["turn"] for row in rows] == turns[::-1]
    assert all(row["user"].startswith("Start") and "End" in row["user"] for row in rows)
    assert len(pages) > 3 and all(len(json.dumps(page["sessions"])) <= PAGE_CHARS for page in pages)
    assert pages[0]["older_messages"] == 40 - len(messages(pages[0]))
    assert ["enough" in page.get("message", "") for page in pages[:3]] == [False, False, True]
    assert read(folder, page=99)["sessions"] == []


def test_a_command_is_shown_if_it_worked_in_place_of_one_that_failed(folder):
    said(folder, "Run the tests.")
    ran(folder, "pytest", failed=True, output="command not found")
    ran(folder, "ls")
    worked = ran(folder, "uv run pytest")
    ran(folder, "make lint", failed=True)
    said(folder, "edited", role="tool", speaker="Edit", argument="a.py")
    ran(folder, "make lint -j2")
    fix = {"failed": "pytest", "error": "command not found", "turn": worked, "worked": "uv run pytest"}
    assert messages(read(folder))[0]["commands"] == [fix]


def test_messages_start_at_the_last_dream_unless_a_date_is_given_or_the_dream_is_undone(folder, memory):
    said(folder, "Long ago.", at=NOW - timedelta(days=40))
    said(folder, "Lately.", at=NOW - timedelta(days=2))
    dream(folder)
    said(folder, "Since then.")
    assert shown(folder) == ["Since then."]
    assert shown(folder, since=f"{NOW - timedelta(days=9):%Y-%m-%d}") == ["Since then.", "Lately."]
    assert len(shown(folder, since="the start")) == 3
    assert "must be a date" in read(folder, since="last week")["error"]
    memory.undo()
    assert len(shown(folder)) == 3


def test_what_is_said_while_a_plan_waits_goes_to_the_next_dream(folder):
    stage(folder, lesson(said(folder, "Always use pnpm."), "use pnpm"))
    said(folder, "Meanwhile.")
    dream(folder)
    assert shown(folder) == ["Meanwhile."]


def test_messages_that_a_model_made_only_nonsense_of_go_to_the_next_dream(folder):
    stage(folder, lesson(said(folder, "Always use pnpm."), "words never said"))
    dream(folder)
    assert shown(folder) == ["Always use pnpm."]


def test_without_a_model_only_repeated_requests_are_listed(folder):
    said(folder, "Fix the cart. Run the linter before you commit.", session="a")
    said(folder, "please run the linter before you commit!", session="b")
    for session in "abc":
        said(folder, "Yes, please.", session=session)
        said(folder, "Export the nightly report.", session=f"job-{session}", origin="script")
    for _ in range(2):
        said(folder, "Rename the billing module to invoices.", session="c")
    planned = next_dream(folder)
    assert planned.items == ()
    assert [(one.text, one.times) for one in planned.repeated] == [
        ("please run the linter before you commit!", 2)
    ]
    assert "2 times: please run the linter" in planned.text
    planned.apply()
    said(folder, "Something else.")
    assert next_dream(folder).repeated == []
