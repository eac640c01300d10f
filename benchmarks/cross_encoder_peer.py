"""sentence-transformers' CrossEncoder, run on request. `ranking_peer.Peer` starts it.

It has its own environment, because its ONNX and OpenVINO back ends need an older transformers.
"""

import no_telemetry  # noqa: F401

# isort: split
import json
import os
import sys
import time
from pathlib import Path

import sentence_transformers as st
import torch


def torch_fp32(folder: str) -> st.CrossEncoder:
    return st.CrossEncoder(folder, device="cpu")


def torch_int8(folder: str) -> st.CrossEncoder:
    return torch.ao.quantization.quantize_dynamic(torch_fp32(folder), {torch.nn.Linear}, inplace=True)


def onnx_int8(folder: str) -> st.CrossEncoder:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    instructions = "avx512_vnni" if torch.cpu._is_vnni_supported() else "avx2"
    settings = {"file_name": f"onnx/model_{instructions}.onnx", "session_options": options}
    if not Path(folder, settings["file_name"]).exists():
        st.export_dynamic_quantized_onnx_model(
            st.CrossEncoder(folder, backend="onnx"), instructions, folder, file_suffix=instructions
        )
    return st.CrossEncoder(folder, backend="onnx", model_kwargs=settings)


def openvino_int8(folder: str) -> st.CrossEncoder:
    from optimum.intel import OVQuantizationConfig

    settings = {
        "file_name": "openvino/openvino_model_int8.xml",
        "ov_config": {"INFERENCE_NUM_THREADS": torch.get_num_threads()},
    }
    if not Path(folder, settings["file_name"]).exists():
        st.export_static_quantized_openvino_model(
            st.CrossEncoder(folder, backend="openvino"),
            OVQuantizationConfig(num_samples=8),  # Calibration moves the accuracy, not the speed.
            folder,
            dataset_name=str(Path(folder, "calibration")),
            dataset_config_name="default",
            dataset_split="train",
            column_name="sentence",
            file_suffix="int8",
        )
    return st.CrossEncoder(folder, backend="openvino", model_kwargs=settings)


BACK_ENDS = {build.__name__: build for build in (torch_fp32, torch_int8, onnx_int8, openvino_int8)}


def sample_batches(model: st.CrossEncoder, pairs: list, size: int, sample: int) -> list[list]:
    """Evenly spaced batches of the whole job sorted by length, so padding is as low as it can be."""
    texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    lengths = dict(zip(texts, map(len, model.tokenizer(texts)["input_ids"]), strict=True))
    ordered = sorted(pairs, key=lambda pair: lengths[pair[0]] + lengths[pair[1]])
    count = max(1, min(sample, len(pairs)) // size)
    middles = [(2 * part + 1) * len(ordered) // (2 * count) for part in range(count)]
    return [ordered[max(0, middle - size // 2) :][:size] for middle in middles]


def rate(model: st.CrossEncoder, pairs: list, batch_size: int, sample: int, clock: str) -> float:
    batches, now = sample_batches(model, pairs, batch_size, sample), getattr(time, clock)
    model.predict(batches[0][:8], show_progress_bar=False)
    timed = [pair for batch in batches for pair in batch]
    start = now()
    model.predict(timed, batch_size=batch_size, show_progress_bar=False)
    return len(timed) / (now() - start)


def scores(model: st.CrossEncoder, pairs: list, batch_size: int) -> list:
    return model.predict(pairs, batch_size=batch_size, show_progress_bar=False).tolist()


def main() -> None:
    name, threads, folder = sys.argv[1:]
    torch.set_num_threads(int(threads))
    # The exporters print, and the replies must stay clean.
    replies = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)
    models: dict[str, st.CrossEncoder] = {}
    calibration = Path(folder, "calibration", "train.jsonl")
    if not calibration.parent.exists():
        st.CrossEncoder(name, device="cpu").save_pretrained(folder)
        calibration.parent.mkdir()
    print(json.dumps(st.__version__), file=replies)
    for request in map(json.loads, sys.stdin):
        back_end, job = request.pop("back_end"), {"rate": rate, "scores": scores}[request.pop("job")]
        pairs = [tuple(pair) for pair in request.pop("pairs")]
        if back_end not in models:
            lines = [json.dumps({"sentence": " ".join(pair)}) for pair in pairs[:32]]
            calibration.write_text("\n".join(lines), encoding="utf-8")
            models[back_end] = BACK_ENDS[back_end](folder)
        print(json.dumps(job(models[back_end], pairs, **request)), file=replies)


if __name__ == "__main__":
    main()
