"""Writes a pair classifier that encodes each sentence alone as one ONNX file, with its tokenizer inside."""

import importlib.util
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, processors

from cer_plugin.errors import UserError
from cer_plugin.files.versions import refuse_newer
from cer_plugin.nn.classifier import ClassifierNetwork
from cer_plugin.nn.network import PairNetwork
from cer_plugin.nn.siamese import SiameseEncoder
from cer_plugin.nn.tokenizer import literal_pieces
from cer_plugin.records import LABELS
from cer_plugin.scoring.padded_graph import PaddedClassifier

FORMAT_VERSION = 1
_VERSION_KEY = "cer_format_version"
_LARGEST_FILE = 2**31 - 2**26  # Protobuf's limit, less room for the graph and the tokenizer.


def require_onnx() -> None:
    if importlib.util.find_spec("onnxscript") is None:
        raise UserError("writing ONNX needs onnx and onnxscript; run `pip install 'cer-plugin[onnx]'`")


def is_exported_onnx(path: Path) -> bool:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except (DecodeError, IsADirectoryError):
        return False
    version = {entry.key: entry.value for entry in model.metadata_props}.get(_VERSION_KEY, "")
    if version.isdecimal():
        refuse_newer(path, "ONNX export", int(version), FORMAT_VERSION)
    return version.isdecimal()


def write_onnx(network: PairNetwork, path: Path) -> None:
    import onnx

    if not isinstance(network, ClassifierNetwork) or not isinstance(network.encoder, SiameseEncoder):
        raise UserError(
            "ONNX is for models that encode each sentence alone, such as fast; "
            "export this one as a folder or an archive"
        )
    if network.encoder.shape.block != "bert":
        raise UserError(
            f"ONNX is for BERT's kind of layer, and this model has {network.encoder.shape.block}'s"
        )
    if sum(weight.nbytes for weight in network.parameters()) > _LARGEST_FILE:
        raise UserError("this model is past the 2 GB that one ONNX file can hold; export it as a folder")
    model = _graph(network)
    for part in (model.graph, *model.graph.node, *model.graph.input, *model.graph.value_info):
        del part.metadata_props[:]  # They hold stack traces, with the paths of the user's machine.
    properties = {
        _VERSION_KEY: FORMAT_VERSION,
        "labels": json.dumps(LABELS),
        "window": network.encoder.tokenizer.window,
        "trained_on_sample": json.dumps(network.trained_on_sample),
        "tokenizer": _tokenizer(network).to_str(),
    }
    onnx.helper.set_model_props(model, {key: str(value) for key, value in properties.items()})
    onnx.save(model, path, format="protobuf")


def _graph(network: ClassifierNetwork) -> Any:
    ids, pairs = torch.zeros(5, 7, dtype=torch.int64), torch.zeros(11, 2, dtype=torch.int64)
    padded = {0: "sentences", 1: "tokens"}
    # The exporter reports on torchvision and on its own deprecations, which no user can act on.
    logging.disable(max(logging.WARNING, disabled := logging.root.manager.disable))
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                PaddedClassifier(network).eval(),
                (ids, torch.ones_like(ids), pairs),
                output_names=["probabilities"],
                dynamic_shapes=(padded, padded, {0: "pairs"}),
                dynamo=True,
                verbose=False,
            )
    finally:
        logging.disable(disabled)
    return program.model_proto  # type: ignore[union-attr]


def _tokenizer(network: ClassifierNetwork) -> Tokenizer:
    """It adds the start and end tokens, and pads."""
    backbone = network.structure[0]
    pieces = literal_pieces(Tokenizer.from_str(backbone.pieces.to_str()))
    ends = [("start", backbone.special.start), ("end", backbone.special.end)]
    pieces.post_processor = processors.TemplateProcessing(single="start $A end", special_tokens=ends)
    pieces.enable_padding()
    return pieces
