"""Whether new text repeats an entry, corrects it, or has nothing to do with it, by plain rules.

- It is the same only if the entry, or sentences of it, say it word for word once both are levelled.
  No score of likeness makes a duplicate, so a correction cannot be taken for one.
- It differs if it is about the same thing, with another value, order or negation.
- All else is unrelated, and may be saved beside the entry.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from boundmem.language.gist import CACHED, Gist, gist, stem
from boundmem.language.sentences import statements
from boundmem.language.vocabulary import ADDITIVE, LINKS, NEGATIONS, QUALIFIERS, RIVALS, WEAK
from boundmem.store.format import LIST_ITEM

Words = Sequence[str]

# In "My shell is zsh, and my editor is vim", a correction of one fact must leave the other.
_NEXT_FACT = re.compile(r"(?:,? and|,) (?=my |I )")
_ASIDE = re.compile(r",? (?:because|since|so that) |, (?:mostly|mainly|especially|so) | \(| [—–-] ")
_LONGEST_SENTENCE = 600
_SENTENCES_AT_MOST = 200
_RIVALS = tuple(frozenset(map(stem, rivals)) for rivals in RIVALS)


def opposes(text: str, entry: str) -> bool:
    """Whether one affirms what the other denies."""
    sentence = corrected_sentence(text, entry)
    return sentence is not None and gist(sentence).negated != gist(text).negated


def repeats(text: str, entry: str) -> bool:
    """Whether the entry says all that the text says."""
    if text == entry:
        return True
    if not _words(text) <= _words(entry):
        return False
    if max(len(text), len(entry)) <= _LONGEST_SENTENCE and _same(text, entry):
        return True
    new, old = _sentences(text), _sentences(entry)
    # A heading such as "Never do this:" changes what the lines below it say.
    if not new or sum(map(len, new)) < len(text) * 0.8 or any(map(_turns_the_rest, old)):
        return False
    remaining = iter(old)
    return all(any(_follows_from(one, other) for other in remaining) for one in new)


def corrected_sentence(text: str, entry: str) -> str | None:
    """The first sentence of the entry that the text says otherwise."""
    new, old = _sentences(text), _sentences(entry)
    unsaid = [one for one in new if not any(_same(one, other) for other in old)]
    for other in old:
        if not any(_same(one, other) for one in new) and any(_corrects(one, other) for one in unsaid):
            return other
    return None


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
    """As "I prefer tabs" does from "I prefer tabs over spaces, because they are smaller"."""
    main = gist(_without_aside(old))
    chosen = main.words[: main.words.index("over")] if "over" in main.words[2:-1] else ()
    if main.negated or main.words[:1] not in (("prefer",), ("use",)) or len(main.words) > 2 * len(chosen):
        chosen = ()
    return any(map(gist(new).says_the_same, (gist(old), main, Gist(chosen))))


def _turns_the_rest(sentence: str) -> bool:
    words = gist(sentence).words
    heads = sentence.endswith(":") or sentence.startswith("#")
    if heads:
        return not {"preference", "note", "rule", "profile", "habit", "about"} >= set(map(stem, words))
    return bool(words) and (words[0] in QUALIFIERS or (len(words) < 3 and words[0] in NEGATIONS))


@lru_cache(maxsize=CACHED)
def _without_aside(sentence: str) -> str:
    main, *asides = _ASIDE.split(sentence, maxsplit=1)
    words = gist("".join(asides)).words
    narrows = words and (words[0] in LINKS - {"it"} or not (QUALIFIERS | NEGATIONS).isdisjoint(words))
    return sentence if narrows and " because " not in sentence else main


def _corrects(new: str, old: str) -> bool:
    if _signs(new).isdisjoint(_signs(old)):
        return False
    return any(_at_odds(one, other) for one in _claims(new) for other in _claims(old))


@lru_cache(maxsize=CACHED)
def _signs(sentence: str) -> frozenset[str | int]:
    """Its words and their sets of rivals: two sentences that share none of these need no closer look."""
    words = set(_claims(sentence)[0].words) - LINKS - NEGATIONS
    return frozenset(
        [*map(_without_digits, words), *(place for place, rivals in enumerate(_RIVALS) if words & rivals)]
    )


@lru_cache(maxsize=CACHED)
def _claims(sentence: str) -> tuple[Gist, ...]:
    """The sentence with its words stemmed, and what it implies: "use A over B" also says "do not use B"."""
    forms = dict.fromkeys([gist(sentence), gist(_without_aside(sentence))])
    claims = [replace(form, words=tuple(map(stem, form.words))) for form in forms]
    words = claims[0].words
    if "over" in words[2:-1] and not claims[0].negated:
        cut = words.index("over", 2)
        claims += [Gist(words[:cut]), Gist(("not", *words[: cut - 1], *words[cut + 1 :]))]
    return tuple(claims)


def _at_odds(one: Gist, other: Gist) -> bool:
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
    verbs = {new[0], old[0]}
    return len(verbs) == 2 and verbs.isdisjoint({*new} & {*old}) and not _are_rivals({new[0]}, {old[0]})


def _about_the_same(shared: set[str], came: set[str], went: set[str]) -> bool:
    """For a statement and a denial."""
    came, went, topic = came - WEAK, went - WEAK, shared - WEAK
    if came and went:
        return len(topic) >= 2 * max(len(came), len(went)) + 1 and not _are_rivals(came, went)
    return bool(topic) and len(came | went) <= len(topic) + 1


def _rearranged(new: Words, old: Words) -> bool:
    """The same words but for small ones: did their order, a negation's place or a link change?"""
    bare_new, bare_old = ([word for word in words if word not in LINKS] for words in (new, old))
    return (
        bare_new != bare_old
        or _are_rivals(set(new) - set(old), set(old) - set(new))
        or (len(new) == len(old) and new != old)
    )


def _substituted(new: Words, old: Words, *, negated: bool) -> bool:
    blocks = SequenceMatcher(None, new, old, autojunk=False).get_opcodes()
    shared = {word for tag, low, high, _, _ in blocks if tag == "equal" for word in new[low:high]}
    swaps = [(set(new[a:b]), set(old[c:d])) for tag, a, b, c, d in blocks if tag == "replace"]
    swaps = [(came, went) for came, went in swaps if came - LINKS or went - LINKS]
    values = [(came, went) for came, went in swaps if _are_rivals(came, went)]
    topic, changed = shared - WEAK, (set(new) ^ set(old)) - WEAK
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
    if len(topic) == 1 and any(topic <= rivals for rivals in _RIVALS):
        return False
    came, went = swaps[0]
    # Another link opens another phrase: "push on Fridays" and "push to main".
    if (came & LINKS and went & LINKS) or (negated and len(topic) < 3):
        return False
    return min(len(came), len(went)) <= len(topic) and len(changed) <= len(shared) + 2


def _are_rivals(came: set[str], went: set[str]) -> bool:
    if any(map(_is_number, came)) and any(map(_is_number, went)):
        return True
    opposite = any(
        a in (f"un{b}", f"dis{b}", f"non{b}") for x in came for y in went for a, b in ((x, y), (y, x))
    )
    return opposite or any(came & rivals and went & rivals for rivals in _RIVALS)


def _is_number(word: str) -> bool:
    return any(character.isdigit() for character in word)


def _without_digits(word: str) -> str:
    return re.sub(r"[\d+.-]+", "", word) or word
