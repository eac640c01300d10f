"""An error that the user can mend is one message and a non-zero exit. A bug keeps its traceback."""

import os
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError, describe
from cer_plugin.files.standard_output import flushed_output

# How a data loader's or a distributed worker's exception reaches the main process.
_FROM_WORKER = re.compile(r".*^ *cer_plugin\.errors\.\w+: (.*?)\s*\Z", re.DOTALL | re.MULTILINE)


def report_errors_plainly(commands: ModuleType) -> None:
    @around(commands, "main")
    def main(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        from allennlp.common.util import SigTermReceived

        try:
            with flushed_output():
                original(*args, **kwargs)
        except BrokenPipeError:  # The reader has gone, as with `| head`.
            sys.exit(1)
        except (KeyboardInterrupt, SigTermReceived) as stop:
            print("interrupted", file=sys.stderr)
            sys.exit(130 if isinstance(stop, KeyboardInterrupt) else 143)
        except Exception as error:
            message = users_fault(error)
            if message is None:
                raise
            sys.exit(f"\nerror: {message}" if sys.stderr.isatty() else f"error: {message}")


def report_workers_errors_plainly(train: ModuleType) -> None:
    """Only the text of a worker's exception reaches the main process, so the worker must judge it."""

    @around(train, "_train_worker")
    def train_worker(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except Exception as error:
            message = users_fault(error) if train.common_util.is_distributed() else None
            if message is None:
                raise
            raise UserError(message) from None


def users_fault(error: Exception) -> str | None:
    from allennlp.common.checks import ConfigurationError

    if os.environ.get("ALLENNLP_DEBUG"):
        return None
    if isinstance(error, UserError | ConfigurationError | OSError):
        return describe(error)
    if type(error).__name__ in ("WorkerError", "ProcessRaisedException"):
        found = _FROM_WORKER.match(str(error))
        return found[1] if found else None
    frames = traceback.extract_tb(error.__traceback__)
    files = [Path(frame.filename) for frame in frames]
    if any(file.match("allennlp/common/params.py") for file in files):
        return f"in the config or its overrides: {describe(error)}"
    if not any(file.match("allennlp/common/from_params.py") for file in files):
        return None
    if isinstance(error, TypeError) and (
        key := re.search(r"unexpected keyword argument ('\w+')", str(error))
    ):
        return f"unknown config key {key[1]}"
    is_wrong_type = isinstance(error, TypeError | ValueError) and files[-1].name == "from_params.py"
    # How AllenNLP's and torch's constructors refuse a value, such as a batch size of 0.
    is_refused = type(error) is ValueError and frames[-1].name == "__init__"
    return f"in the config: {error}" if is_wrong_type or is_refused else None
