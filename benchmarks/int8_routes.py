"""One feed-forward matrix in int8, by each maintained route. Needs torchao, onnx and onnxruntime."""

import copy
import timeit
from collections.abc import Callable

import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_
from workload import machine, print_table

from cer_plugin.nn.memory import reuse_batch_memory
from cer_plugin.scoring.int8 import Int8Linear

Route = Callable[[torch.Tensor], torch.Tensor]


def with_torchao(layer: torch.nn.Linear) -> Route:
    quantised = torch.nn.Sequential(copy.deepcopy(layer))
    quantize_(quantised, Int8DynamicActivationInt8WeightConfig())
    return quantised


def with_onnx_runtime(layer: torch.nn.Linear) -> Route:
    """The operator that ONNX Runtime's dynamic quantisation fuses a linear layer into."""
    quantised = Int8Linear(layer)
    constants = {"weight": quantised.weight.T, "scales": quantised.scales, "bias": quantised.bias}
    inputs = ["rows", "weight", "scales", "", "bias"]
    graph = helper.make_graph(
        [helper.make_node("DynamicQuantizeMatMul", inputs, ["result"], domain="com.microsoft")],
        "linear",
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, ["n", layer.in_features])],
        [helper.make_tensor_value_info("result", TensorProto.FLOAT, ["n", layer.out_features])],
        [numpy_helper.from_array(tensor.numpy(), name) for name, tensor in constants.items()],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    model = helper.make_model(graph, ir_version=10, opset_imports=opsets)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda rows: torch.from_numpy(session.run(None, {"rows": rows.numpy()})[0])


def measure(build: Callable[[torch.nn.Linear], Route], width: int) -> tuple[float, float]:
    """Milliseconds for 1,024 tokens, and the others' relative error when one token is 20 times as large."""
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(width, 4 * width), torch.randn(1024, width)
    rows[0] *= 20
    route = build(layer)
    error = (route(rows) - layer(rows))[1:].norm() / layer(rows)[1:].norm()
    return 1000 * min(timeit.repeat(lambda: route(rows), number=1, repeat=30)), float(error)


@torch.no_grad()
def main() -> None:
    reuse_batch_memory()
    routes = {"oneDNN (ours)": Int8Linear, "torchao": with_torchao, "ONNX Runtime": with_onnx_runtime}
    rows = []
    for name, build in routes.items():
        (narrow, _), (wide, error) = measure(build, 384), measure(build, 768)
        rows.append([name, f"{narrow:.1f}", f"{wide:.1f}", f"{error:.1%}"])
    print(f"\n{machine()}\n")
    print_table(["Route", "ms at width 384", "ms at width 768", "Error beside an outlier"], rows)


if __name__ == "__main__":
    main()
