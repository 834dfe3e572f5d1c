"""Recognising credentials by their shape. Only what is certain counts.

A secret is a vendor's prefix with a body of the right length, a private key, or a random-looking
value in a place that only a credential takes. Placeholders, hashes and talk about keys pass.
Every pattern is bounded or anchored to a word's start, so that time stays linear in the text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


_START = r"(?<![A-Za-z0-9_-])"
_NAMES = r"(?:api[_ -]?key|secret|token|passw(?:or)?d|access[_ -]?key|account[_-]?key|private[_-]?key)"
_PEM = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z)"
_PASSWORD = (
    # Both cases, and a digit with another digit or a sign: "Argon2id" and "1Password" are words.
    r"""(?i:passw(?:or)?d)["']?(?: {0,3}[:=] {0,3}| is )["'`]?(?=\S{0,40}[a-z])(?=\S{0,40}[A-Z])"""
    r"(?=\S{0,40}\d)(?=\S{0,40}[\d!@#%^&*]\S{0,40}[\d!@#%^&*])([A-Za-z0-9!@#%^&*+]{8,40})(?![\w/-])"
)


class _Shape(NamedTuple):
    kind: str
    # Lower-case texts, separated by "|". The pattern is compiled only for a text that holds one of them.
    hints: str
    # Its group 1 is the secret.
    pattern: str
    must_look_random: bool = False


def _token(kind: str, hints: str, pattern: str) -> _Shape:
    """A vendor's token, which starts a word."""
    return _Shape(kind, hints, f"{_START}({pattern})")


def _random(kind: str, hints: str, pattern: str) -> _Shape:
    """A place for a credential, where a value counts only if it looks random."""
    return _Shape(kind, hints, pattern, must_look_random=True)


_SHAPES = (
    _Shape("a private key", "-----begin", f"(?s)({_PEM})"),
    _Shape("a private key", "age-secret-key-", r"(AGE-SECRET-KEY-1[0-9A-Z]{50,})"),
    _token("an API key", "sk-", r"sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,})"),
    _random("an API key", "sk-", _START + r"(sk-[\w-]{20,})"),
    _token("an API key", "k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _token("an API key", "aiza|gocspx-", r"AIza[\w-]{35}|GOCSPX-[\w-]{24,}"),
    _token("an API key", "sg.", r"SG\.[\w-]{16,32}\.[\w-]{30,}"),
    _token("an API key", "gsk_|xai-|pplx-|r8_", r"(?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{32,}"),
    _token("an AWS access key", "akia|asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _Shape(
        "a GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"(?<![A-Za-z0-9])(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    _token("a GitLab token", "glpat-", r"glpat-[\w-]{20,}"),
    _token("a Slack token", "xox|xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{9,}"),
    _Shape("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/(T\w{6,20}/B\w{6,20}/\w{20,})"),
    _token(
        "an access token",
        "hf_|npm_|dop_v1_|shpat_|lin_api_|ntn_|sbp_",
        r"(?:hf|npm|dop_v1|shpat|lin_api|ntn|sbp)_[A-Za-z0-9]{30,}",
    ),
    _token("an access token", "pypi-|ya29.", r"pypi-AgE[\w-]{40,}|ya29\.[\w-]{30,}"),
    _token("an access token", "tskey-|hvs.|dckr_pat_", r"(?:tskey-[a-z]+-|hvs\.|dckr_pat_)[\w-]{24,}"),
    _Shape("a private key", "putty-user-key", r"(?s)(PuTTY-User-Key-File-\d: .*?(?:Private-MAC: \w+|\Z))"),
    _random(
        "a password in a command",
        " -u | --user ",
        r""" (?:-u|--user) ["']?[\w.@-]{1,100}:([^\s"']{12,200})""",
    ),
    _token("a bot token", ":aa", r"\d{8,10}:AA[\w-]{33}"),
    _token("a JSON Web Token", "eyj", r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{10,}"),
    _random("an access token", "bearer |basic ", r"(?i)(?:\bbearer|authorization: basic) +([\w.~+/=-]{20,})"),
    _random("a password in an address", "://", r"://[^\s:/@]{0,100}:([^\s/@]{8,200})@"),
    _Shape("a password", "passw", _PASSWORD),
    _random("a credential", "--", rf"--(?i:{_NAMES}) ([\w+/=%-]{{16,}})"),
    _random(
        "a credential",
        "mysql|cookie: ",
        r"(?i)(?:mysql\w{0,9} [^\n]{0,80}-p|cookie: [^\n]{0,80}session\w{0,9}=)([\w+/=%-]{16,})",
    ),
    _random(
        "a credential",
        "key|secret|token|passw",
        rf"""(?i){_NAMES}(?:[_-]?key)?["']?(?: {{0,3}}[:=] {{0,3}}| is )["'`]?([\w+/=!@#%^&*~-]{{16,}})""",
    ),
)
# The hints, grouped by a punctuation mark that they hold. A text without the mark skips the whole group.
_MARKED_HINTS: dict[str, set[str]] = {}
for _hint in "|".join(shape.hints for shape in _SHAPES).split("|"):
    _MARKED_HINTS.setdefault(next((mark for mark in "_-:." if mark in _hint), ""), set()).add(_hint)


def find_secrets(text: str) -> Iterator[Secret]:
    has = text.lower().__contains__
    present = {hint for mark in _MARKED_HINTS if has(mark) for hint in filter(has, _MARKED_HINTS[mark])}
    for kind, hints, pattern, must_look_random in _SHAPES if present else ():
        if not present.isdisjoint(hints.split("|")):
            for match in compiled(pattern).finditer(text):
                if not _is_placeholder(match[1]) and (not must_look_random or _looks_random(match[1])):
                    yield Secret(kind, *match.span(1))


def redact(text: str) -> str:
    """Replace each secret with "[redacted]"."""
    return masked(text, find_secrets(text))


def masked(text: str, secrets: Iterable[Secret]) -> str:
    pieces: list[str] = []
    position = 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if secret.start >= position:
            pieces += [text[position : secret.start], "[redacted]"]
        position = max(position, secret.end)
    return "".join([*pieces, text[position:]])


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _is_placeholder(value: str) -> bool:
    return value.lower().endswith("x" * 16)


def _looks_random(value: str) -> bool:
    """Words, names and paths have long runs of one kind of character; a generated value keeps switching."""
    if value.startswith(("$", "<", "{", "%", "/", "~")):
        return False
    parts = re.split(r"[_/.-]", value)
    runs = [run for part in parts for run in re.findall(r"[0-9]+|[A-Z]?[a-z]+|[A-Z]+", part)]
    switches = len(runs) - len([part for part in parts if part])
    wordy = sum(len(run) for run in runs if _is_wordlike(run)) > 0.6 * len(value)
    return switches >= max(3, min(len(value), 40) / 8) and not wordy


def _is_wordlike(run: str) -> bool:
    vowels = sum(letter in "aeiouy" for letter in run.lower())
    is_hex = not run.lower().strip("abcdef")
    return len(run) >= 3 and run[1:].islower() and vowels * 4 >= len(run) and not is_hex
