# /// script
# dependencies = ["onnx", "onnx<1.19; python_version < '3.14'", "onnxruntime"]
# ///
"""A small convolutional network, imported from ONNX and compiled, equals onnxruntime.

onnx 1.19 removed onnx.mapping, which the older importers need. Python 3.14 has no earlier onnx.
"""

from typing import Any, Union

import numpy as np
import onnxruntime  # type: ignore[import-not-found, unused-ignore]
from api import api, first_of
from networks import Relax, Relay, compare
from onnx import TensorProto, checker, helper, numpy_helper

RANDOM = np.random.RandomState(0)
INPUT = (1, 3, 16, 16)
WEIGHTS = {
    "kernel1": (8, 3, 3, 3),
    "bias1": (8,),
    "kernel2": (8, 8, 3, 3),
    "matrix": (10, 8),
    "bias2": (10,),
}


def random(shape: Any) -> Any:
    return RANDOM.uniform(-0.5, 0.5, shape).astype("float32")


def make_model() -> Any:
    """Two convolutions with a shortcut, and a classifier. Its format is old, to suit every era."""
    same = {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}
    nodes = [
        helper.make_node("Conv", ["x", "kernel1", "bias1"], ["first"], **same),
        helper.make_node("Relu", ["first"], ["active"]),
        helper.make_node("MaxPool", ["active"], ["pooled"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Conv", ["pooled", "kernel2"], ["second"], **same),
        helper.make_node("Add", ["second", "pooled"], ["joined"]),
        helper.make_node("GlobalAveragePool", ["joined"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["flat"]),
        helper.make_node("Gemm", ["flat", "matrix", "bias2"], ["scores"], transB=1),
    ]
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, INPUT)],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, (1, 10))],
        [numpy_helper.from_array(random(shape), name) for name, shape in WEIGHTS.items()],
    )
    return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])


def imported(model: Any) -> Union[Relay, Relax]:
    if api.frontend == "Relay":
        return Relay(*first_of("tvm.relay.frontend.from_onnx")(model, {"x": INPUT}))
    return Relax(first_of("tvm.relax.frontend.onnx.from_onnx")(model))


model, x = make_model(), random(INPUT)
checker.check_model(model)
session = onnxruntime.InferenceSession(model.SerializeToString(), None, ["CPUExecutionProvider"])
(expected,) = session.run(None, {"x": x})
print(compare(imported(model), x, expected, f"onnxruntime {onnxruntime.__version__}"))
