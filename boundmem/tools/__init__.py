"""What a model calls: schemas, tolerant arguments, results."""

from importlib import import_module
from typing import Any

from boundmem.errors import BoundmemError, RefusedError, storage_errors
from boundmem.store.screen import defused, preview
from boundmem.tools.call import Arguments, Caller, Result

# Each module has a DEFINITION and a run(caller, arguments).
_MODULES = {
    "memory": "memory",
    "memory_search": "search",
    "memory_note": "note",
    "dream": "dream",
    "memory_status": "status",
}


def definitions() -> list[dict[str, Any]]:
    from copy import deepcopy

    return [deepcopy(import_module(f"{__name__}.{module}").DEFINITION) for module in _MODULES.values()]


def call_tool(caller: Caller, name: str, arguments: object) -> Result:
    """Run a tool. It never raises: a failure is a result that the model can read."""
    try:
        if name not in _MODULES:
            raise RefusedError(
                f"There is no tool {preview(str(name), 40)!r}. Use one of: {', '.join(_MODULES)}."
            )
        with storage_errors(f"run {name}"):
            result: Result = import_module(f"{__name__}.{_MODULES[name]}").run(caller, Arguments(arguments))
        return result
    except BoundmemError as error:
        return {"success": False, "error": defused(str(error))}
    except Exception as error:
        cause = defused(preview(f"{type(error).__name__}: {error}", 300))
        return {"success": False, "error": f"boundmem failed ({cause}). Do not retry; tell the user."}
