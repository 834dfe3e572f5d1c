"""What may not reach a model, and how text is made safe to show.

Only what is certain is screened: secrets, invisible control characters and forged frame lines.
There is no list of suspicious words. Joiners and direction marks pass, because Persian, Hebrew and
emoji need them; overrides, tag characters and long invisible runs, which hide text, do not.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from boundmem.store.secrets import find_secrets, redact

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\ud800-\udfff"
_UNSPACED_SCRIPTS = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# These two are compiled on first use: most texts need neither, and a hook has no time to spare.
_INVISIBLE = (
    # A flag such as Scotland's is the one honest use of tag characters; group 1 lets it pass.
    r"(\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)"
    rf"|[{_CONTROLS}\U000e0000-\U000e007f]"
    rf"|(?<![{_UNSPACED_SCRIPTS}])\u200b"
    r"|[\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,}"
)
_SELECTOR = r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
# To a reader, U+2028 and U+2029 start a line too, and these blank characters before a word are unseen.
_LINE_START = r"(?:^|(?<=[\u2028\u2029]))[ \t\xa0\xad\u1680\u2000-\u200f\u202f\u205f\u2800\u3000\u3164]*+"
_LINE_END = r"[^\S\n\u2028\u2029]*+(?=[\n\u2028\u2029]|\Z)"
_FRAME = (
    rf"(?m)═{{20,}}|{_LINE_START}(?:(?:═{{3,}}|</?memory>){_LINE_END}"
    r"|(?:MEMORY\s+\(your\s+personal\s+notes|USER\s+PROFILE\s+\(who\s+the\s+user\s+is"
    r"|RULES\s+\(standing\s+instructions)\)?)"
)
_FRAME_HINTS = ("═", "(your", "(who", "(standing", "memory>")
# Not `<private key>`, which is a placeholder in a command.
_PRIVATE_TAG = r"(?i)<\s{0,8}(/?)\s{0,8}private(?:\s{1,8}[\w-]{1,40}=[^<>]{0,200}|\s{0,8})>"


@lru_cache(maxsize=1024)
def objection(text: str) -> str | None:
    """Return why a model may not see the text, as a noun phrase that never repeats a secret."""
    if secret := next(find_secrets(text), None):
        return f"a secret ({secret.kind})"
    for match in re.finditer(_INVISIBLE, text) if _may_hide(text) else ():
        if not match[1]:
            return f"an invisible control character (U+{ord(match[0][0]):04X})"
    if any(map(text.__contains__, _FRAME_HINTS)) and re.search(_FRAME, text):
        return "a frame line, like those that boundmem puts round memory in the prompt"
    return None


def defused(text: str) -> str:
    """Clean text until it passes the screen. For logs, hits and messages, which cannot be refused."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Taking one thing out can join its neighbours into another.
    while True:
        cleaned = redact(_without_invisible(text))
        if any(map(cleaned.__contains__, _FRAME_HINTS)):
            cleaned = re.sub(_FRAME, "[frame]", cleaned)
        if cleaned == text:
            return text
        text = cleaned


def _without_invisible(text: str) -> str:
    return re.sub(_INVISIBLE, lambda match: match[1] or "", text) if _may_hide(text) else text


def _may_hide(text: str) -> bool:
    # The pattern is slow, and each character that it can match is unprintable or a variation selector.
    is_printable = text.replace("\n", "").replace("\t", "").isprintable()
    return not (is_printable and (text.isascii() or not re.search(_SELECTOR, text)))


def without_private(text: str) -> str:
    """Return the text without its `<private>` spans. Spans nest, and one left open runs to the end.

    A gap inside a sentence is marked with an ellipsis, so that the rest is not read as a whole statement.
    """
    kept, position = [], 0
    for start, end in _private_spans(text) if "<" in text else ():
        before = text[position:start]
        kept += [before, "…" * (before.rstrip(" \t")[-1:] not in ".!?。\n")]
        position = end
    return "".join([*kept, text[position:]])


def _private_spans(text: str) -> Iterator[tuple[int, int]]:
    tags = list(re.finditer(_PRIVATE_TAG, text))
    last_closing = max((tag.start() for tag in tags if tag[1]), default=-1)
    depth = start = 0
    for tag in tags:
        is_quoted = text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end())
        if tag[1] and depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
        # In backticks and never closed, the tag is only talked about.
        elif not tag[1] and not (is_quoted and tag.start() > last_closing):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield start, len(text)


def printable(text: str) -> str:
    """Spell out escapes and other invisible controls, so that a terminal does not obey them."""
    return re.sub(_INVISIBLE, lambda match: match[1] or match[0].encode("unicode_escape").decode(), text)


def preview(text: str, width: int = 80) -> str:
    """Return the start of the text, on one line."""
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"
