"""Running as a user with no privileges, who cannot read the checkout or the download cache."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.paths import BUILD, LEASEWATCH, SHIM

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []


@contextlib.contextmanager
def directory_for_nobody(*files, parent=None):
    """A directory that anyone can use, with copies of these files, bin/leasewatch and lib/libleasewatch.so."""
    with tempfile.TemporaryDirectory(prefix="leasewatch-test-", dir=parent) as name:
        directory = Path(name)
        for binary in (LEASEWATCH, SHIM):
            (directory / binary.parent.name).mkdir()
            shutil.copy(binary, directory / binary.relative_to(BUILD))
        subprocess.run(["cp", "-r", *files, directory], check=True)
        subprocess.run(["chmod", "-R", "a+rwX", directory], check=True)
        yield directory


@contextlib.contextmanager
def readable_by_all(command, parent=None):
    """A command whose class path, and whose leasewatch if it starts with one, are copies that anyone can read."""
    words = [str(word) for word in command]
    at = words.index("-cp") + 1
    entries = words[at].split(":")
    with directory_for_nobody(*entries, parent=parent) as directory:
        words[at] = ":".join(str(directory / Path(entry).name) for entry in entries)
        if words[0] == str(LEASEWATCH):
            words[0] = str(directory / LEASEWATCH.relative_to(BUILD))
        yield words
