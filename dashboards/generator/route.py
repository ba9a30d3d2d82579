"""One route: its slots, its times, its lost leases and its sockets."""

from grafana_foundation_sdk.builders import common, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard, Row
from grafana_foundation_sdk.models.common import StackingMode

from .panels import fixed_color, graph, limit_line, page, rows
from .shared import add_headline, add_health, add_holders
from .variables import ROUTE_UID, agent_link, cell, of_routes, rate
from .vocabulary import POOL


def mean(histogram: str) -> str:
    return f"sum({rate(f'{histogram}_sum')}) / sum({rate(f'{histogram}_count')})"


def times(title: str, description: str, histogram: str, span: int = 8) -> timeseries.Panel:
    buckets = f"sum by (le) ({rate(f'{histogram}_bucket')})"
    lines = {f"p{rank}": f"histogram_quantile({rank / 100}, {buckets})" for rank in (99, 90)}
    lines["mean"] = mean(histogram)
    return graph(title, f"{description} Percentiles are estimated within a bucket.", "s", lines, span)


def add_slots(made: Dashboard) -> None:
    made.with_panel(
        rows(
            "Findings",
            "What stands now. The kind links to the runbook, and the route to the agent's page, which has the stacks.",
            "short",
            f"group by (instance, pod, service, pool, route, kind, site) ({of_routes('finding')})",
            ["kind", "site", "service", "route", "pool", "pod", "instance"],
            None,
            {
                "kind": agent_link("Runbook", f"/runbook#{cell('kind')}"),
                "route": agent_link("Holders and stacks", f"/?service={cell('service')}&route={cell('route')}"),
            },
        ).no_value("none")
    )
    made.with_panel(
        graph(
            "Slots against both limits",
            "Added up over the chosen pods and hosts. The pool's total is shared with its other routes.",
            "short",
            {
                "leased": f"sum({of_routes('leases_active')})",
                "idle": f"sum({of_routes('connections_idle')})",
                "waiting": f"sum({of_routes('waiters')})",
                "route limit": f"sum({of_routes('route_limit')} > 0)",
                "pool total": f"sum(max by ({POOL}) ({of_routes('pool_limit')} > 0))",
            },
        )
        .override_by_name("leased", [fixed_color("blue")])
        .override_by_name("idle", [fixed_color("green")])
        .override_by_name("waiting", [fixed_color("red")])
        .override_by_name("route limit", limit_line("orange"))
        .override_by_name("pool total", limit_line("purple"))
    )
    made.with_panel(
        graph(
            "Saturation by pod or host",
            "The larger of the route's and its pool's leased share. One full pod can hide in a sum.",
            "percentunit",
            {"{{pod}} {{instance}}": f"topk(20, max by (instance, pod) ({of_routes('route_saturation_ratio')}))"},
        ).axis_soft_max(1)
    )


def add_hold_time(made: Dashboard) -> None:
    made.with_row(Row("Holders"))
    shares = f"sum by (site, doing) ({of_routes('hold_time_ratio')})"
    made.with_panel(
        graph(
            "Where the hold time goes",
            "What each line's holders were found doing. Each line adds up to 100%. Holders are looked at only while "
            "callers queue or a lease is unusually old.",
            "percentunit",
            {"{{doing}}: {{site}}": f"{shares} / on (site) group_left () sum by (site) ({shares})"},
        )
        .stacking(common.StackingConfig().mode(StackingMode.NORMAL))
        .fill_opacity(60)
        .no_value("no holder was looked at")
    )
    made.with_panel(
        graph(
            "Hold time against its norm",
            "The mean time for which a lease is held, and what that is when nobody queues.",
            "s",
            {"mean": mean("hold_seconds"), "norm": f"avg({of_routes('hold_norm_seconds')})"},
        ).override_by_name("norm", limit_line("green"))
    )


def add_leases(made: Dashboard) -> None:
    releases = f"sum({rate('releases_total')})"
    reused = rate("releases_total", 'outcome="reused"')
    made.with_row(Row("Leases"))
    for panel in (
        times("Wait time", "From asking for a slot to the grant, or to giving up.", "wait_seconds"),
        times("Hold time", "From the grant to the release. A lease that never returns is not in it.", "hold_seconds"),
        graph(
            "Leases, timeouts and retries",
            "Leases granted, waits that timed out, requests that the client retried, and slots reclaimed.",
            "cps",
            {
                "granted": f"sum({rate('leases_total')})",
                "wait timeouts": f"sum({rate('wait_timeouts_total')})",
                "retries": f"sum({rate('retries_total')})",
                "reclaimed": f"sum({rate('leases_reclaimed_total')})",
            },
            span=8,
        ).override_by_name("wait timeouts", [fixed_color("red")]),
        graph(
            "Lost leases by site",
            "Leaked is proven. Abandoned is suspected, and is withdrawn if the lease comes back.",
            "short",
            {
                f"{kind} {{{{site}}}}": f"sum by (site) ({of_routes(f'{kind}_leases')})"
                for kind in ("leaked", "abandoned")
            },
            span=8,
        ).no_value("none lost"),
        graph(
            "Reuse",
            "The share of ended leases whose connection went back to the pool.",
            "percentunit",
            {"reused": f"sum({reused}) / {releases}"},
            span=8,
        ).max(1),
        graph(
            "Releases by outcome",
            "What became of the connection. Every outcome but `reused` costs a new one.",
            "cps",
            {"{{outcome}}": f"sum by (outcome) ({rate('releases_total')}) > 0"},
            span=8,
        ).no_value("no releases"),
    ):
        made.with_panel(panel)


def add_sockets(made: Dashboard) -> None:
    made.with_row(Row("Sockets (needs BPF)"))
    for panel in (
        graph(
            "Sockets by state",
            "CLOSE_WAIT on a leased socket means that the peer has gone. On an idle one it is harmless.",
            "short",
            {"{{state}} leased={{leased}}": f"sum by (state, leased) ({of_routes('sockets')})"},
            span=8,
        ),
        graph(
            "Connects and closes",
            "TCP connects by result, closes by what closed first, and retransmits.",
            "cps",
            {
                "connect {{result}}": f"sum by (result) ({rate('socket_connects_total')})",
                "closed by {{by}}": f"sum by (by) ({rate('socket_closes_total')})",
                "retransmits": f"sum({rate('socket_retransmits_total')})",
            },
            span=8,
        ),
        times("Connect time", "The TCP handshake.", "socket_connect_seconds", span=4),
        graph(
            "Unread bytes",
            "Bytes that wait in the kernel on leased sockets.",
            "bytes",
            {"unread": f"sum({of_routes('socket_unread_bytes')})"},
            span=4,
        ),
    ):
        made.with_panel(panel)


def dashboard() -> Dashboard:
    made = page(ROUTE_UID, "leasewatch / Route", "The slots, leases and sockets of one route.")
    for add in (add_headline, add_slots, add_hold_time, add_holders, add_leases, add_sockets, add_health):
        add(made)
    return made
