"""Long work tells how far it is, to a client that asks for JSON Lines."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

JSON_LINES = "application/x-ndjson"
_SECONDS_BETWEEN_LINES = 0.2


@dataclass
class Progress:
    """Any thread may set it."""

    stage: str = "waiting"
    fraction: float = 0

    def report(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = stage, fraction


Work = Callable[[Progress], Awaitable[BaseModel]]


async def respond(request: Request, work: Work) -> Response:
    if JSON_LINES in request.headers.get("accept", ""):
        return _ProgressResponse(work)
    answer = await work(Progress())
    return Response(answer.model_dump_json(exclude_unset=True) + "\n", media_type="application/json")


class _ProgressResponse(Response):
    """Not a StreamingResponse, which would leave the work running until its generator was collected."""

    def __init__(self, work: Work) -> None:
        self._work, self.background = work, None
        # The second header keeps nginx from holding the lines back.
        self.raw_headers = [(b"content-type", JSON_LINES.encode()), (b"x-accel-buffering", b"no")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_line(line: str, *, is_last: bool = False) -> None:
            await send({"type": "http.response.body", "body": f"{line}\n".encode(), "more_body": not is_last})

        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        progress, sent = Progress(), ""
        task = asyncio.ensure_future(self._work(progress))
        try:
            while not task.done():
                line = json.dumps({"stage": progress.stage, "progress": round(progress.fraction, 3)})
                if line != sent:
                    await send_line(sent := line)
                await asyncio.wait([task], timeout=_SECONDS_BETWEEN_LINES)
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        # As ASCII, because some readers of lines would split at a U+2028 in the text.
        await send_line(json.dumps({"result": task.result().model_dump(exclude_unset=True)}), is_last=True)
