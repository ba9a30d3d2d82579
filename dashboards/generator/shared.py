"""Panels that both dashboards show."""

from grafana_foundation_sdk.builders.dashboard import Dashboard, Row

from .panels import colors, graph, number, rows
from .variables import AGENT_LABELS, agent_link, matchers, of_agents, of_routes, rate, select
from .vocabulary import EMPTY_SOON_SECONDS, ROUTE


def or_zero(expression: str) -> str:
    """Zero while an agent reports, and no data while none does."""
    return f"{expression} or 0 * sum({of_agents('build_info')})"


def add_headline(dashboard: Dashboard) -> None:
    starved = f"sum(max by ({ROUTE}) ({of_routes('route_starved')}))"
    for panel in (
        number("Starved routes", "Routes at a limit, with callers that queue or time out.", "short", or_zero(starved)),
        number(
            "Callers waiting",
            "Callers that queue for a slot now.",
            "short",
            or_zero(f"sum({of_routes('waiters')})"),
        ),
        number(
            "Wait timeouts",
            "Waits for a slot that time out, at the present rate.",
            "cpm",
            or_zero(f"60 * sum({rate('wait_timeouts_total')})"),
        ),
        number(
            "Leaked leases",
            "Leases that are out, with nothing left that could return them.",
            "short",
            or_zero(f"sum({of_routes('leaked_leases')})"),
        ),
        number(
            "Pool empty in",
            "Time until lost leases fill the first pool, at the rate so far. 0 once they have.",
            "s",
            f"min({of_routes('pool_empty_in_seconds')})",
        )
        .no_value("no forecast")
        .thresholds(colors("text", (0, "red"), (EMPTY_SOON_SECONDS, "orange"))),
        number(
            "Agents down",
            "Agents that Prometheus cannot scrape. Their services are missing from every panel.",
            "short",
            f"sum(1 - {select('up', *matchers(*AGENT_LABELS))})",
        ),
    ):
        dashboard.with_panel(panel)


def add_health(dashboard: Dashboard) -> None:
    dashboard.with_row(Row("The monitor's own health"))
    for panel in (
        rows(
            "Agents",
            "Each agent that answers, and the processes that it watches. Without BPF, the socket panels are empty.",
            "short",
            f"sum by (instance) ({of_agents('processes')}) * on (instance) group_left (version, bpf) "
            f"topk by (instance) (1, {of_agents('build_info')} * on (job, instance) group_left (bpf) "
            f'(label_replace({of_agents("kernel_tracing")} == 1, "bpf", "on", "", "") or '
            f'label_replace({of_agents("kernel_tracing")} == bool 0 > 0, "bpf", "off", "", "")))',
            ["instance", "version", "bpf"],
            "processes",
            {"instance": agent_link("Open the agent's page", "/")},
            span=8,
        ),
        graph(
            "Unseen clients",
            "Processes with a pool library that leasewatch cannot see into. The agent's page gives the reason.",
            "short",
            {"{{service}} {{client}}": f"sum by (service, client) ({of_agents('unseen_clients')})"},
            span=8,
        ),
        graph(
            "Not recorded",
            "What a cap or a budget left out, or folded into `other`. Stacks over budget are normal under load.",
            "cps",
            {"{{what}}": f"sum by (what) (rate({of_agents('dropped_total')}[$__rate_interval]))"},
            span=8,
        ),
    ):
        dashboard.with_panel(panel)
