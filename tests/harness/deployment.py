"""The packages, the systemd unit's settings, and a process that is confined as the unit says."""

import functools
import os
import re
import shutil
import uuid

from filelock import FileLock

from harness.paths import BUILD, PROGRAMS, ROOT
from harness.tools import POLITELY, check_call

TINY_POOL = PROGRAMS / "portable" / "tiny_pool.c"
UNIT = ROOT / "deploy" / "systemd" / "leasewatch.service"
# In the range that systemd gives to dynamic users.
DYNAMIC_USER = 61947


def unit_setting(name):
    return re.findall(rf"^{name}=(.*)$", UNIT.read_text(), re.M)


def unit_capabilities():
    (granted,) = unit_setting("AmbientCapabilities")
    return [name.removeprefix("CAP_").lower() for name in granted.split()]


def as_the_unit(without=None):
    """What to put before a command so that it has the unit's user and capabilities."""
    granted = ",".join(["-all", *(f"+{name}" for name in unit_capabilities() if name != without)])
    user = [f"--reuid={DYNAMIC_USER}", f"--regid={DYNAMIC_USER}", "--clear-groups", "--no-new-privs"]
    return ["setpriv", *user, *(f"--{kind}={granted}" for kind in ("inh-caps", "ambient-caps", "bounding-set"))]


@functools.cache
def packages():
    """The .deb and the tarball of this checkout, made once for all workers."""
    run = os.environ.get("PYTEST_XDIST_TESTRUNUID", uuid.uuid4().hex)
    directory = BUILD / "tested-packages"
    with FileLock(f"{directory}.lock"):
        if not (directory / run).exists():
            shutil.rmtree(directory, ignore_errors=True)
            check_call([*POLITELY, ROOT / "scripts" / "package"])
            shutil.copytree(BUILD / "package", directory)
            (directory / run).touch()
    return next(directory.glob("*.deb")), next(directory.glob("*.tar.gz"))


def unpack_tarball(directory):
    directory.mkdir(parents=True)
    check_call(["tar", "-xzf", packages()[1], "-C", directory, "--strip-components=1"])
    return directory


def build_tiny_pool(prefix, output, compiler=("gcc",)):
    """Against the header of an installation."""
    check_call([*compiler, "-g", "-Wall", "-Werror", f"-I{prefix}/include", TINY_POOL, "-o", output, "-ldl"])
    return output
