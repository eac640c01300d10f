import bz2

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


def test_only_what_is_missing_is_fetched_and_mined(tmp_path, capsys):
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
