# What every build and image has, whatever its era. Packages are conda-forge's.

glibc: "2.28"  # manylinux_2_28: as old as the official wheels go
sysroots: ["2.28", "2.34", "2.39"]  # the versions of glibc that conda-forge has

platforms:  # `runner` is GitHub's
  linux-64: {machine: x86_64, docker: amd64, cuda_target: x86_64-linux, runner: ubuntu-24.04}
  linux-aarch64: {machine: aarch64, docker: arm64, cuda_target: sbsa-linux, runner: ubuntu-24.04-arm}

base: [bash, coreutils]

tools:
  - python=3.12
  - auditwheel>=6.6
  - patchelf
  - pyelftools
  - wheel>=0.45
  - setuptools>=70.1  # runs the setup.py of older trees
  - pathspec  # reads the `wheel.exclude` of newer ones
  - ninja>=1.13  # for `-t compdb-targets`
  - patch
  # libbacktrace, which TVM vendors, is built by autotools.
  - make
  - sed
  - grep
  - gawk
  - diffutils
  - findutils

# TVM calls a C++ compiler to export a library, tar to tune, and `which` to find nvcc.
cc: [gxx=13, binutils, tar, gzip, which]

# numpy's wheels expect the system to have libstdc++.
interpreter: ["python={python}", pip, libstdcxx]

# A wheel with only the runtime is the tree's own, less these files. What it lacks is not compiled.
runtime_only:
  leave_out:
    - "**/libtvm.so"
    - "**/lib*_compiler.so"
    - "**/libtvm_topi.so"
    - tvm/3rdparty/cutlass  # these three are for generating code
    - tvm/src
    - tvm/web
  shown_for: ["0.24"]  # the eras with whose real tree it has passed

# A runtime-only wheel for another CPU than the engine's.
cross:
  compiler_of: "0.22"  # an era whose compiler is clang, which has every CPU built in
  packages:
    - sysroot_{platform}={glibc}
    - libstdcxx-devel_{platform}=13
    - libgcc-devel_{platform}=13
    - binutils_impl_{platform}
  # This QEMU also starts the programs that its program starts, as an RPC server does, so the
  # kernel needs no binfmt entry. A user links models with such a g++.
  emulator: ["qemu-execve-{machine}", "sysroot_{platform}={glibc}", "gxx_impl_{platform}"]
  cpu: cortex-a53  # plain Armv8.0, as in a Raspberry Pi 3, so that any newer instruction fails
  backends: [llvm, opencl]  # these link no library of their own

# Linked statically, so that a wheel needs no LLVM on the host and meets no other in the process.
use_llvm: llvm-config --ignore-libllvm --link-static
libxml2_devel_since: 18  # an older LLVM has a libxml2 from before its headers were split off

plain_cuda_wheels_since: 13  # before this CUDA, NVIDIA's wheels have a suffix such as -cu12
cuda_architectures: [75]  # CMake's default, `native`, needs a GPU

# The most files in one batch. Each batch pays some seconds for the templates that it instantiates,
# but the larger it is, the more an edit to one file costs.
batch_size: 24

# 360 MB that no default option reads. A source's `keep` brings them back.
unused_folders:
  - 3rdparty/cutlass
  - 3rdparty/cutlass_fpA_intB_gemm
  - 3rdparty/libflash_attn
  - 3rdparty/flashinfer

# What stays of those all the same. The official wheels have it, and TVM's Python code looks for it.
kept_folders: [3rdparty/cutlass/include]
