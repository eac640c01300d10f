import json
import re

import pytest

from cer_plugin.cli import main
from cer_plugin.graph.extractor import CausalExtractor

PAIR = {"sentence1": "The road froze.", "sentence2": "The bus came late."}
SENTENCES = ["The 👩‍🚒 cafe\u0301 was shut.", "The road froze, so the\r\nbus came late.", "We walked."]
TEXT = "{} {}\r\n\r\n{}".format(*SENTENCES)
JSON = {"Content-Type": "application/json"}


def test_the_rows_are_those_of_cer_score(client, tiny_model, save, capsys):
    pairs = [
        {"sentence1": f" It rained {'hard ' * (n % 7)}today.", "sentence2": f"{n} fell."} for n in range(40)
    ]
    pairs += [PAIR, dict(zip(PAIR, reversed(PAIR.values()), strict=True)), PAIR]
    file = save("\n".join(map(json.dumps, pairs)), "pairs.jsonl")
    assert main(["score", "--input", str(file), "--model", str(tiny_model)]) == 0
    expected = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert len({row["probabilities"]["isCauseOf"] for row in expected}) > 10
    for row in expected:
        row["probabilities"] = pytest.approx(row["probabilities"], abs=1e-5)
    assert client.post("score", pairs=pairs).json() == {"rows": expected}


def test_a_pair_past_the_window_is_cut_only_on_request(client):
    pairs = [*[PAIR] * 40, {**PAIR, "sentence2": "the " * 700}]
    refused = client.post("score", pairs=pairs)
    assert refused.status_code == 422 and re.match(r"pairs\[40\] has .* tokens", refused.json()["detail"])
    rows = client.post("score", pairs=pairs, truncate=True).json()["rows"]
    assert [row["truncated"] for row in rows] == [False] * 40 + [True]


@pytest.mark.parametrize("options", [{}, {"stated_only": True}, {"implied": True}], ids=str)
def test_the_links_are_the_extractors(client, scorer, options):
    extractor = CausalExtractor(None if "stated_only" in options else scorer, implied="implied" in options)
    expected = [link.to_json() for link in extractor.extract(TEXT)]
    links = client.post("links", text=TEXT, **options).json()["links"]
    assert expected and [{key: link[key] for key in expected[0]} for link in links] == expected
    assert links[0]["document"] == "text" and links[0]["line"] == 1 and "page" not in links[0]


def test_sentences_are_ranked_as_the_scorer_ranks_them_and_keep_their_places(client, scorer):
    clean = ["The 👩‍🚒 café was shut.", "The road froze, so the bus came late."]
    expected = scorer.rank("We walked.", clean, "cause")
    answer = client.post("rank", text=TEXT, symptom="We walked.").json()
    assert [item["text"] for item in answer["ranked"]] == [SENTENCES[item.index] for item in expected]
    for item, own in zip(answer["ranked"], expected, strict=True):
        assert item["score"] == pytest.approx(own.score, abs=1e-5)
        assert TEXT[item["start"] : item["end"]] == item["text"]
        assert item["before"] + item["text"] + item["after"] == TEXT.partition("\r\n\r\n")[0]


def test_a_documents_long_sentence_is_cut_and_marked(client):
    answer = client.post("rank", text=f"It rained. The {'big ' * 3000}dam broke.", symptom="We fled.").json()
    short, long = sorted(answer["ranked"], key=lambda item: item["start"])
    assert long["truncated"] and not short["truncated"] and short["after"].endswith(" big …")


def one_pair(sentence):
    return json.dumps({"pairs": [{**PAIR, "sentence2": sentence}]})


