# libtvm is split into a compiler and a runtime, and the backends are still inside the runtime.
order: 240
releases: ==0.24.*
markers:
  - {path: CMakeLists.txt, contains: add_library(tvm_compiler}
proven: real tree
evidence: a fork of 0.25.dev0, with llvm, cuda, opencl and vulkan; upstream's own tree not built
example: {ref: v0.24.0, python: "3.12"}
version_file: python/tvm/libinfo.py
python: ">=3.10"
requires: []  # the tree's pyproject.toml lists them
compiler:
  # clang needs half of GCC's memory for a batch. GCC supplies libstdc++ and hosts nvcc.
  packages: [clangxx=19, lld=19, gxx=13, binutils, cmake=3.31]
  cc: clang
  cxx: clang++
  # GNU ld's relaxation can break a static LLVM.
  link_flags: [-fuse-ld=lld, "-Wl,--icf=safe"]
prelude:
  # The compiler only: the runtime, which a deployed model spends its time in, stays as upstream's.
  targets: [tvm_objs, tvm_compiler]
  # tvm-ffi forces its reference counting inline, into every error path too. Left to itself, clang
  # still inlines what pays, and takes a sixth less time.
  macros: {always_inline: unused}
  # Those that most files include anyway. A change to any of them recompiles every batch.
  headers:
    - tvm/ffi/reflection/registry.h
    - tvm/ir/module.h
    - tvm/ir/transform.h
    - tvm/arith/analyzer.h
    - tvm/target/target.h
    - tvm/tirx/op.h
    - tvm/tirx/builtin.h
    - tvm/tirx/analysis.h
    - tvm/tirx/stmt_functor.h
llvm:
  default: "19"
  supported: ">=15"
  packages: ["llvmdev={llvm}", zlib, zstd-static, "{libxml2}"]
cuda: "12.8"
cmake:
  HIDE_PRIVATE_SYMBOLS: "ON"
  # AUTO would make the build depend on what happens to be installed.
  USE_CCACHE: "OFF"
  USE_GTEST: "OFF"
  USE_ALTERNATIVE_LINKER: "OFF"
  # This libtvm_ffi is only linked against; the one that users get comes from the bindings step.
  TVM_FFI_USE_LIBBACKTRACE: "OFF"
targets: [tvm_compiler, tvm_runtime]
wheels:
  - packages: {python/tvm: tvm}
    libraries: {libtvm_compiler.so: tvm/lib, libtvm_runtime.so: tvm/lib}
    data: {include/tvm/runtime: tvm/include/tvm/runtime, src/runtime: tvm/src/runtime}
    version_files: [tvm/libinfo.py]
bindings:
  name: apache-tvm-ffi
  folder: 3rdparty/tvm-ffi
  version_header: include/tvm/ffi/c_api.h
  library: tvm_ffi/lib/libtvm_ffi.so
  packages: [cython, scikit-build-core, setuptools-scm, python-build]
  stable_abi: "3.12"
