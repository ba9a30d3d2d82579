"""A Spring Boot request that makes a JPA query on PostgreSQL and an HTTP call, flat out, with the agent and BPF on."""

import functools

from bench import gets
from bench.measure import Row, repeated, take_turns
from bench.nginx import nginx
from bench.rounds import (
    CPU,
    FIXED_COMPILERS,
    P99,
    WARM_JVM,
    added_percents,
    compiled_ns,
    cpu_clock,
    in_turns,
    steady_round,
    usual_us,
    warm_up,
)
from bench.shop import PlainShopJvm
from harness.paths import SHIM
from harness.product import Agent
from harness.shop import Shop

REQUEST = "/checkout"
ROUNDS = 12
ROUND_MS = 500
# Its cost still falls by a fifth after the first 40.
MOST_WARM_UP_ROUNDS = 110


def warm_shop(stack, payments_url, watched):
    """A measure of one round."""
    jvm = stack.enter_context(PlainShopJvm([*WARM_JVM, FIXED_COMPILERS], {"LD_PRELOAD": SHIM} if watched else {}))
    shop = stack.enter_context(Shop(jvm))
    # The harness's own upstream would take longer than all the rest of the request.
    shop.payments.url = payments_url
    take_turns(shop.database.child.pid)
    shop.start(["server.tomcat.max-keep-alive-requests=-1"]).call(REQUEST)
    pids = [jvm.pid]
    if watched:
        agent = stack.enter_context(Agent("--pid", jvm.pid))
        assert agent.await_report(lambda report: len(report["routes"]) == 2 and report)["kernel"] == "ebpf"
        pids.append(agent.pid)
    caller = stack.enter_context(gets.start("none", f"http://127.0.0.1:{shop.port}{REQUEST}")())
    caller.checkpoint()
    warm_up(caller, jvm, most_rounds=MOST_WARM_UP_ROUNDS)
    shop.call(REQUEST)
    whole = cpu_clock(*pids)
    # So much code takes minutes to settle, and one late compilation costs more than all that is being measured.
    return functools.partial(steady_round, caller, lambda: whole() - compiled_ns(jvm.pid), ROUND_MS)


def side_by_side(stack, url):
    return in_turns(ROUNDS, {"none": warm_shop(stack, url, False), "leasewatch": warm_shop(stack, url, True)})


def rows(repeats):
    with nginx() as (url, _):
        runs = repeated(repeats, side_by_side, f"{url}/small")
    for figure, what, goal in [(CPU, "CPU", 0.5), (P99, "p99", 1)]:
        beside = f"{usual_us(runs, figure):.0f} µs without"
        yield Row(
            f"a Spring Boot request with a JPA query and an HTTP call: {what}",
            "%",
            added_percents(runs, figure),
            goal,
            beside,
        )
