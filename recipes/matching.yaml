# What `match` knows of users' machines, and of releases that no store has built yet.

# Backends, the most wanted first, where the machine has a GPU for several.
preference: [cuda, vulkan, opencl, opengl]

# A wheel with one of these links the host's library, so `import tvm` fails without it.
# The others bring their loader or open it late, and run on the CPU with no driver.
needed_to_load:
  cuda: NVIDIA driver
  opengl: OpenGL library

# Compute capabilities. A major release of CUDA drops old GPUs...
oldest_gpu: {"11": "3.5", "12": "5.0", "13": "7.5"}
# ...and a new GPU needs a CUDA that knows it.
oldest_cuda: {"8.0": "11.0", "8.6": "11.1", "8.9": "11.8", "10.0": "12.8"}

# The Pythons to propose where the host's does not suit, newest first.
python: ["3.13", "3.12", "3.11", "3.10", "3.9", "3.8", "3.7", "3.6"]

# The CUDA versions to propose, newest first.
cuda: ["13.0", "12.8", "12.4", "12.0"]

# The releases to propose, newest first: one for each set of the names below.
releases: [v0.27.0, v0.23.0, v0.21.0, v0.19.0, v0.7.0, v0.6.1, v0.5]

# Names that came or went, with the releases that have them. This serves only to propose a
# matrix entry: a build is judged by the names that it recorded.
names:
  nnvm: <0.7
  topi: <0.7
  tvm.placeholder: <0.7
  tvm.create_schedule: <0.7
  tvm.relay.ir_pass: <0.6
  tvm.context: <0.8
  tvm.relay: <0.20
  tvm.autotvm: <0.20
  tvm.auto_scheduler: ">=0.7,<0.20"
  tvm.te.create_schedule: ">=0.7,<0.20"
  tvm.gpu: <0.20
  tvm.nd: <0.22
  tvm.tir: ">=0.7,<0.24"
  tvm.script.tir: ">=0.8,<0.24"
  tvm.te: ">=0.7"
  tvm.topi: ">=0.7"
  tvm.cuda: ">=0.8"
  tvm.relax: ">=0.16"
  tvm.compile: ">=0.20"
  tvm.runtime.Executable: ">=0.20"
  tvm.runtime.tensor: ">=0.22"
  tvm.tirx: ">=0.24"
  tvm.s_tir: ">=0.24"
