"""Programs that are not JVMs: start-up, the C API, libcurl, and what BPF adds to a connect."""

import contextlib
import json
import os
from statistics import median

from bench.measure import Row, differences, elapsed_ms, interleaved, percents_over
from bench.nginx import nginx
from harness.paths import BUILD, SHIM
from harness.product import Agent, Conversation, Service
from harness.tools import check_call

BIN = BUILD / "bin"
PRELOADED = os.environ | {"LD_PRELOAD": str(SHIM)}


def with_and_without(repeats, measure):
    results = interleaved(repeats, plain=lambda: measure(os.environ), shim=lambda: measure(PRELOADED))
    return results["shim"], results["plain"]


def start_up(repeats):
    def spawn(env):
        return median(elapsed_ms(lambda: os.waitpid(os.posix_spawn("/bin/true", ["true"], env), 0)) for _ in range(100))

    shim, plain = with_and_without(repeats * 3, spawn)
    return Row(
        "start of a program with no pool", "ms", differences(shim, plain), 0.3, f"{median(plain):.2f} ms without"
    )


def c_api(repeats):
    def lease(env):
        flags = ["--benchmark_format=json", "--benchmark_filter=threads:1$", "--benchmark_min_time=0.3"]
        return json.loads(check_call([BIN / "bench_c_api", *flags], env=env))["benchmarks"][0]["cpu_time"]

    shim, plain = with_and_without(repeats, lease)
    return Row(
        "lease and return through the C API", "ns", differences(shim, plain), 80, f"{median(plain):.1f} ns without"
    )


def libcurl(repeats, what, goal, **variables):
    with nginx() as (url, _):
        command = ["taskset", "-c", "0", "chrt", "--batch", 0, BIN / "bench_curl_gets", f"{url}/small", 40_000]
        shim, plain = with_and_without(
            repeats * 4, lambda env: json.loads(check_call(command, env=env | variables))["cpu_us_per_get"]
        )
    return Row(what, "%", percents_over(shim, plain), goal, f"{median(plain):.1f} µs without")


def connects(repeats):
    load = ["taskset", "-c", "0", BIN / "bench_load", 1, 0, 0]
    with Conversation(load) as bystander, Service(load) as watched:
        for program in (bystander, watched):
            program.checkpoint()

        def connect(program, traced):
            with Agent("--pid", watched.pid) if traced else contextlib.nullcontext() as agent:
                assert not traced or agent.await_report(lambda report: report["routes"] and report)["kernel"] == "ebpf"
                return median(program.send(2000) or program.checkpoint()["ns"] for _ in range(9))

        results = interleaved(
            repeats * 5,
            plain=lambda: connect(bystander, False),
            unwatched=lambda: connect(bystander, True),
            watched=lambda: connect(watched, True),
        )
    for name, goal in [("watched", 3), ("unwatched", 1)]:
        yield Row(
            f"TCP connect and close, {name}",
            "%",
            percents_over(results[name], results["plain"]),
            goal,
            f"{median(results['plain']) / 1000:.1f} µs without",
        )


def rows(repeats):
    yield start_up(repeats)
    yield c_api(repeats)
    yield libcurl(repeats, "CPU of a libcurl GET", 2)
    yield libcurl(repeats, "the same, where the shim's is the only other thread", 2, BENCH_SINGLE_THREADED="1")
    yield from connects(repeats)
