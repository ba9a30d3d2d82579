"""What the dashboards and the alerts agree on."""

import re
from pathlib import Path

# What makes a route one route across a fleet. Outside Kubernetes there is no namespace.
ROUTE = "namespace, service, route"
# One pool of one pod, or of one service on one host.
POOL = "instance, namespace, pod, container, service, pool"

MODEL = Path(__file__).parents[2] / "agent" / "model"
# The nature of each kind of finding, worst first.
KINDS = dict(re.findall(r'\{"(\w+)", Nature::(\w+)', (MODEL / "kind.h").read_text()))

LOST = "leaked|abandoned"
STARVING_KINDS = "|".join(kind for kind, nature in KINDS.items() if nature in ("loss", "starvation"))
HEALTHY = "ok|saturated|closed"

EMPTY_SOON_SECONDS = 1800
