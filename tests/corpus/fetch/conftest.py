"""A mirror on the loopback interface, with faults to order."""

import hashlib
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest import mock

import pooch
import pytest

from cer_plugin.cli import main
from cer_plugin.corpus.fetch import transfer
from cer_plugin.corpus.fetch.catalogue import SHA256


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mirror, name = self.server, self.path.lstrip("/")
        mirror.requests.append((name, self.headers.get("Range")))
        mirror.agents.add(self.headers["User-Agent"])
        fault = mirror.faults[name].pop(0) if mirror.faults[name] else None
        if isinstance(fault, int) or name not in mirror.files:
            self.send_response(fault or 404)
            if fault == 429:
                self.send_header("Retry-After", mirror.retry_after)
            elif fault == 302:
                self.send_header("Location", self.path)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        body = mirror.files[name]
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        continues = self.headers.get("If-Range") == tag or fault == "ignore If-Range"
        start = int(self.headers["Range"][6:-1]) if continues else 0
        self.send_response(206 if start else 200)
        self.send_header("ETag", tag)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if fault == "call it encoded":
            self.send_header("Content-Encoding", "gzip")
        if fault != "no length":
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        is_cut = fault in ("cut", "stall", "no length")
        self.wfile.write(body[start : (start + len(body)) // 2] if is_cut else body[start:])
        if fault == "stall":
            mirror.stalled.set()
            mirror.released.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.files, server.faults, server.requests, server.pauses = {}, defaultdict(list), [], []
    server.stalled, server.released = threading.Event(), threading.Event()
    server.agents, server.retry_after = set(), "7"
    for module in (transfer, pooch.core):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=server.pauses.append))
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def data(tmp_path):
    return tmp_path / "données 1"


@pytest.fixture
def fetch(mirror, data):
    """The tests' files are not the published ones, so only COPA's hash stays."""
    with mock.patch.dict(SHA256, {name: SHA256[name] for name in ["copa/COPA-resources.tgz"]}, clear=True):
        yield lambda *arguments: main(["fetch", "--data", str(data), "--mirror", mirror.url, *arguments])
