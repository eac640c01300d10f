"""The brake holds the model inside a step, so that nothing here depends on speed."""

import asyncio
import json
import threading

import pytest

from cer_plugin.web.progress import JSON_LINES, Progress
from cer_plugin.web.turns import Turns

STORY = [f"Pump {number} stopped because the fuse had blown." for number in range(100)]
LONG = {
    "score": {"pairs": [{"sentence1": sentence, "sentence2": "We left."} for sentence in STORY]},
    "links": {"text": " ".join(STORY)},
    "rank": {"text": " ".join(STORY), "symptom": "We left.", "shortlist": 100},
}
SHORT = {
    "score": {"pairs": [{"sentence1": "The road froze.", "sentence2": "We left."}]},
    "links": {"text": "We left because the road froze."},
    "rank": {"text": "The road froze.", "symptom": "We left."},
}
each_route = pytest.mark.parametrize("route", LONG)


def settle(client):
    """Each answer takes the server's loop round several times, after all that was sent before it."""
    for _ in range(5):
        assert client.get("/health").json()["status"] == "ok"


@each_route
def test_a_short_request_passes_a_long_one(client, brake, route):
    client.begin(route, **LONG[route])
    brake.next_call()
    short = client.begin(route, accept=JSON_LINES, **SHORT[route]).getresponse()
    settle(client)
    assert any("The road froze." in brake.step() for _ in range(5))
    assert any(sentence.startswith("Pump") for sentence in brake.step())
    brake.release()
    assert "result" in json.loads(short.readlines()[-1])


@each_route
def test_progress_comes_before_the_same_result(client, brake, route):
    response = client.begin(route, accept=JSON_LINES, **LONG[route]).getresponse()
    lines = map(json.loads, response)
    brake.next_call()
    brake.step()
    assert 0 < next(line["progress"] for line in lines if line["progress"]) < 1
    brake.release()
    assert list(lines)[-1]["result"].keys() == client.post(route, **SHORT[route]).json().keys()


@each_route
@pytest.mark.parametrize("accept", ["*/*", JSON_LINES])
def test_a_full_queue_refuses_at_once_and_a_client_that_goes_stops_its_work(serve, brake, route, accept):
    client = serve(queue=1)
    connection = client.begin(route, accept=accept, **LONG[route])
    brake.next_call()
    refused = client.post(route, **SHORT[route])
    assert refused.status_code == 429 and refused.headers["retry-after"]
    connection.close()
    settle(client)
    brake.release()
    for _ in range(2):
        assert client.post(route, **SHORT[route]).status_code == 200
    assert not [sentence for call in brake.calls.queue for sentence in call if "Pump" in sentence]


def test_the_pairs_of_waiting_clients_share_a_step(client, brake):
    client.begin("score", **SHORT["score"])
    brake.next_call()
    pairs = LONG["score"]["pairs"][:8]
    responses = [client.begin("score", accept=JSON_LINES, pairs=[pair]).getresponse() for pair in pairs]
    settle(client)
    assert set(brake.step()) == {*STORY[:8], "We left."}
    brake.release()
    for pair, response in zip(pairs, responses, strict=True):
        [row] = json.loads(response.readlines()[-1])["result"]["rows"]
        [alone] = client.post("score", pairs=[pair]).json()["rows"]
        assert row == {**alone, "probabilities": pytest.approx(alone["probabilities"], abs=1e-5)}


@pytest.mark.parametrize(("most", "options"), [(99, {}), (199, {"implied": True})])
def test_too_many_pairs_are_refused_in_the_last_line_before_any_is_scored(serve, brake, most, options):
    brake.release()
    connection = serve(document_pairs=most).begin("links", accept=JSON_LINES, **LONG["links"], **options)
    assert json.loads(connection.getresponse().readlines()[-1])["status"] == 413
    assert brake.calls.empty()


def test_stopping_the_server_ends_its_requests(client, brake):
    plain = client.begin("score", **LONG["score"])
    streamed = client.begin("links", accept=JSON_LINES, **LONG["links"])
    brake.next_call(), brake.next_call()
    client.server.should_exit = True
    assert plain.getresponse().status == 503
    assert json.loads(streamed.getresponse().readlines()[-1])["status"] == 503


def test_one_job_works_at_a_time_and_the_oldest_is_not_starved(monkeypatch):
    working, steps, turns, clock = threading.Lock(), [], Turns(20), [0]
    monkeypatch.setattr("cer_plugin.web.turns.time", type("Clock", (), {"monotonic": lambda: clock[0]}))

    def job(name, seconds, count):
        def work(checkpoint):
            while len(turns._jobs) < 11 and not steps:
                threading.Event().wait(0.001)
            for _ in range(count):
                assert working.acquire(blocking=False)
                steps.append(name)
                clock[0] += seconds
                working.release()
                checkpoint("", 0)

        return turns.run(work, Progress())

    async def run_all():
        oldest = asyncio.ensure_future(job("long", 100, 3))
        while not turns._jobs:
            await asyncio.sleep(0)
        await asyncio.gather(oldest, *(job("short", 1, 3) for _ in range(10)))

    asyncio.run(run_all())
    turns.close()
    assert steps[:2] == ["long", "short"] and steps[:10].count("long") == 3
