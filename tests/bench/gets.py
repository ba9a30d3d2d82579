"""The CPU time of a loopback GET, flat out, with the agent and BPF on; and a JVM's first response and memory."""

import contextlib
import dataclasses
import functools
import time
from pathlib import Path
from statistics import median

from bench.measure import Row, cpu_ns, differences, interleaved, percents_over, status_mib, take_turns
from bench.nginx import nginx
from harness.java import HTTPCLIENT4, HTTPCLIENT5, HTTPCLIENT5_ASYNC, Programs, jars, jdk
from harness.paths import SHIM
from harness.product import Agent, Conversation
from harness.upstream import certificate

ROUND_MS = 250
ROUNDS = 5
MOST_WARM_UP_ROUNDS = 12
QUIET_COMPILER_NS = 20_000_000
CANNED = Programs(("driver", "httpclient4_only", "bench_canned"), HTTPCLIENT4.coordinates)
EXPORTERS_OFF = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")}


def start(monitor, url, family=HTTPCLIENT4, java=17, **options):
    programs = dataclasses.replace(
        family, folders=("bench_gets", *(one for one in family.folders if one != "incidents"))
    )
    flags = ["-XX:+UseG1GC", "-Xms256m", "-Xmx1g", *([] if java == 8 else ["-XX:-UseDynamicNumberOfCompilerThreads"])]
    if monitor == "opentelemetry":
        flags.append(f"-javaagent:{jars('io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0')[0]}")
    arguments = [f"{name}={value}" for name, value in {"url": url, **options}.items()]
    command = [jdk(java) / "bin" / "java", *flags, "-cp", programs.class_path(), "com.shop.Gets", *arguments]
    return lambda: Conversation(command, {"LD_PRELOAD": SHIM} if monitor == "leasewatch" else EXPORTERS_OFF)


def round_of(client, pids, milliseconds=ROUND_MS):
    before = sum(map(cpu_ns, pids))
    client.send(milliseconds)
    gets = client.checkpoint()["gets"]
    spent = sum(map(cpu_ns, pids)) - before
    client.send("")
    return spent / gets, client.checkpoint()["p99_ns"]


def steady_round(client, pids, milliseconds):
    """The first part, two ticks long, spends what the stack budget saved while the other JVMs had their turns."""
    round_of(client, pids, 260)
    return round_of(client, pids, milliseconds)


def warm_up(client):
    """Until the compilers, which keep the other core, have nothing left to do."""

    def threads():
        for task in Path(f"/proc/{client.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                yield (
                    int(task.name),
                    "Compiler" in (task / "comm").read_text(),
                    int((task / "schedstat").read_text().split()[0]),
                )

    def compiled_ns():
        return sum(ran_ns for _, compiles, ran_ns in threads() if compiles)

    # Later threads inherit it.
    for task, compiles, _ in threads():
        if not compiles:
            with contextlib.suppress(ProcessLookupError):
                take_turns(task)
    for _ in range(MOST_WARM_UP_ROUNDS):
        before = compiled_ns()
        for _ in range(3):
            round_of(client, [client.pid], 300)
        if abs(compiled_ns() - before) < QUIET_COMPILER_NS:
            return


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
            measures[monitor] = functools.partial(steady_round, client, pids, case.get("round_ms", ROUND_MS))
        results = interleaved(ROUNDS, **measures)
    return {monitor: list(zip(*rounds, strict=True)) for monitor, rounds in results.items()}


def compare(what, repeats, url, **case):
    runs = [side_by_side(("none", "leasewatch"), url, **case) for _ in range(repeats)]
    cpu, p99 = ([median(percents_over(run["leasewatch"][at], run["none"][at])) for run in runs] for at in (0, 1))
    plain_us = median(median(run["none"][0]) for run in runs) / 1000
    return Row(f"over loopback: {what}", "%", cpu, beside=f"{plain_us:.1f} µs without; p99 {median(p99):+.0f}%")


def without_the_socket(repeats, url):
    """Two JVMs compile the same code a few percent apart. Without the socket, that is tens of nanoseconds."""
    whole_ns = median(side_by_side(["none"], url)["none"][0])
    runs = [side_by_side(("none", "leasewatch", "opentelemetry"), url, family=CANNED) for _ in range(repeats)]
    ours, theirs = (
        [median(differences(run[monitor][0], run["none"][0])) for run in runs]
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
    programs = Programs(("driver", "httpclient4", "bench_gets"), HTTPCLIENT4.coordinates)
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
    whole_ns = median(side_by_side(["none"], url, java=25, virtual=True)["none"][0])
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
            "256 threads": {"threads": 256},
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
            yield compare(what, repeats, **{"url": small, **case})
