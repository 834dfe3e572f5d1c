"""Files in our folders that are not Markdown, such as a skill's scripts. They are never moved."""

from boundmem.folder.files import Files, usable_name
from boundmem.store.copies import is_ours
from boundmem.store.snapshot import counted


def attachment_notices(files: Files) -> list[str]:
    """Return a notice of the attachments that `export` and `init` leave behind, if there are any."""
    names = [name for name in files.tree().others if is_ours(name)] if files.directory.is_dir() else []
    if not names:
        return []
    return [
        f"Left out, as not Markdown{' or a linked folder' * any(name[-1] == '/' for name in names)}: "
        f"{counted(len(names), 'file', 'files')} in {files.directory}, "
        f"such as {usable_name(names[0])}. Copy what you need by hand."
    ]
