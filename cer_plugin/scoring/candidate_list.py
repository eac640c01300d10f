"""A caller's candidates, checked and sorted once for all the queries that give the same list."""

from collections.abc import Iterable

import numpy as np

from cer_plugin.scoring.inputs import as_list, checked_texts
from cer_plugin.scoring.vector_index import VectorIndex


class CandidateList:
    """`texts` are sorted, so that neither a tie nor a batch's rounding depends on the order they came in."""

    def __init__(self, given: list[str]) -> None:
        self.given = given
        order = sorted(range(len(given)), key=given.__getitem__)
        starts = [at for at, index in enumerate(order) if not at or given[index] != given[order[at - 1]]]
        self.texts = [given[order[at]] for at in starts]
        self._order, self._starts = np.array(order), np.array([*starts, len(order)])
        self.index = VectorIndex()
        self.too_long: list[int] | None = None

    def places(self, number: int) -> list[int]:
        """Where `texts[number]` stands in the caller's list."""
        return self._order[self._starts[number] : self._starts[number + 1]].tolist()


class LastCandidates:
    """Comparing with the last list takes a hundredth of the time of preparing it. A pickled copy has none."""

    _last: CandidateList | None = None

    def __reduce__(self) -> tuple[type, tuple]:
        return LastCandidates, ()

    def prepared(self, candidates: Iterable[str]) -> CandidateList:
        given, last = as_list(candidates, "candidates"), self._last
        # Other things than text may refuse to be compared.
        if (
            last is None
            or not all(issubclass(kind, str) for kind in set(map(type, given)))
            or given != last.given
        ):
            self._last = last = CandidateList(checked_texts(given, "candidates"))
        return last
