"""An alert rule, and the file that holds them."""

from collections.abc import Mapping

import yaml

Rule = dict[str, str | dict[str, str]]

PAGE = "critical"
TICKET = "warning"

# Evaluated often, so that it pages within two minutes even where Prometheus scrapes and evaluates once a minute.
URGENT_GROUP = "leasewatch-urgent"
INTERVALS = {URGENT_GROUP: {"interval": "15s"}}


def rule(name: str, severity: str, expression: str, wait: str, summary: str, text: str, links: dict[str, str]) -> Rule:
    return {
        "alert": f"Leasewatch{name}",
        "expr": expression,
        "for": wait,
        "labels": {"severity": severity},
        "annotations": {"summary": summary, "description": text, **links},
    }


def to_yaml(groups: Mapping[str, list[Rule]]) -> str:
    heading = f"# Made by dashboards/generator. Severity `{PAGE}` is a page, and `{TICKET}` a ticket.\n"
    listed = [{"name": name, **INTERVALS.get(name, {}), "rules": rules} for name, rules in groups.items()]
    return heading + yaml.safe_dump({"groups": listed}, sort_keys=False, width=116)
