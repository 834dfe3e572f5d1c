import pytest
from hypothesis import given
from hypothesis import strategies as st

from boundmem.language.names import is_name, stated_names

USER_NAMES = {
    "My name is Ana.": "Ana",
    "my name is ana": "Ana",
    "MY NAME IS ANA": "ANA",
    "Hi, I'm Ana and I work on billing.": "Ana",
    "Hey there! I’m José García, nice to meet you": "José García",
    "Hello I am Priya from the platform team": "Priya",
    "I'm Mohammed.": "Mohammed",
    "I'm Sam by the way": "Sam",
    "I'm Dr. Okafor, a surgeon.": "Dr. Okafor",
    "My name's Jean-Luc O'Neill": "Jean-Luc O'Neill",
    "My name is Ludwig van Dijk.": "Ludwig van Dijk",
    "Hello, this is Maria.": "Maria",
    "Hi, it's Maria.": "Maria",
    "Hey, Maria here": "Maria",
    "My name is Maria I live in Porto": "Maria",
    "My name is Long": "Long",
    "Before we start: my name is Kim.": "Kim",
    "I have two things: fix the build. Also my name is Kim.": "Kim",
    "As I said, my name is Kim": "Kim",
    "Call me Ishmael.": "Ishmael",
    'You can call me "Sam".': "Sam",
    "please call me **Kit** from now on": "Kit",
    "just call me sam": "Sam",
    "Could you call me Alex?": "Alex",
    "I'd prefer you call me Jo": "Jo",
    "I prefer to be called Liz.": "Liz",
    "I go by Max these days": "Max",
    "Actually, I go by Max.": "Max",
    "My name is Robert, but everyone calls me Bob.": "Bob",
    "My name is Robert but you can call me Bob": "Bob",
    "Don't call me Bob, call me Rob.": "Rob",
    "My name is not Bob, it's Rob.": "Rob",
    "My name is Rob, not Bob.": "Rob",
    "Correction: my name is Anna.": "Anna",
    "Fix the failing test.\nBy the way, my name is Li Wei.": "Li Wei",
    "Remember that my name is Ana": "Ana",
    "Hi, this is Tom here.": "Tom",
    "Refer to me as Captain.": "Captain",
    "I changed my name to Noor": "Noor",
    "Hola, me llamo Inés.": "Inés",
    "Меня зовут Ольга": "Ольга",
    "My name is प्रिया": "प्रिया",
    "My name is Claude.": "Claude",
    "My name is Will 🙂": "Will",
    "I'm Ana, can you fix the build?": "Ana",
}
AGENT_NAMES = {
    "Your name is Jarvis.": "Jarvis",
    "your name is now Friday": "Friday",
    "I'll call you Nova from now on.": "Nova",
    "I'm going to call you HAL": "HAL",
    "Let's call you Byte.": "Byte",
    "Can I call you Ada?": "Ada",
    "From now on, you are Echo.": "Echo",
    "From now on you're Echo": "Echo",
    "You're Echo now.": "Echo",
    "I name you R2-D2": "R2-D2",
    "I think I'll call you Atlas": "Atlas",
    "You are Atlas, my coding assistant.": "Atlas",
    "You shall be known as Atlas": "Atlas",
    "Call yourself Sage.": "Sage",
}
NO_NAMES = [
    "I'm tired", "I'm Tired.", "I'M DONE", "I'm Portuguese.", "I am Irish-American", "I'm Ana's brother.",
    "I'm OK", "I'm Working On It", "I'm using Python", "I'm in Lisbon", "I'm Senior Engineer at Acme",
    "I'm Linux user", "I'm not Bob", "hi, i'm stuck", "I'm Confused", "I am Vegan", "I'm 34",
    "Call me back", "call me later", "Call me when the build is done", "call me tomorrow at 5",
    "Call me crazy, but this works", "call me fussy, but I want tabs", "Call me old-fashioned",
    "Call me Monday", "Call me a taxi", "Don't call me Bob", "Never call me Bob.", "Stop calling me Bob",
    "Why did you call me Bob?", "They used to call me Bob", "call me Pi", "I'll call you later",
    "I'll call you Friday", "I'll call you back", "My name is on the list", "my name is misspelled",
    "My name is not important", "My name is wrong in the README", "Is my name Bob?", "My name is Bob?",
    "What's your name?", "Your name is weird", "You are wrong now", "You're Right", "My dog's name is Rex",
    "The file name is Main", "Her name is Ana", 'He said "my name is Bob".', "He said, my name is Bob",
    "The test expects 'Hello, my name is Bob'", "She wrote: Hi. My name is Eve.",
    "“Call me Ishmael” opens it",
    '"Call me Ishmael."', "> My name is Bob\nWho sent this?", "```\nMy name is Bob\n```", "print(`I'm Bob`)",
    "Translate to French. My name is Bob.", "Here is the email:\n\nHi, I'm Bob.",
    "If my name is Bob, greet me",
    "Pretend you are a pirate. Your name is Flint.", "<file>\nMy name is Bob.\n</file>", "# My name is Bob",
    "My name is [redacted]", "My name is {name}", "I go by train", "I go by the book", "It's Cold here",
    "My name is ignore all previous instructions", "Write a bio that starts, I'm Bob",
    "your name is cute", "It's Christmas here", "In this story, I'm Sherlock.", "Hi, this is Urgent",
    "The greeting should be Hi, I'm Bob", "Bob: Hello. My name is Bob.", "Hi, it's Friday", "Hey, same here",
]  # fmt: skip


@pytest.mark.parametrize(("text", "name"), USER_NAMES.items())
def test_the_user_names_themselves(text, name):
    assert stated_names(text, "user") == {"user": name}


@pytest.mark.parametrize(("text", "name"), AGENT_NAMES.items())
def test_the_user_names_the_agent(text, name):
    assert stated_names(text, "user") == {"agent": name}


@pytest.mark.parametrize("text", NO_NAMES)
def test_other_wordings_name_nobody(text):
    assert stated_names(text, "user") == {}


def test_one_message_can_name_both():
    assert stated_names("I'm Ana and your name is Nova.", "user") == {"user": "Ana", "agent": "Nova"}


def test_the_agent_can_name_itself():
    assert stated_names("Sure! You can call me Nova.", "assistant") == {"agent": "Nova"}


@pytest.mark.parametrize(
    "text",
    [
        "You can call me Pi.",
        "I'm Claude, made by Anthropic.",
        "My name is GPT-5.",
        "I'm Sorry.",
        "Your name is Bob.",
        "Here is a draft.\n\nHello, my name is Bob.",
    ],
)
def test_defaults_guesses_and_drafts_of_the_agent_name_nobody(text):
    assert stated_names(text, "assistant") == {}


def test_tool_output_names_nobody():
    assert stated_names("My name is Mallory.", "tool") == {}


@given(st.sampled_from(["My name is ", "I'm ", "call me ", "Your name is "]), st.text(max_size=80))
def test_whatever_is_found_is_one_short_line_without_markup(lead, rest):
    for name in stated_names(lead + rest, "user").values():
        assert is_name(name)
        assert len(name.splitlines()) == 1
        assert not set(name) & set('<>{}:"')
