import bz2
import os

from cer_plugin.cli import main

SENTENCES = [
    "The river rose over its banks, so the farmer moved his sheep.",
    "The bus came late because the road had frozen.",
    "The kitchen went dark because a fuse had blown.",
]
STORY_WITH_LABEL = (
    b'{"obs1": "It froze.", "obs2": "I fell.", "hyp1": "I slid.", "hyp2": "I flew.", "label": 1}'
)
PAGES = "".join(
    f"<page><title>Page {n}</title><ns>0</ns><revision><text>{text}</text></revision></page>\n"
    for n, text in enumerate(SENTENCES)
)


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def test_only_what_is_missing_is_fetched_and_mined(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("cer_plugin.corpus.fetch.fetcher.SHA256", {})
    data, mirror = tmp_path / "my data", tmp_path / "mirror"
    put(data, {"anli/train.jsonl": STORY_WITH_LABEL, "atomic/train.tsv": b"kept"})
    put(mirror, dict.fromkeys(["ecare/train.jsonl", "ecare/dev.jsonl"], b'{"ask-for": "cause"}'))
    command = ["prepare", "--data", str(data), "--mirror", str(mirror)]
    assert main(command) == 1
    assert "error: wikipedia: " in capsys.readouterr().err
    assert (data / "ecare/train.jsonl").exists() and not (data / "mined").exists()

    dump = bz2.compress(f"<mediawiki>\n{PAGES}</mediawiki>\n".encode())
    put(mirror, {"wikipedia/simplewiki-latest-pages-articles.xml.bz2": dump})
    assert main(command) == 0
    assert sum(len(file.read_bytes().splitlines()) for file in data.glob("cer/*.jsonl")) == 3

    capsys.readouterr()
    assert main([*command[:-1], str(tmp_path / "no mirror")]) == 0
    assert capsys.readouterr().out == f"{data} holds all that causal.jsonnet needs.\n"


def test_text_that_the_splits_were_not_made_from_is_never_ignored(tmp_path, capsys):
    put(tmp_path, dict.fromkeys(["anli/train.jsonl", "atomic/train.tsv", "ecare/train.jsonl"], b"kept"))
    put(tmp_path, {"anli/train-labels.lst": b"1"})
    put(tmp_path, {f"text/{n}.txt": text.encode() for n, text in enumerate(SENTENCES)})
    command = ["prepare", "--data", str(tmp_path)]
    assert main(command) == 0
    put(tmp_path, {"text/own.txt": b"The pump stopped because the filter had clogged."})
    os.utime(tmp_path / "text/own.txt", (0, 0))
    assert main(command) == 1
    assert "was not made from what" in capsys.readouterr().err
    assert main([*command, "--force"]) == main(command) == 0
    assert any(b"The pump stopped" in file.read_bytes() for file in tmp_path.glob("cer/*.jsonl"))
