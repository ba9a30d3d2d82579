#!/bin/sh
# Run by systemd in the virtual machine, where the .deb is installed. Each result follows a line "== NAME".
exec >/dev/console 2>&1

echo "== installed"
systemctl is-active leasewatch
echo 'ARGS="--web.listen-address :19470 --web.config.file /etc/leasewatch/web.yml"' >/etc/default/leasewatch

mkfifo /to_pool /from_pool
setpriv --reuid=65534 --regid=65534 --clear-groups env LD_PRELOAD=/usr/lib/libleasewatch.so LEASEWATCH_STACKS=all \
  /tiny_pool </to_pool >/from_pool &
exec 3>/to_pool 4</from_pool
read -r _ <&4

# Waits until the agent has logged these words.
await() {
  for _ in $(seq 120); do
    if journalctl --unit leasewatch | grep -q "$1"; then break; fi
    sleep 1
  done
}

systemctl enable --now leasewatch
await listening
echo >&3
read -r _ <&4
await "leaked.*saved"

echo "== report"
leasewatch report --json --agent-ca /etc/leasewatch/certificate.pem
echo "== saved"
leasewatch report --list
echo "== status"
grep -E '^(Uid|CapEff|Seccomp):' "/proc/$(systemctl show --value --property MainPID leasewatch)/status"
echo "== log"
journalctl --no-pager --output cat --unit leasewatch
/bin/sh /unit_filters.sh
echo "== purge"
dpkg --purge leasewatch
echo "== purged"
systemctl is-active leasewatch
find /etc/systemd /usr /var/lib -name '*leasewatch*'
echo "== end"
systemctl poweroff --force --force
