"""Finding statements that name the user or the agent. A wrong name is worse than none.

A statement is a whole clause: a lead such as "call me", then a name, then nothing that changes its sense.
Code, quotations, reported speech, conditions, make-believe and questions name nobody. The weaker the
lead, the more the name must look like one. The agent names only itself, in its first line, and never
by a host's or a model's default. Patterns are compiled only once a hint is found: capture is a hot path.
"""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from boundmem.language import vocabulary
from boundmem.language.sentences import sentences
from boundmem.store.screen import objection

Who = Literal["user", "agent"]
NAME_CHARS = 48
_READ_CHARS = 4_000


class _Lead(msgspec.Struct, frozen=True):
    # Whether the speaker names themselves or the other party.
    whom: Literal["self", "other"]
    # "plain" accepts any uncommon word as a name. "idiom" does too, except before "but" ("call me picky,
    # but…"). "weak" accepts only capitalised words that do not look like adjectives.
    strength: Literal["plain", "idiom", "weak"]
    # The pattern is tried only if the text contains one of these.
    hints: tuple[str, ...]
    pattern: str


_WILL = (
    r"(?:'ll| will| shall| want to|'ve decided to"
    r"|(?:'m| am) (?:going to|gonna)|(?:'d| would) (?:like|prefer) to)"
)
_POLITE = r"(?:can|could|would|will|may|shall) (?:you|i) (?:please |just )?"
_LEADS = (
    _Lead(
        "self",
        "plain",
        ("name",),
        r"(?:my (?:first |full |real |preferred |new |nick)?|the(?= name's) |(?=name's))name(?:'s| is|:)"
        r"(?: actually| now| just| really| spelled| spelt)? |i(?:'ve| have)? changed my name to ",
    ),
    _Lead(
        "self",
        "plain",
        ("called", "named", "known as", "me as", "calls me"),
        r"i(?:'m| am) (?:called|named|known as) "
        rf"|i(?: prefer| like|{_WILL})(?: to)? (?:be|being) called |every(?:one|body) (?:just )?calls me "
        rf"|(?:you (?:can|may|should) |{_POLITE})?(?:refer to|address) me as ",
    ),
    _Lead(
        "self",
        "idiom",
        ("call me",),
        r"(?:you (?:can|may|should|could) |feel free to |(?:my |most )?(?:friends|people|folks|colleagues) "
        rf"|{_POLITE}|i(?:'d| would)? (?:like|prefer|want|rather) (?:that |if )?you (?:to )?)?"
        r"(?:just |also |always )?call me ",
    ),
    _Lead("self", "weak", ("go by", "going by"), r"i(?: \w+ly| now| just| prefer to)? go by |i'm going by "),
    _Lead("self", "plain", vocabulary.FOREIGN_LEADS, "(?:" + "|".join(vocabulary.FOREIGN_LEADS) + ") "),
    _Lead("self", "weak", ("i'm ", "i am ", "im "), r"(?:i'?m|i am) (?:actually )?"),
    _Lead(
        "other",
        "plain",
        ("name", "naming", "called", "yourself", "known as", "go by"),
        r"your (?:new )?name(?:'s| is| will be| shall be| should be)(?: now)? "
        r"|you(?:'re| are|'ll be| will be| shall be)(?: now)? (?:called|named|known as) "
        r"|you(?:'ll| will)? go by "
        rf"|(?:i(?:{_WILL}| hereby)?|let's|let me) (?:re)?name you (?:to )?"
        r"|i(?:'m| am) (?:re)?naming you (?:to )?|(?:call|name) yourself "
        r"|refer to yourself as |change your name to ",
    ),
    _Lead(
        "other",
        "idiom",
        ("call you", "calling you"),
        rf"(?:i{_WILL}? |we'll |let's |let me |{_POLITE})(?:just )?call you |i(?:'m| am) calling you ",
    ),
    _Lead("other", "weak", ("re now ",), r"you(?:'re| are) now "),
)
_GREETING = r"^((?:hi|hey|hello|good \w+)(?: there| all)?[,!.]* )"
# Wordings that span two clauses or need a greeting are rewritten first. Each is (hint, pattern, replacement).
_REWORDINGS = (
    ("now on", r"from now on,? you(?:'re| are) (?!called|named|now)", "you are now "),
    (" now", r"\byou(?:'re| are) (\w+) (?:from now on|now)\b", r"you are now \1"),
    (", my ", r"\byou(?:'re| are) (\w+), my ", r"you are now \1, my "),
    ("name is", r"name is(?: not|n't) \w+[,;.] it(?:'s| is) ", "name is "),
    ("this is ", _GREETING + r"this is ", r"\1I'm "),
    ("it's ", _GREETING + r"it's ", r"\1I'm "),
    (" here", _GREETING + r"(\w+) here\b", r"\1I'm \2"),
    ("name is", r"\b(?:as |like )?i (?:already )?(?:said|told you),? (?=my name)", ""),
    ("think i", r"\bi think (?=i'll )", ""),
)
_HINTS = frozenset(hint for lead in _LEADS for hint in lead.hints)
_QUOTED_NAME = (
    r"""(?i)\b(me|you|yourself|is|as|by|be|called|named) ["“‘'`*]{1,2}([\w .'-]{1,48}?)["”’'`*]{1,2}(?!\w)"""
)
_NOT_OWN_WORDS = (
    r"(?ms)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|<(\w[\w-]{0,30})[^<>\n]{0,200}>.*?(?:</\1>|\Z)"
    r"""|^(?:[ \t]*(?:>|#|//)| {4}|\t)[^\n]*|`[^`\n]*`|"[^"]*(?:"|\Z)|[“„«][^”“»]*(?:[”“»]|\Z)"""
    r"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w))*+'"
)
_CLAUSE_BREAK = r"(?i)[,;()—–]| -+ |(?<!name): |(?= (?:and|but|though) )"


