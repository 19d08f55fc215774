# libtvm is split into a compiler and a runtime, and the backends are still inside the runtime.
like: "0.22"
order: 240
releases: ==0.24.*
markers:
  - {path: CMakeLists.txt, contains: add_library(tvm_compiler}
proven: real tree
evidence: a fork of 0.25.dev0, with llvm, cuda, opencl and vulkan; upstream's own tree not built
example: {ref: v0.24.0, python: "3.12"}
python: ">=3.10"
llvm:
  supported: ">=15"  # its CMake refuses older ones
speed_ups:
  # Their code compiles in a fifth less time, and runs half as many instructions again. Together
  # they have about 2% of the instructions of any part of bench/scripts/passes.py, and none has 1%.
  cold_flags: [-O1, -mllvm=-inline-threshold=25, -mllvm=-inlinehint-threshold=25]
  cold_folders:
    - src/relax/backend
    - src/relax/distributed
    - src/relax/op
    - src/relax/testing
    - src/relax/training
    - src/relax/transform
    - src/s_tir/backend
    - src/s_tir/meta_schedule
    - src/s_tir/schedule/primitive
    - src/s_tir/transform
    - src/script
    - src/target
    - src/tirx/script
    - src/tirx/transform
    - src/topi