BAD_REQUESTS = [
    ("score", "", 422, "the body: is missing"),
    ("score", "[]", 422, "the body"),
    ("score", '{"pairs": [', 400, "not JSON"),
    ("score", b'{"pairs": "\xff"}', 400, "UTF-8"),
    ("score", "[" * 20_000, 400, "nested too deeply"),
    ("score", json.dumps({"pairs": [[]] * 20_000}), 413, "20,000 values"),
    ("rank", json.dumps({"text": '",[{\\' * 20_000}), 422, "symptom: is missing"),
    ("score", '{"pairs": [{"sentence1": ' + "[" * 900 + "]" * 900 + "}]}", 422, "must be text"),
    ("score", '{"pairs": ' + "9" * 9000 + "}", 400, "number"),
    ("score", '{"pairs": []}', 422, "pairs: "),
    ("score", '{"pairs": [["a", "b"]]}', 422, "pairs[0]"),
    ("score", json.dumps({"pairs": [PAIR] * 1001}), 422, "at most 1000"),
    ("score", json.dumps({"pairs": [PAIR], "truncate": "yes"}), 422, "truncate"),
    ("score", json.dumps({"pairs": [PAIR], "\ud83d": 1}), 422, "the body"),
    ("score", one_pair(" \n"), 422, "pairs[0].sentence2: is empty"),
    ("score", one_pair(None), 422, "must be text"),
    ("score", one_pair(float("nan")), 422, "must be text"),
    ("score", one_pair(["\ud83d"]), 422, "must be text"),
    ("score", one_pair("Half \ud83d."), 422, "surrogate"),
    ("score", one_pair("a" * 10_001), 422, "at most 10000"),
    ("links", "{}", 422, "exactly one"),
    ("links", '{"text": "a", "uploads": ["b"]}', 422, "exactly one"),
    ("links", '{"path": "report.txt"}', 422, "path: unknown key"),
    ("links", '{"text": "\\udc00"}', 422, "surrogate"),
    ("links", json.dumps({"text": "a" * 1_000_001}), 422, "longer than 1,000,000"),
    ("links", '{"text": "a", "stated_only": true, "implied": true}', 422, "stated_only"),
    ("links", '{"uploads": ["report.txt"]}', 404, "no such upload"),
    ("links", '{"folder": true}', 404, "without a folder"),
    ("rank", '{"text": "It rained."}', 422, "symptom: is missing"),
    ("rank", '{"text": "1 2 3", "symptom": "We fled."}', 422, "no sentence"),
    ("rank", '{"text": "a", "symptom": "b", "top_k": 0}', 422, "top_k"),
    ("rank", json.dumps({"text": "a", "symptom": "the " * 700}), 422, "symptom has"),
]


def test_a_bad_request_is_told_what_is_wrong(client):
    for route, body, status, words in BAD_REQUESTS:
        answer = client.request("POST", f"/api/{route}", data=body, headers=JSON)
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), (
            body[:60],
            answer.text,
        )
    assert client.request("POST", "/api/score", data=PAIR).status_code == 415


def test_text_with_no_words_is_answered(client):
    for text in ("\0", "\ufeff", "\u200b \u0301", "...", "\x1c\ufffc so"):
        assert client.post("score", pairs=[{"sentence1": text, "sentence2": text}]).status_code == 200
        assert client.post("links", text=text, implied=True, graph=True).json()["links"] == []
        assert client.post("rank", text=TEXT, symptom=text).status_code == 200


@pytest.mark.parametrize(
    ("limit", "route", "body"),
    [
        ("characters", "links", {}),
        ("links", "links", {"stated_only": True}),
        ("document_pairs", "links", {}),
        ("sentences", "rank", {"symptom": "We fled."}),
    ],
)
def test_too_much_text_is_refused(serve, limit, route, body):
    answer = serve(**{limit: 1}).post(route, text=f"{TEXT} {TEXT}", **body)
    assert answer.status_code == 413 and "more than 1 " in answer.json()["detail"]


def test_graphs_have_keys_of_their_own_and_make_room_for_new_ones(serve):
    def draw(client):
        return client.post("links", text=TEXT, stated_only=True, graph=True).json()["graph"]

    roomy = serve()
    page = roomy.get(draw(roomy))
    assert "bus came late" in page.text and "sandbox" in page.headers["content-security-policy"]
    tight = serve(stored_bytes=len(page.content) * 2)
    paths = [draw(tight) for _ in range(3)]
    assert len(set(paths)) == 3 and all(re.fullmatch(r"/graphs/[\w-]{32}", path) for path in paths)
    assert [tight.get(path).status_code for path in paths] == [404, 200, 200]
    forgetful = serve(stored_seconds=0)
    assert forgetful.get(draw(forgetful)).status_code == 404


def test_a_folder_is_shown_and_ranked(serve, graph_folder):
    client = serve(graph_folder)
    assert "the fuse had blown" in client.get("/graphs/folder").text
    [item] = client.post("rank", folder=True, symptom="We fled.").json()["ranked"]
    assert item["document"].endswith("report.txt")
    assert serve(graph_folder, characters=10).post("rank", folder=True, symptom="We fled.").status_code == 413


def test_the_examples_in_the_openapi_description_run(client):
    api, ran = client.get("/openapi.json").json(), 0
    for path, operations in api["paths"].items():
        content = operations.get("post", {}).get("requestBody", {}).get("content", {})
        if "application/json" in content:
            schema = api["components"]["schemas"][
                content["application/json"]["schema"]["$ref"].split("/")[-1]
            ]
            assert client.request("POST", path, json=schema["examples"][0]).status_code == 200
            ran += 1
    assert ran == 3
