import http.client
import json
import queue
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import requests

from cer_plugin import CausalScorer
from cer_plugin.web.access import Access
from cer_plugin.web.app import create_app
from cer_plugin.web.limits import Limits
from cer_plugin.web.served_folder import ServedFolder
from cer_plugin.web.server import Server, listen
from cer_plugin.web.service import Service

PATIENCE = 60


class Client:
    """Of a real server on a thread, because a test client would neither stream nor hang up."""

    def __init__(self, server, port, stack):
        self.server, self.port, self.url, self._stack = server, port, f"http://127.0.0.1:{port}", stack

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, self.url + path, timeout=PATIENCE, allow_redirects=False, **options
            )

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, route, **body):
        return self.request("POST", f"/api/{route}", json=body)

    def upload(self, content, name, **options):
        return self.request("POST", "/api/uploads", data=content, params={"name": name, **options})

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        return self._stack.enter_context(closing(connection))

    def begin(self, route, *, accept="*/*", **body):
        """Sends a request, and returns the connection without waiting for the answer."""
        connection = self.connect()
        headers = {"Content-Type": "application/json", "Accept": accept}
        connection.request("POST", f"/api/{route}", json.dumps(body), headers)
        return connection


@pytest.fixture(scope="session")
def tiny_model():
    return Path(__file__).parents[2] / "fixtures" / "connective_v1"


@pytest.fixture(scope="session")
def scorer(tiny_model):
    return CausalScorer.load(tiny_model, "cpu", progress=False)


@pytest.fixture
def serve(scorer):
    with ExitStack() as stack:

        def start(folder=None, access=None, **settings):
            limits = Limits(**settings)
            service = Service(scorer, folder and ServedFolder.read(folder, limits), limits)
            server = Server(create_app(service, access or Access(), "tiny"))
            listener = stack.enter_context(listen("127.0.0.1", 0))
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join, PATIENCE)
            stack.callback(setattr, server, "should_exit", True)
            return Client(server, listener.getsockname()[1], stack)

        yield start


@pytest.fixture
def client(serve):
    return serve()


class Brake:
    """Holds each call to the network until the test lets it go."""

    def __init__(self):
        self.calls, self._goes, self._is_on = queue.Queue(), threading.Semaphore(0), True

    def hold(self, sentences):
        self.calls.put(sentences)
        if self._is_on:
            self._goes.acquire(timeout=PATIENCE)

    def next_call(self):
        """The sentences of the call that is now held."""
        return self.calls.get(timeout=PATIENCE)

    def step(self):
        self._goes.release()
        return self.next_call()

    def release(self):
        self._is_on = False
        self._goes.release(10)


@pytest.fixture
def brake(scorer, serve, monkeypatch):
    brake, pair_logits = Brake(), scorer.network.pair_logits

    def held(sentences, *places):
        brake.hold(sentences)
        return pair_logits(sentences, *places)

    monkeypatch.setattr(scorer.network, "pair_logits", held)
    monkeypatch.setattr("cer_plugin.web.batcher._SECONDS_IN_A_STEP", 1e-6)
    monkeypatch.setattr("cer_plugin.web.turns._SECONDS_IN_A_TURN", 0)
    yield brake
    brake.release()


@pytest.fixture(scope="session")
def graph_folder(tmp_path_factory):
    from cer_plugin.cli import main

    root = tmp_path_factory.mktemp("served")
    (root / "report.txt").write_text("The pump stopped because the fuse had blown.\n", encoding="utf-8")
    assert main(["graph", str(root / "report.txt"), "-o", str(root / "graph"), "--stated-only"]) == 0
    return root / "graph"
