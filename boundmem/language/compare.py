"""The one comparison of two facts: same, corrects, unsure or unrelated.

- Same: the old text says all that the new one says, word for word once both are levelled (see `gist`).
  Similarity never makes a duplicate, so a correction cannot be mistaken for one.
- Corrects: both cannot hold. They give one slot two values (see `reading`), or they differ only in a
  negation, a final number, or the choice between two rivals. The new one may replace the old unasked.
- Unsure: they are about the same thing and differ in some other way. Ask the person, or keep both.
- Unrelated: all else.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from boundmem.language.gist import CACHED, Gist, gist, stem
from boundmem.language.keys import key_of, key_words
from boundmem.language.reading import USER, Reading, reading_of
from boundmem.language.sentences import statements
from boundmem.language.vocabulary import ADDITIVE, LINKS, NEGATIONS, QUALIFIERS, RIVALS, STOP_WORDS, WEAK
from boundmem.store.format import LIST_ITEM

Words = Sequence[str]
# A word, or the number of its group of rivals.
Sign = str | int

# In "My shell is zsh, and my editor is vim", a correction of one fact must leave the other.
_NEXT_FACT = re.compile(r"(?:,? and|,) (?=my |I )")
_ASIDE = re.compile(r",? (?:because|since|so that) |, (?:mostly|mainly|especially|so) | \(| [—–-] ")
_HOME_TOWN = re.compile(r"(?i:\blives?|\bbased) in [A-Z]")
_MOVING = re.compile(r"(?i)\b(?:liv(?:es?|ing)|resides|based|moved|relocated|now)\b")
_LONGEST_SENTENCE = 600
_SENTENCES_AT_MOST = 200
# In words. Most longer texts after a label are statements.
_LONGEST_VALUE = 3
_RIVALS = tuple(frozenset(map(stem, rivals)) for rivals in RIVALS)
# For each rival: the numbers of its groups.
_GROUPS = {word: [n for n, group in enumerate(_RIVALS) if word in group] for one in _RIVALS for word in one}
_CHOOSING = frozenset({"prefer", "like", "use", "want"})


class Comparison(NamedTuple):
    relation: Literal["same", "corrects", "unsure", "unrelated"]
    # For "corrects" and "unsure": the sentence of the old text that the new text differs from.
    sentence: str = ""


def compare(new: str, old: str, subject: str = "") -> Comparison:
    """Compare texts of any length. `subject` is what both are about, for lines such as "Has 4 bays"."""
    if repeats(new, old):
        return Comparison("same")
    doubted = ""
    for one, other in _differing_pairs(new, old):
        # One new sentence meets many old ones. If it sets no value, they need not be read.
        newer = reading_of(one, subject)
        if (_corrects if newer.slot or newer.drops else _cannot_both_hold)(one, other, subject):
            return Comparison("corrects", other)
        if not doubted and _is_doubtful(one, other, subject):
            doubted = other
    return Comparison("unsure" if doubted else "unrelated", doubted)


def surely_corrects(new: str, old: str) -> bool:
    """A fast test for "corrects", for a session's start. It skips texts with few words in common."""
    ours, theirs = _content_words(new), _content_words(old)
    if len(ours & theirs) * 3 < min(len(ours), len(theirs)):
        return False
    return any(_corrects(one, other, "") for one, other in _differing_pairs(new, old))


def replaces(new: Reading, old: Reading) -> bool:
    """The test for "corrects", on two readings about one subject."""
    by_slot = new.slot and old.slot and new.value
    # The first test is the common case, and a session's start makes it for every pair of claims.
    if (by_slot and new.slot != old.slot and not new.drops) or new.key == old.key:
        return False
    if new.drops and new.drops == old.value:
        # "We switched the queue from Redis" takes back "Redis for the queue".
        purposes = (key_of(new.subject), new.slot.rpartition(" ")[0])
        if new.slot in ("", old.slot) or old.slot.removeprefix("for ") in purposes:
            return True
    if by_slot:
        # "Is in Paris this week" leaves "Lives in Faro" true.
        if _HOME_TOWN.search(old.text) and not _MOVING.search(new.text):
            return False
        return new.slot == old.slot and (bool(old.value) or old.drops == new.value)
    return _cannot_both_hold(new.text, old.text, new.subject * (new.subject != USER))


