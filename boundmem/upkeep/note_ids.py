"""The ids that boundmem or a host puts in a note and in its name. Forgotten text never matches them."""

import re
from collections.abc import Callable

from boundmem.folder.seal.envelope import original_name
from boundmem.logs.said import PROJECT_HASHES, project_name
from boundmem.logs.sessions import page
from boundmem.notes.names import ONLY_IN
from boundmem.notes.outline import REMARK
from boundmem.notes.provenance import read_provenance
from boundmem.store.copies import PAGES
from boundmem.store.entry import STORE_OF_FILE

_PROVENANCE = r"<!-- (?:(?:on|by|session|project|turn|confidence|until|replaced_by)=[^\s>]*+ )++-->"
# In each pattern, group 1 is kept and the rest of the match is the id.
_IDS = (
    rf"(){_PROVENANCE}",
    rf"(){REMARK}(?: \^[0-9a-f]{{8}})?",
    r"^( *)(?:(?:created|updated|date): \"?\d{4}-\d\d-\d\d\"?|sources:|projects:|metadata:)(?=\s*$)",
    rf"^( *(?:{ONLY_IN}:|projects:|-) \"?[\w-]+?){PROJECT_HASHES}(?=\W*$)",
    rf"^(  - )\"\[\[{page.NAME}\]\]\"",
    r"^( *(?i:(?:origin)?_?session(?:_?id)?): )[\"']?[0-9a-f-]{8,}[\"']?(?=\s*$)",
)
_IDS_BY_FOLDER = {
    "daily/": (r"^(# )\d{4}-\d\d-\d\d(?=\s*$)",),
    PAGES: (
        r"^()(?:v|host|device|started|ended|timezone|turns|session|project|project_id): .*",
        r"^()(?:tags:|  - session)",
        r"^()#+ (?:You|Answer|Record)\b.* · [\d :-]+",
    ),
    "skills/": (
        rf"^(name: .*?){PROJECT_HASHES}(?=\W*$)",
        rf"(\(from the project [\w.-]{{1,200}}?){PROJECT_HASHES}(?=\))",
    ),
    "topics/projects/": (rf"^(# .*?){PROJECT_HASHES}(?=\s*$)",),
}
_NAMED_BY_PEOPLE = ("projects/", "skills/", "topics/")
_NAMED_FOR_A_PROJECT = rf"^((?:projects|skills|topics/projects)/[^/]*?){PROJECT_HASHES}(?=/|$)"
_GAP = "\ufffc"


def chosen_name(name: str) -> str:
    """Return the part of a file's name that a person or an agent chose, or "" if there is none."""
    if name.startswith(PAGES):
        return page.title_in(name).removeprefix(page.UNTITLED)
    if not name.startswith(_NAMED_BY_PEOPLE):
        return ""
    path = original_name(name).removesuffix(".md").removesuffix("/SKILL")
    return re.sub(_NAMED_FOR_A_PROJECT, r"\1", path).partition("/")[2]


def without_ids(name: str, text: str, holds: Callable[[str], bool]) -> str:
    """Replace each id for which `holds` is true with a placeholder. The lines keep their positions."""
    # A store holds no ids, and its history may have many thousands of versions.
    if name in STORE_OF_FILE:
        return text

    def blanked(match: re.Match[str]) -> str:
        made = match[0][len(match[1]) :]
        if not holds(made):
            return match[0]
        return match[1] + _GAP + project_name(read_provenance(made).project) + _GAP

    own = (ids for folder, all_ids in _IDS_BY_FOLDER.items() if name.startswith(folder) for ids in all_ids)
    for pattern in (*_IDS, *own):
        text = re.sub(pattern, blanked, text, flags=re.MULTILINE)
    return text
