"""Alerts on the pools: one for a service, a route and a cause, however many pods show it."""

from .alert_text import NAME, THIS_ROUTE, busy_holders, per_route, pool_findings, route_links, sites
from .rules import PAGE, TICKET, Rule, rule
from .vocabulary import EMPTY_SOON_SECONDS, LOST, ROUTE


def finding(kinds: str, *conditions: str, metric: str = "finding") -> str:
    kind = f'kind=~"{kinds}"' if "|" in kinds else f'kind="{kinds}"'
    return f"leasewatch_{metric}{{{', '.join((kind, *conditions))}}}"


def unless_paged(expression: str, *names: str, within: str = "10m") -> str:
    """Rules of a group run in order, so a symptom gives way to its cause, and does not page as the cause clears."""
    alerts = "|".join(f"Leasewatch{name}" for name in names)
    paged = f'max_over_time(ALERTS{{alertname=~"{alerts}", alertstate="firing"}}[{within}])'
    return f"{expression} unless on ({ROUTE}) {paged}"


def cause(name: str, severity: str, kinds: str, expression: str, wait: str, summary: str, action: str) -> Rule:
    witness = f"last_over_time({finding(kinds, THIS_ROUTE)}[10m])"
    links = route_links(witness, kinds.split("|")[0])
    busy = busy_holders(f"last_over_time({finding(kinds, THIS_ROUTE, metric='holders_busy')}[10m])")
    text = f"Found: {sites(witness)}.{busy} {action}"
    made = rule(name, severity, expression, wait, f"{NAME}: {summary}", text, links)
    # One failed scrape must not end a page and start another.
    return made | {"keep_firing_for": "3m"} if severity == PAGE else made


def symptom(name: str, expression: str, wait: str, witness: str, anchor: str, summary: str) -> Rule:
    action = "The route's page shows who holds the slots, and whether a restart or a bigger pool helps."
    text = f"{pool_findings(witness)} {action}"
    return rule(name, PAGE, expression, wait, f"{NAME}: {summary}", text, route_links(witness, anchor))


def standing(kinds: str) -> str:
    """Bridges a restart, or a lull in the traffic."""
    return per_route(f"max_over_time({finding(kinds)}[10m])")


def new_timeouts(selector: str) -> str:
    """Not increase(): it misses a series that is born above zero, and takes a restarted agent's old counts for new."""
    counter = f"leasewatch_wait_timeouts_total{selector}"
    born = f"({counter} unless {counter} offset 10m) and on (job, instance) leasewatch_build_info offset 10m"
    return f"({born} or {counter} - min_over_time({counter}[10m])) > 0"


def urgent_pages() -> list[Rule]:
    return [
        cause(
            "CannotConnect",
            PAGE,
            "cannot_connect",
            per_route(finding("cannot_connect")),
            "30s",
            "the pool cannot open connections",
            "Check that the server is up, can be reached, and has room for connections. The route's page gives the "
            "error. Neither a restart nor a bigger pool helps.",
        )
    ]


