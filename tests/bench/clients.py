"""The CPU time of one call on Reactor Netty, r2dbc-pool, OkHttp, Jetty, AWS Netty and java.net.http.

Each is timed beside that library's own way to name the line of a leak, where it has one.
"""

import contextlib
import functools
import json
from statistics import median

from bench.measure import Row
from bench.nginx import nginx
from bench.rounds import (
    CPU,
    FIXED_COMPILERS,
    ROUND_MS,
    ROUNDS,
    WARM_JVM,
    added_percents,
    cpu_clock,
    in_turns,
    steady_round,
    usual_us,
    warm_up,
)
from harness.databases import PostgreSQL
from harness.http_pools import own_server, r2dbc_url, reactor_netty
from harness.java import Programs, jdk
from harness.paths import PROGRAMS, SHIM
from harness.product import Conversation, leasewatch
from harness.stage import Stage

REACTOR_DEBUG = ("Reactor's debug mode", "-Dreactor.trace.operatorStacktrace=true")
OKHTTP_LOG = (
    "OkHttp's logger at FINE",
    f"-Djava.util.logging.config.file={PROGRAMS}/bench_calls/okhttp-leaks.properties",
)
JETTY_TRACKING = ("LeakTrackingConnectionPool", "-DtrackLeaks=true")


def programs(folders, *coordinates):
    return Programs(("pool_driver", "bench_calls", *folders.split()), coordinates, 17)


NETTY = programs("pools/http pools/reactor_netty http2_server", reactor_netty("1.4.0"))
OKHTTP = programs("pools/http pools/okhttp", "com.squareup.okhttp3:okhttp-jvm:5.5.1")
JETTY = programs("pools/http pools/jetty pools/jetty9", "org.eclipse.jetty:jetty-client:9.4.53.v20231009")
AWS = programs(
    "pools/http pools/aws_netty", *(f"software.amazon.awssdk:{one}:2.59.7" for one in ("s3", "netty-nio-client"))
)
R2DBC = programs(
    "pools/reactor pools/r2dbc", "io.r2dbc:r2dbc-pool:1.0.2.RELEASE", "org.postgresql:r2dbc-postgresql:1.1.3.RELEASE"
)
PLAIN = programs("pools/reactor pools/reactor_pool", "io.projectreactor.addons:reactor-pool:1.3.0")


def assert_watched(client):
    """A client that the shim failed to hook would seem to cost nothing."""
    report = json.loads(leasewatch("report", "--pid", client.pid, "--no-kernel", "--json").stdout)
    assert any(route["leases"] for route in report["routes"]), report


def side_by_side(family, detector, options):
    """The CPU time of a call in each of some rounds, from warm JVMs that take turns."""
    monitors = {"none": ([], {}), "leasewatch": ([], {"LD_PRELOAD": SHIM})}
    if detector:
        monitors["detector"] = ([detector[1]], {})
    with contextlib.ExitStack() as stack:
        measures = {}
        for monitor, (flags, env) in monitors.items():
            # A server of the program's own needs a port for each JVM.
            stage = Stage(stack, options=dict(options))
            if options.get("streams"):
                own_server()(stage)
            java = [jdk() / "bin" / "java", *WARM_JVM, FIXED_COMPILERS, *flags]
            arguments = [f"{name}={value}" for name, value in stage.options.items()]
            client = stack.enter_context(
                Conversation([*java, "-cp", family.class_path(), "com.shop.Calls", *arguments], env)
            )
            client.checkpoint()
            warm_up(client)
            if env:
                assert_watched(client)
            measures[monitor] = functools.partial(steady_round, client, cpu_clock(client.pid), ROUND_MS)
        return in_turns(ROUNDS, measures)


def compare(repeats, client, family, goal, detector=None, **options):
    runs = [side_by_side(family, detector, options) for _ in range(repeats)]
    own = "it has no detector of its own"
    if detector:
        own = f"{detector[0]}: {median(added_percents(runs, CPU, 'detector')):+.1f}%"
    beside = f"{usual_us(runs, CPU):.1f} µs without; {own}"
    return Row(f"a call on {client}", "%", added_percents(runs, CPU), goal, beside)


def rows(repeats):
    with nginx() as (url, _):
        small = f"{url}/small"
        yield compare(repeats, "reactor-netty", NETTY, 3, REACTOR_DEBUG, url=small)
        yield compare(repeats, "reactor-netty-http2, with its server", NETTY, 3, REACTOR_DEBUG, streams=True)
        yield compare(repeats, "okhttp", OKHTTP, 2, OKHTTP_LOG, url=small)
        yield compare(repeats, "okhttp-dispatcher", OKHTTP, 2, OKHTTP_LOG, url=small, enqueue=True)
        yield compare(repeats, "jetty-client", JETTY, 2, JETTY_TRACKING, url=small)
        yield compare(repeats, "aws-netty", AWS, 3, url=small)
        yield compare(repeats, "java.net.http", programs("pools/http pools/jdk_http"), 2, url=small)
    with PostgreSQL() as server:
        yield compare(repeats, "r2dbc-pool", R2DBC, 3, REACTOR_DEBUG, r2dbc=r2dbc_url(server))
    yield compare(repeats, "reactor-pool, with no peer", PLAIN, None, REACTOR_DEBUG)
