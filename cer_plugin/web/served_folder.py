"""A folder that `cer graph` wrote, read once as the server starts."""

from dataclasses import dataclass
from typing import Self

from cer_plugin.files.documents.document import Document
from cer_plugin.files.text import PathLike
from cer_plugin.graph.folder import read_graph, stored_documents
from cer_plugin.graph.page import render_page
from cer_plugin.web.limits import Limits


@dataclass(frozen=True)
class ServedFolder:
    page: bytes
    """Drawn anew, because a graph.html that came from someone else could hold any script."""
    documents: list[Document] | None
    """None if they are more than one request may have."""

    @classmethod
    def read(cls, path: PathLike, limits: Limits) -> Self:
        page = render_page(read_graph(path), stored_documents(path)).encode()
        documents, characters = [], 0
        for document in stored_documents(path):
            documents.append(document)
            characters += len(document.text)
            if characters > limits.characters or len(documents) > limits.documents:
                return cls(page, None)
        return cls(page, documents)
