"""What one English sentence claims, by plain rules. In doubt, a sentence claims nothing.

A reading has a subject, a slot and a value: "we moved the NAS to 10.0.0.21" gives NAS, address, 10.0.0.21.
A slot holds one value at a time, so a new value replaces the old. With no slot, claims only add up.

Stored digests rest on `frozen_key`, so what `_read` returns must never change. To read a new wording, add
a rewording. To stop keeping a kind of sentence, see `instructions.is_passing`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from boundmem.language.keys import key_of, key_words
from boundmem.language.vocabulary import GROUPS, NOT_NAMES

USER = "user"
_URGING = re.compile(r"(?i)^please | ever\b")
Kind = Literal["fact", "preference", "decision"]


@dataclass(frozen=True, slots=True)
class Reading:
    text: str
    kind: Kind = "fact"
    subject: str = ""
    slot: str = ""
    value: str = ""
    # The value that the sentence takes back, if any.
    drops: str = ""

    @property
    def key(self) -> str:
        """Equal for two wordings of one claim about a subject."""
        return f"{self.slot}={self.value}" if self.value else " ".join(key_words(_URGING.sub("", self.text)))


def _one_of(choices: str) -> str:
    return "(?:" + "|".join(choice.replace("_", " ") for choice in choices.split()) + ")"


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Patterns are compiled on first use: together they would cost a session's start 50 ms."""
    return re.compile(source, re.IGNORECASE)


# Each attribute has one value. The first word of a group names its slot.
_ATTRIBUTES = {
    word.replace("_", " "): group.split()[0]
    for group in (
        "address ip ip_address url endpoint", "place location city", "name", "employer", "role job title",
        "email email_address", "phone phone_number number", "timezone time_zone", "os operating_system",
        "hostname", "port", "version", "birthday", "deadline", "editor", "shell", "browser", "database",
        "branch", "region", "username", "ssid", "model", "language", "domain", "owner", "timeout", "limit",
    )
    for word in group.split()
}  # fmt: skip
_RELATIONS = _one_of("""wife husband partner girlfriend boyfriend son daughter sister brother mother father
    mom mum dad boss manager colleague coworker friend neighbou?r landlord doctor dentist dog cat""")
PERSONAL = _pattern(rf"\b(?:{_RELATIONS}|lives in|works (?:at|for|as)|birthday|allergic|married|speaks)\b")
_ATTRIBUTE = "(?:" + "|".join(sorted(_ATTRIBUTES, key=len, reverse=True)) + ")"
_NO_NAME = _one_of("""it this that these those there here he she they you we i what which who how why where
    when all one some each every\\w* nothing something any\\w* a an the my our your his her their its is are
    was were has have had will and or but not to of in on at for with now still also just""")
_NO_THING = rf"(?:^(?!the |my |our )| ){_NO_NAME}(?![\w-])"
_WORD = r"\w[\w.+#/-]*+"
_THING = rf"(?P<thing>(?:the|my|our) {_WORD}(?: {_WORD}){{0,3}}?|{_WORD}(?: {_WORD}){{0,2}}?)"
_NOW = r"(?: (?:now|still|currently|actually|also|always|just|recently|finally))?"
_IS = rf"(?: is| are|'s|'m| am){_NOW}"
_WE = rf"(?:we|i)(?:'ve| have)?{_NOW}"
_VALUE = r"(?P<value>\S.*)"
_FROM = r"(?: over)?(?: from (?P<old>.{1,60}?))?"
_MOVED = _one_of("moved migrated relocated changed switched renamed upgraded downgraded updated bumped")
_PLACED = _one_of("located hosted reachable available running stored kept based deployed listening living")
_ITS = rf"(?:'s)?(?: (?P<attribute>{_ATTRIBUTE}))?"
_SYSTEM = _one_of("""\\w*(?:os|bsd|nas|linux|wrt) \\w*buntu debian fedora arch alpine mint manjaro gentoo rhel
    red_hat rocky opensuse windows android unraid proxmox dsm raspbian""")