def pages() -> list[Rule]:
    closed = finding("pool_shut_down")
    # A pool that is full of suspects, with nobody waiting, may be a job that will close them all.
    emptying = (
        f"leasewatch_pool_empty_in_seconds < {EMPTY_SOON_SECONDS} and ignoring (kind, site) "
        f"({finding('leaked')} or leasewatch_pool_empty_in_seconds > 0 or leasewatch_route_starved == 1)"
    )
    starved = "avg_over_time(leasewatch_route_starved%s[2m]) > 0.5"
    causes = ("NestedLeaseDeadlock", "LeakEmptiesPool", "CannotConnect")
    return [
        cause(
            "NestedLeaseDeadlock",
            PAGE,
            "nested_lease",
            per_route(finding("nested_lease")),
            "1m",
            "holders wait on the pool that they hold",
            "Restart the service to clear it. Then give the outer lease back before the inner call.",
        ),
        cause(
            # The same pod for two minutes: in a rolling restart, each may call its closed pool as it stops.
            "ClosedPoolInUse",
            PAGE,
            "pool_shut_down",
            per_route(f"{closed} and {closed} offset 2m"),
            "0s",
            "every call fails, because the pool was closed",
            "Restart the service. Then look at that line for a close(), or in the log for an Error.",
        ),
        cause(
            "LeakEmptiesPool",
            PAGE,
            LOST,
            per_route(emptying, "min"),
            "1m",
            "lost leases {{ if $value }}will empty the pool in about {{ $value | humanizeDuration }}"
            "{{ else }}have emptied the pool{{ end }}",
            "A restart buys time, and so does `leasewatch reclaim` where the finding offers it. A bigger pool only "
            "delays it. Give the lease back on every path from that line.",
        ),
        symptom(
            "CallersStarved",
            unless_paged(per_route(starved % ""), *causes, within="2m"),
            "2m",
            starved % f"{{{THIS_ROUTE}}}",
            "starved",
            "callers cannot get a connection",
        ),
        symptom(
            "WaitTimeouts",
            unless_paged(per_route(new_timeouts(""), "sum"), *causes, "CallersStarved"),
            "4m",
            new_timeouts(f"{{{THIS_ROUTE}}}"),
            "wait_timeouts",
            "waits for a connection timed out: {{ $value }} in ten minutes",
        ),
    ]


def tickets() -> list[Rule]:
    def ticket(name: str, kinds: str, summary: str, action: str, *unless: str) -> Rule:
        expression = unless_paged(standing(kinds), *unless) if unless else standing(kinds)
        return cause(name, TICKET, kinds, expression, "30m", summary, action)

    symptoms = ("CallersStarved", "WaitTimeouts")
    return [
        ticket(
            "SlowLeak",
            LOST,
            "leases do not come back",
            "Give the lease back on every path from that line.",
            "LeakEmptiesPool",
        ),
        ticket(
            "SlotsLostByLibrary",
            "lost_by_library",
            "the client library has lost slots",
            "The line is where the pool was made. Upgrade the library.",
        ),
        ticket(
            "PoolTooSmall",
            "pool_too_small",
            "demand exceeds the pool's limit",
            "Raise the limit that binds; the route's page gives a size.",
            *symptoms,
        ),
        ticket(
            "HeldElsewhere",
            "held_elsewhere",
            "holders keep their connections while they do something else",
            "Move that work to where no connection is held.",
            *symptoms,
        ),
        ticket(
            "SlowClose",
            "slow_close",
            "holders are stuck in close(), reading a body that nobody wants",
            "Abort the request instead of closing its body; the route's page says how.",
            *symptoms,
        ),
        ticket(
            "Throttled",
            "throttled",
            "callers starve because the process runs out of CPU time",
            "Raise its CPU limit, or give it less work. A bigger pool does not help.",
            *symptoms,
        ),
        ticket(
            "UnclosedSockets",
            "unclosed_sockets",
            "sockets that no known pool owns are left open, and their number grows",
            "No line is known. Look for calls to that address whose responses are not closed.",
        ),
        ticket(
            "PoolPerRequest",
            "pool_per_request",
            "nearly every call makes a new pool",
            "Make one client and share it.",
        ),
        ticket(
            "ConnectionChurn",
            "connection_churn",
            "most connections are thrown away after one use",
            "The route's page gives the reason, and the fix.",
        ),
        ticket(
            "StaleConnections",
            "stale_connections",
            "the peer closes idle connections before the client does",
            "Keep connections for less than the peer's idle limit, or validate them before reuse.",
        ),
        ticket(
            "RiskyConfig",
            "risky_config",
            "a timeout is unlimited, or callers queue on default limits",
            "The line is where the pool was made. Set what the route's page names.",
        ),
    ]
