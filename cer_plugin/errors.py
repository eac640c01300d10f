"""Errors that the user can mend. The commands print these as one line, without a traceback."""

from os import PathLike


class UserError(ValueError):
    """A wrong setting, a missing resource or a bad input."""


class AbsentDataError(UserError):
    """Data that a config needs has not been fetched. A sweep goes on without such a run."""


class InputError(UserError):
    """A fault at a known place in a file."""

    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}, line {self.line}"
        return f"{place}: {self.cause}"


def describe(error: BaseException) -> str:
    """The text to show after "error: "."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error).strip()
