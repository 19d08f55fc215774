"""One way to say each thing that the checks need, whatever the installed TVM calls it."""

import sys
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Dict, List, Optional, Set, Tuple, Union

THREADS = 64
HOSTS = ("llvm", "c")

# A backend is enabled if, of each group, one function is registered.
FUNCTIONS: Dict[str, List[Tuple[str, ...]]] = {
    "llvm": [("target.build.llvm", "codegen.build_llvm")],
    "cuda": [("device_api.cuda", "device_api.gpu"), ("target.build.cuda", "codegen.build_cuda")],
    **{
        name: [(f"device_api.{name}",), (f"target.build.{name}", f"codegen.build_{name}")]
        for name in ("opencl", "vulkan", "opengl")
    },
}


def first_of(*names: str) -> Any:
    """The first of these that TVM has. A build stops before its compile if the tree has none."""
    for name in names:
        found = find(name)
        if found is not None:
            return found
    raise AttributeError(f"TVM has none of {', '.join(names)}")


def find(name: str) -> Any:
    """What a dotted name stands for, or None. A module that is there must import."""
    root, *parts = name.split(".")
    found: Any = import_module(root) if find_spec(root) else None
    for part in parts:
        if not hasattr(found, part) and hasattr(found, "__path__"):
            if find_spec(f"{found.__name__}.{part}"):
                import_module(f"{found.__name__}.{part}")
        found = getattr(found, part, None)
    return found


class Api:
    def version(self) -> str:
        return str(first_of("tvm.__version__", "tvm_tirx.__version__"))

    def has_function(self, name: str) -> bool:
        return self.global_function(name) is not None

    def global_function(self, name: str) -> Any:
        import_module("tvm" if find_spec("tvm") else "tvm_tirx")  # which registers them
        return first_of("tvm.get_global_func", "tvm_ffi.get_global_func")(name, True)

    def enabled_backends(self) -> Set[str]:
        return {
            backend
            for backend, groups in FUNCTIONS.items()
            if all(any(map(self.has_function, group)) for group in groups)
        }

    def device(self, backend: str) -> Any:
        device = first_of("tvm.device", "tvm.context", "tvm_tirx.device_from_target")
        return device("cpu" if backend in HOSTS and not find_spec("tvm_tirx") else backend, 0)

    def tensor(self, values: Any, device: Any) -> Any:
        if hasattr(device, "tensor"):  # a remote one, on main
            return device.tensor(values)
        make = first_of("tvm_tirx.runtime.tensor", "tvm.runtime.tensor", "tvm.nd.array")
        return make(values, device)

    def to_numpy(self, tensor: Any) -> Any:
        return tensor.numpy() if hasattr(tensor, "numpy") else tensor.asnumpy()

    def load_module(self, path: str) -> Any:
        return first_of(
            "tvm_tirx.runtime.load_module", "tvm.runtime.load_module", "tvm.module.load"
        )(path)

    def load_archive(self, path: str) -> Any:
        cc, tar = find("tvm_tirx.support.cc"), find("tvm_tirx.support.tar")
        if not (cc and tar):  # before main, the loader links an archive itself
            return self.load_module(path)
        objects = Path(tempfile.mkdtemp())
        tar.untar(path, str(objects))
        cc.create_shared(f"{path}.so", sorted(map(str, objects.iterdir())))
        return self.load_module(f"{path}.so")

    def function(self, built: Any, name: str) -> Any:
        return _module_of(built)[name]

    def device_source(self, built: Any, kind: str) -> str:
        module = _module_of(built)
        if hasattr(module, "imported_modules"):
            return str(module.imported_modules[0].get_source(kind))
        return str(module.imports[0].inspect_source(kind))


class RelayApi(Api):
    """TVM 0.5 to 0.19."""

    frontend = "Relay"

    def vector_add(self, size: int, backend: str, arch: Optional[str] = None) -> Any:
        import tvm

        te = first_of("tvm.te", "tvm")
        a, b = te.placeholder((size,), name="a"), te.placeholder((size,), name="b")
        c = te.compute((size,), lambda i: a[i] + b[i], name="c")
        schedule = te.create_schedule(c.op)
        if backend == "opengl":
            schedule[c].opengl()
        elif backend not in HOSTS:
            outer, inner = schedule[c].split(c.op.axis[0], THREADS)
            schedule[c].bind(outer, te.thread_axis("blockIdx.x"))
            schedule[c].bind(inner, te.thread_axis("threadIdx.x"))
        if arch:
            self._compile_cuda_for(arch)
        return tvm.build(schedule, [a, b, c], target=backend, name="add")

    def two_layers(self, x: Any, first: Any, second: Any) -> Any:
        return self.run(self._network(x, first, second), x=x)

    def compile_network(self, x: Any, first: Any, second: Any, triple: Optional[str]) -> Any:
        import tvm
        from tvm import relay

        program = tvm.IRModule.from_expr(self._network(x, first, second))
        return relay.build(program, f"llvm -mtriple={triple}" if triple else "llvm")

    def run_network(self, module: Any, x: Any, device: Any) -> Any:
        runtime = self._graphs().GraphModule(module["default"](device))
        runtime.run(x=x)
        return self.to_numpy(runtime.get_output(0))

    def _network(self, x: Any, first: Any, second: Any) -> Any:
        from tvm import relay

        data = relay.var("x", shape=x.shape)
        hidden = relay.nn.relu(relay.nn.dense(data, relay.const(first.T.copy())))
        return relay.Function([data], relay.nn.dense(hidden, relay.const(second.T.copy())))

    def _graphs(self) -> Any:
        renamed = find_spec("tvm.contrib.graph_executor")
        return import_module("tvm.contrib.graph_" + ("executor" if renamed else "runtime"))

    def run(self, program: Any, **inputs: Any) -> Any:
        """Compile a Relay function or module for the CPU, and return its first output."""
        import tvm
        from tvm import relay

        if hasattr(tvm, "IRModule") and not isinstance(program, tvm.IRModule):
            program = tvm.IRModule.from_expr(program)
        built, cpu = relay.build(program, "llvm", params={}), self.device("llvm")
        graphs = self._graphs()
        if isinstance(built, tuple):  # before 0.7, with the constants apart
            runtime, inputs = graphs.create(built[0], built[1], cpu), {**built[2], **inputs}
        else:
            runtime = graphs.GraphModule(built["default"](cpu))
        runtime.run(**inputs)
        return self.to_numpy(runtime.get_output(0))

    def _compile_cuda_for(self, arch: str) -> None:
        """With no GPU to ask, TVM would pick an architecture that CUDA has long dropped."""
        import tvm
        from tvm.contrib import nvcc

        # An old toolkit from a base image accepts only that image's compiler.
        options = ["-ccbin=/usr/bin/g++"] if Path("/usr/bin/g++").exists() else None
        tvm.register_func(
            "tvm_callback_cuda_compile",
            lambda code, *_: nvcc.compile_cuda(code, "ptx", arch, options),
            True,
        )


