# Every combination of tvm, python and backend is a cell.
# `tvm-matrix plan` lists the cells; `tvm-matrix build` builds, tests and publishes them.
version: 1

tvm:
  stable: {git: https://github.com/apache/tvm, ref: v0.27.0}  # a tag, branch or commit
  # mine: {path: ../tvm}
  # archive: {url: https://example.org/tvm-src.tar.gz}
  # fork: {pypi: some-package==1.0, subdir: 3rdparty/tvm}

python: [3.12]  # also a target: colab

backend: [llvm]  # also cuda, cuda-12.8, opencl, vulkan, opengl, and unions: opencl+vulkan

# exclude:
#   - {backend: cuda, python: 3.10}

# include:
#   - {tvm: stable, python: 3.12, backend: cuda+vulkan}

# overrides:
#   - match: {backend: cuda}
#     cmake: {USE_CUBLAS: ON}

optimize: release  # or quick: unoptimised, for trying things out
store: artifacts  # or s3://bucket/prefix
cache: store  # shares compiled objects with other machines; or local
# registry: registry.example.org/tvm  # for the images; without it they stay in your engine