_NAME = r"(?-i:[A-Z]\w+(?: [A-Z]\w+)?)"
_WHO = rf"(?:(?P<me>i)|{_THING})"
# Each slot with a wording that fills it. The first match wins.
_FACTS = (
    ("mine", rf"(?:my|our) (?:new )?(?P<attribute>{_ATTRIBUTE}|favou?rite \w+){_IS} {_VALUE}"),
    ("", rf"the (?:new )?(?P<attribute>{_ATTRIBUTE}) (?:of|for|on) {_THING}{_IS} {_VALUE}"),
    ("", rf"{_THING}(?:'s)? (?:new )?(?P<attribute>{_ATTRIBUTE}){_IS} {_VALUE}"),
    ("place", rf"(?P<me>i)(?:'ve| have)?{_NOW} (?:moved|relocated){_FROM} to {_VALUE}"),
    ("verb", rf"{_WE} (?P<verb>{_MOVED}) {_THING}{_ITS}{_FROM} to {_VALUE}"),
    (
        "verb",
        rf"{_THING}{_ITS}(?: has| have| was| got)?{_NOW}(?: been)?"
        rf" (?P<verb>{_MOVED}){_FROM} to {_VALUE}",
    ),
    ("name", rf"{_THING}{_IS} (?:called|named) {_VALUE}"),
    ("place", rf"{_THING}{_IS}(?: {_PLACED})? (?:at|on|in|under) {_VALUE}"),
    ("place", rf"(?:(?P<me>i)'m|i am){_NOW} (?:based|living) in {_VALUE}"),
    ("place", rf"{_WHO}{_NOW} (?:lives?|sits|listens|resides) (?:at|on|in|under) {_VALUE}"),
    ("platform", rf"{_THING}{_NOW} runs (?:at|on|in|under) {_VALUE}"),
    ("schedule", rf"{_THING}{_NOW} (?:runs?|happens?|is|are) (?P<value>(?:every|daily|nightly).*)"),
    ("", rf"{_THING}{_NOW} (?:has|got|uses) (?:the |a )?(?:new )?(?P<attribute>{_ATTRIBUTE}):? {_VALUE}"),
    ("workplace", rf"{_WHO}{_NOW} works? (?:remotely )?from {_VALUE}"),
    ("role", r"i(?:'m| am) (?P<value>an? (?:\w+ ){0,2}(?:\w+[eo]r|\w+ist|student|nurse)(?: at .*)?)"),
    ("name", rf"{_WE} (?:have|got) an? (?P<thing>{_RELATIONS}) (?:named|called) {_VALUE}"),
    ("model", rf"{_THING}{_IS} an? (?P<value>(?:\d+ )?(?-i:[A-Z]).*)"),
    ("age", rf"{_WHO}{_IS} (?P<value>\d+) years old"),
    ("place", rf"you(?: can|'ll) (?:reach|find) {_THING} (?:at|on|in) {_VALUE}"),
    ("employer", rf"{_WHO}(?:{_NOW} works?|{_IS} working| started working) (?:at|for) {_VALUE}"),
    ("role", rf"{_WHO}{_NOW} works? as {_VALUE}"),
    ("os", rf"{_THING}(?:{_NOW} runs|{_IS} running) (?P<value>{_SYSTEM}\b.*)"),
    ("", rf"{_THING}(?P<whole>{_NOW} runs |{_IS} running )(?-i:[A-Z]).*"),
    ("", rf"{_WHO}{_IS} (?P<whole>allergic to|married to|vegetarian|vegan|left-handed|written in).*"),
    ("name", rf"(?P<value>{_NAME}){_IS} (?P<thing>my (?:boss|manager|landlord|doctor|dentist))"),
    ("", rf"(?P<thing>{_NAME}){_IS} (?P<whole>my|our) \S.*"),
    ("name", rf"(?P<thing>(?:my|our) {_RELATIONS}){_IS} (?P<value>(?-i:[A-Z]).*)"),
    ("", rf"{_WHO}{_NOW} (?P<whole>uses |has (?=\d|two|three|four)|owns? |speaks? |prefers |manages )\S.*"),
    ("shape", rf"{_THING}{_IS} {_VALUE}"),
)  # fmt: skip
# Every wording of a fact has one of these verbs. Most sentences have none, and need not be tried.
_STATES_A_FACT = (
    r"'[sm] | (?:is|are|am|ha[sv]e?|got|use|live|sits|listens|resides|run|happen|work|own|speak|prefers"
    rf"|manages|reach|find|{_MOVED})"
)
_VERB_SLOTS = {"renamed": "name", "upgraded": "version", "downgraded": "version", "bumped": "version"}
_SHAPES = [
    ("port", r"(?:^port |^:)(\d+)\b"),
    ("address", r"^(?:ip |address )*(\d{1,3}(?:\.\d{1,3}){3}\S*|\w+://\S+)"),
    ("address", r"^([\w.-]+\.(?:com|org|net|io|dev|local|lan|internal|home|test)\b\S*)"),
    ("path", r"^((?:~|\.|[a-z]:)?[/\\]\S+)"),
    ("version", r"^(?:version |v)(\d[\w.]*)"),
]
# Subjects that belong to the task in hand, and so give no fact.
_OF_THE_TASK = _one_of("""bug problem issue error exception failure crash typo mistake fix idea point thing
    question answer reason result output rest trace traceback warning diff change line function method
    variable test loop button screenshot attachment ball goal plan task difference cursor value import
    comment cause catch trick token logo icon""")