class RelaxApi(Api):
    """TVM 0.20 and later."""

    frontend = "Relax"

    def vector_add(self, size: int, backend: str, arch: Optional[str] = None) -> Any:
        """An Executable whose `add` puts the sum of its first two arguments in the third."""
        function = self.kernel(size, backend)
        options = {"kind": backend, **({"arch": arch} if arch else {})}
        target = self.target(options, backend if backend in HOSTS else "llvm")
        with target:  # with no GPU to ask, nvcc's caller reads the architecture from here
            return self.compile(function, target)

    def target(self, options: Dict[str, Any], host: Any) -> Any:
        return first_of("tvm_tirx.target.Target", "tvm.target.Target")(options, host)

    def function_of(self, tensors: List[Any]) -> Any:
        return first_of("tvm.te.create_prim_func", "tvm.te.create_function")(tensors)

    def two_layers(self, x: Any, first: Any, second: Any) -> Any:
        from tvm import relax

        cpu = self.device("llvm")
        machine = relax.VirtualMachine(self.compile(self._network(x, first, second), "llvm"), cpu)
        return self.to_numpy(machine["main"](self.tensor(x, cpu)))

    def compile_network(self, x: Any, first: Any, second: Any, triple: Optional[str]) -> Any:
        target = {"kind": "llvm", "mtriple": triple} if triple else {"kind": "llvm"}
        return self.compile(self._network(x, first, second), self.target(target, target))

    def run_network(self, module: Any, x: Any, device: Any) -> Any:
        """With no part of the compiler, which tvm.relax is."""
        machine = first_of("tvm.runtime.relax_vm.VirtualMachine", "tvm.runtime.vm.VirtualMachine")
        return self.to_numpy(machine(module, device)["main"](self.tensor(x, device)))

    def _network(self, x: Any, first: Any, second: Any) -> Any:
        """relu(x @ first) @ second"""
        from tvm import relax

        builder = relax.BlockBuilder()
        tensor_type = first_of("tvm.relax.TensorStructInfo", "tvm.relax.TensorType")
        data = relax.Var("x", tensor_type(x.shape, "float32"))
        with builder.function("main", [data]):
            hidden = relax.op.nn.relu(relax.op.matmul(data, relax.const(first)))
            builder.emit_func_output(relax.op.matmul(hidden, relax.const(second)))
        return builder.get()

    def kernel(self, size: int, backend: str) -> Any:
        from tvm import te

        a, b = te.placeholder((size,), name="a"), te.placeholder((size,), name="b")
        c = te.compute((size,), lambda i: a[i] + b[i], name="c")
        function = self.function_of([a, b, c]).with_attr("global_symbol", "add")
        module = first_of("tvm_tirx.IRModule", "tvm.IRModule")({"add": function})
        return module if backend in HOSTS else self._bind_threads(module)

    def compile(self, module: Any, target: Any) -> Any:
        return first_of("tvm.compile")(module, target)

    def _bind_threads(self, module: Any) -> Any:
        schedule = first_of("tvm.s_tir.Schedule", "tvm.tir.Schedule")(module)
        block = getattr(schedule, "get_sblock", None) or schedule.get_block
        (loop,) = schedule.get_loops(block("c", "add"))
        outer, inner = schedule.split(loop, [None, THREADS])
        schedule.bind(outer, "blockIdx.x")
        schedule.bind(inner, "threadIdx.x")
        return schedule.mod


class TirxApi(RelaxApi):
    """The lower half of main, which is also published alone. It has no te and no schedules."""

    def kernel(self, size: int, backend: str) -> Any:
        from tirx_kernels import vector_add

        return vector_add(size, THREADS if backend not in HOSTS else 0)

    def compile(self, module: Any, target: Any) -> Any:
        return first_of("tvm_tirx.tirx.compile")(module, target)


def _module_of(built: Any) -> Any:
    """From 0.20 a compile gives an Executable, and on main only that can be exported."""
    return built.mod if type(built).__name__ == "Executable" else built


api: Union[RelayApi, RelaxApi]
if find_spec("tvm_tirx") and not find_spec("tvm"):
    api = TirxApi()
elif find_spec("tvm.relay"):
    api = RelayApi()
else:
    api = RelaxApi()


def provoke_an_error() -> None:
    """Each library has its own C++ runtime, so an exception has several borders to cross."""
    try:
        api.load_module("absent.so")
    except Exception as raised:
        if "absent.so" not in str(raised):
            raise
    else:
        sys.exit("loading a library that does not exist raised nothing")
