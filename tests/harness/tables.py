"""The bytes of a process's lease table."""

import os
from pathlib import Path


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
