import json
import logging
import socket

import pytest

from cer_plugin.errors import UserError
from cer_plugin.web.access import Access

TOKEN = "a-token-for-these-tests"
PAIRS = [{"sentence1": "My secret leaked.", "sentence2": "I left."}]
OTHER_ROUTES = ["/", "/docs", "/openapi.json", "/static/page.js", "/graphs/x", "/nowhere"]


def every_route(client):
    paths = client.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()["paths"]
    return [(method, path) for path in paths for method in paths[path]] + [
        ("get", path) for path in OTHER_ROUTES
    ]


def test_other_hosts_and_origins_are_refused_on_every_route(client):
    foreign = [
        *({"Host": host} for host in ("other.test", "localhost.other.test", "127.0.0.1@other.test", "")),
        *({"Origin": origin} for origin in ("http://other.test", "null", "http://127.0.0.1", "")),
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ]
    for method, path in every_route(client):
        for headers in foreign:
            assert client.request(method, path, headers=headers).status_code == 403, (path, headers)
        own = client.request(method, path, headers={"Origin": client.url})
        assert own.status_code != 403 and "default-src 'none'" in own.headers["content-security-policy"]


def test_a_forwarded_port_and_a_link_from_elsewhere_are_let_in(client):
    for headers in (
        {"Host": "LOCALHOST:9000", "Origin": "http://localhost:9000"},
        {"Host": "[::1]:9000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert client.get("/", headers=headers).status_code == 200


def test_only_a_server_that_other_machines_can_reach_has_a_token():
    assert Access.of("localhost", "127.0.0.1").token is Access.of("::1", "::1").token is None
    first, second = (Access.of("0.0.0.0", "0.0.0.0") for _ in range(2))
    assert first.token != second.token and socket.gethostname().lower() in first.names
    assert Access.of("localhost", "127.0.0.1", ["cer.test"]).token
    for mistake in ({"token": "short"}, {"names": ["*"]}, {"names": ["http://cer.test"]}):
        with pytest.raises(UserError):
            Access.of("localhost", "127.0.0.1", **mistake)


def test_a_token_is_needed_for_all_but_the_health_check(serve):
    client = serve(access=Access.of("127.0.0.1", "127.0.0.1", ["cer.test"], TOKEN))
    for method, path in every_route(client):
        for headers in ({}, {"Authorization": "Bearer wr\xf6ng"}):
            assert client.request(method, path, headers=headers).status_code == (
                200 if path == "/health" else 401
            )
    assert client.get("/?token=wrong").status_code == 401
    entry = client.get(f"/?token={TOKEN}")
    assert entry.headers["location"] == "/" and "HttpOnly" in entry.headers["set-cookie"]
    cookie = entry.headers["set-cookie"].partition(";")[0]
    for host, status in (("cer.test", 200), ("192.0.2.1:80", 200), ("other.test", 403)):
        assert client.get("/", headers={"Cookie": cookie, "Host": host}).status_code == status


def unfinished(client, header, value, start=b""):
    connection = client.connect()
    connection.putrequest("POST", "/api/score")
    connection.putheader(header, value)
    connection.endheaders(start)
    return connection.getresponse()


def test_a_large_body_is_refused_before_it_has_all_arrived(serve):
    client = serve(json_bytes=100)
    assert unfinished(client, "Content-Length", "101").status == 413
    chunked = unfinished(client, "Transfer-Encoding", "chunked", (b"20\r\n" + b" " * 32 + b"\r\n") * 4)
    assert chunked.status == 413 and "100 bytes" in json.load(chunked)["detail"]


def test_a_body_that_never_arrives_gives_its_place_up(serve):
    client = serve(sending_seconds=0.2, queue=1)
    assert unfinished(client, "Content-Length", "10").status == 408
    assert unfinished(client, "Content-Length", "10").status == 408


def test_users_text_is_not_logged_even_when_the_server_fails(client, scorer, monkeypatch, caplog, capfd):
    def broken(sentences, *_):
        raise RuntimeError(sentences)

    caplog.set_level(logging.INFO)
    assert client.get("/graphs/secret").status_code == 404
    with monkeypatch.context() as patch:
        patch.setattr(scorer.network, "pair_logits", broken)
        failed = client.post("score", pairs=PAIRS)
    assert failed.status_code == 500 and "RuntimeError" in caplog.text
    assert "secret" not in "".join([failed.text, caplog.text, *capfd.readouterr()])
    assert client.post("score", pairs=PAIRS).status_code == 200
