"""Looking for a text in every file that boundmem wrote."""

from boundmem.logs.turns import TurnLog


def files_holding(home, text):
    """The names of the home's files whose bytes or name hold the text, in any letter case."""
    wanted = text.lower().encode()
    return sorted(
        path.relative_to(home.root).as_posix()
        for path in home.root.rglob("*")
        if path.is_file() and wanted in (path.read_bytes() + path.name.encode()).lower()
    )


def logged(folder):
    return list(TurnLog(folder.home, folder.config.capture))
