"""What is starved, why, and at which line."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from .panels import graph, page, rows
from .shared import add_headline, add_health, add_holders, not_healthy
from .variables import of_routes, rate, route_link, with_scope
from .vocabulary import ROUTE, STARVING_KINDS

COLUMNS = ROUTE.split(", ")
LEGEND = "{{namespace}} {{service}} -> {{route}}"


def starved_routes() -> str:
    """The callers waiting on each starved route, with each finding there that can explain it."""
    waiting = f"(sum by ({ROUTE}) ({of_routes('waiters')}) and on ({ROUTE}) {of_routes('route_starved')} == 1)"
    kinds = f'kind=~"{STARVING_KINDS}"'
    causes = f"group by ({ROUTE}, kind, site) ({of_routes('finding', kinds)})"
    unexplained = f'label_replace({waiting}, "kind", "none on this route", "", "")'
    return f"{causes} * on ({ROUTE}) group_left () {waiting} or on ({ROUTE}) {unexplained}"


def dashboard() -> Dashboard:
    made = page("leasewatch-fleet", "leasewatch / Fleet", "Which connection pools are starved, why, and at which line.")
    add_headline(made)
    for panel in (
        rows(
            "Starved now",
            "Starved routes, with the kind of cause and the line. Under a pool's total limit, the slots may be held "
            "on another route of the service: see Findings.",
            "short",
            with_scope(starved_routes()),
            [*COLUMNS, "kind", "site"],
            "waiting",
            {"route": route_link()},
        ).no_value("none"),
        rows(
            "Findings",
            "Every finding that stands, and how many pools show it across pods and hosts.",
            "short",
            with_scope(f"count by ({ROUTE}, kind, site) ({of_routes('finding')})"),
            [*COLUMNS, "kind", "site"],
            "pools",
            {"route": route_link()},
        ).no_value("none"),
    ):
        made.with_panel(panel)
    add_holders(made)
    for detail in (
        rows(
            "Health of the unhealthy routes",
            "Each route that is in trouble or whose health is unknown, and in how many pools across pods and hosts.",
            "short",
            with_scope(f"count by ({ROUTE}, health) ({not_healthy()})"),
            [*COLUMNS, "health"],
            "pools",
            {"route": route_link()},
        ).no_value("none"),
        graph(
            "Callers waiting",
            "The ten routes with the longest queues.",
            "short",
            {LEGEND: f"topk(10, sum by ({ROUTE}) ({of_routes('waiters')}) > 0)"},
        ).no_value("nobody waited"),
        graph(
            "Wait timeouts",
            "The ten routes on which most waits for a slot time out.",
            "cps",
            {LEGEND: f"topk(10, sum by ({ROUTE}) ({rate('wait_timeouts_total')}) > 0)"},
        ).no_value("no timeouts"),
        rows(
            "Fullest routes",
            "The larger of the route's and its pool's leased share, in the worst pod. Full is healthy if nobody waits.",
            "percentunit",
            with_scope(f"topk(50, max by ({ROUTE}) ({of_routes('route_saturation_ratio')}))"),
            COLUMNS,
            "leased",
            {"route": route_link()},
        ),
    ):
        made.with_panel(detail)
    add_health(made)
    return made
