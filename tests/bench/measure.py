import contextlib
import os
import statistics
import time
from dataclasses import dataclass, field


def shown(number):
    return f"{number:.3g}" if abs(number) < 100 else f"{number:,.0f}"


@dataclass
class Row:
    """A figure with its repeats. A goal is the most that it may be, in the same unit."""

    what: str
    unit: str
    values: list
    goal: float | None = None
    beside: str = ""
    median: float = field(init=False)

    def __post_init__(self):
        self.median = statistics.median(self.values)

    def cells(self):
        spread = f"{shown(min(self.values))} to {shown(max(self.values))}" if len(self.values) > 1 else ""
        goal = "" if self.goal is None else f"{shown(self.goal)}: {'met' if self.median <= self.goal else 'MISSED'}"
        return [self.what, f"{shown(self.median)} {self.unit}", spread, goal, self.beside]


def interleaved(repeats, **measures):
    """Takes each measure in turn, so many times over, in an order that rotates."""
    results = {name: [] for name in measures}
    names = list(measures)
    for repeat in range(repeats):
        for name in names[repeat % len(names) :] + names[: repeat % len(names)]:
            results[name].append(measures[name]())
    return results


def repeated(repeats, measure, *arguments):
    """Calls measure(stack, *arguments) so many times, and ends what it left on the stack after each."""
    values = []
    for _ in range(repeats):
        with contextlib.ExitStack() as stack:
            values.append(measure(stack, *arguments))
    return values


def differences(values, baselines):
    return [value - baseline for value, baseline in zip(values, baselines, strict=True)]


def percents_over(values, baselines):
    return [100 * (value / baseline - 1) for value, baseline in zip(values, baselines, strict=True)]


def cpu_ns(pid):
    """The CPU time of all of a process's threads, user and kernel."""
    return time.clock_gettime_ns(~pid << 3 | 2)


def take_turns(task):
    """Puts a thread on CPU 0, where it runs until it blocks, as it would with a network between it and its peer.

    Whether a wake-up crosses cores or preempts its waker is otherwise chance, and moves a GET's cost by a tenth.
    """
    os.sched_setaffinity(task, {0})
    os.sched_setscheduler(task, os.SCHED_BATCH, os.sched_param(0))


def elapsed_ms(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def status_mib(pid, name):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(f"{name}:")) / 1024
