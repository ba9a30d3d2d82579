"""Looks into a process's lease table, and into an agent's BPF maps."""

import contextlib
import ctypes
import errno
import functools
import os
import re
import struct
import subprocess
from pathlib import Path

from harness.paths import BUILD
from harness.tools import eventually

FAULTS = BUILD / "tests" / "programs" / "faults" / "faults"
# Runs the command that follows it, under a seccomp filter that refuses it a table.
DENY_MEMFD = [
    "/usr/bin/python3",
    "-c",
    """
import errno, os, seccomp, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.ERRNO(errno.EPERM), "memfd_create")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
""",
]


def table_of(pid):
    (path,) = (
        fd for fd in Path(f"/proc/{pid}/fd").iterdir() if fd.is_symlink() and "memfd:leasewatch" in os.readlink(fd)
    )
    return path


def written_parts(path):
    """The offset and bytes of each stretch that is not a hole."""
    with open(path, "rb", buffering=0) as file:
        end = 0
        while True:
            try:
                start = os.lseek(file.fileno(), end, os.SEEK_DATA)
            except OSError:
                return
            end = os.lseek(file.fileno(), start, os.SEEK_HOLE)
            yield start, os.pread(file.fileno(), end - start, start)


class SocketMap(contextlib.AbstractContextManager):
    """One of an agent's two maps of followed sockets. Each value is a cookie, a time and a pid."""

    SLOTS, OVERFLOW = "map_type:\t2\n", "map_type:\t1\n"

    def __init__(self, agent, kind):
        infos = []
        for path in Path(f"/proc/{agent.pid}/fdinfo").iterdir():
            with contextlib.suppress(OSError):
                infos.append(path.read_text())
        # The programs' variables are maps too, of one entry each.
        maps = [info for info in infos if kind in info and "max_entries:\t1\n" not in info]
        (info,) = (info for info in maps if "value_size:\t16\n" in info)
        self.capacity, map_id = (int(re.search(rf"{name}:\s+(\d+)", info)[1]) for name in ("max_entries", "map_id"))
        self.key_format = "I" if kind == self.SLOTS else "Q"
        self.libbpf = ctypes.CDLL("libbpf.so.1", use_errno=True)
        self.fd = self.libbpf.bpf_map_get_fd_by_id(map_id)
        assert self.fd >= 0

    def __exit__(self, *_):
        os.close(self.fd)

    def cookies(self):
        position, keys, values = (ctypes.create_string_buffer(16 * self.capacity) for _ in range(3))
        count = ctypes.c_uint32(self.capacity)
        status = self.libbpf.bpf_map_lookup_batch(self.fd, None, position, keys, values, ctypes.byref(count), None)
        assert status in (0, -errno.ENOENT)
        return [cookie for cookie, _ in struct.iter_unpack("QQ", values.raw[: 16 * count.value]) if cookie]

    def fill(self, count):
        """With cookies that no socket has."""
        cookies = range(1 << 62, (1 << 62) + count)
        keys = struct.pack(f"{count}{self.key_format}", *(range(count) if self.key_format == "I" else cookies))
        values = b"".join(struct.pack("QQ", cookie, 0) for cookie in cookies)
        # The kernel refills its stock of entries in the background, and may run out for a moment.
        while count:
            done = ctypes.c_uint32(count)
            status = self.libbpf.bpf_map_update_batch(self.fd, keys, values, ctypes.byref(done), None)
            assert status in (0, -errno.ENOMEM) and done.value
            keys, values = keys[done.value * struct.calcsize(self.key_format) :], values[done.value * 16 :]
            count -= done.value


def followed_sockets(agent):
    with SocketMap(agent, SocketMap.SLOTS) as slots, SocketMap(agent, SocketMap.OVERFLOW) as overflow:
        return len(slots.cookies()) + len(overflow.cookies())


def with_address_space(command, spare_kib):
    """A prefix that leaves only this much more address space than the command has once it waits for its input."""
    return ["prlimit", f"--as={(address_space_kib(*command) + spare_kib) * 1024}"]


@functools.cache
def address_space_kib(*command):
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as child:
        status = Path(f"/proc/{child.pid}/status")
        size = int(eventually(lambda: re.search(r"State:\tS.*VmSize:\s+(\d+)", status.read_text(), re.S))[1])
        child.kill()
    return size
