#!/bin/sh
# Under a real systemd: what doctor says of a unit's SystemCallFilter, and what the shim then does to the service.

# Takes a name for the result, and the unit's settings.
try() {
  name=$1
  shift
  for program in "/bin/sleep 600" "/usr/bin/env LD_PRELOAD=/usr/lib/libleasewatch.so /tiny_pool"; do
    printf '%s\n' "[Unit]" DefaultDependencies=no "[Service]" Type=exec StandardOutput=null "ExecStart=$program" "$@" \
      >"/run/systemd/system/$name.service"
    systemctl daemon-reload
    systemctl restart "$name" 2>/dev/null
    if [ "$program" = "/bin/sleep 600" ]; then
      echo "== $name"
      leasewatch doctor "$(systemctl show --value --property MainPID "$name")" | grep seccomp
    fi
  done
  while systemctl --quiet is-active "$name"; do sleep 1; done
  systemctl show --property Result "$name"
}

try denied "SystemCallFilter=~memfd_create"
try denied_mended "SystemCallFilter=~@ipc" SystemCallFilter=memfd_create
try refused "SystemCallFilter=~memfd_create" SystemCallErrorNumber=EPERM
try left_out SystemCallFilter=@system-service "SystemCallFilter=~memfd_create"
try left_out_mended SystemCallFilter=@system-service "SystemCallFilter=~memfd_create" SystemCallFilter=memfd_create
