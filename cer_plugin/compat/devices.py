"""`evaluate` and `predict` default to the CPU even beside a GPU; `train` does not."""

import argparse

import torch


def prefer_gpu(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(cuda_device=0 if torch.cuda.is_available() else -1)
    set_help(
        parser, "cuda_device", "id of the GPU to use, or -1 for the CPU (default: a GPU if there is one)"
    )


def set_help(parser: argparse.ArgumentParser, option: str, text: str) -> None:
    next(action for action in parser._actions if action.dest == option).help = text
