# What images hold beside packages, and what they leave out of them.

# What programs expect of a system. With a `base` image, scripts/image/base.sh adds these instead.
# Anyone may write to the home folder, as `docker run --user` can name any user.
shared_folders: [/home/tvm, /inputs, /out, /tmp, /work]
links:
  /bin/bash: /opt/base/bin/bash
  /bin/sh: /opt/base/bin/bash
  /usr/bin/env: /opt/base/bin/env
texts:
  /etc/passwd: |
    root:x:0:0::/root:/bin/sh
    tvm:x:1000:1000::/home/tvm:/bin/sh
  /etc/group: |
    root:x:0:
    tvm:x:1000:
loaders:  # for the CPUs whose programs look for theirs outside /lib64
  aarch64: /lib/ld-linux-aarch64.so.1
# Every manylinux wheel expects these of the system. Python finds them itself, but tvm_rpc cannot.
python_links:
  /lib64/libgcc_s.so.1: /opt/python/lib/libgcc_s.so.1
  /lib64/libstdc++.so.6: /opt/python/lib/libstdc++.so.6

# Paths inside a prefix, as globs in which * matches / too. `keep` overrules `leave_out`.
everywhere:
  leave_out:
    - share/doc/*
    - share/info/*
    - share/locale/*
    - share/man/*
    - share/terminfo/*
    - share/zoneinfo/*
    - share/cmake-*/Help/*
    - "*/sysroot/usr/lib64/locale/*"
    - libexec/gcc/*/cc1obj*  # Objective-C
    - etc/conda/test-files/*
  keep:
    - share/terminfo/*/dumb
    - share/terminfo/*/linux
    - share/terminfo/*/screen
    - share/terminfo/*/screen-256color
    - share/terminfo/*/tmux-256color
    - share/terminfo/*/vt100
    - share/terminfo/*/xterm
    - share/terminfo/*/xterm-256color

prefixes:
  compiler:
    leave_out: [bin/ccmake]
  llvm:  # TVM links the static libraries, and runs only the program that lists them
    # That program needs the shared library in some versions, such as 8, but not in 19.
    leave_out: [bin/*, libexec/*, lib/libLLVM-19.so, lib/libLLVM.so.19.*]
    keep: [bin/llvm-config*]
  cc:  # TVM compiles with no sanitizer
    leave_out: ["*/lib*san.*", "*/lib*san_preinit.o"]
  python:
    keep: [share/zoneinfo/*]
