"""The manual's Python examples run, its links lead somewhere, and its API page is current."""

import csv
import json
import re
import runpy
import shutil
import textwrap
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [page.relative_to(ROOT).as_posix() for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
READY_MODELS = ("fast", "base", "large")
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    """Each Python block, after as many blank lines as put it at its own place in a traceback."""
    text = text_of(page)
    blocks = [block for block in FENCED.finditer(text) if block[1] == "python"]
    return ["\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2]) for block in blocks]


@pytest.fixture
def readers_folder(data_folder, tmp_path, monkeypatch):
    """The data files that the examples may name. One that needs another adds it here."""
    shutil.copytree(data_folder, tmp_path / "data")
    shutil.copytree(data_folder / "anli", tmp_path / "anli")
    shutil.copy(data_folder / "roc" / "stories.csv", tmp_path)
    shutil.copy(data_folder / "cer" / "dev.jsonl", tmp_path / "pairs.jsonl")
    rows = list(map(json.loads, (tmp_path / "pairs.jsonl").read_bytes().splitlines()))
    with (tmp_path / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", list(filter(examples, PAGES)))
def test_the_examples_run(page, readers_folder, pair_archive):
    """A page's examples share their names. A tiny model stands in for every other, as a path beats a name."""
    for name in {*READY_MODELS, *re.findall(r'"([\w/-]+\.tar\.gz)"', "".join(examples(page)))}:
        (readers_folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(pair_archive, readers_folder / name)
    names = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, ROOT / page, "exec"), names)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """(the link as written, its file, its anchor), for those that stay in the repository."""
    for link in re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", text_of(page))):
        if not re.match(r"\w+:", link):
            file, _, anchor = unquote(link).partition("#")
            yield link, ((ROOT / page).parent / file).resolve() if file else ROOT / page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    assert not [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_every_page_is_linked_from_another():
    linked = {file for page in PAGES for _, file, _ in links(page) if file != ROOT / page}
    assert not set(ROOT.glob("docs/*.md")) - linked


def test_the_api_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert text_of("docs/api.md") == page, "run `python docs/make_api.py`"
