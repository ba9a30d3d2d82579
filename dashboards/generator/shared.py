"""Panels that both dashboards show."""

from grafana_foundation_sdk.builders.dashboard import Dashboard, Row

from .panels import colors, graph, number, rows
from .variables import (
    AGENT_LABELS,
    agent_link,
    matchers,
    of_agents,
    of_routes,
    of_services,
    rate,
    route_link,
    select,
    with_scope,
)
from .vocabulary import EMPTY_SOON_SECONDS, HEALTHY, ROUTE


def or_zero(expression: str) -> str:
    """Zero while an agent reports, and no data while none does."""
    return f"{expression} or 0 * sum({of_agents('build_info')})"


def not_healthy() -> str:
    return of_routes("route_health", f'health!~"{HEALTHY}"')


def add_holders(dashboard: Dashboard) -> None:
    route = ROUTE.split(", ")
    for panel in (
        rows(
            "Where the holders are",
            "For each finding that knows: the line that took the leases, the line where their holders are now, and "
            "what they do there. If they wait on another route, it is under caused_by: start with that one.",
            "short",
            with_scope(f"count by ({ROUTE}, kind, site, busy_at, doing, caused_by) ({of_routes('holders_busy')})"),
            [*route, "kind", "site", "busy_at", "doing", "caused_by"],
            "pools",
            {"route": route_link(), "caused_by": route_link("caused_by")},
        ).no_value("none"),
        rows(
            "Largest holders",
            "On each route in trouble, the line that holds most slots and its oldest lease, even with no known cause.",
            "s",
            with_scope(f"max by ({ROUTE}, site) ({of_routes('largest_holder_seconds')})"),
            [*route, "site"],
            "oldest",
            {"route": route_link()},
        ).no_value("none"),
    ):
        dashboard.with_panel(panel)


def add_headline(dashboard: Dashboard) -> None:
    starved = f"sum(max by ({ROUTE}) ({of_routes('route_starved')}))"
    for panel in (
        number("Starved routes", "Routes whose callers queue or time out.", "short", or_zero(starved)),
        number(
            "Unhealthy routes",
            "Routes that are starved, leaking or in other trouble, or whose health is unknown.",
            "short",
            or_zero(f"count(group by ({ROUTE}) ({not_healthy()}))"),
        ),
        number(
            "No all-clear",
            "Services in trouble, and services of which something is unseen or was not recorded.",
            "short",
            f"sum(1 - min by (namespace, service) ({of_services('all_clear')}))",
        )
        .no_value("none watched")
        .thresholds(colors("text", (0, "green"), (0.5, "orange"))),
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
