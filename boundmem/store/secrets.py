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
# Each row: the kind; lower-case hints, one of which must be in the text before the pattern is even
# compiled (which spares a cold process most of the work); the pattern, whose group 1 is the secret;
# and whether that must also look random.
_SHAPES: tuple[tuple[str, tuple[str, ...], str, bool], ...] = (
    (
        "a private key",
        ("-----begin",),
        r"(?s)(-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]{1,50}-----|\Z))",
        False,
    ),
    ("a private key", ("age-secret-key-",), r"(AGE-SECRET-KEY-1[0-9A-Z]{50,})", False),
    (
        "an API key",
        ("sk-",),
        _START + r"(sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{32,}|[A-Za-z0-9]{32,}))",
        False,
    ),
    ("an API key", ("sk-",), _START + r"(sk-[\w-]{20,})", True),
    (
        "an API key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})",
        False,
    ),
    ("an API key", ("aiza", "gocspx-"), _START + r"(AIza[\w-]{35}|GOCSPX-[\w-]{24,})", False),
    ("an API key", ("sg.",), _START + r"(SG\.[\w-]{16,32}\.[\w-]{30,})", False),
    (
        "an API key",
        ("gsk_", "xai-", "pplx-", "r8_"),
        _START + r"((?:gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{32,})",
        False,
    ),
    ("an AWS access key", ("akia", "asia"), _START + r"((?:AKIA|ASIA)[A-Z0-9]{16})\b", False),
    (
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"(?<![A-Za-z0-9])(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
        False,
    ),
    ("a GitLab token", ("glpat-",), _START + r"(glpat-[\w-]{20,})", False),
    ("a Slack token", ("xox", "xapp-"), _START + r"((?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{9,})", False),
    (
        "a Slack webhook",
        ("hooks.slack.com",),
        r"hooks\.slack\.com/services/(T\w{6,20}/B\w{6,20}/\w{20,})",
        False,
    ),
    (
        "an access token",
        ("hf_", "npm_", "dop_v1_", "shpat_", "lin_api_", "ntn_", "sbp_"),
        _START + r"((?:hf|npm|dop_v1|shpat|lin_api|ntn|sbp)_[A-Za-z0-9]{30,})",
        False,
    ),
    ("an access token", ("pypi-", "ya29."), _START + r"(pypi-AgE[\w-]{40,}|ya29\.[\w-]{30,})", False),
    (
        "an access token",
        ("tskey-", "hvs.", "dckr_pat_"),
        _START + r"((?:tskey-[a-z]+-|hvs\.|dckr_pat_)[\w-]{24,})",
        False,
    ),
    (
        "a private key",
        ("putty-user-key",),
        r"(?s)(PuTTY-User-Key-File-\d: .*?(?:Private-MAC: \w+|\Z))",
        False,
    ),
    (
        "a password in a command",
        (" -u ", " --user "),
        r""" (?:-u|--user) ["']?[\w.@-]{1,100}:([^\s"']{12,200})""",
        True,
    ),
    ("a bot token", (":aa",), _START + r"(\d{8,10}:AA[\w-]{33})", False),
    ("a JSON Web Token", ("eyj",), _START + r"(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{10,})", False),
    (
        "an access token",
        ("bearer ", "basic "),
        r"(?i)(?:\bbearer|authorization: basic) +([\w.~+/=-]{20,})",
        True,
    ),
    ("a password in an address", ("://",), r"://[^\s:/@]{0,100}:([^\s/@]{8,200})@", True),
    (
        "a password",
        ("passw",),
        # Both cases, and a digit with another digit or a sign: "Argon2id" and "1Password" are words.
        r"""(?i:passw(?:or)?d)["']?(?: {0,3}[:=] {0,3}| is )["'`]?(?=\S{0,40}[a-z])(?=\S{0,40}[A-Z])"""
        r"(?=\S{0,40}\d)(?=\S{0,40}[\d!@#%^&*]\S{0,40}[\d!@#%^&*])([A-Za-z0-9!@#%^&*+]{8,40})(?![\w/-])",
        False,
    ),
    ("a credential", ("--",), rf"--(?i:{_NAMES}) ([\w+/=%-]{{16,}})", True),
    (
        "a credential",
        ("mysql", "cookie: "),
        r"(?i)(?:mysql\w{0,9} [^\n]{0,80}-p|cookie: [^\n]{0,80}session\w{0,9}=)([\w+/=%-]{16,})",
        True,
    ),
    (
        "a credential",
        ("key", "secret", "token", "passw"),
        rf"""(?i){_NAMES}(?:[_-]?key)?["']?(?: {{0,3}}[:=] {{0,3}}| is )["'`]?([\w+/=!@#%^&*~-]{{16,}})""",
        True,
    ),
)
_HINTS = {hint for _, hints, _, _ in _SHAPES for hint in hints}
# The hints by a mark that they hold. A text without the mark is not searched for them.
_MARKED_HINTS: dict[str, list[str]] = {}
for _hint in _HINTS:
    _MARKED_HINTS.setdefault(next((mark for mark in "_-:." if mark in _hint), ""), []).append(_hint)


def find_secrets(text: str) -> Iterator[Secret]:
    has = text.lower().__contains__
    present = {hint for mark in _MARKED_HINTS if has(mark) for hint in filter(has, _MARKED_HINTS[mark])}
    for kind, hints, pattern, must_look_random in _SHAPES if present else ():
        if not present.isdisjoint(hints):
            for match in compiled(pattern).finditer(text):
                if not _is_placeholder(match[1]) and (not must_look_random or _looks_random(match[1])):
                    yield Secret(kind, *match.span(1))


def redact(text: str) -> str:
    """Replace each secret with a mark."""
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
    return len(run) >= 3 and run[1:].islower() and vowels * 4 >= len(run) and not _is_hex(run)


def _is_hex(run: str) -> bool:
    return not run.lower().strip("abcdef")
