"""Listens, and runs the application until it is told to stop."""

import asyncio
import ipaddress
import socket

import uvicorn
from fastapi import FastAPI

from cer_plugin.errors import UserError
from cer_plugin.web.access import Access

_SECONDS_TO_END_DOWNLOADS = 5


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    if not 0 <= port <= 65535:
        raise UserError(f"--port must be from 0 to 65535, not {port}")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise UserError(f"--host '{host}' is not an address, or a name that has one") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise UserError(
            f"cannot listen on {host}, port {port}: {reason}; try another --host or --port"
        ) from None
    # Connections inherit it. Without it, every answer waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, access: Access) -> str:
    """Where to point a browser."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    query = f"?token={access.token}" if access.token else ""
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"


class Server(uvicorn.Server):
    """uvicorn's own would wait for every request to finish its work."""

    def __init__(self, app: FastAPI) -> None:
        self._stopping: asyncio.Event = app.state.stopping
        # The access log would hold file names, keys and the token.
        super().__init__(
            uvicorn.Config(
                app,
                log_config=None,
                log_level="error",
                access_log=False,
                server_header=False,
                proxy_headers=False,
                ws="none",
                timeout_graceful_shutdown=_SECONDS_TO_END_DOWNLOADS,
            )
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._stopping.set()
        await super().shutdown(sockets)
