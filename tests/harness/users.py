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
def readable_by_all(command, parent=None):
    """A command whose class path, and whose leasewatch if it starts with one, are copies that anyone can read."""
    with tempfile.TemporaryDirectory(prefix="leasewatch-test-", dir=parent) as name:
        directory = Path(name)
        words = [str(word) for word in command]
        if words[0] == str(LEASEWATCH):
            for binary in (LEASEWATCH, SHIM):
                (directory / binary.parent.name).mkdir()
                shutil.copy(binary, directory / binary.relative_to(BUILD))
            words[0] = str(directory / LEASEWATCH.relative_to(BUILD))
        at = words.index("-cp") + 1
        entries = words[at].split(":")
        subprocess.run(["cp", "-r", *entries, directory], check=True)
        words[at] = ":".join(str(directory / Path(entry).name) for entry in entries)
        subprocess.run(["chmod", "-R", "a+rX", directory], check=True)
        yield words
