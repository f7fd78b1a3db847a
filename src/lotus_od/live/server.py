"""The live page's server. It answers this computer alone, and only those who know its token."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from lotus_od.errors import LotusError, describe_for_user
from lotus_od.live.session import Marking, Session, View
from lotus_od.storage.codec import decode

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """It listens from the start, and answers once `run` is called."""

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise LotusError(f"Port {port} cannot be used. Choose another, or none.") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._token = secrets.token_urlsafe(24)
        self._ticket: str | None = secrets.token_urlsafe(24)
        root = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}"
        self.address = f"{root}/{self._token}/"
        self.one_time_address = f"{root}/{self._ticket}/"
        """For a browser's command line, which other users of the computer can read."""

    def run(self, session: Session) -> None:
        """Until the process is interrupted."""
        self._session = session
        routes = [
            Route("/{token}/", self._page),
            Route("/{token}/rows", self._rows, methods=["POST"]),
            Route("/{token}/version", self._version, methods=["POST"]),
            Route("/{token}/upheld.csv", self._upheld),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, self._guard)])
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()

    async def _guard(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        host, given = request.headers.get("host", ""), request.scope["path"][1:].partition("/")[0]
        # Any port will do, since an SSH tunnel may have another.
        is_local = host.partition(":")[0] in (_LOOPBACK, "localhost")
        response: Response
        if not is_local or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            response = PlainTextResponse("This page answers no other site.", 403)
        elif self._ticket and secrets.compare_digest(given.encode(), self._ticket.encode()):
            self._ticket, response = None, RedirectResponse(f"/{self._token}/")
        elif secrets.compare_digest(given.encode(), self._token.encode()):
            try:
                response = await answer(request)
            except (LotusError, OSError) as error:
                status = 400 if isinstance(error, LotusError) else 500
                response = PlainTextResponse(describe_for_user(error), status)
        else:
            response = PlainTextResponse("Open the address that lotus review printed.", 404)
        response.headers.update(_HEADERS)
        return response

    def _page(self, _: Request) -> Response:
        return HTMLResponse(self._session.page())

    async def _rows(self, request: Request) -> Response:
        try:
            asked: Any = await request.json()
            view = decode(View, asked["view"])
            keep, change = decode(tuple[int, ...], asked["keep"]), asked["change"]
            change = change and decode(Marking, change)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise LotusError("The request is not one that the page makes.") from error
        return JSONResponse(await run_in_threadpool(self._session.state, view, keep, change))

    def _version(self, _: Request) -> Response:
        return JSONResponse({"version": self._session.version})

    def _upheld(self, _: Request) -> Response:
        with TemporaryDirectory() as folder:
            self._session.write_upheld(path := Path(folder) / "upheld.csv")
            return Response(path.read_bytes(), media_type="text/csv")
