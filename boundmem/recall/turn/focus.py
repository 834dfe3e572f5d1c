"""The part of a prompt that may ask something of the past.

Only prose counts: not code, logs or stack traces, and of a long prompt only the start and the end.
A sentence that merely steers the work ("ok, try again") asks nothing.
"""

from boundmem.errors import RefusedError
from boundmem.language import vocabulary
from boundmem.language.sentences import is_question, sentences
from boundmem.language.words import words

_END_CHARS = 600
_CODE_MARKS = frozenset("{}[]<>=|\\;")
_REPORT_STARTS = ("Traceback ", "Exception ", "at ", "File ", "panic:", "fatal:", "error:", "error[", "$ ")


def asking_sentences(prompt: str) -> list[str]:
    if not isinstance(prompt, str):
        raise RefusedError(f"A prompt must be a string, not {type(prompt).__name__}.")
    if len(prompt) > 2 * _END_CHARS:
        prompt = f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}"
    return [one for line in _prose(prompt) for one in sentences(line) if not _only_steers(one)]


def asks(sentence: str) -> bool:
    """Whether it is a question. People leave out the question mark."""
    opening = words(sentence.lower())[:2]
    return is_question(sentence) or not vocabulary.QUESTION_OPENINGS.isdisjoint(
        [*opening[:1], " ".join(opening)]
    )


def _only_steers(sentence: str) -> bool:
    found = words(sentence.lower())
    rest = set(found) - vocabulary.IDLE_WORDS
    if not rest or not rest <= vocabulary.WORK_WORDS:
        return not rest
    is_personal = vocabulary.has_phrase(found, vocabulary.ABOUT_ONESELF)
    return vocabulary.QUESTION_WORDS.isdisjoint(found) or (len(rest) == 1 and not is_personal)


def _prose(text: str) -> list[str]:
    lines = [line for line in "\n".join(text.split("```")[::2]).splitlines() if line.strip()]
    if len(lines) == 1 or not any(map(_is_pasted, lines)):
        return lines
    # Beside something pasted, a line without a single small word is more of the same.
    return [
        line
        for line in lines
        if is_question(line)
        or not (_is_pasted(line) or vocabulary.IDLE_WORDS.isdisjoint(line.lower().split()))
    ]


def _is_pasted(line: str) -> bool:
    label = line.partition(":")[0]
    return (
        line.startswith(("  ", "\t", *_REPORT_STARTS))
        or (" " not in label and label.endswith(("Error", "Exception", "Warning")))
        or sum(letter in _CODE_MARKS for letter in line) >= 2
        or sum(map(str.isalpha, line)) < 0.6 * len(line)
    )
