"""A Python lease and a loopback GET, beside a stack trace and OpenTelemetry; and a start with no pool library."""

import os
from statistics import median

from bench.measure import Row, differences, elapsed_ms, interleaved, percents_over
from bench.nginx import nginx
from harness.paths import SHIM
from harness.python import SOURCES, SYSTEM, environment
from harness.tools import check_call

PACKAGES = (
    "sqlalchemy==2.1.10",
    "requests==2.34.2",
    "httpx==0.29.0",
    "opentelemetry-sdk",
    "opentelemetry-instrumentation-requests",
    "opentelemetry-instrumentation-httpx",
)
PRELOAD = {"LD_PRELOAD": str(SHIM)}
STARTS = 30


def cost(*words, env=None):
    command = [environment(PACKAGES) / "python", SOURCES / "bench.py", *words]
    return lambda: float(check_call(command, env=os.environ | (env or {})))


def start_ms(env):
    def start():
        check_call([SYSTEM, "-c", "import json"], env=os.environ | env)

    return lambda: median(elapsed_ms(start) for _ in range(STARTS))


def rows(repeats):
    ns = interleaved(
        repeats,
        plain=cost("lease", ""),
        budget=cost("lease", "", env=PRELOAD),
        all=cost("lease", "", env=PRELOAD | {"LEASEWATCH_STACKS": "all"}),
        trace=cost("extract_stack", ""),
    )
    beside = f"{median(ns['plain']):.0f} ns without; traceback.extract_stack() takes {median(ns['trace']):.0f} ns"
    for name, what in [("budget", "A SQLAlchemy lease, 20 frames"), ("all", "The same, with every stack")]:
        yield Row(what, "ns", differences(ns[name], ns["plain"]), median(ns["trace"]) / 5, beside)

    with nginx() as (url, _):
        for client in ("requests", "httpx"):
            get = (client, f"{url}/small")
            ns = interleaved(repeats, plain=cost(*get), shim=cost(*get, env=PRELOAD), otel=cost(*get, "opentelemetry"))
            otel = median(percents_over(ns["otel"], ns["plain"]))
            beside = f"{median(ns['plain']) / 1000:.0f} µs without; OpenTelemetry adds {otel:.1f}%"
            yield Row(
                f"A GET with {client}", "% more CPU", percents_over(ns["shim"], ns["plain"]), min(3, otel / 4), beside
            )

    ms = interleaved(repeats, plain=start_ms({}), shim=start_ms(PRELOAD))
    beside = f"{median(ms['plain']):.1f} ms without"
    yield Row("Python's start, with no pool library", "ms", differences(ms["shim"], ms["plain"]), 2, beside)
