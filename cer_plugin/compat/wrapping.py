"""The one way in which a fix replaces a function."""

import functools
from collections.abc import Callable
from typing import Any


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a module's or class's function with the decorated one, which gets the original first."""
    found = vars(owner)[name]
    is_classmethod = isinstance(found, classmethod)
    original = found.__func__ if is_classmethod else found

    def install(replacement: Callable[..., Any]) -> None:
        @functools.wraps(original)  # FromParams reads signatures, and pickle reads names.
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return replacement(original, *args, **kwargs)

        setattr(owner, name, classmethod(wrapper) if is_classmethod else wrapper)

    return install
