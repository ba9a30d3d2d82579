"""The commands that act on a JVM, and `run` with the outputs of its gate, on small and large inputs."""

import contextlib
import dataclasses
import functools
import tempfile
from pathlib import Path
from statistics import median

from bench.measure import Row, elapsed_ms, interleaved, repeated
from harness.java import HTTPCLIENT4_ONLY
from harness.paths import LEASEWATCH
from harness.product import Conversation, leasewatch
from harness.stage import SKIP_DRIVER, Stage

LEAKY = dataclasses.replace(HTTPCLIENT4_ONLY, folders=(*HTTPCLIENT4_ONLY.folders, "bench_leaks"))
LARGE_HEAP = ("-XX:+UseG1GC", "-Xmx4g")
FILES_PER_MODULE = 250


def timed(*words, saying=""):
    def command():
        done = leasewatch(*words)
        assert done.returncode == 0 and saying in done.stderr, done.stderr

    return elapsed_ms(command)


def attach(stack, millions):
    stage = Stage(stack, jvm_flags=LARGE_HEAP)
    service = stack.enter_context(Conversation(stage.command("ErrorBody", ballast=millions * 1_000_000), SKIP_DRIVER))
    service.checkpoint()
    return timed("attach", service.pid)


def leaky_stage(stack, millions, lost):
    return Stage(stack, programs=LEAKY, jvm_flags=LARGE_HEAP, options={"ballast": millions * 1_000_000, "hosts": lost})


def look_once(stack, millions, lost):
    service = stack.enter_context(Conversation(leaky_stage(stack, millions, lost).command("LeaksToHosts")))
    service.checkpoint()
    return timed("attach", "--once", service.pid)


def prove_and_reclaim(stack, millions, lost):
    service = leaky_stage(stack, millions, lost).service("LeaksToHosts")
    service.checkpoint()
    return (
        timed("prove", service.pid, saying=f"proven lost: {lost} leases"),
        timed("reclaim", service.pid, saying=f"reclaimed: {lost} leases"),
    )


def fill_repository(top, modules):
    """Every module has a file with the name of the program's, and only the first has it in the program's package."""
    for module in range(modules):
        package = f"com.other{module}" if module else "com.shop"
        folder = top / f"module{module}/src/main/java" / package.replace(".", "/")
        folder.mkdir(parents=True)
        for name in ("LeaksToHosts", *(f"Class{index}" for index in range(1, FILES_PER_MODULE))):
            (folder / f"{name}.java").write_text(f"package {package};\n")


def gate_rows(stack, repeats, findings, modules):
    top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    fill_repository(top, modules)
    command = Stage(stack, programs=LEAKY).command("LeaksToHosts", hosts=findings)

    def ending_ms(flags, status):
        """From the program's last line to the end of `run`."""
        with Conversation([LEASEWATCH, "run", "--fail-on", "leaked", *flags, "--", *command], cwd=top) as run:
            run.checkpoint()
            run.collect_garbage()
            elapsed = elapsed_ms(run.wait)
            assert run.wait() == status, run.log()
            return elapsed

    ending_ms(["--report", "baseline.json"], 3)
    cases = {
        "": ([], 3),
        "--baseline": (["--baseline", "baseline.json"], 0),
        "--junit": (["--junit", "junit.xml"], 3),
        "--sarif": (["--sarif", "leaks.sarif"], 3),
    }
    results = interleaved(repeats, **{flag: functools.partial(ending_ms, *case) for flag, case in cases.items()})
    assert "module0/src/main/java/com/shop/LeaksToHosts.java" in (top / "leaks.sarif").read_text()
    beside = f"{median(results.pop('')):.0f} ms without that option"
    size = f"{findings:,} findings, {modules * FILES_PER_MODULE:,} source files"
    for flag, values in results.items():
        yield Row(f"the end of run {flag}, {size}", "ms", values, beside=beside)


def rows(repeats):
    for flags in ([], ["--no-kernel"]):
        values = [timed("run", *flags, "--", "true") for _ in range(repeats)]
        yield Row(" ".join(["run's own start and end", *flags]), "ms", values)
    for findings, modules in [(3, 1), (1000, 200)]:
        with contextlib.ExitStack() as stack:
            yield from gate_rows(stack, repeats, findings, modules)
    for millions, lost in [(4, 3), (40, 1000)]:
        settling = "of which 1,000 ms is waiting for the pool to settle"
        yield Row(f"attach, {millions} million objects", "ms", repeated(repeats, attach, millions), beside=settling)
        size = f"{millions} million objects, {lost:,} lost leases"
        yield Row(f"attach --once, {size}", "ms", repeated(repeats, look_once, millions, lost))
        proving, reclaiming = zip(*repeated(repeats, prove_and_reclaim, millions, lost), strict=True)
        yield Row(f"prove, {size}", "ms", proving)
        yield Row(f"reclaim, {size}", "ms", reclaiming)
