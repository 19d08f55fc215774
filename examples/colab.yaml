# The current Relax tutorials on Colab, with and without a GPU. `make colab` builds this.
version: 1

tvm:
  stable: {git: https://github.com/apache/tvm, ref: v0.27.0}
python: [colab]
backend: [llvm, cuda]

overrides:
  # Colab's PyTorch is about 3 GB. Leave these out for a quicker run.
  - smoke: [torch-import, torch-export, torch-model]
  - smoke: [onnx-model]

store: ../artifacts
cache: store
