"""A real Prometheus on a loopback port of its own."""

import contextlib
import json
import re
import socket
import urllib.error
import urllib.parse

import yaml

from harness.paths import ROOT
from harness.product import DIRECT, Child
from harness.tools import eventually

DASHBOARDS = ROOT / "dashboards"
RULES = DASHBOARDS / "leasewatch.rules.yml"
UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def hastened(rules, factor):
    """The rules, with every duration in them divided by the factor."""
    return re.sub(r"\b(\d+)([smhd])\b", lambda match: f"{int(match[1]) * UNIT_MS[match[2]] // factor}ms", rules)


class Prometheus(Child):
    """Scrapes the agents, and runs the rules, every second."""

    def __init__(self, folder, agents, rules):
        job = {"job_name": "pools", "static_configs": [{"targets": [agent.url.split("/")[2] for agent in agents]}]}
        every = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (folder / "rules.yml").write_text(rules)
        config = folder / "prometheus.yml"
        config.write_text(yaml.safe_dump({"global": every, "rule_files": ["rules.yml"], "scrape_configs": [job]}))
        self.address = f"127.0.0.1:{free_port()}"
        flags = {"config.file": config, "storage.tsdb.path": folder / "data", "web.listen-address": self.address}
        super().__init__(["prometheus", *(f"--{name}={value}" for name, value in flags.items())])

    def api(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with DIRECT.open(url, timeout=60) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            error.add_note(f"{parameters}\n{error.read().decode()}")
            raise

    def query(self, expression):
        return self.api("query", query=expression)["result"]

    def await_data(self, expression):
        def answer():
            assert self.process.poll() is None, self.log()
            with contextlib.suppress(urllib.error.URLError):
                return self.query(expression)

        return eventually(answer, describe=lambda: expression)