def repeats(text: str, entry: str) -> bool:
    """The test for "same": true if the entry says all that the text says."""
    if text == entry:
        return True
    if not _words(text) <= _words(entry):
        return False
    new, old = _sentences(text), _sentences(entry)
    # A heading such as "Never do this:" changes what the lines below it say.
    if not new or sum(map(len, new)) < len(text) * 0.8 or any(map(_qualifies_others, old)):
        return False
    remaining = iter(old)
    return all(any(_follows_from(one, other) for other in remaining) for one in new)


@lru_cache(maxsize=CACHED)
def signs(text: str) -> tuple[frozenset[Sign], ...]:
    """Return what each sentence is about. Sentences that share no sign are unrelated."""
    return tuple(map(_signs, _sentences(text)))


def _differing_pairs(new: str, old: str) -> list[tuple[str, str]]:
    """Pair each sentence that only `new` has with each related sentence that only `old` has."""
    ours, theirs = _sentences(new), _sentences(old)
    return [
        (one, other)
        for other in theirs
        for one in ours
        if not _signs(one).isdisjoint(_signs(other))
        and not any(_same(one, kept) for kept in theirs)
        and not any(_same(kept, other) for kept in ours)
    ]


@lru_cache(maxsize=CACHED)
def _sentences(text: str) -> tuple[str, ...]:
    found = (
        clause
        for part in statements(LIST_ITEM.sub("", text))
        for clause in (_NEXT_FACT.split(part) if part.startswith(("My ", "I ")) else [part])
    )
    return tuple(part for part in found if 0 < len(part) <= _LONGEST_SENTENCE)[:_SENTENCES_AT_MOST]


@lru_cache(maxsize=CACHED)
def _words(text: str) -> frozenset[str]:
    words = (stem(word) for sentence in _sentences(text) for word in gist(sentence).words)
    return frozenset(words) - WEAK


def _same(one: str, other: str) -> bool:
    return gist(one).says_the_same(gist(other))


def _follows_from(new: str, old: str) -> bool:
    """For example, "I prefer tabs" follows from "I prefer tabs over spaces, because they are smaller"."""
    main = gist(_without_aside(old))
    chosen = main.words[: main.words.index("over")] if "over" in main.words[2:-1] else ()
    if main.negated or main.words[:1] not in (("prefer",), ("use",)) or len(main.words) > 2 * len(chosen):
        chosen = ()
    return any(map(gist(new).says_the_same, (gist(old), main, Gist(chosen))))


def _qualifies_others(sentence: str) -> bool:
    """True for a heading or a remark, such as "Not any more.", that changes the sense of other sentences."""
    words = gist(sentence).words
    heads = sentence.endswith(":") or sentence.startswith("#")
    if heads:
        return not {"preference", "note", "rule", "profile", "habit", "about"} >= set(map(stem, words))
    return bool(words) and (words[0] in QUALIFIERS or (len(words) < 3 and words[0] in NEGATIONS))


@lru_cache(maxsize=CACHED)
def _without_aside(sentence: str) -> str:
    """Drop a reason or a parenthesis, unless it narrows the statement: "(only at work)"."""
    main, *asides = _ASIDE.split(sentence, maxsplit=1)
    words = gist("".join(asides)).words
    narrows = words and (words[0] in LINKS - {"it"} or not (QUALIFIERS | NEGATIONS).isdisjoint(words))
    return sentence if narrows and " because " not in sentence else main


@lru_cache(maxsize=CACHED)
def _signs(sentence: str) -> frozenset[Sign]:
    """Return the sentence's main words without their digits, and the groups of rivals among them."""
    words = set(_forms(sentence)[0].words) - LINKS - NEGATIONS
    return frozenset([*map(_without_digits, words), *_groups(words)])


@lru_cache(maxsize=CACHED)
def _forms(sentence: str) -> tuple[Gist, ...]:
    """Return the stemmed sentence and what it implies: "use A over B" also says "do not use B"."""
    forms = dict.fromkeys([gist(sentence), gist(_without_aside(sentence))])
    claims = [form._replace(words=tuple(map(stem, form.words))) for form in forms]
    words = claims[0].words
    if "over" in words[2:-1] and not claims[0].negated:
        cut = words.index("over", 2)
        claims += [Gist(words[:cut]), Gist(("not", *words[: cut - 1], *words[cut + 1 :]))]
    return tuple(claims)


