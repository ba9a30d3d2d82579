"""Things that are fetched or built once, whichever test needs them first."""

import shutil
import subprocess
import time

import pytest
from filelock import FileLock

from harness.paths import CACHE

# For what keeps the cores busy, so that it does not stall the programs and servers of the tests beside it.
POLITELY = ("nice", "-n", "10")


def check_call(command, **options):
    """Runs a command, and shows its output only if it fails."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command[0]} exited with {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def once(directory, fill):
    """Calls fill(directory) unless an earlier call, in any process, finished."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{directory}.lock"):
        if not (directory / ".done").exists():
            shutil.rmtree(directory, ignore_errors=True)
            fill(directory)
            (directory / ".done").touch()
    return directory


def conda_prefix(*packages):
    """A directory with these conda-forge packages installed."""
    if not shutil.which("micromamba"):
        pytest.skip(f"micromamba is not installed, and {packages[0]} comes from conda-forge")

    def install(prefix):
        with FileLock(CACHE / "conda.lock"):
            check_call([*POLITELY, "micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages])

    return once(CACHE / "conda" / "+".join(packages).replace("=", "-"), install)


def eventually(probe, timeout=60, describe=lambda: ""):
    """Returns the first true value that probe() gives."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up after {timeout} s\n{describe()}"
        time.sleep(0.1)
    return value
