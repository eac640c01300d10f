"""The ready models: public backbones at recorded revisions, and our own small heads, which lie here."""
