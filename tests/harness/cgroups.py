"""Cgroups that a test makes below its own, and removes again."""

import contextlib
import os
import signal
import tempfile
from pathlib import Path

import pytest

from harness.tools import eventually

MOUNT = Path("/sys/fs/cgroup")
PERIOD_US = 100_000


def parent_with_cpu_controller():
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    for controllers, path in own.items():
        if "cpu" in controllers.split(","):
            return MOUNT / "cpu" / path.lstrip("/")
    # Under v2 a cgroup with processes gives no controller to its children, so the nearest one that does is taken.
    here = MOUNT / own[""].lstrip("/")
    for parent in (here, *here.parents):
        if (given := parent / "cgroup.subtree_control").exists() and "cpu" in given.read_text().split():
            return parent
    pytest.skip("no cgroup here has the CPU controller")


class Cgroup(contextlib.AbstractContextManager):
    """Put `prefix` before a command to start it inside. What still runs there at the end is killed."""

    def __init__(self, cpus=None, suffix=""):
        parent = parent_with_cpu_controller()
        if not os.access(parent, os.W_OK):
            pytest.skip(f"cannot make a cgroup in {parent}")
        self.path = Path(tempfile.mkdtemp(suffix, prefix="leasewatch-test-", dir=parent))
        self.path.chmod(0o755)
        self.prefix = ("sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.path / "cgroup.procs"))
        self.limit(cpus)

    def limit(self, cpus):
        """Sets the limit, also while a process runs. 0.2 is a fifth of one CPU, and None is no limit."""
        quota = round(cpus * PERIOD_US) if cpus else None
        if (self.path / "cpu.max").exists():
            (self.path / "cpu.max").write_text(f"{quota or 'max'} {PERIOD_US}")
        else:
            (self.path / "cpu.cfs_period_us").write_text(str(PERIOD_US))
            (self.path / "cpu.cfs_quota_us").write_text(str(quota or -1))

    def pids(self):
        return [int(pid) for pid in (self.path / "cgroup.procs").read_text().split()]

    def remove(self):
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(OSError):
            self.path.rmdir()
        return not self.path.exists()

    def __exit__(self, *_):
        self.limit(None)
        eventually(self.remove, describe=lambda: f"{self.path} still has {self.pids()}")