@lru_cache(maxsize=CACHED)
def _content_words(text: str) -> frozenset[str]:
    return frozenset("use" if word in _CHOOSING else word for word in key_words(text)) - STOP_WORDS


def _corrects(new: str, old: str, subject: str) -> bool:
    # Reading is slow. It adds nothing if only a verb such as "use" is shared, or for a plain preference.
    if _signs(new) & _signs(old) <= _CHOOSING:
        return _cannot_both_hold(new, old, subject)
    older = reading_of(old, subject)
    if older.kind == "preference" and not older.slot:
        return _cannot_both_hold(new, old, subject)
    return replaces(reading_of(new, subject), older)


def _cannot_both_hold(new: str, old: str, subject: str) -> bool:
    if _signs(new).isdisjoint(_signs(old)):
        return False
    return any(
        _excludes(one, other)
        for one in _without_subject(new, subject)
        for other in _without_subject(old, subject)
    )


@lru_cache(maxsize=CACHED)
def _without_subject(sentence: str, subject: str) -> tuple[tuple[str, ...], ...]:
    """Return the words of each form, without "we" and the subject, which a topic's line may leave out."""
    unsaid = {"we", "our", *map(stem, gist(subject.replace("-", " ")).words)}
    return tuple(tuple(word for word in form.words if word not in unsaid) for form in _forms(sentence))


def _excludes(new: Words, old: Words) -> bool:
    """True if the words differ only in a negation, a number near the end, or the rival that is chosen."""
    ours, theirs = ([word for word in said if word not in NEGATIONS] for said in (new, old))
    if not ours or not theirs:
        return False
    is_choice = ours[0] in _CHOOSING and theirs[0] in _CHOOSING
    negations = (len(new) - len(ours), len(old) - len(theirs))
    if any(negations):
        return abs(negations[0] - negations[1]) == 1 and ours == theirs
    # "Prefers pytest for tests" leaves no room for another tool for tests.
    if ours[0] == theirs[0] == "prefer" and "for" in ours and "for" in theirs:
        one, other = ours.index("for"), theirs.index("for")
        if ours[one:] == theirs[other:] and set(ours[1:one]).isdisjoint(theirs[1:other]):
            return True
    if len(ours) != len(theirs):
        return False
    places = [place for place in range(is_choice, len(ours)) if ours[place] != theirs[place]]
    if len(places) != 1:
        return False
    came, went = ours[places[0]], theirs[places[0]]
    if _is_number(came) and _is_number(went):
        # A number near the start says which thing is meant: "Bay 2 holds a disk".
        return places[0] >= max(len(ours) - 2, 1)
    # One can like tea and coffee, or French and Italian food, but not dark mode and light mode.
    if "like" in (ours[0], theirs[0]) and places[0] == len(ours) - 1:
        return False
    if ours[0] == "like" and {came, went} not in _RIVALS:
        return False
    return is_choice and LINKS.isdisjoint(ours[: places[0]]) and _are_rivals({came}, {went})


def _is_doubtful(new: str, old: str, subject: str) -> bool:
    """The test for "unsure". Sentences that fill different slots only look alike."""
    new, old = _without_shared_label(new, old)
    if not any(_may_conflict(ours, theirs) for ours in _forms(new) for theirs in _forms(old)):
        return False
    slots = [reading_of(sentence, subject).slot for sentence in (new, old)]
    (one, attribute), (other, theirs) = (slot.rpartition(" ")[::2] for slot in slots)
    # "Is on 8081" is read as a place, which may stand for a port, a path or an address.
    return not all(slots) or (one == other and (attribute == theirs or "place" in (attribute, theirs)))


def _without_shared_label(new: str, old: str) -> tuple[str, str]:
    """A label before a value names the thing: "Editor: Vim". One before a statement does not: "Note: ..."."""
    (label, _, ours), (other, _, theirs) = (text.replace("**", "").partition(": ") for text in (new, old))
    if not (ours and theirs) or gist(label).words != gist(other).words:
        return new, old
    longest = max(len(gist(_without_aside(text)).words) for text in (ours, theirs))
    return _without_shared_label(ours, theirs) if longest > _LONGEST_VALUE else (new, old)


