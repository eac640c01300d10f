"""Links refer to their document by name, so no two documents may share one."""

from collections import Counter


class DistinctNames:
    """Call it with each name in turn. A name that is taken gets " (2)", " (3)" and so on."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def __call__(self, name: str) -> str:
        distinct = name
        while distinct in self._uses:
            self._uses[name] += 1
            distinct = f"{name} ({self._uses[name]})"
        self._uses[distinct] = 1
        return distinct
