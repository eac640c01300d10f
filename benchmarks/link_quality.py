"""How right the links of `CausalExtractor` are. docs/links.md has the figures.

    python benchmarks/link_quality.py gum GOLD.jsonl TEXTS [--part PART] [--implied MODEL]
    python benchmarks/link_quality.py cnc dev_subtask2_grouped.csv
    python benchmarks/link_quality.py recall DOCUMENTS
    python benchmarks/link_quality.py sample FILE... [--size N] [--seed N]

`gum` takes the files that mining_quality.py takes, and holds out the same documents. `recall` compares with
post_mortem_links.jsonl, which has model-labelled offsets into the text of five post-mortems in DOCUMENTS.
"""

import argparse
import ast
import csv
import hashlib
import random
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from mining_quality import PARTS, read_all, word_f1
from more_itertools import partition

from cer_plugin import CausalExtractor, CausalScorer
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.links.link import Link

LABELS = Path(__file__).with_name("post_mortem_links.jsonl")
ROLES = ("cause", "effect")
CONJUNCTIONS_OF_TIME = {"after", "when", "as", "that", "and"}


class ScoresOnlyImplied(CausalExtractor):
    """The scores of stated links change no figure here."""

    def scored(self, links: Iterable[Link], progress: object = None) -> list[Link]:
        stated, implied = partition(lambda link: link.kind == "implied", links)
        return [*stated, *super().scored(implied)]


def links_in(path: Path, extractor: CausalExtractor) -> Iterator[Link]:
    for document in read_documents(path, ReadingLog()):
        yield from extractor.extract_document(document)


def matches(link: Link, cause: str, effect: str) -> bool:
    return min(word_f1(link.cause.text, cause), word_f1(link.effect.text, effect)) >= 0.5


def share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.3f} ({part}/{whole})"


def f1(right: int, given: int, wanted: int) -> str:
    mean = 2 * right / (given + wanted)
    return f"precision {share(right, given)}, recall {share(right, wanted)}, F1 {mean:.3f}"


def gum(arguments: argparse.Namespace) -> None:
    scorer = arguments.implied and CausalScorer.load(arguments.implied, progress=False)
    extractor = ScoresOnlyImplied(scorer, implied=bool(scorer))
    files = sorted(arguments.texts.iterdir())[PARTS.get(arguments.part, slice(None))]
    gold = [row for row in read_all(arguments.gold) if row["document"] in {file.stem for file in files}]
    given: Counter[str] = Counter()
    right: Counter[str] = Counter()
    found: set[int] = set()
    for file in files:
        relations = {index: row for index, row in enumerate(gold) if row["document"] == file.stem}
        for link in links_in(file, extractor):
            hits = {index for index, row in relations.items() if matches(link, row["cause"], row["effect"])}
            found |= hits
            kinds: list[str] = [link.kind]
            if link.kind == "clause" or link.marker in CONJUNCTIONS_OF_TIME:
                kinds.append("any conjunction")
            given.update(kinds)
            right.update(kinds if hits else [])
    for kind in ("clause", "any conjunction", "implied"):
        print(f"precision, {kind}: {share(right[kind], given[kind])}")
    for name, is_marked in (("marked", True), ("unmarked", False)):
        wanted = {index for index, row in enumerate(gold) if bool(row["marker"]) == is_marked}
        print(f"recall, {name}: {share(len(found & wanted), len(wanted))}")


def cnc(arguments: argparse.Namespace) -> None:
    """Each labelled pair is compared with the link, not yet used, that shares most words with it."""
    extractor = CausalExtractor()
    sentences: Counter[tuple[bool, bool]] = Counter()
    spans: Counter[str] = Counter()
    words: Counter[str] = Counter()
    with arguments.table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        links = [(_words(one.cause.text), _words(one.effect.text)) for one in extractor.extract(row["text"])]
        pairs = [_tagged_sides(tagged) for tagged in ast.literal_eval(row["causal_text_w_pairs"])]
        sentences[bool(links), bool(pairs)] += 1
        if not pairs:
            continue  # The shared task scores spans in causal sentences only.
        for name, items in (("given", links), ("wanted", pairs)):
            spans[name] += 2 * len(items)
            words[name] += sum(len(side) for item in items for side in item)
        for pair in pairs[: len(links)]:
            link = max(links, key=lambda link, pair=pair: _shared_words(link, pair))
            links.remove(link)
            spans["right"] += sum(ours == theirs for ours, theirs in zip(link, pair, strict=True))
            words["right"] += _shared_words(link, pair)
    both = sentences[True, True]
    causal = both + sentences[False, True]
    print("sentences:", f1(both, both + sentences[True, False], causal))
    print("calling every sentence causal:", f1(causal, len(rows), causal))
    print("exact spans:", f1(spans["right"], spans["given"], spans["wanted"]))
    print("words of spans:", f1(words["right"], words["given"], words["wanted"]))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"</?(?:SIG|ARG)\d>", "", text).lower())


def _tagged_sides(tagged: str) -> tuple[list[str], ...]:
    return tuple(
        _words(tagged.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]) for tag in ("ARG0", "ARG1")
    )


def _shared_words(link: tuple[list[str], ...], pair: tuple[list[str], ...]) -> int:
    return sum((Counter(ours) & Counter(theirs)).total() for ours, theirs in zip(link, pair, strict=True))


def recall(arguments: argparse.Namespace) -> None:
    found = wanted = 0
    for row in read_all(LABELS):
        (document,) = read_documents(arguments.documents / row["document"], ReadingLog())
        if hashlib.sha256(document.text.encode()).hexdigest() != row["sha256"]:
            sys.exit(f"{row['document']} does not give the text that was labelled")
        links = CausalExtractor().extract_document(document)
        for label in row["links"]:
            sides = [document.text[slice(*label[role])] for role in ROLES]
            is_found = any(matches(link, *sides) for link in links)
            found, wanted = found + is_found, wanted + 1
            if not is_found:
                print(f"missed: [{sides[0]}] -> [{sides[1]}]")
    print("recall:", share(found, wanted))


def sample(arguments: argparse.Namespace) -> None:
    links = [(file, link) for file in sorted(arguments.files) for link in links_in(file, CausalExtractor())]
    print(f"{len(links)} links")
    chosen = random.Random(arguments.seed).sample(links, min(arguments.size, len(links)))
    for number, (file, link) in enumerate(chosen, 1):
        print(f"{number}. {file.stem}: [{link.cause.text}] -> [{link.effect.text}] ({link.marker})")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    commands = options.add_subparsers(required=True)
    parsers = {run: commands.add_parser(run.__name__) for run in (gum, cnc, recall, sample)}
    for run, parser in parsers.items():
        parser.set_defaults(run=run)
    for run, name in ((gum, "gold"), (gum, "texts"), (cnc, "table"), (recall, "documents")):
        parsers[run].add_argument(name, type=Path)
    parsers[gum].add_argument("--part", choices=[*PARTS, "all"], default="held-out")
    parsers[gum].add_argument("--implied", metavar="MODEL")
    parsers[sample].add_argument("files", type=Path, nargs="+")
    parsers[sample].add_argument("--size", type=int, default=100)
    parsers[sample].add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
