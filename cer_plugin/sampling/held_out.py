"""What is kept out of training: files named dev or test, and by one rule a part of any other corpus."""

import re

from cer_plugin.records import Pair, PosedQuestion, sentence_key
from cer_plugin.sampling.keys import digest

PARTS = ("train", "dev")
SPLIT_WORDS = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "tst"], "test"),
}
_DEV_PERCENT = 5


def named_split(file_name: str) -> str | None:
    """By the last such word in the name, as in copa-dev.xml or v4_atomic_trn.csv."""
    words = re.findall("[a-z]+", file_name.lower())
    return next((SPLIT_WORDS[word] for word in reversed(words) if word in SPLIT_WORDS), None)


def part_of(item: Pair | PosedQuestion) -> str:
    """Depends on the item's document alone, so every file, format and model holds out the same ones."""
    return "dev" if digest(_document_key(item)) % 100 < _DEV_PERCENT else "train"


def whole_document(name: str) -> str:
    """`cer mine` calls the later parts of a very long text "book.txt#part 2" and so on."""
    return re.sub(r"#part \d+$", "", name)


def _document_key(item: Pair | PosedQuestion) -> str:
    if isinstance(item, PosedQuestion):
        # aNLI repeats a story with other hypotheses, and under other ids.
        shared = (item.cells[name] for name in ("obs1", "obs2", "premise", "p") if name in item.cells)
        return sentence_key(" ".join(shared))
    if item.document:
        return sentence_key(whole_document(item.document))
    if item.distractor:  # A question read as a pair goes with its premise.
        return sentence_key(item.sentence2 if item.reversed else item.sentence1)
    return min(sentence_key(item.sentence1), sentence_key(item.sentence2))
