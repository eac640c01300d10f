"""A model end to end in int8, by our route and by ONNX Runtime's and OpenVINO's, from `cer export`'s graph.

pip install onnxruntime openvino nncf
python -m benchmarks.int8_routes fast data/ecare/dev.jsonl --folder runs/int8_routes

The converted models stay in the folder, so empty it when the model changes.
"""

from benchmarks import no_telemetry  # noqa: F401

# isort: split
import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import more_itertools
import nncf
import numpy as np
import onnx
import onnxruntime
import openvino
import torch
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tabulate import tabulate
from tokenizers import Tokenizer

from benchmarks.ranking_cache import distinct_sentences
from cer_plugin import CausalScorer
from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.export import export_model
from cer_plugin.scoring.inputs import number_pairs

Pairs = Sequence[tuple[str, str]]
Route = Callable[[Pairs], np.ndarray]
Inputs = dict[str, np.ndarray]

PAIRS_IN_A_BATCH = 32


def ours(model: str, precision: str) -> Route:
    return CausalScorer.load(model, "cpu", precision, cache_megabytes=0, progress=False).score


def batches(tokenizer: Tokenizer, pairs: Pairs) -> Iterator[Inputs]:
    """A job of few sentences is one batch, so that each is encoded once."""
    size = len(pairs) if len(set(itertools.chain(*pairs))) <= 2 * PAIRS_IN_A_BATCH else PAIRS_IN_A_BATCH
    for some in more_itertools.chunked(pairs, size):
        sentences, first, second = number_pairs(some)
        rows = tokenizer.encode_batch(sentences)
        yield {
            "input_ids": np.array([row.ids for row in rows]),
            "attention_mask": np.array([row.attention_mask for row in rows]),
            "pairs": np.stack([first, second], 1),
        }


def onnx_runtime(path: Path) -> Callable[[Inputs], np.ndarray]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options)
    return lambda inputs: session.run(None, inputs)[0]


def open_vino(path: Path) -> Callable[[Inputs], np.ndarray]:
    compiled = openvino.compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": torch.get_num_threads()})
    return lambda inputs: compiled(inputs)[0]


def converters(source: Path, calibration: list[Inputs]) -> dict[str, Callable[[Path], object]]:
    """Each writes a model to a path. Without VNNI, weights have 7 bits, as ours do."""
    weights = {"per_channel": True, "reduce_range": not torch.cpu._is_vnni_supported()}

    def fused(path: Path) -> Path:
        """With every linear layer a MatMul, which is all that some of the quantisers take."""
        model = quantization.onnx_model.ONNXModel(onnx.load(source))
        model.replace_gemm_with_matmul()
        del model.model.graph.value_info[:]
        onnx.save(model.model, path)
        return path

    def static(path: Path) -> None:
        reader = SimpleNamespace(get_next=partial(next, iter(calibration), None))
        quantization.quantize_static(
            source,
            path,
            reader,
            op_types_to_quantize=["Gemm"],
            activation_type=quantization.QuantType.QUInt8,
            quant_format=quantization.QuantFormat.QOperator,
            **weights,
        )

    def by_block(path: Path) -> None:
        quantiser = MatMulNBitsQuantizer(str(fused(path)), bits=8, is_symmetric=True, accuracy_level=4)
        quantiser.process()
        onnx.save(quantiser.model.model, path)

    def with_nncf(convert: Callable, path: Path) -> None:
        openvino.save_model(convert(openvino.Core().read_model(source)), path, compress_to_fp16=False)

    calibrated = partial(
        nncf.quantize,
        calibration_dataset=nncf.Dataset(calibration),
        model_type=nncf.ModelType.TRANSFORMER,
        subset_size=len(calibration),
    )
    return {
        "ONNX Runtime, fp32": fused,
        "ONNX Runtime, a scale for each batch": lambda path: quantization.quantize_dynamic(
            fused(path), path, op_types_to_quantize=["MatMul"], **weights
        ),
        "ONNX Runtime, static scales": static,
        "ONNX Runtime, scales for each token": by_block,
        "OpenVINO, static scales": partial(with_nncf, calibrated),
        "OpenVINO, scales for each token": partial(with_nncf, nncf.compress_weights),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model")
    parser.add_argument("pairs", help="a pair file")
    parser.add_argument("--folder", type=Path, default=Path("runs/int8_routes"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    reuse_batch_memory()  # As the commands do.
    if not (source := arguments.folder / "model.onnx").exists():
        export_model(arguments.model, source)
    properties = {entry.key: entry.value for entry in onnx.load(source).metadata_props}
    tokenizer, sentences = (
        Tokenizer.from_str(properties["tokenizer"]),
        distinct_sentences([arguments.pairs], 512),
    )
    # Sorted by length, which spares the graphs nearly all padding.
    held_out, apart = (
        list(more_itertools.chunked(sorted(half, key=lambda text: len(tokenizer.encode(text))), 2))
        for half in (sentences[:256], sentences[256:])
    )
    jobs = [apart, list(itertools.permutations(sentences[256:296], 2))]
    routes = {f"Ours, {precision}": ours(arguments.model, precision) for precision in ("fp32", "int8")}
    for name, convert in converters(source, list(batches(tokenizer, held_out))).items():
        suffix, runtime = (".xml", open_vino) if name.startswith("OpenVINO") else (".onnx", onnx_runtime)
        if not (path := arguments.folder / f"{name}{suffix}").exists():
            convert(path)
        routes[name] = lambda pairs, run=runtime(path): np.vstack([*map(run, batches(tokenizer, pairs))])  # noqa: B008
    scores = {name: route(apart) for name, route in routes.items()}
    rates: dict[tuple[str, int], list[float]] = {}
    for _, (number, pairs), name in itertools.product(range(arguments.rounds), enumerate(jobs), routes):
        start = time.process_time()
        routes[name](pairs)
        rates.setdefault((name, number), []).append(len(pairs) / (time.process_time() - start))
    rows = []
    for name, route in routes.items():
        moved = np.abs(np.vstack([route([pair]) for pair in apart[::2]]) - scores[name][::2]).max()
        gap = np.abs(scores[name] - scores["Ours, fp32"]).max(1).mean()
        rows.append([name, *(statistics.median(rates[name, job]) for job in range(2)), gap, moved])
    header = [
        "Pairs a CPU second",
        "No sentence twice",
        "All pairs of 40",
        "Mean gap to fp32",
        "Moved by batch",
    ]
    print(tabulate(rows, header, "pipe", ("", ".0f", ".0f", ".3f", ".0e")))


if __name__ == "__main__":
    main()
