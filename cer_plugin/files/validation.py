"""One line about what a settings object got wrong."""

from pydantic import ValidationError

_UNKNOWN_KEY = dict.fromkeys(["extra_forbidden", "unexpected_keyword_argument"], "unknown key")
_CAUSES = {**_UNKNOWN_KEY, "missing": "is missing", "model_type": "must be an object"}


def first_fault(error: ValidationError) -> str:
    """Such as "systems[2].seed: unknown key"."""
    faults = error.errors()
    fault = next((each for each in faults if each["type"] in _UNKNOWN_KEY), faults[0])
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    cause = _CAUSES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{place}: {cause}" if place else cause
