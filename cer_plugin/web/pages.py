"""The routes that a browser opens: the page, the graphs in it, and the API's reference."""

import re
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from cer_plugin.web.access import Access
from cer_plugin.web.service import Service

# The graph's page has its own policy for what it may run. The sandbox keeps it from the API as well.
_GRAPH_HEADERS = {"content-security-policy": "sandbox allow-scripts allow-downloads; frame-ancestors 'self'"}


def page_routes(service: Service, access: Access, model_name: str) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    templates = Environment(loader=PackageLoader(__package__), autoescape=True)
    templates.filters |= {"type_of": _type_of, "with_code": _with_code}

    @routes.get("/")
    async def page(request: Request) -> Response:
        if "token" in request.query_params:
            return access.signed_in()
        template = templates.get_template("page.html.jinja")
        return HTMLResponse(template.render(folder=service.folder, limits=service.limits, model=model_name))

    @routes.get("/docs")
    async def reference(request: Request) -> Response:
        template = templates.get_template("reference.html.jinja")
        return HTMLResponse(template.render(api=request.app.openapi(), base=request.base_url))

    @routes.get("/graphs/{key}")
    async def graph(key: str) -> Response:
        page = service.folder.page if service.folder and key == "folder" else service.graphs.get(key)
        return HTMLResponse(page, headers=_GRAPH_HEADERS)

    return routes


def _type_of(schema: dict[str, Any]) -> Markup:
    """A JSON schema in a few words."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        most = f", up to {schema['maxItems']:,}" if "maxItems" in schema else ""
        return Markup("list of {}{}").format(_type_of(schema["items"]), most)
    return escape(" or ".join(f'"{word}"' for word in schema.get("enum", ())) or schema["type"])


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
