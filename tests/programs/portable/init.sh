#!/bin/busybox sh
# shellcheck shell=sh
# The virtual machine's first process. Its arguments confine the agent. Each result follows a line "== NAME".
/bin/busybox --install -s /bin
export PATH=/opt/leasewatch/bin:/bin
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
ip link set lo up

scrape() {
  echo "== $1"
  wget -q -O - http://127.0.0.1:19470/metrics | grep -v _bucket
}

echo "== kernel"
uname -r
mkfifo /to_pool /from_pool
LD_PRELOAD=/opt/leasewatch/lib/libleasewatch.so /tiny_pool </to_pool >/from_pool &
exec 3>/to_pool 4</from_pool
read -r _ <&4

"$@" leasewatch agent 2>/agent.log 3>&- &
until grep -qs listening /agent.log; do
  if ! kill -0 $!; then break; fi
  sleep 1
done
scrape before
echo >&3
read -r _ <&4
# Under emulation a read can cost so much that the agent puts off the next one.
for _ in $(seq 30); do
  if scrape after | grep -q 'state="ESTABLISHED".* 3$'; then break; fi
  sleep 1
done
scrape after

echo "== doctor"
leasewatch doctor
leasewatch run --report /run.json -- sh -c '/tiny_pool; true' </dev/null >/dev/null 2>&1
echo "== run"
cat /run.json
echo
leasewatch run --report /bare.json -- env -u LD_PRELOAD /tiny_pool </dev/null >/dev/null 2>&1
echo "== bare"
cat /bare.json
echo
echo "== log"
cat /agent.log
echo "== end"
poweroff -f
