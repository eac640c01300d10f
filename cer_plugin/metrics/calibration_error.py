"""Expected calibration error: how far the confidence in the top label is from its accuracy."""

import numpy as np

BINS = 15


def gaps_by_bin(probabilities: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Hits minus confidence, summed in bins of equal width. The gaps of batches and workers add up."""
    confidence = np.nan_to_num(probabilities.max(1))
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return np.bincount(bins, (probabilities.argmax(1) == gold) - confidence, BINS)


def calibration_error(gaps: np.ndarray, rows: int) -> float:
    return float(np.abs(gaps).sum() / rows)
