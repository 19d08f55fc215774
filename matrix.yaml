version: 1

tvm:
  stable: {git: https://github.com/apache/tvm, ref: v0.27.0}
  v0.19.0: {git: https://github.com/apache/tvm, ref: v0.19.0}  # the last release with Relay
  nightly: {git: https://github.com/apache/tvm, ref: main}
  # Forks of TVM that PyPI can supply, for machines that cannot reach GitHub.
  fork-0.25: {pypi: tilelang==0.1.16, subdir: 3rdparty/tvm}
  fork-0.22: {pypi: tilelang==0.1.7, subdir: 3rdparty/tvm}

python: [3.10, 3.11, 3.12, 3.13]
backend: [llvm, cuda, opencl, vulkan]
cache: store

include:
  - {tvm: stable, python: colab, backend: [llvm, cuda]}
