"""Writes the generated files beside this folder, or into the folder that is given."""

import sys
from pathlib import Path

from . import fleet, monitor_alerts, pool_alerts, route
from .panels import to_json
from .rules import URGENT_GROUP, to_yaml

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1]
(folder / "fleet.dashboard.json").write_text(to_json(fleet.dashboard()))
(folder / "route.dashboard.json").write_text(to_json(route.dashboard()))
groups = {
    URGENT_GROUP: pool_alerts.urgent_pages(),
    "leasewatch-pools": [*pool_alerts.pages(), *pool_alerts.tickets()],
    "leasewatch-monitor": monitor_alerts.tickets(),
}
(folder / "leasewatch.rules.yml").write_text(to_yaml(groups))
