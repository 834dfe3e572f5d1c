"""What notes are called, and where they lie.

A note's name is its path below the memory directory. What a person or a model calls it becomes a slug:
letters and digits of any script, in lower case, so that every file system and sync client spells it alike.
"""

import hashlib
import re
import unicodedata
from typing import Literal, get_args

from boundmem.errors import RefusedError
from boundmem.store.admission import refuse_screened
from boundmem.store.portable import MAX_CHARS, is_kept, is_reserved
from boundmem.store.screen import preview

NoteType = Literal["user", "feedback", "project", "reference"]
NOTE_TYPES: tuple[NoteType, ...] = get_args(NoteType)
CATEGORIES = ("people", "places", "projects", "household", "preferences", "procedures", "general")
SCRATCHPAD = "SCRATCHPAD.md"
TOPICS, SKILLS, DAILY = "topics", "skills", "daily"
SKILL_FILE = "SKILL.md"

_MAX_NAME_CHARS = 300
# Leaves room for what a sync client adds to the name of a conflict copy.
_MAX_SLUG_BYTES = 150
_PLAIN_SLUG = re.compile(r"[a-z0-9_]++(?:-[a-z0-9_]++)*+")
_LINK = re.compile(r"!?\[\[(.*?)(?:\\?\|.*|#(?![\s\]|]).*)?\]\]", re.DOTALL)
_SINGULAR = {"person": "people", "place": "places", "project": "projects", "preference": "preferences"}
# The frontmatter key that keeps a topic or a skill to the project with that id.
ONLY_IN = "only_in"


def checked(given: str) -> str:
    """Return a given name without `.md` and without a link's brackets, heading and label, or refuse it."""
    if len(given) > _MAX_NAME_CHARS:
        raise RefusedError(f"The name is over {_MAX_NAME_CHARS} characters. Give a few words.")
    refuse_screened(given)
    link = _LINK.fullmatch(given.strip())
    name = (link[1] if link else given).strip().replace("\\", "/")
    name = name[:-3] if name.lower().endswith(".md") else name
    if name.startswith(("/", "~/")) or name[1:3] == ":/" or ".." in map(str.strip, name.split("/")):
        raise RefusedError(
            f"{preview(given)!r} is a path, and a note cannot lie outside the memory directory. "
            "Give a plain name, such as deploy-steps."
        )
    if not slug(name):
        raise RefusedError("The note needs a name with a letter or a digit, such as deploy-steps.")
    return name


def slug(name: str) -> str:
    # Looking a name up takes the slug of every note in a folder, and most are slugs already.
    if _PLAIN_SLUG.fullmatch(name) and len(name) <= _MAX_SLUG_BYTES and not is_reserved(name):
        return name
    # C, C# and C++ are three things, and a # would end an Obsidian link.
    text = re.sub(r"(?<=[a-z])#", "-sharp ", unicodedata.normalize("NFC", name.lower()))
    words = "".join(c if is_kept(c) or c in "_+" else " " for c in text).split()
    joined = "-".join(words)
    if len(data := joined.encode()) > _MAX_SLUG_BYTES:
        start = data[: _MAX_SLUG_BYTES - 9].decode(errors="ignore").rstrip("-")
        return f"{start}-{hashlib.sha256(data).hexdigest()[:8]}"
    return f"{joined}-note" if is_reserved(joined) else joined


def file_slug(title: str) -> str:
    """Return the slug for a new note's file, short enough for Windows."""
    return _shortened(slug(title))


def skill_slug(title: str) -> str:
    """Return a skill's folder and `name`. The Agent Skills specification allows letters, digits and -."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", slug(title)).lower())
    spaced = unicodedata.normalize("NFC", re.sub(r"[-_]", " ", plain.replace("+", " plus ")))
    name = "-".join("".join(c for c in spaced if c.isalnum() or c == " ").split())
    if not "".join(spaced.split()).isalnum():
        # The characters that were dropped may be all that tells this skill from another.
        name = f"{name or 'skill'}-{_digest(spaced)}"
    return _shortened(slug(name))


def is_link(given: str) -> bool:
    return bool(_LINK.fullmatch(given.strip()))


def project_folder(project: str) -> str:
    return f"projects/{project}"


def topic_name(category: str, title: str) -> str:
    return f"{TOPICS}/{category}/{file_slug(title)}.md"


def skill_name(title: str) -> str:
    return f"{SKILLS}/{skill_slug(title)}/{SKILL_FILE}"


def split_topic(given: str) -> tuple[str | None, str]:
    """Split `people/Ana` into its category and its title. The category is None if it names none."""
    given = given.removeprefix(f"{TOPICS}/")
    first, _, rest = given.partition("/")
    category = _SINGULAR.get(first.strip().lower(), first.strip().lower())
    return (category, rest.strip()) if category in CATEGORIES and slug(rest) else (None, given.strip())


def area(name: str) -> str:
    """The top folder: projects, topics, skills, daily or archive."""
    return name.partition("/")[0]


def stem(name: str) -> str:
    """Return a note's file name without `.md`, or a skill's folder name."""
    return name.removesuffix(f"/{SKILL_FILE}").removesuffix(".md").rpartition("/")[2]


def short_name(name: str) -> str:
    """Return the name that an index shows and a lookup finds: `deploy`, `people/ana`, `skills/release`."""
    if area(name) == "projects":
        name = name.split("/", 2)[-1]
    return name.removeprefix(f"{TOPICS}/").removesuffix(f"/{SKILL_FILE}").removesuffix(".md")


def _shortened(name: str) -> str:
    return name if len(name) <= MAX_CHARS else f"{name[: MAX_CHARS - 9].rstrip('-')}-{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
