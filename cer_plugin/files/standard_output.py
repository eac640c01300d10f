"""A closed pipe or a full disk is reported while the command can still report it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def flushed_output() -> Iterator[None]:
    """Short output waits in a buffer, and would fail only as Python exits."""
    try:
        yield
    finally:
        try:
            if sys.stdout:
                sys.stdout.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more.
            error.filename = "standard output"
            raise
