"""A lease and its return in a JVM, with JMH, beside HikariCP's leak detector."""

import json
import os
import tempfile
from statistics import median

from bench.measure import Row, differences, interleaved
from harness.databases import H2_DRIVER
from harness.java import HTTPCLIENT4_JAR, Programs, jdk
from harness.paths import SHIM
from harness.tools import check_call

JMH = "org.openjdk.jmh:jmh-generator-annprocess:1.37"
PROGRAMS = Programs(
    ("bench_leasing", "bench_leases"),
    (
        HTTPCLIENT4_JAR,
        "org.apache.httpcomponents.client5:httpclient5:5.4.4",
        "com.zaxxer:HikariCP:4.0.3",
        H2_DRIVER,
        "io.micrometer:micrometer-core:1.12.13",
        JMH,
    ),
    processors=True,
)


def jmh(shim=False, java=17, threads=1, programs=PROGRAMS, **parameters):
    """A measure of nanoseconds and bytes for each lease, over all threads."""

    def measure():
        with tempfile.NamedTemporaryFile() as result:
            jvm = [
                jdk(java) / "bin" / "java",
                "-XX:+UseG1GC",
                "-Xmx1g",
                "-Djmh.ignoreLock=true",
                "-cp",
                programs.class_path(),
            ]
            timing = [
                "-f",
                0,
                "-wi",
                4,
                "-w",
                "300ms",
                "-i",
                3,
                "-r",
                "200ms",
                "-t",
                threads,
                "-prof",
                "gc",
                "-foe",
                "true",
            ]
            values = [f"-p{name}={value}" for name, value in {"slots": threads, **parameters}.items()]
            env = os.environ | ({"LD_PRELOAD": str(SHIM)} if shim else {})
            check_call([*jvm, "org.openjdk.jmh.Main", *timing, *values, "-rf", "json", "-rff", result.name], env=env)
            (run,) = json.load(result)
        return 1e9 / median(run["primaryMetric"]["rawData"][0]), run["secondaryMetrics"]["gc.alloc.rate.norm"]["score"]

    return measure


def added(what, repeats, change, goal=None, **case):
    results = interleaved(repeats, plain=jmh(**case), changed=jmh(**case, **change))
    (plain_ns, plain_bytes), (ns, allocated) = (zip(*results[name], strict=True) for name in ("plain", "changed"))
    beside = f"{median(plain_ns):.0f} ns without"
    if case.get("java") != 8:  # where JMH cannot count allocation in its own JVM
        beside += f"; {median(differences(allocated, plain_bytes)):+.0f} bytes"
    return Row(what, "ns", differences(ns, plain_ns), goal, beside)


def rows(repeats):
    shim = {"shim": True}
    for java, depth, share in [(17, 20, 10), (17, 100, 8), (8, 20, 10), (25, 20, 10)]:
        where = f"JDK {java}, {depth} frames"
        detector = added(
            f"HikariCP's detector, {where}", repeats, {"peer": "detector"}, client="hikaricp", java=java, depth=depth
        )
        yield detector
        goal = detector.median / share
        for client in ("hikaricp", "httpclient4", "httpclient5") if java == 17 else ("httpclient4",):
            yield added(f"leasewatch on {client}, {where}", repeats, shim, goal, client=client, java=java, depth=depth)
        if (java, depth) == (17, 20):
            yield added("Micrometer's pool binder, which names no line", repeats, {"peer": "micrometer"})
            # The pool's own cost is then far larger, and differs from one JVM to the next.
            yield added("leasewatch on httpclient4, 1,000 routes", repeats * 4, shim, goal, routes=1000)
            # With many more threads than cores, JMH's sum of each thread's rate means nothing. The GETs cover that.
            yield added("leasewatch on httpclient4, 8 threads", repeats, shim, goal, threads=8)
