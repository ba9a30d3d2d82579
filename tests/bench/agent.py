"""The agent and the commands that read from it, at the usual size and at ten times it."""

import contextlib
import os
import pty
import subprocess
import time

from bench.measure import Row, cpu_ns, elapsed_ms, repeated, status_mib
from harness.paths import BUILD, LEASEWATCH
from harness.product import Agent, Service, leasewatch
from harness.stage import THRESHOLD_S, Stage
from harness.tools import eventually

WATCH_S = 10


def first_screen_of_top(address):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [LEASEWATCH, "top", "--agent", address], stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        shown = b""
        while b"q quit" not in shown:
            shown += os.read(ours, 65536)
        os.write(ours, b"q")
    os.close(ours)
    os.close(theirs)


def at_scale(repeats, times):
    """200 processes, each with 10 routes and 250 leases of which 25 have a socket; or `times` as many of those."""
    size = f"{2000 * times:,} routes, {50_000 * times:,} leases"
    with contextlib.ExitStack() as stack:
        command = [BUILD / "bin" / "bench_load", 10 * times, 250 * times, 25 * times]
        services = [
            stack.enter_context(Service(command, {"LEASEWATCH_SERVICE": f"service{index}"})) for index in range(200)
        ]
        for service in services:
            service.checkpoint()
        pids = [word for service in services for word in ("--pid", service.pid)]
        agent = stack.enter_context(Agent(*pids, "--max-routes", 4000 * times, "--abandoned-after", "1h"))
        address = agent.url.removeprefix("http://")
        # Each route's history takes a minute to fill.
        time.sleep(60 if repeats > 1 else 2)
        before = cpu_ns(agent.pid)
        time.sleep(WATCH_S)
        yield Row(
            f"agent's CPU between scrapes, {size}",
            "% of a core",
            [(cpu_ns(agent.pid) - before) / WATCH_S / 1e7],
            2 * times,
        )
        yield Row(
            f"/metrics, {size}", "ms", [elapsed_ms(lambda: agent.get("/metrics")) for _ in range(repeats)], 250 * times
        )
        shared = f"and {status_mib(agent.pid, 'RssShmem'):.0f} MiB of the services' tables mapped"
        yield Row(f"agent's own memory, {size}", "MiB", [status_mib(agent.pid, "RssAnon")], 100 * times, shared)
        for what, action in {
            "/report.json": lambda: agent.get("/report.json"),
            "report": lambda: leasewatch("report", "--agent", address).check_returncode(),
            "report --pid": lambda: leasewatch("report", "--pid", services[0].pid).check_returncode(),
            "top's first screen": lambda: first_screen_of_top(address),
        }.items():
            yield Row(f"{what}, {size}", "ms", [elapsed_ms(action) for _ in range(repeats)])


def time_to_finding(stack, kind):
    """Until the agent logs it by itself, with nobody asking."""
    stage = Stage(stack, kernel=True)
    service = stage.service("KeptStreams" if kind == "abandoned" else "ErrorBody")
    service.checkpoint()
    since = time.perf_counter() + THRESHOLD_S
    agent = stage.agent(service, flags=[])
    if kind == "leaked":
        agent.await_route()
        service.collect_garbage()
        since = time.perf_counter()
    eventually(lambda: f"warning {kind}" in agent.log())
    return time.perf_counter() - since


def rows(repeats):
    yield Row("from the proving collection to the finding", "s", repeated(repeats, time_to_finding, "leaked"), 2)
    yield Row("from the threshold to the finding", "s", repeated(repeats, time_to_finding, "abandoned"), 2)
    for times in (1, 10):
        yield from at_scale(repeats, times)
