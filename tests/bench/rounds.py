"""Warm JVMs that take turns at making calls flat out. A client is a program that talks as Gets.java does."""

import contextlib
import sys
from pathlib import Path
from statistics import median

from bench.measure import cpu_ns, interleaved, percents_over, take_turns

ROUND_MS = 250
ROUNDS = 5
QUIET_COMPILER_NS = 20_000_000
WARM_JVM = ("-XX:+UseG1GC", "-Xms256m")
FIXED_COMPILERS = "-XX:-UseDynamicNumberOfCompilerThreads"
# The figures of a round, both in nanoseconds for one call.
CPU, P99 = 0, 1


def cpu_clock(*pids):
    return lambda: sum(map(cpu_ns, pids))


def round_of(client, clock, milliseconds):
    before = clock()
    client.send(milliseconds)
    gets = client.checkpoint()["gets"]
    spent = clock() - before
    client.send("")
    return spent / gets, client.checkpoint()["p99_ns"]


def steady_round(client, clock, milliseconds):
    """The first part, two ticks long, spends what the stack budget saved while the other JVMs had their turns."""
    round_of(client, clock, 260)
    return round_of(client, clock, milliseconds)


def threads_of(pid):
    """The id, name and CPU time of each."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            yield int(task.name), (task / "comm").read_text().strip(), int((task / "schedstat").read_text().split()[0])


def threads_ns(pid, part_of_name):
    return sum(ran_ns for _, name, ran_ns in threads_of(pid) if part_of_name in name)


def compiled_ns(*pids):
    return sum(threads_ns(pid, "Compiler") for pid in pids)


def warm_up(client, *servers, most_rounds=12):
    """Until the compilers of these JVMs, which keep the other core, have nothing left to do."""
    pids = [jvm.pid for jvm in (client, *servers)]
    # Later threads inherit it.
    for task, name, _ in (thread for pid in pids for thread in threads_of(pid)):
        if "Compiler" not in name:
            with contextlib.suppress(ProcessLookupError):
                take_turns(task)
    for _ in range(most_rounds):
        before = compiled_ns(*pids)
        for _ in range(3):
            round_of(client, cpu_clock(), 300)
        if abs(compiled_ns(*pids) - before) < QUIET_COMPILER_NS:
            return
    print("A JVM is still compiling, so the next row may be off.", file=sys.stderr)


def in_turns(rounds, measures):
    """A run: for each monitor and figure, its value in each round."""
    return {monitor: list(zip(*taken, strict=True)) for monitor, taken in interleaved(rounds, **measures).items()}


def added_percents(runs, figure, monitor="leasewatch"):
    """For each run, what the monitor added to the figure in the median round."""
    return [median(percents_over(run[monitor][figure], run["none"][figure])) for run in runs]


def usual_us(runs, figure):
    """With no monitor."""
    return median(median(run["none"][figure]) for run in runs) / 1000
