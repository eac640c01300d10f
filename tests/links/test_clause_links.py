from collections import Counter

import pytest

from cer_plugin.files.documents.document import Document
from cer_plugin.links.clause_links import find_links
from cer_plugin.links.rules import load_rules


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("The **well** was\r\n> dry[2], so we left!", ("The **well** was\r\n> dry", "so", "we left")),
        ("Because it ﬂooded, we moved away.", ("it ﬂooded", "Because", "we moved away")),
        ("It was dry. We, therefore, moved away.", ("It was dry", "therefore", "We, therefore, moved away")),
        ('"We left," said Ida, "because it was dry."', ("We left", "because", "it was dry")),
    ],
)
def test_each_part_of_a_link_has_its_span_in_the_document(text, parts):
    document = Document("text", f"Cafe\u0301 🙂 &amp; bar\r\n\r\n{text}")
    ((link, context),) = find_links(
        ((prose, document) for prose in document.prose()), load_rules(), Counter()
    )
    spans = [part.source_span() for part in (link.first, link.marker, link.second)]
    assert tuple(document.text[start:end] for start, end in spans) == parts
    assert context.place(spans[0][0]) == {"line": 3}
