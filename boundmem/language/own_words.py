"""Which part of a message its writer said, rather than pasted or quoted. In doubt, it was pasted.

Left out: code blocks, quotations, tagged blocks, whatever follows a line that introduces another's
text or looks like a header or a log, and all but the first paragraph of a long message.
"""

import re

_TYPED_CHARS = 1500
_READ_CHARS = 20_000
_SET_APART = re.compile(
    r"(?ms)(```|~~~|\"\"\"|''').*?(?:\1|\Z)"
    r"|^[ \t]*<([a-zA-Z][\w-]*)[^>\n]*>.*?(?:</\2>|\Z)|<([a-zA-Z][\w-]*)[^>\n]*>.*?</\3>"
    r"|^(?:[ \t]*[>|]|(?: {4}|\t)(?![ \t]*(?:\d+[.)]|[-*]) ))[^\n]*"
)
_QUOTED = re.compile(
    r"\"[^\"]*\"|“[^”]*”|«[^»]*»|`[^`\n]*`"
    r"|(?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w))*['’](?!\w)"
)
_INTRODUCTION = re.compile(
    r"(?im)\b(?:says?|said|wr[io]tes?|written|reads?|sent|got|found|past\w+|cop(?:y|ied)|forward\w*|quot\w+"
    r"|e-?mail|message|article|page|post|readme|docs?|file|logs?|output|ticket|comment|review|transcript|text"
    r"|summari[sz]e|translate|proofread|rewrite|following|below|from (?!now)\w+"
    r"|(?<!remember )this(?! is how))\b[^\n:.]{0,60}:(?=\s)"
    r"|\b(?:past(?:e|ed|ing)|forwarding|summari[sz]e|translate|proofread|rewrite|below|here(?:'s| is) "
    r"(?:the|an?|what))\b[^\n]{0,120}\n"
    r"|\b(?:found|copied|saw|read|pasted|received) (?:this|these|the following)\b[^.\n]{0,80}[.\n]"
    r"|^(?:(?:from|to|subject|date|user|assistant|system|human): |-{3,}|={3,}|[$#] |\[?\d{4}-\d\d-\d\d[ T]\d"
    r"|\[\d\d?:\d\d|traceback |dear \w)"
)
_LEFT_OUT = "…"


def without_blocks(message: str) -> str:
    """Leave out only what is surely pasted: code blocks, tagged blocks and block quotes."""
    return _SET_APART.sub("", message[:_READ_CHARS])


def own_words(message: str) -> str:
    """Return what the writer said. An ellipsis marks a gap inside a sentence."""
    text = without_blocks(message)
    text = _QUOTED.sub(lambda quoted: quoted[0] if _is_name(quoted[0]) else _LEFT_OUT, text)
    if introduction := _INTRODUCTION.search(text):
        text = text[: introduction.end()].rstrip() + _LEFT_OUT
    if len(text) > _TYPED_CHARS:
        first = text.strip().partition("\n\n")[0]
        return first if len(first) <= _TYPED_CHARS // 3 else ""
    return text


def _is_name(quoted: str) -> bool:
    """True if the quotes only mark a name or a command."""
    if quoted.startswith("`"):
        return not re.search(r"(?i)\b(?:is|are|i|we|always|never)\s", quoted)
    return len(quoted.split()) <= 2
