"""Passwords that capture recognises by their position in the text, whatever they look like.

This is wider than the screen, and for turns only: a wrong guess costs a word of a log, where in a store
it would refuse or hide an entry. Where only a password stands (in quotes, after `NAME=`, after a client's
option), any literal is one. Where code or prose may stand, it needs a digit or a sign. References and
placeholders stay. Each pattern starts at a fixed word and no value is read twice, so time stays linear.
"""

import re
from collections.abc import Iterator

from boundmem.store.secrets import Secret, compiled, masked

_NAME_HINTS = ("passw", "passphrase", "pwd", "_pass", "sshpass", "rediscli_auth")
_NAME = (
    r"(?=[PpSR_;])(?:(?<!/)(?<!NO)(?i:pass(?:word|wd|phrase)(?:_?\d|_(?:prod|dev|test|staging))?|[_;]pwd)"
    r"|_PASS|SSHPASS|REDISCLI_AUTH)"
)
_ASSIGNED = (
    rf"""(?P<name>{_NAME})(?:\\?["']\]?)?(?:: ?&?\w{{1,20}}(?= = ))?"""
    r"""(?P<sign> {0,20}(?::=|=>|=(?![=~])|:(?=[ \\"'])) {0,20})"""
)
_LONG_OPTION = r"--(?!no-|ask-)(?:[a-z]{1,20}-){0,3}pass(?:word|wd|phrase)(?P<sign>[= ])(?!-)"
_REST_OF_COMMAND = r"""(?:[^\n|;&`"'\\]++|"[^"\n]*+"|'[^'\n]*+'|\\\n|["'\\])*+"""
# Each row: lower-case hints, as in store/secrets.py; a client; and what comes just before its password.
_CLIENTS = (
    (("mysql", "mariadb"), r"(?:mysql|mariadb)[\w.-]{0,12} ", r"\s-p(?!(?:rint[0f]?|erm|ath|rune)\b)"),
    (("sshpass",), r"sshpass ", r"sshpass(?: -v)? -p ?"),
    (("redis-", "valkey-"), r"(?:redis|valkey)-(?:cli|benchmark) ", r"\s(?:-a|--pass) "),
    (("mongo",), r"mongo(?:sh|dump|restore|export|import)? ", r"\s-p "),
    ((" login ",), r"(?:docker|podman|registry|az|oc) login ", r"\s-p "),
    (("sqlcmd",), r"sqlcmd ", r"\s-P ?"),
    (("ldap",), r"ldap(?:search|add|modify|delete|whoami) ", r"\s-w "),
    (("curl ",), r"curl ", r"""\s(?:-u|--user) ["']?[\w.@-]{1,100}:"""),
)
_CLIENT_HINTS = [hint for hints, _, _ in _CLIENTS for hint in hints]
_IN_ADDRESS = r"://[^\s:/@]{0,100}+:([^\s/@]{1,200}+)@"
_IN_SQL = r"(?:IDENTIFIED BY|identified by|PASSWORD|with password) (?=')"

_VALUE = (
    # The quote that closes `"Password: "` opens no value.
    r"""(?P<quote>\\?["'])(?![\s,)]|\+\w+\+)(?P<quoted>(?:(?!(?P=quote))(?:\\.|.)){1,200}+)(?P=quote)(?!\w)"""
    r"""|(?P<bare>(?:(?!\\[nr"]|&&|[,;&][\w.]{1,40}=)[^\s"'`])++)"""
)
_CLOSING = ".,;:)]}"
_PLACEHOLDER = (
    r"\$[{(].*|\$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:.>-]+\d?|\d)?|[#%]?\{.*|%(?:\w+%|[a-z]|\(.*)|<[^\d]*|<.*>"
    r"|\[redacted\]?|\[[A-Za-z_ ]*\]?|[*xX•.…_?-]+|~?\.{0,2}/[a-z.]+/.*|[\d.]+:[\d:]+"
)
_CODE = (
    r"[&*@]?[A-Za-z_][\w.?:>-]{0,80}+[(\[<{](?:.*[)\]>},].?)?[a-z]?"  # a call, an index, a generic type
    r"|[A-Za-z_]+\d?(?:(?:\??\.|->|::)[A-Za-z_]+\d?)+!?[,;)\]}]*"  # an attribute
    r"|[A-Z]+\d?(?:_[A-Z]+\d?)+[,;)\]}]*"  # a constant
)
_NAMES_A_PASSWORD = frozenset({"pass", "passphrase", "passwd", "password", "pwd", "your", "yourpassword"})
_SMALL_WORDS = """
    0 1 a an and any are argument as bool bytes but can empty false flag for from hidden if in instead is
    missing nil no none not null of off on option optional options or parameter pw redacted required requires
    secretstr set str string text that the to token true undefined unset was when which will with without yes
"""
_NO_PASSWORDS = frozenset(_SMALL_WORDS.split())


