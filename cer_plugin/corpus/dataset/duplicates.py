"""Keeps one copy of each pair, so that neither it nor its mirror can reach two splits."""

from collections import Counter

import numpy as np

from cer_plugin.corpus.dataset.spool import Index

DUPLICATE = "copy or mirror of another pair"
CONTRADICTED = "pair that also occurs with a contrary label"


def distinct_rows(index: Index, left_out: Counter[str]) -> np.ndarray:
    """The rows to keep. Which copy stays depends on its content and not on the order of the input."""
    order = np.argsort(index.key)
    keys = index.key[order]
    repeats = keys[1:] == keys[:-1]
    is_shared = np.append(repeats, False) | np.append(False, repeats)
    single, shared = order[~is_shared], order[is_shared]
    if not len(shared):
        return single

    # A row of a dev or test file outranks its copy in train. Two editions of a book leave all that they
    # share to the same one.
    preference = (index.checksum[shared], index.document[shared], -index.named_split[shared])
    shared = shared[np.lexsort((*preference, index.key[shared]))]
    _, starts, copies = np.unique(index.key[shared], return_index=True, return_counts=True)
    relations = index.relation[shared]
    agree = np.minimum.reduceat(relations, starts) == np.maximum.reduceat(relations, starts)
    left_out[DUPLICATE] += int((copies[agree] - 1).sum())
    left_out[CONTRADICTED] += int(copies[~agree].sum())
    return np.concatenate([single, shared[starts[agree]]])
