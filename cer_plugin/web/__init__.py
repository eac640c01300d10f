"""`cer serve`: a page and a JSON API over one model.

Every request passes `gate`. Pairs then go to `batcher`, documents to `turns`, and files to `uploads`.
"""
