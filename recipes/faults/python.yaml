# TVM loads, but does not agree with the Python, the packages or the code around it.

python-too-new:
  origin: binary
  cause: This TVM is older than the Python that runs it, and relies on something Python has changed.
  fix: Use a Python of that TVM's time, or a newer TVM.
  matrix_fix: Exclude this Python for this source.
  avoid: {}
  signs:
    - says: [object is not iterable]
      too: \bIntImm' object
      frame: ^$|hybrid|topi/  # elsewhere it is a wrong argument
      cause: Before TVM 0.10, hybrid script (scatter, unique, dynamic shapes) misreads subscripts on
        Python 3.9 and later.
      fix: Use Python 3.8 or older with this TVM, or TVM 0.10 or newer.
      avoid: {tvm: ">=0.10,<0.20"}
    - shape: python-name
      when: ^(?:ast|collections|inspect|asyncio|time)\.|^imp$
      frame: <TVM_FRAME>|synr
    - says: [longintrepr.h, _PyLong_AsByteArray, tp_print]  # Cython's output, and Python's C API
      too: <ERROR>
      near: [_cython, core.cpp]
      compiler: true

python-dependency-version:
  origin: host
  cause: The installed {package} is not a version that this TVM works with.
  fix: Install a {package} of this TVM's time.
  signs:
    - says: [was removed in the NumPy 2, was removed in NumPy 2, compiled using NumPy 1.x,
             numpy.dtype size changed, _ARRAY_API not found, Unable to avoid copy while creating]
      cause: This TVM, or a package beside it, was made for NumPy 1, and NumPy 2 is installed.
      fix: Run `python -m pip install "numpy<2"`, or use TVM 0.16 or newer with current packages.
      avoid: {tvm: ">=0.16"}
      weight: 82
    - says: [Expected `ir.PrimExpr` but got `ffi.Tensor`]
      cause: From NumPy 2.6, tvm-ffi takes a NumPy scalar for a tensor.
      fix: Run `python -m pip install "numpy<2.6"`.
    - shape: python-name
      when: ^numpy\.(?:bool8?|int0?|float|object|str|complex|long|unicode|[a-z]+_|product|asscalar|Inf|NaN)$
      cause: The code uses {name}, which this NumPy no longer has.
      fix: Run `python -m pip install "numpy<1.24"`, or use a newer TVM.
    - says: [multiarray failed to import, compiled against API version, numpy.ndarray size changed]
      cause: A compiled package was made for another NumPy than the one installed.
      fix: Install numpy, scipy and ml_dtypes again in one pip command, so that they agree.
    - shape: python-name  # packages that few but TVM call
      when: ^(?P<package>ml_dtypes|xgboost|synr|typing_extensions|decorator|onnx(?=\.mapping))\.
    - shape: python-name
      when: "^(?P<package>attr|scipy|tornado|onnx|numpy|cloudpickle|psutil|setuptools|tensorflow|keras|\
        tflite|torch|transformers|pydantic|pytest|antlr4|cuda)\\."
      frame: <TVM_FRAME>
      weight: 74
    - says: [but you have, is required, requires, or higher, or newer, too old]
      match:
        - <TVM_PROJECT>\S* \S+ (?:requires|has requirement) (?P<package>[\w-]+).* but you have
        - 'Error: .*\b(?P<package>numpy|scipy|xgboost|cython|synr|ml.dtypes|onnx)\W{0,3}\d+\.\d'
      weight: 55
    - says: [Error compiling Cython file, ".pxi:"]
      match: [Error compiling, '\.pxi:\d+:\d+: ']
      near: [tvm]
      cause: TVM's bindings do not compile with this Cython. Those from before 0.14 need one older than 3.
      fix: Run `python -m pip install "cython<3"` for an old TVM, and upgrade Cython for a recent one.
      avoid: {}
    - says: [Old style callback is deprecated, Descriptors cannot, instance of 'TrainingCallback']
      near: [tvm]
      cause: The installed xgboost or protobuf is too new for the code that calls it.
      fix: Install "xgboost<1.6" for an old tuner, or "protobuf<3.21" for an old frontend.
    - says: ["SyntaxError: invalid syntax", object is not subscriptable, "for |: 'type'", from 'typing',
             future feature annotations is not defined, minimal Python requirement]
      unless: (?<!'type')(?<!'ABCMeta') object is not
      frame: <TVM_FRAME>
      weight: 66
      cause: This Python is too old for this TVM.
      fix: Use a newer Python, or a TVM of this Python's time.

