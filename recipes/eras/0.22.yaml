# One libtvm, built by scikit-build-core, with tvm-ffi as a package of its own.
order: 220
releases: ">=0.22,<0.24"
markers:
  - {path: pyproject.toml, contains: scikit_build_core}
  - {path: python/tvm/libinfo.py}
proven: real tree
evidence: a fork of 0.22.0, with llvm and opencl; upstream's own tree not built
example: {ref: v0.22.0, python: "3.12"}
python: ">=3.9"
requires: []  # the tree's pyproject.toml lists them
compiler:
  # clang needs half of GCC's memory for a batch. GCC supplies libstdc++ and hosts nvcc.
  packages: [clangxx=19, lld=19, gxx=13, binutils, cmake=3.31]
  cc: clang
  cxx: clang++
  # GNU ld's relaxation can break a static LLVM.
  link_flags: [-fuse-ld=lld, "-Wl,--icf=safe"]
prelude:
  # tvm-ffi forces its reference counting inline, into every error path too. Left to itself, clang
  # still inlines what pays, and takes a sixth less time.
  macros: {always_inline: unused}
speed_ups:
  packages: [libjemalloc]
  allocator:  # clang takes a fifth less time than with the C library's, and writes the same bytes
    LD_PRELOAD: /opt/allocator/lib/libjemalloc.so.2
    MALLOC_CONF: thp:always,metadata_thp:always,dirty_decay_ms:-1,narenas:1
  # Most of a batch's time goes into optimising, and much of that into copies of the function that
  # lets go of a reference. Calling it, and inlining nothing on error paths, saves a fifth, and TVM
  # runs no more instructions.
  flags:
    - -mllvm=-force-attribute=_ZN3tvm3ffi6Object6DecRefEv:noinline
    - -mllvm=-force-attribute=_ZN3tvm3ffi6Object6DecRefEv:nounwind
    - -mllvm=-inline-cold-callsite-threshold=0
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
wheels: [{folder: .}]
mend:
  rewrite:  # these look for headers and sources in a checkout, though the wheel has them
    (for source_dir in \[)("\.\.", "\.\./\.\.", ): \1".", \2
    (curr_dir, "\.\."), "\.\.", "\.\."(\)\)\n +minrpc_dir): \1\2
  add:  # headers that the install rules omit, though some releases need them to compile C++
    3rdparty/dmlc-core/include: tvm/3rdparty/dmlc-core/include
    3rdparty/tvm-ffi/include: tvm/3rdparty/tvm-ffi/include
    3rdparty/tvm-ffi/3rdparty/dlpack/include: tvm/3rdparty/tvm-ffi/3rdparty/dlpack/include
bindings:  # a project of its own, which TVM's packaging takes from PyPI at any version
  name: apache-tvm-ffi
  folder: 3rdparty/tvm-ffi
  version_header: include/tvm/ffi/c_api.h  # its pyproject.toml asks git, which a tree has not
  library_folder: tvm_ffi/lib  # TVM is linked before that wheel exists
  packages: [cython, scikit-build-core, setuptools-scm, python-build]  # by conda-forge's names
  rewrite:  # from numpy 2.6 every scalar, even a string, has __dlpack__, and would be passed as a tensor
    '(if hasattr\(arg(?:_class)?, "__dlpack__"\)):':
      '\1 and not (numpy is not None and isinstance(arg, numpy.generic)):'
