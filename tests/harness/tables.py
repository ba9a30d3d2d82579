"""Looks into a process's lease table, and into an agent's BPF map."""

import contextlib
import json
import os
import re
from pathlib import Path

from harness.tools import check_call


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


def followed_sockets(agent):
    infos = []
    for path in Path(f"/proc/{agent.pid}/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            infos.append(path.read_text())
    (map_id,) = (re.search(r"map_id:\s+(\d+)", info)[1] for info in infos if re.search(r"map_type:\s+1\n", info))
    return len(json.loads(check_call(["bpftool", "--json", "map", "dump", "id", map_id])))
