# One libtvm, built by scikit-build-core, with tvm-ffi as a package of its own.
order: 220
releases: ">=0.22,<0.24"
markers:
  - {path: pyproject.toml, contains: scikit_build_core}
  - {path: python/tvm/libinfo.py}
proven: real tree
evidence: a fork of 0.22.0, unoptimised, with llvm and opencl; upstream's own tree not built
example: {ref: v0.22.0, python: "3.12"}
version_file: python/tvm/libinfo.py
python: ">=3.9"
requires: []  # the tree's pyproject.toml lists them
compiler:
  # clang needs half of GCC's memory for a batch. GCC supplies libstdc++ and hosts nvcc.
  packages: [clangxx=19, lld=19, gxx=13, binutils, cmake=3.31]
  cc: clang
  cxx: clang++
  # GNU ld's relaxation can break a static LLVM.
  link_flags: [-fuse-ld=lld, "-Wl,--icf=safe"]
llvm:
  default: "19"
  supported: ">=6"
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
targets: [tvm, tvm_runtime]
wheels:
  - packages: {python/tvm: tvm}
    libraries: {libtvm.so: tvm/lib, libtvm_runtime.so: tvm/lib}
    data: {include/tvm/runtime: tvm/include/tvm/runtime, src/runtime: tvm/src/runtime}
    version_files: [tvm/libinfo.py]
bindings:
  name: apache-tvm-ffi
  folder: 3rdparty/tvm-ffi
  version_header: include/tvm/ffi/c_api.h
  library: tvm_ffi/lib/libtvm_ffi.so
  packages: [cython, scikit-build-core, setuptools-scm, python-build]
  stable_abi: "3.12"
