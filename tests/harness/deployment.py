"""The systemd unit's settings, and a process that is confined as it says."""

import re

from harness.paths import ROOT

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
