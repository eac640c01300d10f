from collections import Counter

import pytest

from cer_plugin.corpus.mining.extraction import mine_documents
from cer_plugin.files.documents.document import Document
from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.files.read_options import ReadOptions
from cer_plugin.links.rules import load_rules


@pytest.fixture(scope="session")
def mine_text():
    """Returns the pairs of a text, and the rejections."""
    paper_rules = load_rules()

    def mine(text, rules=paper_rules):
        rejections = Counter()
        return list(mine_documents([(Document("text", text), "test")], rules, rejections)), rejections

    return mine


@pytest.fixture
def mine_file(tmp_path):
    """Saves the content and returns its pairs, and the log of reading it."""

    def mine(content, name="input.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        log = ReadingLog()
        documents = ((document, "test") for document in read_documents(path, log, ReadOptions(**options)))
        return list(mine_documents(documents, load_rules(), Counter())), log

    return mine
