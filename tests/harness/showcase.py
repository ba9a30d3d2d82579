"""What the tests of the views look at."""

import json
import re

from harness.product import leasewatch
from harness.tools import eventually

HOSTILE = '<img src=x onerror="alert(1)">\'"\\ 订单\x1b[31m'
SHOWN = HOSTILE.replace("\x1b", "\\u001b")
THREAD = "worker-7"


def watch_starved_and_healthy(stage, state):
    """An agent that saves incidents, a service with a hostile name whose pool is starved, and a healthy one."""
    stage.options["thread"] = THREAD
    healthy = stage.service("ErrorBody", fixed=True, env={"LEASEWATCH_SERVICE": "billing"})
    service = stage.service("OpeningLoop", env={"LEASEWATCH_SERVICE": HOSTILE, "LC_ALL": "C.UTF-8"})
    for program in (healthy, service):
        program.checkpoint()

    def all_abandoned():
        report = json.loads(leasewatch("report", "--json", "--pid", service.pid, *stage.flags()).stdout)
        return any((finding["kind"], finding["count"]) == ("abandoned", 3) for finding in report["findings"])

    # An incident is saved as a finding opens, and the leases may pass the threshold a tick apart.
    eventually(all_abandoned)
    agent = stage.agent(healthy, service, flags=["--state-dir", state])
    agent.await_finding("abandoned", lambda finding: finding["count"] == 3)
    eventually(lambda: re.search(r"warning abandoned .* \(saved as incident-", agent.log()))
    agent.service = service
    return agent
