from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from boundmem.errors import RefusedError
from boundmem.recall.index.tables import with_index
from boundmem.recall.search import search
from tests.support.recall import found, say

MAY = datetime(2025, 5, 8, 12, tzinfo=UTC)


def each_alone(memory, *texts, **details):
    for text in texts:
        say(memory, text, **details)


def test_a_hit_says_who_said_it_and_when(memory):
    say(memory, "I moved to Lisbon", session="abc", speaker="Ana", at=MAY, ref="D1:3")
    [hit] = memory.search("where does Ana live?")
    assert (hit.text, hit.ref, hit.speaker, hit.at) == ("I moved to Lisbon", "D1:3", "Ana", MAY)
    assert (hit.kind, hit.role, hit.session, hit.id) == ("turn", "user", "abc", None)


def test_nothing_is_found_in_an_empty_home_or_for_an_unknown_word(memory):
    assert found(memory, "anything") == []
    say(memory, "I moved to Lisbon")
    assert found(memory, "zebra") == found(memory, "") == found(memory, " ?! ") == []


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("deploying", "We deployed it", "We planned it"),
        ("what did we buy?", "We bought a kayak", "We sold a kayak"),
        ("cafe", "Meet at the café", "Meet at the bar"),
        ("café", "Meet at the cafe\u0301", "Meet at the bar"),
        ("数据库", "我们的数据库在上海", "数学考试有证据"),
        ("東京", "来週東京に行きます", "京都の東の方です"),
        ("猫", "我家的猫很可爱", "我家的狗很可爱"),
        ("데이터베이스", "데이터베이스는 서울에 있다", "서버는 부산에 있다"),
        ("กาแฟ", "ฉันชอบกาแฟมาก", "ฉันชอบชามาก"),
        ("किताब", "यह किताब अच्छी है", "यह कुत्ता अच्छा है"),
        ("МОСКВА", "Это Москва", "Это Рига"),
        ("src/auth/login.py", "Edit src/auth/login.py", "Edit src/login/auth.py"),
        ("login.py", "Edit src/auth/login.py", "Edit py files for login"),
        ("max_retry_count", "Set max_retry_count", "Count the retry max"),
        ("user profile", "Call getUserProfile", "Call getOrder"),
        ("getUserProfile", "Call get_user_profile", "Call get_order"),
        ("v1.2.3", "Pinned to v1.2.3", "Pinned to v1.3.2"),
        ("#deploy", "Noted under #deploy", "We deploy at noon"),
        ("[[Release plan]]", "See [[Release plan|here]]", "The release plan is late"),
        ("what is due on March 12?", "Taxes are due March 12", "Rent is due March 21"),
        ("what time is standup?", "Standup is at 9:30", "I missed standup today"),
        ("how long is the timeout?", "The timeout is 30 seconds", "The timeout fired again"),
        ("C++", "I write C++ daily", "I write C daily"),
        ("C#", "I write C# daily", "I write C daily"),
        ("the who", "I saw The Who", "I saw Queen"),
    ],
)
def test_the_text_that_was_meant_ranks_first(memory, query, wanted, other):
    each_alone(memory, wanted, other)
    assert found(memory, query)[0] == wanted


@pytest.mark.parametrize(
    "query", ['"lisbon', "lisbon AND", "NOT lisbon", "told:lisbon", "(lisbon*", "^lisbon\0"]
)
def test_search_syntax_is_plain_text(memory, query):
    say(memory, "I moved to Lisbon")
    assert found(memory, query) == ["I moved to Lisbon"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.text(st.characters() | st.sampled_from(" \"'*:#[]-_.?1ſİ\ud800")))
def test_no_text_is_an_error_or_costs_the_index(memory, home, text):
    def generation():
        return with_index(home, lambda index: index.state("generation"))

    before = generation()
    say(memory, text)
    assert len(memory.search(text)) <= 5
    memory.session().context(text)
    assert generation() == before


def test_a_reply_is_found_by_the_words_of_its_question(memory):
    session = say(memory, "Which region is the cluster in?", role="assistant")
    session.capture("412 lines of output", role="tool")
    session.capture("It runs in Frankfurt, and has since we opened the office there.")
    assert found(memory, "cluster region")[0].startswith("It runs in Frankfurt")


def test_words_spread_over_short_messages_beat_one_word_alone(memory):
    say(memory, "about the wedding", "we finally picked", "the venue is a barn")
    say(memory, "the venue is a hall")
    hits = found(memory, "wedding venue")
    assert hits.index("the venue is a barn") < hits.index("the venue is a hall")


def test_a_short_match_ranks_above_a_long_bystander_and_empty_remarks_are_left_out(memory):
    session = say(memory, "Use tabs.")
    session.capture("Noted.", role="assistant")
    session.capture("I also went through my long list of Python files today, and all is well with them.")
    hits = found(memory, "tabs")
    assert hits[0] == "Use tabs."
    assert "Noted." not in hits


