"""Work for TVM's own code and none for LLVM. Each function prepares a part, and returns it."""

import sys
from collections.abc import Callable
from types import ModuleType

import tvm
from tvm import relax
from tvm.s_tir import meta_schedule

GPU = {"kind": "opencl", "max_shared_memory_per_block": 49152, "max_threads_per_block": 256}
Part = Callable[[], object]


def network(layers: int) -> tvm.IRModule:
    """Convolutions, then blocks like a transformer's. No two layers have the same shape."""
    op, builder = relax.op, relax.BlockBuilder()
    weights: list[relax.Var] = []

    def weight(*shape: int) -> relax.Var:
        weights.append(relax.Var(f"w{len(weights)}", relax.TensorStructInfo(shape, "float32")))
        return weights[-1]

    with builder.function("main"):
        with builder.dataflow():
            value, width = weight(1, 8, 16, 16), 8
            for wider in range(16, 16 + 8 * layers, 8):
                value = op.nn.conv2d(value, weight(wider, width, 3, 3), padding=1)
                value, width = op.nn.relu(value + weight(wider, 1, 1)), wider
            value = op.permute_dims(op.reshape(value, (width, 256)))
            for wider in range(64, 64 + 32 * layers, 32):
                value, width = op.matmul(value, weight(width, wider)) + weight(wider), wider
                scores = op.nn.softmax(op.matmul(value, op.permute_dims(value)))
                value = value + op.matmul(scores, value)
                value = op.nn.gelu(op.nn.layer_norm(value, weight(width), weight(width), -1))
            output = builder.emit_output(value)
        builder.emit_func_output(output, weights)
    return builder.get()


def graph() -> Part:
    """Relax's passes, for a processor."""
    module, target = network(8), tvm.target.Target("c")
    return lambda: _through(relax.get_pipeline("zero"), module, target)


def kernels() -> Part:
    """Scheduling, lowering and OpenCL source."""
    module, target = network(1), tvm.target.Target(GPU, host="c")
    pipeline = relax.get_default_pipeline(target)
    return lambda: _built(_through(pipeline, module, target), target)


def tuning() -> Part:
    """Drawing candidates, as a search does between measurements."""
    # TuneContext imports these. This search uses none, and in the 0.25.dev0 fork the import fails.
    sys.modules["tvm.s_tir.tensor_intrin"] = ModuleType("tensor_intrin")
    target = tvm.target.Target(GPU, host="c")
    module = _through(relax.transform.LegalizeOps(), network(1), target)
    context = meta_schedule.TuneContext(
        mod=tvm.IRModule({"main": module["matmul"].with_attr("global_symbol", "main")}),
        target=target,
        space_generator="post-order-apply",
        search_strategy="replay-trace",
        num_threads=1,
        rand_state=1,
    )
    features = meta_schedule.feature_extractor.PerStoreFeature()

    def search() -> object:
        context.pre_tuning(8, 8, context.generate_design_space())
        return features.extract_from(context, context.generate_measure_candidates())

    return search


def printing() -> Part:
    module = _through(relax.transform.LegalizeOps(), network(4), tvm.target.Target("c"))
    return lambda: (module.script(), tvm.ir.load_json(tvm.ir.save_json(module)))


def _through(
    pipeline: tvm.transform.Pass, module: tvm.IRModule, target: tvm.target.Target
) -> tvm.IRModule:
    with target:
        return pipeline(module)


def _built(module: tvm.IRModule, target: tvm.target.Target) -> object:
    low = {k: v for k, v in module.functions_items() if isinstance(v, tvm.tirx.PrimFunc)}
    return tvm.tirx.build(tvm.IRModule(low), target)


PARTS = graph, kernels, tuning, printing
