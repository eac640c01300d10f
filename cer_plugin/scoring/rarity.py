"""A candidate's score, given that few in a long list are linked to the text."""

import numpy as np
from numpy.typing import NDArray

from cer_plugin.records import CAUSE, LABELS, NO_RELATION

_LINKED_IN_A_LIST = 20
_LEAST_ODDS = 0.02
"""Lower odds would change the order no further, and only make every score tiny."""


def among(candidates: int, probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
    """(pairs, labels) -> (pairs,): P(isCauseOf), by Bayes' rule with a link's prior odds lowered.

    A model is calibrated where half of the pairs are linked. On those odds, dozens of a long list's
    candidates are all but sure to be linked, and are left to be ordered by the noise in their direction.
    """
    odds = np.clip(_LINKED_IN_A_LIST / max(candidates, 1), _LEAST_ODDS, 1).astype(np.float32)
    cause, unlinked = (probabilities[:, LABELS.index(label)] for label in (CAUSE, NO_RELATION))
    return cause / (1 + unlinked * (1 / odds - 1))