_PASSING = rf"\b{_OF_THE_TASK}s?$|^(?:file|folder)$"
_STATE = _one_of("""it this that these those there here me you them wrong broken down fine ok missing not no
    too progress fire risk hold trouble fault least all time purpose track top my_machine line sale the_way
    a_mess a_bad the_wrong the_same bad good invalid empty correct incorrect different slow""")
_NO_VALUE = rf"{_STATE}\b|(?-i:(?!staging)[a-z]+ing$)"
_NO_EMPLOYER = r"(?:night|home|weekends?|the (?:office|moment|weekend)|hours|fun|free|\d)"
_BEFORE_A_NAME = rf"^(?:the|my|our) (?:new )?(?:{_RELATIONS} (?=(?-i:[A-Z])))?"
_AFTERTHOUGHT = (
    r"(?:[,;] | - | [—–] | \(| (?:because|since|so|but|which|as of|from now on|going forward|these days"
    r"|again|for now|now|yesterday|today|this morning|last (?:week\w*|month|year|night)|by the way|btw"
    r"|anymore)\b).*"
)
_REJECTED = r",? \(?(?:instead of|rather than|not|over) (?:at |on |in )?([^,;()]{1,60})"
_NO_LONGER = r"(?: no longer|(?: does| do)?(?:n't| not)(?=.* any ?more\b))"

_USING = _one_of("use using go_with going_with stick_with sticking_with switch_to switching_to adopt")
_DECISION = (
    rf"(?:(?:(?:after|in the end) [^,]{{0,40}}?,? ?)?{_WE}"
    r" (?:decided|agreed|settled|chose|chosen|picked|opted|went with|switched(?= to| from))"
    rf"(?: from (?P<old>\S+))?(?: (?:on|to|that|for))?(?: we(?:'ll| will))?(?: {_USING})?"
    rf"|(?:let's|we(?:'ll| will|'re| are)(?: going to| gonna| be)?){_NOW} {_USING}"
    rf"|(?:let's|we(?:'ll| will)) (?:keep(?= the )|drop|standardi[sz]e on|migrate to)"
    rf"|i(?:'ll|'m| will| am) (?:go|going|stick|sticking) with"
    rf"|(?:(?:the |our |my )?(?:final )?decision(?: is|:)|decided:?|agreed:)(?: to| on)?"
    rf"(?: we(?:'ll| will)?)?(?: {_USING})?) {_VALUE}"
)
_IN_USE = rf"we{_NOW} use (?P<value>(?-i:[A-Z]).*|\w+ (?:for|as) .*)"
_PURPOSE = r" (?:for|as) (.{1,60})$"
_PREFERENCE = (
    rf"i(?: (?:really|much|strongly|generally|do))?{_NOW}"
    r"(?: (?:prefer|like|love|hate|dislike|(?:don't|do not) like|can't stand|always|never|usually)|'d rather"
    r"|(?:'m| am) (?:not )?a (?:big )?fan of"
    r"| use(?= (?-i:[A-Z])| \w+ (?:for|as) )|'d prefer(?: that)?(?: you)?) (?P<value>\S.*)"
    r"|(?:please |i want you to |you should )?(?:always|never|don't ever|from now on,?|going forward,?)"
    r" (?!mind|been|seen|heard|the |an? )(?P<rule>\S.{5,})"
    r"|my prefer(?:ence|red \w+(?: \w+)?) is .+|.+ from now on"
)
_TASTE = (
    r"i(?: \w+ly| much| do| still| now)? (?:prefer|like|love|(?P<against>hate|dislike|(?:don't|do not) like))"
    rf"(?: using| to use)? {_VALUE}"
)
_NO_TASTE = (
    r"(?:it|this|that|these|those|them|you|your|what|how|where|the (?:idea|new|first|second|last|look|way)"
    r"|said|asked|told|meant|knew|thought|got|get|saw|had|forget|wondered|\w+[^e]ed)\b"
)
# What a line about a known subject may leave out.
_LEADS = ("", "the subject ", "the subject is ")

