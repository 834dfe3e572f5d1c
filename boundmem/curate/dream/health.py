"""What `status`, `doctor` and the start of a session say about dreams. Each finding names its way out."""

from boundmem.curate.dream.replica import read_replica
from boundmem.curate.dream.schedule import last_dream
from boundmem.errors import BoundmemError
from boundmem.folder.folder import Folder
from boundmem.store.snapshot import StoreState, counted

# The start of each finding that neither the next dream nor a cleanup would settle.
CANNOT_RUN = "A dream cannot run."


def findings(folder: Folder, rules: StoreState | None = None) -> list[str]:
    block = block_findings(folder, rules or folder.read_stores()["rules"])
    return [*filter(None, [last_dream(folder).warning]), *block, *_stages(folder)]


def block_findings(folder: Folder, rules: StoreState) -> list[str]:
    try:
        replica = read_replica(folder, folder.read_text)
    except BoundmemError as error:
        return [f"{CANNOT_RUN} {error}"]
    if rules.problem:
        return []
    lag = replica.lag(rules.entries)
    cases = {
        "to copy or move": lag.not_copied,
        "withdrawn from RULES.md": lag.withdrawn,
        "deleted from the block": lag.deleted,
        "typed into the block": lag.typed,
    }
    found = [f"{counted(len(case), 'rule', 'rules')} {label}" for label, case in cases.items() if case]
    if not found:
        return []
    holder = replica.destination or next(file.path for file in replica.files if file.block or file.written)
    state = "lags behind" if lag.not_copied or lag.withdrawn else "differs from"
    return [
        f"The block of rules in {holder} {state} RULES.md ({', '.join(found)}). "
        "Bring them in line with: boundmem dream run"
    ]


def _stages(folder: Folder) -> list[str]:
    from boundmem.curate.dream.stages import stage_files, waiting_stages

    try:
        waiting, found = waiting_stages(folder), []
    except BoundmemError as error:
        return [f"{CANNOT_RUN} {error}"]
    if waiting:
        found.append("A dream's plan is staged and waits for you. See it with: boundmem dream preview")
    if left := [path for path in stage_files(folder.home) if path not in waiting]:
        found.append(
            f"{left[0].parent} keeps {counted(len(left), 'stage', 'stages')} of dreams that failed or were "
            "overtaken. Clear it with: boundmem dream cleanup"
        )
    return found
