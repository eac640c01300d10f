"""One line about what a settings object got wrong."""

from pydantic import ValidationError


def first_fault(error: ValidationError) -> str:
    """Such as "systems[2].seed: unknown key"."""
    faults = error.errors()
    fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[0])
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    causes = {"extra_forbidden": "unknown key", "missing": "is missing", "model_type": "must be an object"}
    cause = causes.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{place}: {cause}" if place else cause
