"""Whether two short statements say the same, or cannot both hold. The rules know English; in doubt, no.

Word order and negations count. Who is meant does not: "I prefer tabs" is "The user prefers tabs".
"""

from boundmem.language.keys import Words, key_words

_LIKING = frozenset({"prefer", "like", "love", "use", "want"})
# After these comes a value of which there is one at a time.
_SLOTS = frozenset({
    ("live", "in"), ("work", "at"), ("work", "for"), ("work", "as"), ("based", "in"), ("is", "in"),
    ("is", "at"), ("is", "called"), ("is", "named"), ("run", "on"), ("listen", "on"), ("born", "in"),
})  # fmt: skip
_ATTRIBUTES = frozenset({
    "address", "birthday", "branch", "browser", "city", "color", "colour", "database", "deadline", "editor",
    "email", "employer", "hostname", "ip", "language", "name", "number", "os", "port", "shell", "timezone",
    "url", "version",
})  # fmt: skip
_ALTERNATIVES = (
    {"tabs", "spaces"}, {"dark", "light"}, {"metric", "imperial"}, {"celsius", "fahrenheit"},
    {"npm", "pnpm", "yarn", "bun"}, {"vim", "neovim", "emacs", "vscode"}, {"bash", "zsh", "fish"},
    {"rebase", "merge"}, {"short", "long"}, {"concise", "detailed", "verbose"}, {"formal", "casual"},
)  # fmt: skip


def contradicts(one: str, other: str, subject: str = "") -> bool:
    """Both are about `subject`, whether they name it or not."""
    a, b = key_words(one), key_words(other)
    if subject:
        named = set(key_words(subject.replace("-", " ")))
        a, b = (tuple(word for word in said if word not in named) for said in (a, b))
    if not a or not b or a == b:
        return False
    # Each rule needs the same start. Session start compares every claim with every sentence of USER.md.
    if a[0] != b[0] and "not" not in (a[0], b[0]) and not (a[0] in _LIKING and b[0] in _LIKING):
        return False
    if ("not" in a) != ("not" in b):
        return [word for word in a if word != "not"] == [word for word in b if word != "not"]
    if "not" in a:
        return False
    slot = _slot(a)
    return (slot is not None and slot == _slot(b)) or _chooses_otherwise(a, b) or _differs_in_value(a, b)


def _slot(said: Words) -> Words | None:
    for position in range(len(said) - 2):
        if said[position : position + 2] in _SLOTS:
            return said[: position + 2]
    # "Editor is vim" leaves no room for another editor. "Tests are slow" does for "tests are flaky".
    position = said.index("is") if "is" in said else 0
    return said[: position + 1] if position and said[position - 1] in _ATTRIBUTES else None


def _chooses_otherwise(a: Words, b: Words) -> bool:
    if not (a[0] in _LIKING and b[0] in _LIKING):
        return False
    (likes_a, rejects_a, use_a), (likes_b, rejects_b, use_b) = _choice(a), _choice(b)
    if likes_a == likes_b or (use_a and use_b and use_a != use_b):
        return False
    differing = set(likes_a) ^ set(likes_b)
    opposed = len(differing) == 2 and any(differing <= group for group in _ALTERNATIVES)
    same_purpose = bool(use_a) and use_a == use_b and a[0] == b[0] == "prefer"
    return same_purpose or (use_a == use_b and opposed) or likes_a == rejects_b or likes_b == rejects_a


def _choice(said: Words) -> tuple[Words, Words, Words]:
    """From "prefer X over Y for Z": X, Y and Z."""
    liked, use = _split(said[1:], {"for", "in", "when"})
    return *_split(liked, {"over", "to"}), use


def _split(said: Words, at: set[str]) -> tuple[Words, Words]:
    position = next((n for n, word in enumerate(said) if word in at), len(said))
    return said[:position], said[position + 1 :]


def _differs_in_value(a: Words, b: Words) -> bool:
    """The same words but for one number near the end. One near the start says which thing is meant."""
    if len(a) != len(b):
        return False
    differing = [n for n in range(len(a)) if a[n] != b[n]]
    if len(differing) != 1 or differing[0] < max(len(a) - 2, 1):
        return False
    return all(any(map(str.isdigit, said[differing[0]])) for said in (a, b))
