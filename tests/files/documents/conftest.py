import pytest

from cer_plugin.files.documents.reading import read_documents
from cer_plugin.files.documents.source import ReadingLog
from cer_plugin.files.read_options import ReadOptions


@pytest.fixture
def log():
    return ReadingLog()


@pytest.fixture
def read(save, log):
    """Saves the content and returns its documents."""
    return lambda content, name, **options: list(
        read_documents(save(content, name), log, ReadOptions(**options))
    )


@pytest.fixture
def paragraphs(read, log):
    """Saves the content and returns each clean paragraph, with the line or the page on which it starts."""

    def placed(content, name, **options):
        found = []
        for document in read(content, name, **options):
            for piece in document.prose():
                start = 0
                for paragraph in piece.text.split("\n"):
                    found.append((paragraph, *document.place(piece.source_span(start)[0]).values()))
                    start += len(paragraph) + 1
        assert not log.faults
        return found

    return placed
