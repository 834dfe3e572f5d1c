"""The name under which this home writes its own files in a shared directory."""

import os
import re

from boundmem import places
from boundmem.disk.atomic import read_if_present, write_atomic
from boundmem.places import Home


def device_name(home: Home) -> str:
    """Chosen once, under the home's lock. Two homes on one host differ, and a renamed host keeps it."""
    if not (name := known_device(home)):
        import socket

        host = re.sub(r"[^a-z0-9]+", "-", socket.gethostname().lower().split(".")[0])[:20].strip("-")
        name = f"{host or 'device'}-{os.urandom(3).hex()}"
        write_atomic(home.path(places.DEVICE), name.encode() + b"\n")
    return name


def known_device(home: Home) -> str | None:
    """None if this home has not needed a name yet."""
    name = (read_if_present(home.path(places.DEVICE)) or b"").decode("ascii", "replace").strip()
    return name if re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name) else None
