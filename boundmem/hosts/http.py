"""`boundmem serve`: the public-safe observations, read-only, for programs on this machine.

It has no way to the stores, notes or turns. A web page cannot read it: it sends no CORS header, and it
refuses a Host that is not this machine's, which is how a page whose name is rebound to it would ask.
"""

import errno
import socket
import sys

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from boundmem.errors import BoundmemError, RefusedError
from boundmem.logs.observations.store import Observations
from boundmem.places import Home
from boundmem.store.screen import printable

_ADDRESS = "127.0.0.1"
_HEADERS = [("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff")]


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_ADDRESS, port))
    except OSError as error:
        cause = "it is already in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise RefusedError(
            f"Could not listen on {_ADDRESS}:{port}: {cause}. Choose another --port."
        ) from None


def serve_on(listener: socket.socket, home: Home) -> None:
    config = uvicorn.Config(
        _application(Observations(home)),
        headers=_HEADERS,
        log_level="warning",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        ws="none",
    )
    uvicorn.Server(config).run([listener])


def _application(observations: Observations) -> Starlette:
    def memory(request: Request) -> Response:
        form = request.query_params.get("format", "json")
        if form not in ("json", "md"):
            return JSONResponse({"error": 'format must be "json" or "md".'}, 400)
        try:
            knowledge = observations.read()
        except BoundmemError as error:
            # The cause names a file, which is for the person alone.
            print(printable(str(error)), file=sys.stderr)
            return JSONResponse(
                {"error": "The observations cannot be read. The server's output says why."}, 500
            )
        if form == "md":
            return Response(knowledge.as_markdown(), media_type="text/markdown")
        return JSONResponse(knowledge.as_json())

    own_names = Middleware(TrustedHostMiddleware, allowed_hosts=[_ADDRESS, "localhost"])
    return Starlette(routes=[Route("/memory", memory, methods=["GET"])], middleware=[own_names])