def without_passwords(text: str) -> str:
    lower = text.lower()
    found: list[Secret] = []
    if any(map(lower.__contains__, _NAME_HINTS)):
        found += _values(text, _after_names(text))
    if "--" in text and "pass" in lower:
        options = compiled(_LONG_OPTION).finditer(text)
        found += _values(text, (_after(text, option, sure=option["sign"] == "=") for option in options))
    if "identified by '" in lower or "password '" in lower:
        found += _values(text, ((lead.end(), True) for lead in compiled(_IN_SQL).finditer(text)))
    present = set(filter(lower.__contains__, _CLIENT_HINTS))
    for hints, client, option in _CLIENTS if present else ():
        if not present.isdisjoint(hints):
            found += _values(text, _after_client(text, client, option))
    if "://" in text and "@" in text:
        addresses = compiled(_IN_ADDRESS).finditer(text)
        found += (Secret("a password", *each.span(1)) for each in addresses if _is_literal(each[1]))
    return masked(text, found) if found else text


def _after_names(text: str) -> Iterator[tuple[int, bool]]:
    for lead in compiled(_ASSIGNED).finditer(text):
        if lead["name"].isupper() and lead["sign"] == ": ":
            yield _after(text, lead, sure=False)
        else:
            yield lead.end(), lead["name"].isupper() and lead["sign"] == "="


def _after(text: str, lead: re.Match[str], *, sure: bool) -> tuple[int, bool]:
    """Return where the value starts, and whether it must be a password. One that ends a line must."""
    return lead.end(), sure or bool(compiled(r"\w{1,200}+(?:$|[\n`]| -| \\)").match(text, lead.end()))


def _after_client(text: str, client: str, option: str) -> Iterator[tuple[int, bool]]:
    for command in compiled(client + _REST_OF_COMMAND).finditer(text):
        for lead in compiled(option + "(?!-)").finditer(text, *command.span()):
            yield lead.end(), True


def _values(text: str, places: Iterator[tuple[int, bool]]) -> Iterator[Secret]:
    """Yield the passwords. Each place is a value's offset, and whether only a password can stand there."""
    read = 0
    for start, sure in places:
        if start < read or not (value := compiled(_VALUE).match(text, start)):
            continue
        read = value.end()
        literal = value["quoted"] or _unquoted(value["bare"], sure)
        if literal and _is_literal(literal):
            begin = start + len(value["quote"] or "")
            yield Secret("a password", begin, begin + len(literal))


def _unquoted(word: str, sure: bool) -> str:
    """Return the word without its closing punctuation, or "" if it looks like code or prose."""
    value = word.rstrip(_CLOSING)
    stands_out = sure or (len(value) >= 6 and compiled(r"\d|.[!@#$%^&*]").search(value))
    return value if stands_out and not compiled(_CODE).fullmatch(word[:200]) else ""


def _is_literal(value: str) -> bool:
    value = value[:200]
    if value.lower() in _NO_PASSWORDS or compiled(_PLACEHOLDER).fullmatch(value):
        return False
    # `password2`, `dbPassword` and `your-password-here` are names of passwords. `Password123` is a password.
    if compiled(r"[A-Za-z_ .-]+\d?").fullmatch(value):
        words = compiled(r"[A-Z]?[a-z]+|[A-Z]+").findall(value)
        return _NAMES_A_PASSWORD.isdisjoint(map(str.lower, words))
    return True