# From here to `frozen_key`, rules may change: no digest rests on them.
_SHORT_ADDRESS = r"(?<= )\.\d{1,3}\b"
_SHORTEST_CLAUSE = 5
_LACKS_IS = rf"(?:{_PLACED}|working) (?:at|on|in|under|for) |\d+ years old"
_REWORDINGS = (
    (r"\b(my|our|the|\w+['’]s) (?:new|current|present) (?!is\b|are\b|friend|colleague)", r"\1 "),
    (rf"^i (?:switched|changed) (my {_ATTRIBUTE}){_FROM} to ", r"\1 is "),
    (rf"^({_NAME}) is (my {_ATTRIBUTE})(?: now)?\W*$", r"\2 is \1"),
    (r" (?:now|nowadays|these days)(?= is | are )", ""),
    (rf"\b(is(?: now)?) (?={_SHORT_ADDRESS})", r"\1 at "),
)
# "My terminal is Kitty" names one thing. "My guess is Redis" does not.
_NAMED = r"(my (?!guess|concern|worry|new )\w+(?: \w+)? is(?: now)?) ((?-i:[A-Z]\S*(?: [A-Z\d]\S*){0,2}))"


@lru_cache(maxsize=4096)
def read_claim(sentence: str) -> Reading | None:
    """Read a whole sentence. Other wordings are first turned into those that the frozen rules know."""
    plainer = sentence
    for wording, known in _REWORDINGS:
        plainer = _pattern(wording).sub(known, plainer)
    reading = _read(plainer)
    named = None if reading else _pattern(_NAMED).fullmatch(plainer)
    if named and key_of(named[2]) not in NOT_NAMES:
        reading = _read(f"{named[1]} called {named[2]}")
    if reading and reading.slot == "place" and re.search(_SHORT_ADDRESS, plainer):
        reading = replace(reading, slot="address")
    return reading and replace(reading, text=sentence)


@lru_cache(maxsize=4096)
def reading_of(text: str, subject: str) -> Reading:
    """Read a claim that is known to be about a subject, and need not name it: "Lives in Porto"."""
    # "In the attic" says where its subject is. "In Python, use ruff" is a whole sentence, and does not.
    is_phrase = subject and len(text.split()) < _SHORTEST_CLAUSE and ", " not in text
    lacks_is = is_phrase or _pattern(_LACKS_IS).match(text)
    return _read_about(text, subject, read_claim, _LEADS if lacks_is else _LEADS[:-1])


def frozen_key(text: str, subject: str) -> str:
    """The key that a claim's digest is made from."""
    return _read_about(text, subject, _read, _LEADS).key


@lru_cache(maxsize=4096)
def _read(sentence: str) -> Reading | None:
    said = " ".join(sentence.replace("’", "'").replace("`", "").split()).rstrip(".!; ")
    return None if len(said) > 300 else _decision(said) or _preference(said) or _fact(said)


def _read_about(
    text: str, subject: str, read: Callable[[str], Reading | None], leads: tuple[str, ...]
) -> Reading:
    reading = next(filter(None, (read(lead + text) for lead in leads)), None)
    if reading is None:
        return Reading(text, subject=subject)
    # "Her sister lives in Porto" is not where Ana lives.
    named = key_of(reading.subject)
    is_own = reading.subject in ("subject", USER, "") or named == key_of(subject.replace("-", " "))
    slot = reading.slot if is_own or not reading.slot else f"{named} {reading.slot}"
    return replace(reading, text=text, subject=subject, slot=slot)