def stated_names(text: str, role: str) -> dict[Who, str]:
    """Return the names that a message states. If it names one party twice, the later name wins."""
    text = text[:_READ_CHARS].replace("’", "'").replace("‘", "'")
    if role == "assistant":
        text = text.partition("\n")[0]
    text = "" if role == "tool" else _reworded(text)
    lower = text.lower()
    if not any(hint in lower for hint in _HINTS):
        return {}
    names: dict[Who, str] = {}
    for clause, rest in _clauses(text):
        for lead in _LEADS:
            name = _name_after(lead, clause, rest)
            if name and (who := _who(lead, role, name)):
                names[who] = name
    return names


def is_name(text: str) -> bool:
    """True if the text looks like a name, so that a prompt cannot read it as anything else."""
    return (
        len(text) <= NAME_CHARS
        and text[:1].isalpha()
        and len(text.split(" ")) <= 5
        and not any(character.isspace() and character != " " for character in text)
        and all(character.isalnum() or character in " .'-_" or _is_mark(character) for character in text)
        and objection(text) is None
    )


def is_default_name(name: str) -> bool:
    return re.split(r"[^a-z]", name.lower())[0] in vocabulary.DEFAULT_NAMES


def _is_mark(character: str) -> bool:
    from unicodedata import category

    return category(character).startswith("M")


def _who(lead: _Lead, role: str, name: str) -> Who | None:
    if role == "assistant":
        return "agent" if lead.whom == "self" and not is_default_name(name) else None
    if lead.whom == "other":
        return "agent"
    return None if name.lower() == "pi" else "user"


def _reworded(text: str) -> str:
    lower = text.lower()
    for hint, pattern, plainer in _REWORDINGS:
        if hint in lower:
            text = re.sub(pattern, plainer, text, flags=re.IGNORECASE)
    return text


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    """Yield (clause, rest of its sentence) for each clause that is not quoted or reported."""
    if any(mark in text for mark in '"“`*<>#~„«\t') or any(mark in f" {text}" for mark in (" '", "\n")):
        text = re.sub(_NOT_OWN_WORDS, " ¤ ", re.sub(_QUOTED_NAME, r"\1 \2", text))
    for sentence in sentences(text.replace("*", "")):
        rest = " ".join(sentence.split())
        is_own = True
        for clause in re.split(_CLAUSE_BREAK, rest):
            rest = rest.partition(clause)[2] if clause else rest
            if is_own:
                yield clause.strip(), rest
            said = {word.strip(".!?:") for word in clause.lower().split()}
            is_label = (
                rest.startswith(":") or clause.endswith(":")
            ) and not said <= vocabulary.BEFORE_A_NAMING
            introduces_a_text = clause.endswith(":") or len(said) == 1 or said & vocabulary.DISTANCING
            if said & vocabulary.MAKE_BELIEVE or (is_label and introduces_a_text):
                return
            is_own = is_own and not is_label and not said & vocabulary.DISTANCING


def _name_after(lead: _Lead, clause: str, rest: str) -> str | None:
    lower = clause.lower()
    if not any(hint in lower for hint in lead.hints):
        return None
    if not (found := re.search(f"(?i)(?<![\\w'])(?:{lead.pattern})", clause)):
        return None
    is_question = clause.endswith("?") and not lower[found.start() :].startswith(vocabulary.REQUESTS)
    if is_question or not set(lower[: found.start()].split()) <= vocabulary.BEFORE_A_NAMING:
        return None
    name = _leading_name(clause[found.end() :].rstrip(".!? ").split())
    if name and name.islower() and lead.strength == "idiom" and rest.lstrip(", ").startswith("but"):
        return None
    if not name or not is_name(name) or not _fits(name, lead):
        return None
    return name.title() if name.islower() and name.replace(" ", "").isalpha() else name


def _leading_name(tokens: list[str]) -> str | None:
    """Return the name that the tokens start with, or None if it mixes capitalised and lower-case words."""
    name: list[str] = []
    for token in tokens:
        if name and (token.lower() in vocabulary.AFTER_A_NAME or not any(map(str.isalnum, token))):
            break
        name.append(token)
    cases = {token[:1].islower() for token in name if token not in vocabulary.PARTICLES}
    return " ".join(name) if len(cases) == 1 else None


def _fits(name: str, lead: _Lead) -> bool:
    tokens = name.lower().split()
    is_capitalised = name[0].isupper() and not name.isupper()
    if any(token.endswith(("'s", "s'")) for token in tokens):
        return False
    # After "my name is", a capital makes a name even of Long or Friday.
    if is_capitalised and lead.strength == "plain" and tokens[0] not in vocabulary.NEVER_NAMES:
        return True
    if tokens[0] in vocabulary.NOT_NAMES:
        return False
    if is_capitalised and lead.strength == "idiom":
        return True
    if vocabulary.NOT_NAMES.intersection(tokens) or _looks_like_adjective(tokens[0]):
        return False
    if lead.strength == "weak":
        return is_capitalised and not _is_description(tokens)
    return len(tokens) <= 2 and tokens[0] not in vocabulary.NAMES_ONLY_WITH_A_CAPITAL


def _looks_like_adjective(word: str) -> bool:
    return (
        len(word) > 5
        and word.endswith(vocabulary.ADJECTIVE_ENDINGS)
        and word not in vocabulary.LOOKALIKE_NAMES
    )


def _is_description(tokens: list[str]) -> bool:
    parts = [part for token in tokens for part in token.split("-")]
    return any(
        part in vocabulary.GROUPS or part in vocabulary.NOT_NAMES or not part[:1].isalpha() for part in parts
    )
