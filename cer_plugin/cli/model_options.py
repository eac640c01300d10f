"""What the commands that run a pair model share."""

import argparse
import os
from typing import TYPE_CHECKING, Any

from cer_plugin.settings import Settings

if TYPE_CHECKING:
    from cer_plugin.scoring.scorer import CausalScorer

MODEL_HELP = "a ready model (fast, base or large), an archive, or an exported folder"


def add_truncate_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--truncate", action="store_true", help="cut a text that is too long for the model, and score it"
    )


def add_scorer_options(parser: argparse.ArgumentParser) -> None:
    add_truncate_option(parser)
    parser.add_argument("--precision", choices=("fp32", "bf16", "int8"), default="fp32")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def load_scorer(arguments: argparse.Namespace, **options: Any) -> "CausalScorer":
    """This takes seconds, so check the other arguments first. The process is ours, so it is tuned too."""
    from cer_plugin.nn import kernels
    from cer_plugin.nn.memory import reuse_batch_memory
    from cer_plugin.scoring.scorer import CausalScorer

    if Settings(os.environ).get("CER_STOCK_MATMUL"):
        kernels.PREFER_ONEDNN = False
    reuse_batch_memory()
    return CausalScorer.load(
        arguments.model, arguments.device, arguments.precision, truncate=arguments.truncate, **options
    )
