"""Poses as a service, with a lease table that is wrong in the way that it is told: forger.py MODE REAL_TABLE."""

import fcntl
import mmap
import os
import random
import socket
import struct
import subprocess
import sys
import tempfile
import threading

from harness.tables import written_parts

mode, real = sys.argv[1:3]
size = os.stat(real).st_size
noise = random.Random(1)
# Where the header's counts of pools, routes, leases and so on begin.
HEADER, COUNTS = 16, 80


def table(length=size, seals=fcntl.F_SEAL_SHRINK):
    fd = os.memfd_create("leasewatch", os.MFD_ALLOW_SEALING)
    os.ftruncate(fd, length)
    for offset, data in written_parts(real):
        os.pwrite(fd, data, offset)
    fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
    return fd


def scribble(memory):
    parts = [(offset, len(data)) for offset, data in written_parts(real)]
    for _ in range(50_000_000):
        offset, length = noise.choice(parts)
        memory[max(offset + noise.randrange(length), HEADER)] = noise.choice([0, 1, 2, 5, 255])


if mode == "corrupt":
    os.pwrite(table(), b"garbage!", 0)
elif mode == "version":
    os.pwrite(table(), struct.pack("I", 9999), 8)
elif mode == "huge":
    table(1 << 44)
elif mode == "unsealed":
    table(seals=0)
elif mode == "full":
    # Every array is in use to its end, and small numbers make most indexes lead somewhere.
    fd = table()
    block = b"".join(
        struct.pack("HBB", noise.randrange(4096), *noise.choice([(0, 0), (0, 0), (6, 4)])) for _ in range(250_007)
    )
    for offset in range(4096, size - len(block), len(block)):
        os.pwrite(fd, block, offset)
    os.pwrite(fd, b"\xff" * 36, COUNTS)
elif mode == "changing":
    threading.Thread(target=scribble, args=(mmap.mmap(table(), size),), daemon=True).start()
elif mode in ("file", "fifo"):
    # Once its mount is gone, the link in /proc reads exactly as a table's does. Needs a mount namespace of its own.
    directory = tempfile.mkdtemp()
    subprocess.run(["mount", "-t", "tmpfs", "none", directory], check=True)
    path = f"{directory}/memfd:leasewatch"
    if mode == "fifo":
        os.mkfifo(path)
    else:
        subprocess.run(["cp", "--sparse=always", real, path], check=True)
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.unlink(path)
    subprocess.run(["umount", "--lazy", directory], check=True)
    os.rmdir(directory)
    assert os.readlink(f"/proc/self/fd/{fd}") == "/memfd:leasewatch (deleted)"
elif mode == "unfinished":
    # As a shim does that cannot map its first file, and later makes another.
    fd = os.memfd_create("leasewatch")
    print("{}", flush=True)
    sys.stdin.readline()
    os.close(fd)
    memory = mmap.mmap(table(), size)
elif mode == "flood":
    table()

print("{}", flush=True)
kept = []
for line in sys.stdin:
    # Each line asks for so many loopback connections, of which the last stays open.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for _ in range(int(line)):
            kept[:] = [socket.create_connection(listener.getsockname()), listener.accept()[0]]
            kept[0].setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    print("{}", flush=True)
