# Relay models on 0.19, the last release that has Relay.
version: 1

tvm:
  relay: {git: https://github.com/apache/tvm, ref: v0.19.0}
python: [3.11, colab]
backend: [llvm, cuda]

overrides:
  - smoke: [relay-offline, onnx-model, onnx-scatter, checks/softmax.py]

store: ../artifacts
