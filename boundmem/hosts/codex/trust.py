"""Which of our hooks Codex will run. Only the person can trust a hook; this reads what they decided.

config.toml has `[hooks.state."FILE:event:group:index"]` for each, with a hash of the hook as it was trusted.
"""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from boundmem.hosts.hooks.events import EVENTS
from boundmem.hosts.hooks.settings import Handler, our_hooks


def untrusted_events(path: Path, hooks: str, config: dict[str, Any]) -> list[str]:
    """The events for which a hook of ours, in that hooks.json, is untrusted, changed or disabled."""
    states, found = _table(_table(config, "hooks"), "state"), []
    for event in EVENTS:
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        for (group, index), handler in our_hooks(hooks, event).items():
            # Codex may have resolved links on the way to its folder.
            keys = [f"{file}:{name}:{group}:{index}" for file in (path, path.parent.resolve() / path.name)]
            state = next((_table(states, key) for key in keys if key in states), {})
            if state.get("trusted_hash") != _hash(name, handler) or state.get("enabled") is False:
                found.append(event)
    return found


def _hash(event: str, handler: Handler) -> str:
    plain: Handler = {"async": False, **handler}
    for_windows = plain.pop("commandWindows", None)
    if for_windows and os.name == "nt":
        plain["command"] = for_windows
    identity = {"event_name": event, "hooks": [plain]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key)
    return table if isinstance(table, dict) else {}
