#!/bin/sh
# clang for another CPU, under a name such as aarch64-conda-linux-gnu-clang++. It is a program and
# no set of flags, as libbacktrace's configure script is handed only the compiler's name.
name=${0##*/}
triple=${name%-*}
exec "${name##*-}" --target="$triple" --sysroot="/opt/cross/$triple/sysroot" \
  --gcc-toolchain=/opt/cross "$@"
