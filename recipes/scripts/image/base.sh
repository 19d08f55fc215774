#!/opt/base/bin/bash
# Gives a base image what programs expect of a system, unless it has that already.
set -euo pipefail
PATH=/opt/base/bin

mkdir -p /bin /usr/bin /etc /tmp /home/tvm /inputs /work /out
chmod 1777 /home/tvm /out /tmp /work
[ -e /bin/sh ] || ln -s /opt/base/bin/bash /bin/sh
[ -e /bin/bash ] || ln -s /opt/base/bin/bash /bin/bash
[ -e /usr/bin/env ] || ln -s /opt/base/bin/env /usr/bin/env
[ -e /etc/passwd ] || echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
[ -e /etc/group ] || echo 'root:x:0:' >/etc/group
echo 'tvm:x:1000:1000::/home/tvm:/bin/sh' >>/etc/passwd
echo 'tvm:x:1000:' >>/etc/group
