# C++17, and hybrid script works on Python 3.9 and later.
like: "0.8"
order: 100
releases: ">=0.10,<0.16"
markers:
  - {path: python/tvm/topi/*}
  - {path: python/tvm/_ffi/libinfo.py, matches: '__version__ = .0\.\d\d\.'}
proven: fixture only
evidence: its toolchain built the fixture
example: {ref: v0.15.0, python: "3.10"}
python: ">=3.7"
requires:
  - attrs
  - cloudpickle
  - decorator
  - psutil
  - scipy
  - tornado
  - typing_extensions
  - synr>=0.6,<0.7  # until 0.11
  - ml_dtypes  # from 0.13
  - setuptools; python_version >= "3.12"  # for distutils
  - numpy<2
  - numpy<1.24; python_version < "3.12"  # upstream's own bound, where numpy has such a wheel
compiler:
  # The packages of the later eras, and so their image. GCC is what these trees were built with.
  packages: [clangxx=19, lld=19, gxx=13, binutils, cmake=3.31]
llvm:
  default: "15"
  supported: ">=4,<18,!=12.0.0"  # 18 renamed the code generator's enums; 12.0.0 crashes
  packages: ["llvmdev={llvm}", zlib, zstd-static, "{libxml2}"]
cmake:
  CMAKE_CXX_FLAGS: -include cstdint  # GCC 13's headers no longer bring it in
