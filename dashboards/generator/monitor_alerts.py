"""Alerts on leasewatch itself, for when it is down or blind."""

from .alert_text import agent_url
from .rules import TICKET, Rule, rule

# `up` has every job's targets. Ours are in a job that says so by its name, or that lately had our metrics.
AGENTS = '(up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d]))'


def tickets() -> list[Rule]:
    def ticket(name: str, expression: str, wait: str, anchor: str, summary: str, text: str) -> Rule:
        # Any agent has the runbook, so take one that is up if there is one.
        links = {"runbook_url": agent_url(f"query `topk(1, {AGENTS})`", f"/runbook#{anchor}")}
        return rule(name, TICKET, expression, wait, summary, text, links)

    dropped = 'leasewatch_dropped_total{what=~"leases|routes|pools|processes|hook_faults|collections"}'
    # What was dropped before the first scrape is no increase.
    lost = f"(increase({dropped}[30m]) > 0 or ({dropped} unless {dropped} offset 30m))"
    return [
        ticket(
            "AgentDown",
            f"count by (job) ({AGENTS} == 0)",
            "10m",
            "monitor_down",
            "leasewatch agents of job {{ $labels.job }} that cannot be scraped: {{ $value }}",
            "No pool behind them raises an alert. Find them on Prometheus's targets page, and read their logs.",
        ),
        rule(
            "NoAgents",
            TICKET,
            f"absent({AGENTS})",
            "10m",
            "Prometheus has no leasewatch agent to scrape",
            "No pool raises an alert. Check the scrape job or the PodMonitor, and that the agents run. "
            "The runbook is monitor_down in docs/findings.md.",
            {},
        ),
        ticket(
            "NothingWatched",
            "sum by (job) (leasewatch_processes) == 0",
            "1h",
            "monitor_down",
            "the leasewatch agents of job {{ $labels.job }} watch no process",
            "No service has the shim, or the agents may not read it. Run `leasewatch doctor PID` beside a service.",
        ),
        ticket(
            "ClientUnseen",
            "group by (service, client) (leasewatch_unseen_clients > 0)",
            "30m",
            "unseen",
            "{{ $labels.service }}: leasewatch cannot see into {{ $labels.client }}",
            "Its pools raise no alert. `leasewatch report` on the service's host gives the reason.",
        ),
        ticket(
            "RecordsDropped",
            f"group by (job, what) ({lost} > 0)",
            "15m",
            "unseen",
            "leasewatch fails to record some of what it sees: {{ $labels.what }}",
            "Findings may be missing. Look up the agent in leasewatch_dropped_total, and read its page.",
        ),
    ]
