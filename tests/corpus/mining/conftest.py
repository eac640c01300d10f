from collections import Counter

import pytest

from cer_plugin.corpus.mining.extraction import mine_blocks
from cer_plugin.corpus.mining.inputs import find_inputs
from cer_plugin.corpus.mining.readers import Block, ReadingLog, read_blocks
from cer_plugin.links.rules import load_rules


@pytest.fixture(scope="session")
def mine_text():
    """Returns the pairs of a text, and the rejections."""
    paper_rules = load_rules()

    def mine(text, rules=paper_rules):
        rejections = Counter()
        return list(mine_blocks([Block("text", "test", "prose", text)], rules, rejections)), rejections

    return mine


@pytest.fixture
def mine_file(tmp_path):
    """Saves the content and returns its pairs, and the log of reading it."""

    def mine(content, name="input.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (file,) = find_inputs([str(path)], tmp_path / "out")
        log = ReadingLog()
        return list(mine_blocks(read_blocks(file, log, **options), load_rules(), Counter())), log

    return mine
