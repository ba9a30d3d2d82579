"""The CPU time of a loopback GET, flat out, with the agent and BPF on; and a JVM's first response and memory."""

import contextlib
import dataclasses
import functools
import time
from statistics import median

from bench.measure import Row, differences, interleaved, status_mib
from bench.nginx import nginx
from bench.rounds import (
    CPU,
    FIXED_COMPILERS,
    P99,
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
from harness.java import HTTPCLIENT4, HTTPCLIENT5, HTTPCLIENT5_ASYNC, Programs, jars, jdk
from harness.paths import SHIM
from harness.product import Agent, Conversation
from harness.upstream import certificate

CANNED = Programs(("driver", "httpclient4_only", "bench_canned"), HTTPCLIENT4.coordinates)
EXPORTERS_OFF = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")}


def start(monitor, url, family=HTTPCLIENT4, java=17, **options):
    programs = dataclasses.replace(
        family, folders=("bench_gets", "bench_depth", *(one for one in family.folders if one != "incidents"))
    )
    flags = [*WARM_JVM, "-Xmx1g", *([] if java == 8 else [FIXED_COMPILERS])]
    if monitor == "opentelemetry":
        flags.append(f"-javaagent:{jars('io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0')[0]}")
    arguments = [f"{name}={value}" for name, value in {"url": url, **options}.items()]
    command = [jdk(java) / "bin" / "java", *flags, "-cp", programs.class_path(), "com.shop.Gets", *arguments]
    return lambda: Conversation(command, {"LD_PRELOAD": SHIM} if monitor == "leasewatch" else EXPORTERS_OFF)


def side_by_side(monitors, url, **case):
    """Each monitor's CPU and p99 for each of some rounds, from warm JVMs that take turns on the server's CPU."""
    with contextlib.ExitStack() as stack:
        measures = {}
        for monitor in monitors:
            client = stack.enter_context(start(monitor, url, **case)())
            client.checkpoint()
            pids = [client.pid]
            if monitor == "leasewatch":
                agent = stack.enter_context(Agent("--pid", client.pid))
                assert agent.await_report(lambda report: report["routes"] and report)["kernel"] == "ebpf"
                pids.append(agent.pid)
            warm_up(client)
            measures[monitor] = functools.partial(
                steady_round, client, cpu_clock(*pids), case.get("round_ms", ROUND_MS)
            )
        return in_turns(ROUNDS, measures)


def compare(what, repeats, url, p99_goal=None, **case):
    runs = [side_by_side(("none", "leasewatch"), url, **case) for _ in range(repeats)]
    cpu, p99 = (added_percents(runs, figure) for figure in (CPU, P99))
    yield Row(f"over loopback: {what}", "%", cpu, 2, f"{usual_us(runs, CPU):.1f} µs without; p99 {median(p99):+.0f}%")
    if p99_goal:
        yield Row(f"over loopback: p99 with {what}", "%", p99, p99_goal, f"{usual_us(runs, P99):.0f} µs without")


def without_the_socket(repeats, url):
    """Two JVMs compile the same code a few percent apart. Without the socket, that is tens of nanoseconds."""
    whole_ns = median(side_by_side(["none"], url)["none"][CPU])
    runs = [side_by_side(("none", "leasewatch", "opentelemetry"), url, family=CANNED) for _ in range(repeats)]
    ours, theirs = (
        [median(differences(run[monitor][CPU], run["none"][CPU])) for run in runs]
        for monitor in ("leasewatch", "opentelemetry")
    )
    yield Row("opentelemetry, httpclient4, socket taken out", "ns", theirs)
    yield Row("leasewatch, httpclient4, socket taken out", "ns", ours, median(theirs) / 4)
    yield Row(
        "the same, over a loopback GET",
        "%",
        [100 * ns / whole_ns for ns in ours],
        2,
        f"{whole_ns / 1000:.1f} µs without",
    )


def virtual_thread_switch(repeats, url):
    """With no pool loaded, the shim is a JVMTI environment and nothing else."""
    programs = Programs(("driver", "httpclient4", "bench_gets", "bench_depth"), HTTPCLIENT4.coordinates)
    command = [
        jdk(25) / "bin" / "java",
        "-Djdk.virtualThreadScheduler.parallelism=1",
        "-cp",
        programs.class_path(),
        "com.shop.Switches",
        "virtual=True",
    ]

    def switch_ns(env):
        with Conversation(command, env) as program:
            return program.checkpoint()["ns"]

    results = interleaved(repeats, plain=lambda: switch_ns({}), shim=lambda: switch_ns({"LD_PRELOAD": SHIM}))
    added = differences(results["shim"], results["plain"])
    yield Row("JVMTI, on a virtual thread's switch", "ns", added, beside=f"{median(results['plain']):.0f} ns without")
    whole_ns = median(side_by_side(["none"], url, java=25, virtual=True)["none"][CPU])
    yield Row(
        "the same, over a GET that waits for a slot and for its response",
        "%",
        [100 * 2 * ns / whole_ns for ns in added],
        beside=f"{whole_ns / 1000:.1f} µs without",
    )


def first_response(launch):
    started = time.perf_counter()
    with launch() as client:
        client.checkpoint()
        elapsed = (time.perf_counter() - started) * 1000
        time.sleep(0.5)
        return elapsed, status_mib(client.pid, "VmRSS")


def start_rows(repeats):
    with nginx() as (url, _):
        for java in (17, 25):
            monitors = ("none", "leasewatch", "opentelemetry")
            launches = {monitor: start(monitor, f"{url}/small", java=java) for monitor in monitors}
            results = interleaved(
                repeats * 3, **{name: lambda launch=launch: first_response(launch) for name, launch in launches.items()}
            )
            for at, what, unit, most in [(0, "time to the first response", "ms", 50), (1, "memory", "MiB", 8)]:
                plain, ours, theirs = ([result[at] for result in results[monitor]] for monitor in monitors)
                peer = Row(f"opentelemetry, {what}, JDK {java}", unit, differences(theirs, plain))
                goal = min(most, peer.median / 10) if at == 0 else most
                yield Row(
                    f"leasewatch, {what}, JDK {java}",
                    unit,
                    differences(ours, plain),
                    goal,
                    f"{median(plain):.0f} {unit} without",
                )
                yield peer


def get_rows(repeats):
    with nginx() as (url, secure_url):
        small = f"{url}/small"
        yield from without_the_socket(repeats, small)
        yield from virtual_thread_switch(repeats, small)
        cases = {
            "httpclient4": {},
            "httpclient5": {"family": HTTPCLIENT5},
            "httpclient5 async": {"family": HTTPCLIENT5_ASYNC},
            "JDK 8": {"java": 8},
            "JDK 25": {"java": 25},
            "100 frames deep": {"depth": 100},
            "8 threads": {"threads": 8},
            "256 threads": {"threads": 256, "p99_goal": 3},
            "10,000 virtual threads, JDK 25": {
                "java": 25,
                "virtual": True,
                "threads": 10_000,
                "readSize": 128,
                "round_ms": 400,
            },
            "TLS": {"url": f"{secure_url}/small", "certificate": certificate()[0]},
            "64 MiB bodies": {"url": f"{url}/large"},
            "64 KiB in one-byte reads": {"url": f"{url}/medium", "readSize": 1},
        }
        for what, case in cases.items():
            yield from compare(what, repeats, **{"url": small, **case})