def test_a_named_speaker_ranks_above_one_who_only_addresses_them(memory):
    session = say(memory, "My dog is called Rex", speaker="Ana")
    session.capture("Ana, my dog is called Fido", speaker="Ben")
    assert found(memory, "What is Ana's dog called?")[0] == "My dog is called Rex"
    assert found(memory, "What is Ben's dog called?")[0] == "Ana, my dog is called Fido"


def test_talk_about_a_speaker_is_found_by_their_name(memory):
    say(memory, "Good morning", speaker="Ana")
    memory.apply(
        [{"action": "add", "content": text} for text in ("Ana lives in Porto.", "Ben lives in Oslo.")]
    )
    assert found(memory, "where does Ana live?")[0] == "Ana lives in Porto."


def test_i_means_the_user_and_you_the_assistant(memory):
    say(memory, "The better cache is Redis", role="user")
    say(memory, "The better cache is Valkey", role="assistant")
    assert "Redis" in found(memory, "which cache did I prefer?")[0]
    assert "Valkey" in found(memory, "which cache did you prefer?")[0]


def test_a_date_picks_the_turn_from_then(memory):
    now = datetime.now().astimezone()
    for dish, at in {
        "soup": MAY,
        "pasta": now - timedelta(7),
        "rice": now - timedelta(1),
        "fish": now,
    }.items():
        say(memory, f"I cooked {dish}", at=at)
    for when, dish in {"on 8 May 2025": "soup", "last week": "pasta", "yesterday": "rice"}.items():
        # Early in a week, yesterday is in the last one too.
        assert f"I cooked {dish}" in found(memory, f"what did I cook {when}?", limit=1 + (dish == "pasta"))
    assert found(memory, "what did we talk about yesterday?")[0] == "I cooked rice"


def test_a_long_turn_is_one_hit_with_all_of_its_text(memory):
    text = "A needle first. " + "Some hay is here. " * 300 + "The golden needle is last."
    say(memory, text)
    [hit] = memory.search("golden needle")
    assert hit.text == text
    assert hit.passage.endswith("The golden needle is last.") and len(hit.passage) < 1000


def test_copies_make_room_but_a_differing_value_is_no_copy(memory):
    each_alone(
        memory,
        "The build takes 5 minutes",
        *["The build takes 9 minutes", "Ok, the build takes 9 minutes"] * 3,
    )
    assert {text[-9] for text in found(memory, "build minutes", limit=2)} == {"5", "9"}


def test_what_was_said_ranks_above_a_tools_output(memory):
    session = say(memory, "The login timeout is too short for people on slow networks")
    session.capture("grep says the login timeout is set in settings for slow networks", role="tool")
    assert [hit.role for hit in memory.search("login timeout")] == ["user", "tool"]


def test_a_rare_word_is_found_among_thousands_of_common_ones(memory):
    say(memory, "The server runs on port 7070 in Reykjavik")
    say(memory, *(f"The server runs job {number}" for number in range(2500)))
    assert "7070" in found(memory, "which server runs in Reykjavik?")[0]


def test_a_huge_query_is_read_at_its_ends(memory):
    say(memory, "I moved to Lisbon")
    assert found(memory, "".join(f"word{n} " for n in range(200_000)) + "Lisbon") == ["I moved to Lisbon"]


def test_related_turns_share_an_entity_or_finish_the_exchange(memory, folder):
    say(memory, "Who wrote the importer?", "The importer was built by Priya Nair.")
    each_alone(
        memory, "Last I heard, Priya Nair is at Halvorsen.", "We sell shoes to Halvorsen.", "I like Oslo."
    )
    results = search(folder, "built", limit=1, related=5)
    assert [hit.text for hit in results.related] == [
        "Who wrote the importer?",
        "Last I heard, Priya Nair is at Halvorsen.",
        "We sell shoes to Halvorsen.",
    ]


@pytest.mark.parametrize(
    "arguments", [(None,), (b"x",), ("x", 0), ("x", 1001), ("x", True), ("x", "5"), ("x", 5, "fuzzy")]
)
def test_bad_arguments_are_refused(memory, arguments):
    with pytest.raises(RefusedError):
        memory.search(*arguments)


@pytest.mark.parametrize(("asker", "follower"), [(None, None), ("Ana", "Ana"), ("Ana", "Ben")])
def test_only_another_speakers_next_turn_answers_a_question(memory, asker, follower):
    question, following = "why did the sync lose my push setting?", "one more thing about pelicans"
    say(memory, question, session="s", speaker=asker)
    say(memory, following, session="s", speaker=follower)
    assert found(memory, "push setting")[0] == (question if asker == follower else following)
