"""The networks. This package needs only torch and transformers: no AllenNLP and no spaCy."""
