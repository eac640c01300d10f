"""The console shows progress, results and one-line errors. The log file keeps everything."""

import logging
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from cer_plugin.compat.wrapping import around
from cer_plugin.errors import UserError, describe

_DETAIL_LOGGERS = ("allennlp", "cached_path", "httpx", "httpcore", "huggingface_hub", "tqdm", "root")
_PROGRESS = re.compile(
    r"Epoch |Estimated training time|Ran out of patience|Recovering from|Training interrupted"
)
_NOISE = re.compile(
    r"You provided a validation dataset but patience|Worker \d+ (completed|finishing training)"
)
# How a data loader's or a distributed worker's exception reaches the main process.
_FROM_WORKER = re.compile(r"(?:cer_plugin\.errors\.\w+|ConfigurationError): (.*)\s*$")


def _wants_everything() -> bool:
    return bool(os.environ.get("ALLENNLP_DEBUG") or os.environ.get("ALLENNLP_LOG_LEVEL"))


def _is_for_console(record: logging.LogRecord) -> bool:
    message = str(record.msg)
    if record.levelno >= logging.WARNING:
        return not _NOISE.match(message)
    if record.name.endswith("console_logger"):
        return record.funcName == "on_epoch"
    is_detail = record.name.startswith(_DETAIL_LOGGERS)
    return not is_detail or bool(_PROGRESS.match(message))


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return prefix + super().format(record)


def _tidy_console() -> None:
    if _wants_everything():
        return
    # AllenNLP's use of torch.cuda.amp would be announced on every run.
    warnings.filterwarnings("ignore", category=FutureWarning, module="allennlp")
    for handler in logging.getLogger().handlers:
        if type(handler) is logging.StreamHandler:
            handler.addFilter(_is_for_console)
            handler.setFormatter(_PlainFormatter())


def keep_details_in_log_file(common_logging: ModuleType) -> None:
    @around(common_logging, "prepare_global_logging")
    def prepare_global_logging(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        _tidy_console()


def report_errors_plainly(commands: ModuleType) -> None:
    @around(commands, "main")
    def main(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        from allennlp.common.util import SigTermReceived

        _tidy_console()
        try:
            original(*args, **kwargs)
        except (KeyboardInterrupt, SigTermReceived) as stop:
            print("interrupted", file=sys.stderr)
            sys.exit(130 if isinstance(stop, KeyboardInterrupt) else 143)
        except Exception as error:
            message = _users_fault(error)
            if message is None or os.environ.get("ALLENNLP_DEBUG"):
                raise
            sys.exit(f"\nerror: {message}" if sys.stderr.isatty() else f"error: {message}")


def _users_fault(error: Exception) -> str | None:
    """The message for an error that the user can mend; None for a bug, which keeps its traceback."""
    from allennlp.common.checks import ConfigurationError

    if isinstance(error, UserError | ConfigurationError | OSError):
        return describe(error)
    if type(error).__name__ in ("WorkerError", "ProcessRaisedException"):
        found = _FROM_WORKER.search(str(error))
        return found[1] if found else None
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    if any(file.endswith(os.path.join("common", "params.py")) for file in files):  # noqa: PTH118
        return f"in the config or its overrides: {describe(error)}"
    if isinstance(error, TypeError) and any(file.endswith("from_params.py") for file in files):
        if unknown := re.search(r"unexpected keyword argument ('\w+')", str(error)):
            return f"unknown config key {unknown[1]}"
        if files[-1].endswith("from_params.py"):
            return f"in the config: {error}"
    return None
