"""A Python lease beside a stack trace, a loopback request beside OpenTelemetry, and a start with no pool library."""

import contextlib
import functools
import os
from statistics import median

from bench.measure import Row, differences, elapsed_ms, interleaved, take_turns
from bench.nginx import nginx
from bench.rounds import CPU, ROUNDS, added_percents, cpu_clock, in_turns, steady_round, usual_us
from harness.databases import Redis
from harness.paths import SHIM
from harness.product import Conversation
from harness.python import KEEP_BYTECODE, SOURCES, SYSTEM, environment
from harness.tools import check_call

PACKAGES = (
    "sqlalchemy==2.1.10",
    "requests==2.34.2",
    "urllib3==2.8.1",
    "httpx==0.29.0",
    "httpcore==1.0.9",
    "aiohttp==3.14.5",
    "redis==8.2.1",
    "opentelemetry-sdk==1.45.2",
    *(f"opentelemetry-instrumentation-{name}==0.66b2" for name in ("requests", "httpx", "aiohttp-client", "redis")),
)
PRELOAD = {"LD_PRELOAD": str(SHIM)}
MONITORS = {"leasewatch": PRELOAD, "all stacks": PRELOAD | {"LEASEWATCH_STACKS": "all"}}
ROUND_MS = 150
STARTS = 30


def side_by_side(url, operations):
    """For each monitor, the CPU time of its operation in each round, from programs that take turns on one CPU."""
    python = environment(PACKAGES) / "python"
    with contextlib.ExitStack() as stack:
        measures = {}
        for monitor, what in operations.items():
            env = {"PYTHONHASHSEED": 0} | KEEP_BYTECODE | MONITORS.get(monitor, {})
            program = stack.enter_context(Conversation([python, SOURCES / "bench.py", what, url, monitor], env))
            program.checkpoint()
            take_turns(program.pid)
            measures[monitor] = functools.partial(steady_round, program, cpu_clock(program.pid), ROUND_MS)
        return in_turns(ROUNDS, measures)


def lease_rows(repeats):
    operations = dict.fromkeys(("none", *MONITORS), "lease") | {"trace": "extract_stack"}
    runs = [side_by_side("", operations) for _ in range(repeats)]
    trace_ns = median(median(run["trace"][CPU]) for run in runs)
    beside = f"{usual_us(runs, CPU):.1f} µs without; traceback.extract_stack() takes {trace_ns / 1000:.1f} µs"
    for monitor, what in zip(MONITORS, ("a SQLAlchemy lease, 20 frames", "the same, with every stack"), strict=True):
        added = [median(differences(run[monitor][CPU], run["none"][CPU])) for run in runs]
        yield Row(what, "ns", added, trace_ns / 5, beside)


def request_row(repeats, client, url):
    runs = [side_by_side(url, dict.fromkeys(("none", "leasewatch", "opentelemetry"), client)) for _ in range(repeats)]
    theirs = median(added_percents(runs, CPU, "opentelemetry"))
    beside = f"{usual_us(runs, CPU):.0f} µs without; OpenTelemetry adds {theirs:.0f}%"
    return Row(f"over loopback: a GET with {client}", "%", added_percents(runs, CPU), min(3, theirs / 4), beside)


def start_row(repeats):
    def start(env):
        return lambda: elapsed_ms(lambda: check_call([SYSTEM, "-c", "import json"], env=os.environ | env))

    runs = [interleaved(STARTS, none=start({}), shim=start(PRELOAD)) for _ in range(repeats)]
    added = [median(differences(run["shim"], run["none"])) for run in runs]
    beside = f"{median(median(run['none']) for run in runs):.1f} ms without"
    return Row("Python's start, with no pool library", "ms", added, 2, beside)


def rows(repeats):
    yield from lease_rows(repeats)
    with nginx() as (url, _):
        for client in ("requests", "httpx", "aiohttp"):
            yield request_row(repeats, client, f"{url}/small")
    with Redis() as server:
        yield request_row(repeats, "redis", server.url)
    yield start_row(repeats)
