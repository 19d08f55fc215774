# Cells that are known not to work. What is merely untried is built, and the smoke tests decide.
# The first rule whose conditions all hold skips the cell, unless the matrix names it in `allow`.
#
# when.before   the tree's era is older than this one
# when.python   the cell's Python is in this range
# when.backend  the cell has this backend, and
# when.lacks    the tree does not have this feature (features.yaml)
# when.unmet    python, llvm, preinstalled or cuda: the cell is outside what the tree can use;
#               option or library: it turns on an option that options.yaml cannot honour;
#               cross: it is cross-compiled, and has a backend that system.yaml does not allow there
# when.runtime_only  the cell is runtime-only

opengl-removed:
  when: {backend: opengl, lacks: opengl}
  why: TVM's OpenGL backend was removed after 0.6.1, and this tree has none
  nearest: v0.6.1 on Python 3.7, or the vulkan or opencl backend

hybrid-script-python:
  when: {before: "0.10", python: ">=3.9"}
  why: >-
    on Python 3.9 and later, a TVM before 0.10 fails on hybrid-script operators such as scatter
    with "'IntImm' object is not iterable"
  nearest: Python 3.8, or v0.10.0

python-floor:
  when: {unmet: python}
  why: this TVM needs Python {python_floor} or later
  nearest: Python {python_floor}

llvm-range:
  when: {unmet: llvm}
  why: TVM of the {era} era cannot use LLVM {llvm}, only {llvm_supported}
  nearest: LLVM {llvm_default}, the default

numpy-wheels:
  when: {before: "0.16", python: ">=3.13"}
  why: a TVM before 0.16 needs numpy 1, which has no wheel for Python 3.13 or later
  nearest: Python 3.12, or v0.16.0

preinstalled-conflict:
  when: {unmet: preinstalled}
  why: this TVM needs {conflicts}, so pip would replace what {target} has installed
  nearest: Python {example_python} in an environment of its own, or v0.16.0

cuda-toolkit:
  when: {unmet: cuda}
  why: conda-forge has no compiler for CUDA {cuda}
  nearest: cuda-12.8, or a `base` image that has that toolkit in /usr/local/cuda

option-refused:
  when: {unmet: option}
  why: a wheel cannot have {refused}
  nearest: the same cell without that option

option-library:
  when: {unmet: library}
  why: "{options} needs {libraries}, which the builder does not have"
  nearest: "`base: IMAGE` in the override, with an image that has it, or `packages: [NAME]`"

runtime-only-era:
  when: {runtime_only: true, before: "0.7"}
  why: a TVM before 0.7 cannot export a whole network as one library, which the test needs
  nearest: v0.7.0, or the full wheel

cross-backend:
  when: {unmet: cross}
  why: only the CPU and OpenCL runtimes can be cross-compiled, as the others link Arm libraries
  nearest: the llvm or opencl backend, or an Arm machine with a matrix that lacks linux-64
