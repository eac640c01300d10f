"""The console shows progress, results and each warning once. The log file keeps everything."""

import logging
import os
import re
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tqdm import tqdm

from cer_plugin.compat.wrapping import around

_DETAIL_LOGGERS = ("allennlp", "cached_path", "httpx", "httpcore", "huggingface_hub", "tqdm", "root")
_PROGRESS = re.compile(
    r"Epoch |Estimated training time|Ran out of patience|Recovering from|Training interrupted"
)
_NOISE = re.compile(
    r"You provided a validation dataset but patience|Worker \d+ (completed|finishing training)"
    r"|Spacy models .* Downloading"
)


class _ConsoleFilter(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._warnings_shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            message = record.getMessage()
            is_new = message not in self._warnings_shown
            self._warnings_shown.add(message)
            return is_new and not _NOISE.match(message)
        if record.name.endswith("console_logger"):
            return record.funcName == "on_epoch"
        return not record.name.startswith(_DETAIL_LOGGERS) or bool(_PROGRESS.match(str(record.msg)))


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        is_bar_open = any(not bar.disable for bar in list(tqdm._instances))
        return "\n" * is_bar_open + prefix + super().format(record)


def _hide_loading_bar() -> None:
    """transformers has one switch for its own bar and the hub's, but a download is worth seeing."""
    from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars
    from transformers.utils.logging import disable_progress_bar

    if not are_progress_bars_disabled():
        disable_progress_bar()
        enable_progress_bars()


def _tidy_console() -> None:
    if os.environ.get("ALLENNLP_DEBUG") or os.environ.get("ALLENNLP_LOG_LEVEL"):
        return
    _hide_loading_bar()
    # AllenNLP's use of torch.cuda.amp would be announced on every run.
    warnings.filterwarnings("ignore", category=FutureWarning, module="allennlp")
    # On a full disk, each line of the log would print a traceback before the real error.
    logging.raiseExceptions = False
    for handler in logging.getLogger().handlers:
        if type(handler) is logging.StreamHandler:
            handler.addFilter(_ConsoleFilter())
            handler.setFormatter(_PlainFormatter())


def keep_details_in_log_file(common_logging: ModuleType) -> None:
    @around(common_logging, "prepare_global_logging")
    def prepare_global_logging(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        _tidy_console()


def show_only_progress(commands: ModuleType) -> None:
    @around(commands, "main")
    def main(original: Callable[..., Any], *args: Any, **kwargs: Any) -> None:
        _tidy_console()
        original(*args, **kwargs)