def _may_conflict(one: Gist, other: Gist) -> bool:
    """True if two sentences are about one thing, and differ in a negation, a value or their order."""
    new, old = ([word for word in said.words if word not in NEGATIONS] for said in (one, other))
    shared = set(new) & set(old)
    came, went = set(new) - shared - LINKS, set(old) - shared - LINKS
    if one.negated != other.negated:
        return _about_the_same(shared, came, went)
    if (not came and not went) or {*new} ^ {*old} == {"on", "off"}:
        return _rearranged(one.words, other.words)
    if not came or not went:
        extra = came | went
        return (
            bool(shared - WEAK) and len(extra) <= 3 and any(w in QUALIFIERS or _is_number(w) for w in extra)
        )
    if one.subject and other.subject:
        if set(one.words[: one.subject]) != set(other.words[: other.subject]):
            return False
        if one.attribute or other.attribute:
            return True
    # Orders that open with different verbs ask for different things: "sign commits", "squash commits".
    if not (one.personal or other.personal or one.subject) and _other_verb(new, old):
        return False
    return _substituted(new, old, negated=one.negated)


def _other_verb(new: Words, old: Words) -> bool:
    """True if the sentences open with different verbs that are not rivals."""
    verbs = {new[0], old[0]}
    return len(verbs) == 2 and verbs.isdisjoint({*new} & {*old}) and not _are_rivals({new[0]}, {old[0]})


def _about_the_same(shared: set[str], came: set[str], went: set[str]) -> bool:
    """True if a statement and a denial share enough words to have one topic."""
    came, went, topic = came - WEAK, went - WEAK, shared - WEAK
    if came and went:
        return len(topic) >= 2 * max(len(came), len(went)) + 1 and not _are_rivals(came, went)
    return bool(topic) and len(came | went) <= len(topic) + 1


def _rearranged(new: Words, old: Words) -> bool:
    """For sentences with the same main words: true if their order, a negation or a preposition differs."""
    bare_new, bare_old = ([word for word in words if word not in LINKS] for words in (new, old))
    return (
        bare_new != bare_old
        or _are_rivals(set(new) - set(old), set(old) - set(new))
        or (len(new) == len(old) and new != old)
    )


def _substituted(new: Words, old: Words, *, negated: bool) -> bool:
    """True if the sentences share a topic and swap one phrase, or only rivals."""
    changed = (set(new) ^ set(old)) - WEAK
    if len(changed) > len({*new} & {*old}) + 2 and not _are_rivals(set(new), set(old)):
        return False

    from difflib import SequenceMatcher

    blocks = SequenceMatcher(None, new, old, autojunk=False).get_opcodes()
    shared = {word for tag, low, high, _, _ in blocks if tag == "equal" for word in new[low:high]}
    swaps = [(set(new[a:b]), set(old[c:d])) for tag, a, b, c, d in blocks if tag == "replace"]
    swaps = [(came, went) for came, went in swaps if came - LINKS or went - LINKS]
    values = [(came, went) for came, went in swaps if _are_rivals(came, went)]
    topic = shared - WEAK
    if values and len(values) == len(swaps):
        counts = any(map(_is_number, changed))
        if shared & ADDITIVE and not topic - ADDITIVE and not counts:
            return False
        if not topic and (negated or (counts and len(set(map(_without_digits, changed))) > 1)):
            return False
        return len(changed) <= 2 * len(values) + max(len(topic), 1)
    if len(swaps) != 1 or not topic or (shared & ADDITIVE and len(topic - ADDITIVE) < 2):
        return False
    # Only the value is shared: "keep functions short" and "keep answers short".
    if len(topic) == 1 and _groups(topic):
        return False
    came, went = swaps[0]
    # A different preposition starts a different phrase: "push on Fridays" and "push to main".
    if (came & LINKS and went & LINKS) or (negated and len(topic) < 3):
        return False
    return min(len(came), len(went)) <= len(topic) and len(changed) <= len(shared) + 2


def _are_rivals(came: set[str], went: set[str]) -> bool:
    if any(map(_is_number, came)) and any(map(_is_number, went)):
        return True
    sides = ((came, went), (went, came))
    opposite = any(no + word in other for one, other in sides for word in one for no in ("un", "dis", "non"))
    return opposite or not _groups(came).isdisjoint(_groups(went))


def _groups(words: set[str]) -> set[int]:
    return {place for word in words & _GROUPS.keys() for place in _GROUPS[word]}


def _is_number(word: str) -> bool:
    return any(map(str.isdigit, word))


def _without_digits(word: str) -> str:
    return word if word.isalpha() else re.sub(r"[\d+.-]+", "", word) or word
