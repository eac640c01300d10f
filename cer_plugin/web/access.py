"""Who may use the server: the names that it answers to, the pages that may call it, and its token."""

import hashlib
import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from cer_plugin.errors import UserError
from cer_plugin.web.limits import RefusedError

_NAME = r"[a-z0-9_.-]+"
_HOST = re.compile(rf"(?:(?P<name>{_NAME})|\[(?P<ipv6>[0-9a-f:.]+)\])(?::\d{{1,5}})?")
_TOKEN = re.compile(r"[\w-]{16,}", re.ASCII)


@dataclass(frozen=True)
class Access:
    names: frozenset[str] = frozenset({"localhost"})
    token: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, host: str, address: str, names: Iterable[str] = (), token: str | None = None) -> Self:
        """For a server that was given `host`, and so listens on `address`. `names` are its other names."""
        names = {name.lower() for name in names}
        for name in names:
            if not re.fullmatch(_NAME, name):
                raise UserError(f"--allow-host takes a name such as cer.example.org, not '{name}'")
        if token is not None and not _TOKEN.fullmatch(token):
            raise UserError("CER_SERVE_TOKEN must have at least 16 characters: letters, digits, - or _")
        if not ipaddress.ip_address(address).is_loopback:
            names.add(socket.gethostname().lower())
        # Another name means that other machines can reach it, if only through a proxy.
        token = token or (secrets.token_urlsafe(24) if names else None)
        return cls(frozenset({"localhost", host.lower(), *names}), token)

    def check(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if not self._answers_to(host):
            raise RefusedError(403, "the Host header does not name this server; see --allow-host")
        if _is_from_another_site(request, host):
            raise RefusedError(403, "a page from another origin may not use this server")
        if self.token and request.scope["path"] != "/health" and not self._has_token(request):
            raise RefusedError(
                401, "open the address that `cer serve` printed, or send 'Authorization: Bearer TOKEN'"
            )

    def signed_in(self) -> Response:
        """Moves the token from the address to a cookie."""
        response = RedirectResponse("/", 303)
        if self.token:
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        return response

    @property
    def _cookie(self) -> str:
        """Browsers share cookies between ports, so two servers on one machine need two names."""
        return f"cer-{hashlib.sha256(str(self.token).encode()).hexdigest()[:8]}"

    def _answers_to(self, host: str) -> bool:
        if not (match := _HOST.fullmatch(host)):
            return False
        if match["name"] in self.names:
            return True
        try:
            address = ipaddress.ip_address(match["name"] or match["ipv6"])
        except ValueError:
            return False
        # Another site can point a name of its own at this machine, but cannot do so with an address.
        return address.is_loopback or self.token is not None

    def _has_token(self, request: Request) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = [
            bearer.strip() if scheme.lower() == "bearer" else "",
            request.cookies.get(self._cookie, ""),
            request.query_params.get("token", "") if request.scope["path"] == "/" else "",
        ]
        return any(secrets.compare_digest(each.encode(), str(self.token).encode()) for each in offered)


def _is_from_another_site(request: Request, host: str) -> bool:
    if (origin := request.headers.get("origin")) is not None:
        return origin.lower() not in (f"http://{host}", f"https://{host}")
    # A browser sends no Origin for a picture, a script or a frame. Only a link may lead here.
    is_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link
