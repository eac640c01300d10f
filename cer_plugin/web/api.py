"""The routes of the JSON API. Their docstrings become the OpenAPI description."""

import re
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.routing import APIRoute

from cer_plugin import __version__
from cer_plugin.web import schemas
from cer_plugin.web.limits import MAX_JSON_VALUES, MAX_PAIRS, Limits, RefusedError, check_size
from cer_plugin.web.progress import respond
from cer_plugin.web.service import Service

_REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": schemas.Refusal, "description": "Refused"}}
_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class _CountingRoute(APIRoute):
    """Counts JSON's values first. Parsing a million tiny ones would hold the event loop for seconds."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def count_and_handle(request: Request) -> Response:
            structure = _JSON_STRING.sub(b"", await request.body(), count=2 * MAX_JSON_VALUES)
            values = sum(map(structure.count, b",[{"))
            check_size(values, MAX_JSON_VALUES, "the body", "values", f"send at most {MAX_PAIRS:,} pairs")
            return await handle(request)

        return count_and_handle if self.body_field else handle


def body_limits(limits: Limits) -> dict[str, int]:
    json_paths = ("/api/score", "/api/links", "/api/rank")
    return {"/api/uploads": limits.file_bytes, **dict.fromkeys(json_paths, limits.json_bytes)}


def api_routes(service: Service) -> APIRouter:
    routes = APIRouter(
        route_class=_CountingRoute, responses=_REFUSALS, generate_unique_id_function=lambda route: route.name
    )

    @routes.post("/api/score", response_model=schemas.ScoreAnswer)
    async def score(asked: schemas.ScoreRequest, request: Request) -> Response:
        """Says of each pair whether one sentence causes the other."""
        return await respond(request, await service.score(asked))

    @routes.post("/api/links", response_model=schemas.LinksAnswer)
    async def links(asked: schemas.LinksRequest, request: Request) -> Response:
        """Finds the causes and effects in documents."""
        return await respond(request, service.links(asked))

    @routes.post("/api/rank", response_model=schemas.RankAnswer)
    async def rank(asked: schemas.RankRequest, request: Request) -> Response:
        """Ranks the sentences of documents as causes of a symptom."""
        return await respond(request, await service.rank(asked))

    @routes.post("/api/uploads", openapi_extra={"requestBody": {"required": True, "content": _FILE}})
    async def upload(
        request: Request,
        name: Annotated[
            str, _option("What to call the document. Its ending tells Markdown from text.")
        ] = "file",
        encoding: Annotated[str | None, _option("For text that is not UTF-8, such as cp1251.")] = None,
        sheet: Annotated[str | None, _option("The sheet of an Excel workbook.")] = None,
        text_field: Annotated[str | None, _option("The column of a table that holds the text.")] = None,
    ) -> schemas.UploadAnswer:
        """Reads any kind of file that `cer graph` reads, and keeps its text. The body is the file."""
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise RefusedError(415, "send the file's bytes as the body, as curl's --data-binary does")
        options = {"encoding": encoding, "sheet": sheet, "text_field": text_field}
        return await service.upload(name, await request.body(), options)

    @routes.get("/health")
    async def health() -> schemas.Health:
        """Answers at once, whatever work is under way, and needs no token."""
        return schemas.Health(version=__version__)

    return routes


def _option(description: str) -> Any:
    return Query(description=description, min_length=1, max_length=255, pattern=r"^[^\x00]*$")