api-version-mismatch:
  origin: binary
  cause: The code uses {name}, which this TVM does not have. It was written for another release.
  fix: Use a TVM that has it; `tvm-matrix match --needs {name}` finds one.
  avoid: {needs: "{name}"}
  signs:
    - shape: python-name
      when: ^(?:tvm|topi|nnvm)\.\w
      weight: 62
    - shape: python-name
      when: ^tvm\.(?:relay|autotvm|auto_scheduler|te\.create_schedule|contrib\.graph_executor)$
      weight: 70
      cause: The code uses {name}. Relay, AutoTVM and TE schedules were removed in TVM 0.20.
      fix: Use TVM 0.19 or older, or port the code to Relax. With an older TVM, import it by name.
    - shape: python-name
      when: ^tvm\.relay\.ir_pass$
      cause: The code uses relay.ir_pass, which was last in TVM 0.5.
      fix: Use TVM 0.5, or call relay.analysis and relay.transform, into which it was split.
    - shape: python-name
      when: ^tvm\.(?:runtime\.executable|compile)$
      cause: The code uses {name}, which arrived in TVM 0.20.
      fix: Use TVM 0.20 or newer.
    - shape: python-name
      when: ^tvm\.(?:nd|ndarray|runtime\.ndarray)$
      cause: The code uses {name}, which TVM 0.22 replaced with tvm.runtime.tensor and tvm.runtime.Tensor.
      fix: Use the new names, or TVM 0.21 or older.
    - shape: python-name
      when: ^tvm\.(?:tirx?\.(?=schedule|tensor_intrin)|(?=meta_schedule|dlight))(?P<part>\w+)$
      cause: "{name} has moved. Since TVM 0.24 it is tvm.s_tir.{part}."
      fix: Write `from tvm.s_tir import {part}`. With a TVM before 0.24, import {name} by name.
    - shape: python-name
      when: ^tvm(?:\.script)?\.tir$
      cause: "{name} has moved. Since TVM 0.24 it is {name}x, and its schedules are in tvm.s_tir."
      fix: Use the new names, or TVM 0.23 or older.
    - shape: python-name
      when: ^tvm\.contrib\.(?P<part>cc|clang|emcc|ndk|nvcc|popen_pool|rocm|tar|utils|xcode)$
      unless: has no attribute
      cause: "{name} has moved. Since TVM 0.25 it is tvm.support.{part}."
      fix: Write `from tvm.support import {part}`.
    - shape: python-name
      when: ^(?:nnvm|topi|tvm\.(?:placeholder|compute|create_schedule|var|reduce_axis))$
      weight: 70
      cause: The code is for TVM 0.6 or older, and uses {name}.
      fix: Use TVM 0.6 with its topi and nnvm packages, or port the code to tvm.te, tvm.topi and Relay.
    - says: [Unsupported function type]
      match: ['\b(?P<operator>\w*[a-z0-9]_\.\w+)']
      cause: This TVM's PyTorch frontend does not know the in-place operator {operator}. It learnt
        relu_.default in 0.20.
      fix: Use a newer TVM, or call run_decompositions() on the exported program before importing it.
      avoid: {tvm: ">=0.20"}
    - &other_release
      says: [object has no attribute, unexpected keyword argument, CLI target string, cannot import name]
      match:
        - "'(?:Tensor|NDArray|Schedule)' object has no attribute '(?:asnumpy|get_s?block)'"
        - (?:array|empty|create_executor|prim_func|tvm\.build)\(\) got an unexpected
        - CLI target string.*no longer supported
        - cannot import name '?(?:relay|relax|autotvm|auto_scheduler)'?$  # Python 3.6 says no more
      weight: 60
      cause: The code calls TVM as another release was called.
      fix: Use the release that the code was written for; `tvm-matrix match --for SCRIPT` finds it.
      avoid: null
    - <<: *other_release
      says: [DLContext, TVMContext, kDLGPU, not been declared, no member named, not a member of]
      match: ['''(?:DLContext|TVMContext|kDLGPU)''', '(?:of|in|namespace) ''tvm::(?:runtime|ffi)''']
      too: <ERROR>
      compiler: true

tuning-log-download:
  origin: host
  cause: AutoTVM could not download its ready-made tuning logs (TopHub) from GitHub.
  fix: Set TOPHUB_LOCATION=NONE to build without them, or copy them into ~/.tvm/tophub.
  signs:
    - says: [Failed to download tophub, urlopen error, HTTP Error, ConnectionResetError, timed out]
      near: [tophub]
      warning: true
      weight: 45

nnvm-shape-unknown:
  origin: code
  cause: NNVM reached an operator whose input has no shape, or one of the wrong rank. Most likely the
    name in the `shape` dictionary is not the model's input. It happens on every system.
  fix: Print `sym.list_input_names()`, and give the input's full shape under that name.
  signs:
    - says: [values to unpack]
      too: not enough values|need more than \d
      near: [nnvm, "(expected 4, got 0)"]
