"""What every request passes: it is checked, counted and measured, and is ended if its client goes."""

import asyncio
import json
import logging
import traceback
from collections.abc import Mapping

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cer_plugin.errors import UserError, describe
from cer_plugin.web.access import Access
from cer_plugin.web.limits import Limits, RefusedError, check_size

logger = logging.getLogger(__name__)

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_FRAMES_LOGGED = 10
_REFUSAL_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "1"}}


class Gate:
    """ASGI middleware. `body_limits` has the paths that take a POST, and `stopping` ends every request."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        access: Access,
        limits: Limits,
        body_limits: Mapping[str, int],
        stopping: asyncio.Event,
    ) -> None:
        self._app, self._access, self._limits = app, access, limits
        self._body_limits, self._stopping = body_limits, stopping
        self._under_way: dict[str, set[_Reply]] = {path: set() for path in body_limits}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, reply = Request(scope, receive), _Reply(send)
        try:
            self._access.check(request)
            if request.method == "POST" and scope["path"] in self._body_limits:
                await self._admit(request, reply)
            else:
                await self._app(scope, receive, reply.send)
        except ClientDisconnect:
            pass
        except UserError as error:
            await reply.refuse(error.status if isinstance(error, RefusedError) else 422, describe(error))
        except Exception as error:
            # Without its message, which may quote a user's text.
            frames = "".join(traceback.format_tb(error.__traceback__, -_FRAMES_LOGGED))
            logger.error("a request failed with %s:\n%s", type(error).__name__, frames)
            await reply.refuse(500, "the server failed; its output says where")
        return None

    async def _admit(self, request: Request, reply: "_Reply") -> None:
        """A request counts from before its body is read, so that the queue also bounds memory."""
        path = request.scope["path"]
        # A client may send its next request before the last one has been cleaned up.
        if sum(not other.has_ended for other in self._under_way[path]) >= self._limits.queue:
            raise RefusedError(429, f"the queue is full, with {self._limits.queue} requests; try again soon")
        self._under_way[path].add(reply)
        answering = asyncio.create_task(self._answer(request, reply, self._body_limits[path]))
        try:
            await _first_of(answering, asyncio.create_task(self._stopping.wait()))
        finally:
            self._under_way[path].remove(reply)
        if answering.cancelled():
            raise RefusedError(503, "the server is stopping")
        answering.result()

    async def _answer(self, request: Request, reply: "_Reply", most_bytes: int) -> None:
        messages: asyncio.Queue[Message] = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": await self._body(request, most_bytes)})
        working = asyncio.ensure_future(self._app(request.scope, messages.get, reply.send))
        # After the body, the only message that can come says that the client has gone.
        await _first_of(working, asyncio.ensure_future(request.receive()))
        if not working.cancelled():
            working.result()

    async def _body(self, request: Request, most_bytes: int) -> bytes:
        check_size(int(request.headers.get("content-length", 0)), most_bytes, "the request", "bytes")
        body, seconds = bytearray(), self._limits.sending_seconds
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    body += chunk
                    check_size(len(body), most_bytes, "the request", "bytes")
        except TimeoutError:
            raise RefusedError(408, f"the request did not arrive within {seconds:g} seconds") from None
        return bytes(body)


async def _first_of(*tasks: asyncio.Future) -> None:
    """Waits for one to end, and then for the others to clean up."""
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _Reply:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._has_started = self.has_ended = False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._has_started = True
            for name, value in _HEADERS.items():
                MutableHeaders(scope=message).setdefault(name, value)
        else:
            self.has_ended = not message.get("more_body")
        await self._send(message)

    async def refuse(self, status: int, detail: str) -> None:
        """Once progress has been sent, the refusal can only be the last line."""
        if not self._has_started:
            response = refusal(status, detail)
            await self.send(
                {"type": "http.response.start", "status": status, "headers": response.raw_headers}
            )
            await self.send({"type": "http.response.body", "body": response.body})
        elif not self.has_ended:
            line = json.dumps({"status": status, "detail": detail}) + "\n"
            await self.send({"type": "http.response.body", "body": line.encode()})


def refusal(status: int, detail: str) -> Response:
    # As ASCII, because the detail may quote half of a surrogate pair.
    body = json.dumps({"detail": detail}) + "\n"
    return Response(body, status, _REFUSAL_HEADERS.get(status), "application/json")
