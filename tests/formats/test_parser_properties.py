"""Seeded: what a standard writer saves is read back, and damage gives an InputError or rows."""

import csv
import gzip
import io
import json
import random
from xml.etree import ElementTree

import pytest

from cer_plugin.errors import InputError
from cer_plugin.files.word_vectors import read_vectors
from cer_plugin.formats.pair_files import read_pairs
from cer_plugin.records import LABELS

PIECES = [*"ab é€,;|\t\"'\\{}[]<>&#=", '""', "sentence1", "null"]
COLUMNS = ["sentence1", "sentence2", "label"]


def random_rows(chooser, pieces):
    def sentence():
        return "".join(chooser.choices(pieces, k=chooser.randint(1, 8))).strip() or "a"

    columns = chooser.sample(COLUMNS, len(COLUMNS))
    return [
        {name: chooser.choice(LABELS) if name == "label" else sentence() for name in columns}
        for _ in range(chooser.randint(1, 4))
    ]


def as_table(rows, chooser):
    text = io.StringIO()
    quoting = chooser.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.DictWriter(text, rows[0], delimiter=chooser.choice(",;\t|"), quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_json(rows, chooser):
    encode = json.JSONEncoder(indent=chooser.choice([None, 2]), ensure_ascii=chooser.random() < 0.5).encode
    return chooser.choice([encode(rows), "\n".join(map(encode, rows))])


def as_xml(rows, _):
    root = ElementTree.Element("pairs")
    for row in rows:
        ElementTree.SubElement(root, "pair", row).tail = "\n"
    return ElementTree.tostring(root, encoding="unicode")


def encoded(text, chooser):
    content = text.encode(chooser.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(content, mtime=0) if chooser.random() < 0.2 else content


def damaged(content, chooser):
    start = chooser.randrange(len(content))
    end = chooser.choice([start, start + 1, start + 5, len(content)])
    patch = chooser.choice([b"", b"\n", chooser.randbytes(2), chooser.choice(PIECES).encode()])
    return content[:start] + patch + content[end:]


@pytest.mark.parametrize("write", [as_table, as_json, as_xml])
def test_what_is_saved_is_read_back(save, write):
    for seed in range(400):
        chooser = random.Random(seed)
        rows = random_rows(chooser, [*PIECES, "\n"])
        pairs = read_pairs(save(encoded(write(rows, chooser), chooser)))
        assert [{name: getattr(pair, name) for name in COLUMNS} for pair in pairs] == rows, seed


@pytest.mark.parametrize("write", [as_table, as_json, as_xml])
def test_damage_gives_valid_pairs_or_one_line_that_names_the_file(save, write):
    refused = 0
    for seed in range(400):
        chooser = random.Random(seed)
        path = save(damaged(encoded(write(random_rows(chooser, PIECES), chooser), chooser), chooser))
        try:
            for pair in read_pairs(path, labelled=True):
                assert pair.label in LABELS and pair.sentence1.strip() and pair.sentence2.strip(), seed
        except InputError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error), seed
            refused += 1
    assert 200 < refused < 400


def test_damage_to_one_line_of_vectors_is_refused_or_spares_the_others(save):
    refused = 0
    for seed in range(300):
        line = damaged(b"kite 1 2 3", random.Random(seed))
        try:
            vectors = read_vectors(
                save(b"the 0.5 -1 2\n" + line + b"\nRain 4 5 6\n"), {"the", "kite", "rain"}
            )
        except InputError:
            refused += 1
            continue
        assert [vectors[word].tolist() for word in ("the", "rain")] == [[0.5, -1, 2], [4, 5, 6]], seed
        assert "kite" not in vectors or vectors["kite"].shape == (3,), seed
    assert 50 < refused < 250
