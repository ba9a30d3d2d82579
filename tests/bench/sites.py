"""The share of leaked leases that have a site, in a service too busy for every lease to have a stack."""

import itertools
from statistics import median

from bench.holders import PROGRAMS
from bench.measure import Row, repeated
from harness.stage import Stage

CASES = list(itertools.product((4_600, 20_000), (20, 150)))
LEAKS = 50
# Long enough for the stack budget's savings to be gone before the first leak.
CALM_MS, LEAKING_MS = 6000, 4000


def percent_with_site(stage, service):
    def leaks(report):
        found = [finding for finding in report["findings"] if finding["kind"] == "leaked"]
        return sum(finding["count"] for finding in found) == LEAKS and found

    service.collect_garbage()
    named = [finding for finding in stage.agent(service).await_report(leaks) if finding["site"]]
    for finding in named:
        stage.assert_site(finding)
    return 100 * sum(finding["count"] for finding in named) / LEAKS


def every_case(stack):
    """The share and the pace that was reached in each. The services mostly sleep, so they run together."""
    options = {"leaks": LEAKS, "calmMs": CALM_MS, "leakingMs": LEAKING_MS}
    stage = Stage(stack, programs=PROGRAMS, jvm_flags=("-XX:+UseG1GC", "-Xms256m"), options=options)
    services = [stage.service("LeaksAtPace", pace=pace, depth=depth) for pace, depth in CASES]
    for service in services:
        service.checkpoint()
    for service in services:
        service.resume()
    paces = [service.checkpoint()["leases"] * 1000 / LEAKING_MS for service in services]
    return [(percent_with_site(stage, service), pace) for service, pace in zip(services, paces, strict=True)]


def rows(repeats):
    runs = repeated(repeats, every_case)
    for index, (pace, depth) in enumerate(CASES):
        percents, paces = zip(*(run[index] for run in runs), strict=True)
        beside = f"of {LEAKS}, with no collection until the last; {median(paces):,.0f} a second reached"
        yield Row(f"leaked leases with a site, {pace:,} leases a second, {depth} frames", "%", percents, beside=beside)
