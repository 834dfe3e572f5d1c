"""The parts of a query that must be found as they are written: identifiers, paths, numbers, labels.

The index stems words and cuts them at punctuation, and to a model 88213 is much like 88231. Neither can
tell `max_retries` from `max_retry_delay`, or server A from server B.
"""

from boundmem.language import vocabulary
from boundmem.language.words import humps, words
from boundmem.recall.index.passage import Passage

_AROUND = "\"'`“”‘’()[]{}<>,;:!?*"
_MOST = 8


def literals_in(text: str, dated: set[str]) -> tuple[str, ...]:
    """In lower case, but for a label. The words of a date are none: it can be written in many ways."""
    found = []
    for place, chunk in enumerate(text.split()):
        chunk = chunk.rstrip(_AROUND + ".").lstrip(_AROUND).removesuffix("'s").removesuffix("’s")
        if place and _is_label(chunk) and not text.isupper():
            found.append(chunk)
        elif chunk.isascii() and _is_identifier(chunk) and not dated.issuperset(words(chunk.lower())):
            found.append(chunk.lower())
    return tuple(dict.fromkeys(found))[:_MOST]


def literals_held(passages: list[Passage], literals: tuple[str, ...]) -> dict[int, list[str]]:
    """By address. A reply is about those of its prompt, without repeating them."""
    if not literals:
        return {}
    prompts = {one.address + 1: one for one in passages if one.role == "user"}

    def text_of(passage: Passage) -> str:
        prompt = prompts.get(passage.address)
        return f"{prompt.text} {passage.text}" if prompt and prompt.voice != passage.voice else passage.text

    texts = {passage.address: text_of(passage) for passage in passages}
    return {address: [one for one in literals if has_literal(text, one)] for address, text in texts.items()}


def has_literal(text: str, literal: str) -> bool:
    """Whole: 25 is not in 125, 2.25 or 25:00, nor DB_PORT in TEST_DB_PORT."""
    line, place = f"  {text if literal.isupper() else text.lower()} ", 0
    while (place := line.find(literal, place + 1)) > 0:
        before, after = line[place - 2 : place], line[place + len(literal) :][:2]
        joins_before = before[1].isalnum() or before[1] == "_" or (before[1] in ".:" and before[0].isdigit())
        joins_after = after[0] == "_" or after.lstrip(".:")[:1].isdigit()
        # A unit may follow a number: 180g.
        if not (joins_before or joins_after or (after[0].isalpha() and not literal.isdigit())):
            return True
    return False


def _is_label(chunk: str) -> bool:
    """A stop word that capitals make a name of: plan A, the IT budget."""
    return chunk.isupper() and len(chunk) <= 2 and chunk != "I" and chunk.lower() in vocabulary.STOP_WORDS


def _is_identifier(chunk: str) -> bool:
    is_joined = len(words(chunk)) > 1 and not chunk.replace("-", "").replace("'", "").isalpha()
    return any(map(str.isdigit, chunk)) or (is_joined and len(chunk) > 3) or bool(humps(chunk))
