from boundmem.language import reading
from boundmem.language.sentences import statements
from tests.support.findings import cases

# A fact for each verb.
VERBS = [
    *(f"The NAS {verb} at 10.0.0.2" for verb in ("lives", "sits", "listens", "resides", "runs", "'s")),
    *(f"Ana {verb} two boats" for verb in ("has", "uses", "owns", "speaks", "prefers", "manages")),
    *(f"You can {verb} the NAS at 10.0.0.2" for verb in ("reach", "find")),
    "Backup happens every night",
    "The NAS got a new port 22",
    "We have a dog named Rex",
    "I'm 41 years old",
    "I am a nurse",
    "Ana started working at Acme",
    "We bumped Node to 22",
    "We use Redis",
]


def test_the_quick_test_for_a_verb_hides_no_fact(monkeypatch):
    messages = [row["text"] for name in ("tuned", "unseen") for row in cases(name)["messages"]]
    said = [text.replace(" 's", "'s") for text in VERBS]
    assert all(map(reading._fact, said))
    said += [sentence for text in messages for sentence in statements(text)]
    quick = list(map(reading._fact, said))
    monkeypatch.setattr(reading, "_STATES_A_FACT", "")
    assert quick == list(map(reading._fact, said))
