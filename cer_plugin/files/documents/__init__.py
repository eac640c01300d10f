"""Any kind of document as text, and that text as clean paragraphs that know where they came from.

`reading.read_documents` tells the kinds of file apart, and has a module for each. They all give a `Document`.
Its `prose()` is cleaned by `cleaning`, and its `place()` gives the line or the page of any offset.
"""
