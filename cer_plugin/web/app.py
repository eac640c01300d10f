"""Puts the routes behind the gate."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from cer_plugin import __version__
from cer_plugin.files.validation import first_fault
from cer_plugin.web.access import Access
from cer_plugin.web.api import api_routes, body_limits
from cer_plugin.web.gate import Gate, refusal
from cer_plugin.web.pages import page_routes
from cer_plugin.web.service import Service

_DESCRIPTION = """Scores sentence pairs, finds the causes and effects in documents, and ranks their sentences.

A refusal has a 4xx status, and a `detail` that says why. With `Accept: application/x-ndjson`, the routes \
that take JSON answer with lines of `stage` and `progress`, and then one line with the `result`, or with a \
`status` and a `detail`. Closing the connection stops the work."""

_LONGEST_DETAIL = 300


def create_app(service: Service, access: Access, model_name: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await asyncio.to_thread(service.close)

    app = FastAPI(
        title="cer-plugin",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        # FastAPI's own pages load scripts from a CDN, and its telemetry would record users' text.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        exception_handlers={RequestValidationError: _invalid_request, 400: _unreadable_request},
    )
    app.state.stopping = asyncio.Event()
    app.add_middleware(
        Gate,
        access=access,
        limits=service.limits,
        body_limits=body_limits(service.limits),
        stopping=app.state.stopping,
    )
    app.include_router(api_routes(service))
    app.include_router(page_routes(service, access, model_name))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


async def _invalid_request(_: Request, error: Any) -> Response:
    """One sentence. FastAPI's own answer repeats the whole input, and fails if that is not valid Unicode."""
    if isinstance(error.body, bytes):
        return refusal(415, "send the body as JSON, with 'Content-Type: application/json'")
    fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        return refusal(400, f"the body is not JSON: {fault['ctx']['error']}: character {fault['loc'][1]}")
    for fault in error.errors():
        fault["loc"] = fault["loc"][1:] or ("the body",)
    return refusal(422, first_fault(error)[-_LONGEST_DETAIL:])


async def _unreadable_request(*_: Any) -> Response:
    return refusal(400, "the body is not JSON in UTF-8, or is nested too deeply, or has too long a number")
