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


def libcurl(repeats):
    with nginx() as (url, _):

        def get(env):
            return json.loads(
                check_call(["taskset", "-c", "0", BIN / "bench_curl_gets", f"{url}/small", 60_000], env=env)
            )["cpu_us_per_get"]

        shim, plain = with_and_without(repeats * 3, get)
    return Row("CPU of a libcurl GET", "%", percents_over(shim, plain), 2, f"{median(plain):.1f} µs without")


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
            repeats * 3,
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
    yield libcurl(repeats)
    yield from connects(repeats)