def _decision(said: str) -> Reading | None:
    if not (match := _pattern(_DECISION).fullmatch(said)) or _pattern(_NO_TASTE).match(match["value"]):
        return None
    return _choice(said, match["value"], match["old"])


def _choice(said: str, value: str, old: str = "") -> Reading:
    chosen, dropped = _without_rejected(value)
    slot = ""
    if purpose := _pattern(_PURPOSE).search(chosen):
        chosen, slot = chosen[: purpose.start()], f"for {key_of(purpose[1]).removeprefix('our ')}"
    return Reading(said, "decision", "", slot, key_of(chosen), key_of(old or dropped))


def _preference(said: str) -> Reading | None:
    match = _pattern(_PREFERENCE).fullmatch(said)
    if not match or _pattern(_NO_TASTE).match(match["value"] or match["rule"] or ""):
        return None
    if not (taste := _pattern(_TASTE).fullmatch(said)):
        return Reading(said, "preference", USER)
    liked, rejected = map(key_of, _without_rejected(taste["value"]))
    if taste["against"]:
        return Reading(said, "preference", USER, value=f"not {liked}", drops=f"like {liked}")
    return Reading(said, "preference", USER, value=f"like {liked}", drops=f"like {rejected}" * bool(rejected))


def _fact(said: str) -> Reading | None:
    if not _pattern(_STATES_A_FACT).search(said):
        return None
    if _pattern(_NO_LONGER).search(said):
        was = _fact(_pattern(_NO_LONGER).sub("", said))
        return replace(was, value="", drops=was.value) if was and was.value else None
    for slot, source in _FACTS:
        parts = match.groupdict("") if (match := _pattern(source).fullmatch(said)) else {}
        if parts and not _pattern(_NO_THING).search(parts.get("thing", "")):
            return _fact_in(said, slot, parts)
    if match := _pattern(_IN_USE).fullmatch(said):
        return replace(_choice(said, match["value"]), kind="fact")
    return None


def _fact_in(said: str, slot: str, parts: dict[str, str]) -> Reading | None:
    subject = _pattern(_BEFORE_A_NAME).sub("", parts.get("thing", "")) or USER
    if _pattern(_PASSING).search(subject):
        return None
    if "whole" in parts:
        return Reading(said, subject=subject)
    value, dropped = _without_rejected(parts["value"])
    # "On a lease" and "in a meeting" are states, not places.
    if not value or _pattern(_NO_VALUE).match(value) or (slot == "place" and value.startswith(("a ", "an "))):
        return None
    shape, exact = next(
        ((name, found[1]) for name, rule in _SHAPES if (found := _pattern(rule).search(value))), ("", "")
    )
    attribute = parts.get("attribute", "").lower()
    if attribute == "database" and shape and parts.get("thing"):
        # "The staging database" is the thing that has the port.
        subject, slot = f"{subject} {attribute}", shape
    elif attribute:
        slot = _ATTRIBUTES.get(attribute, attribute)
    elif shape:
        slot = shape
    elif slot == "verb":
        is_system = _pattern(rf"{_SYSTEM}(?: [\d.]+)?").fullmatch(value) and value.lower() != "nas"
        slot = "os" if is_system else _VERB_SLOTS.get(parts["verb"].lower(), "place")
    elif slot == "shape":
        return None
    if (slot == "name" and value.lower() in GROUPS) or (
        slot == "employer" and _pattern(_NO_EMPLOYER).match(value)
    ):
        return None
    kind: Kind = "preference" if slot.startswith("favo") else "fact"
    return Reading(said, kind, subject, slot, key_of(exact or value), key_of(parts.get("old") or dropped))


def _without_rejected(value: str) -> tuple[str, str]:
    """Split "X instead of Y for Z, because ..." into ("X for Z", "Y")."""
    if not (match := _pattern(_REJECTED).search(value)):
        return _pattern(_AFTERTHOUGHT).sub("", value), ""
    rejected = _pattern(_AFTERTHOUGHT).sub("", match[1])
    purpose = _pattern(_PURPOSE).search(rejected)
    chosen = _pattern(_AFTERTHOUGHT).sub("", value[: match.start()])
    return (chosen + purpose[0], rejected[: purpose.start()]) if purpose else (chosen, rejected)
