"""What it costs a starved service that the shim looks at its 200 holders, each 150 frames deep."""

import contextlib
import dataclasses
import re
import tempfile
import time
from pathlib import Path

from bench.measure import Row, cpu_ns, differences
from harness.java import HIKARICP
from harness.product import Conversation
from harness.stage import Stage

PROGRAMS = dataclasses.replace(HIKARICP, folders=("pool_driver", "hikaricp", "bench_depth", "bench_incidents"))
HOLDERS, DEPTH = 200, 150
# The looks have ten seconds of savings to spend at first.
ONSET_S, WINDOW_S = 10, 5


class Starving:
    """A JVM that is ready to starve, and that logs its safepoints."""

    def __init__(self, stack, java, watched):
        self.log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "safepoints"
        flags = ("-XX:+UseG1GC", "-Xms256m", f"-Xlog:safepoint:file={self.log}::filecount=0")
        self.stage = Stage(
            stack, programs=PROGRAMS, java=java, jvm_flags=flags, options={"limit": HOLDERS, "depth": DEPTH}
        )
        self.jvm = (
            self.stage.service("Starves")
            if watched
            else stack.enter_context(Conversation(self.stage.command("Starves")))
        )
        self.jvm.checkpoint()
        self.percents = []

    def starve(self):
        self.jvm.resume()
        self.jvm.checkpoint()
        self.log_start = self.log.stat().st_size
        self.mark = cpu_ns(self.jvm.pid), time.monotonic_ns()

    def end_window(self):
        (cpu, since), self.mark = self.mark, (cpu_ns(self.jvm.pid), time.monotonic_ns())
        self.percents.append(100 * (self.mark[0] - cpu) / (self.mark[1] - since))

    def pauses_ms(self):
        return [int(ns) / 1e6 for ns in re.findall(r"Total: (\d+) ns", self.log.read_text()[self.log_start :])]

    def assert_looked_at(self):
        self.stage.agent(self.jvm).await_route(lambda route: any(group["busy_at"] for group in route["holders"]))


def on_jdk(stack, java, repeats):
    """Both JVMs are idle but for the shim, so they are timed together."""
    plain, watched = jvms = [Starving(stack, java, watched) for watched in (False, True)]
    for jvm in jvms:
        jvm.starve()
    for seconds in [ONSET_S] + [WINDOW_S] * repeats:
        time.sleep(seconds)
        for jvm in jvms:
            jvm.end_window()
    pauses = watched.pauses_ms()
    watched.assert_looked_at()

    onset, *later = differences(watched.percents, plain.percents)
    where = f"{HOLDERS} starved holders, {DEPTH} frames, JDK {java}"
    yield Row(f"added CPU, {where}", "% of a core", later, 1, f"{onset:.2f}% in the first {ONSET_S} s")
    beside = f"{len(pauses)} pauses; {max(plain.pauses_ms(), default=0):.2f} ms at most without"
    yield Row(f"longest pause of all threads, {where}", "ms", [max(pauses, default=0)], 1, beside)


def rows(repeats):
    for java in (17, 25):
        with contextlib.ExitStack() as stack:
            yield from on_jdk(stack, java, repeats)
