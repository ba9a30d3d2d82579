"""One build of the shim on every JDK, collector and client release, with the JVM checking all that it can."""

import re
import subprocess

import pytest

from harness import incidents, java
from harness.incidents import in_matrix

STRICT = ("-Xverify:all", "-Xcheck:jni", "-XX:TieredStopAtLevel=1", "-XX:+DisplayVMOutputToStderr")
BLOCKING = (incidents.leak, incidents.undersized, incidents.healthy)
ASYNC = (incidents.undersized, incidents.healthy_async)

# Every JDK meets every collector that it has, and every family its oldest and newest release. The last column is
# the case that runs without --matrix.
ROWS = [
    ("httpclient", java.httpclient4, "4.3", 8, "Serial", {}, None),
    ("httpclient", java.httpclient4, "4.3.6", 11, "G1", {}, None),
    ("httpclient", java.httpclient4, "4.4.1", 17, "Z", {}, None),
    ("httpclient", java.httpclient4, "4.5.14", 8, "G1", {}, incidents.healthy),
    # On JDK 21 its waiters pin their carriers and stall the holders, so virtual threads are left to 25.
    ("httpclient", java.httpclient4, "4.5.14", 21, "Z", {}, None),
    ("httpclient", java.httpclient4, "4.5.14", 25, "G1", {"virtual": True}, incidents.undersized),
    ("httpclient (4.2 API)", java.httpclient42, "4.2", 8, "G1", {}, None),
    ("httpclient (4.2 API)", java.httpclient42, "4.5.14", 25, "Serial", {}, incidents.leak),
    ("httpclient5", java.httpclient5, "5.0", 8, "Serial", {}, incidents.leak),
    ("httpclient5", java.httpclient5, "5.1.4", 11, "Z", {"policy": "LAX"}, None),
    ("httpclient5", java.httpclient5, "5.2.3", 17, "G1", {}, None),
    ("httpclient5", java.httpclient5, "5.3.1", 11, "Serial", {}, None),
    ("httpclient5", java.httpclient5, "5.4.4", 21, "G1", {"virtual": True}, None),
    ("httpclient5", java.httpclient5, "5.6.4", 21, "Serial", {}, None),
    ("httpclient5", java.httpclient5, "5.7", 17, "Serial", {"policy": "OFFLOCK"}, None),
    ("httpclient5", java.httpclient5, "5.7", 25, "Z", {"virtual": True}, incidents.healthy),
    ("httpclient5-async", java.httpclient5_async, "5.0", 8, "G1", {}, None),
    ("httpclient5-async", java.httpclient5_async, "5.2.3", 17, "Serial", {}, None),
    ("httpclient5-async", java.httpclient5_async, "5.7", 25, "Z", {}, incidents.undersized),
    ("httpasyncclient", java.httpasyncclient4, "4.1", 8, "Serial", {}, None),
    ("httpasyncclient", java.httpasyncclient4, "4.1.5", 25, "G1", {}, incidents.undersized),
    ("hikaricp", java.hikaricp, "2.4.3", 8, "G1", {}, None),
    ("hikaricp", java.hikaricp, "3.4.5", 11, "Z", {}, None),
    ("hikaricp", java.hikaricp, "4.0.3", 8, "Serial", {}, None),
    ("hikaricp", java.hikaricp, "5.1.0", 21, "G1", {"virtual": True}, None),
    ("hikaricp", java.hikaricp, "7.1.0", 25, "Z", {"virtual": True}, incidents.leak),
]


def cases():
    for client, family, version, jdk, collector, options, usual in ROWS:
        for case in ASYNC if "async" in client else BLOCKING:
            name = "-".join([family.__name__, version, f"jdk{jdk}", collector, *options, case.__name__])
            values = (f"{client} {version}", family(version), jdk, collector, options, case)
            yield (pytest.param if case is usual else in_matrix)(*values, id=name)


def complaints(log):
    """Signals that the shell which started the tests has set to be ignored are not the shim's doing."""
    lines = re.findall(r"^.*(?:WARNING|Warning|warning:|FATAL).*$", log, re.M)
    return [line for line in lines if not re.match(r"Warning: SIG(HUP|INT) handler .* found:(0x0+1|SIG_IGN)$", line)]


def launchers_complaints(run):
    """The launcher of JDK 8 fails the JNI check once for each argument, with no shim loaded."""
    command = run.process.args[run.process.args.index("--") + 1 :]
    ends_at_once = ["lifetime=0" if word.startswith("certificate=") else word for word in command]
    return complaints(subprocess.run(ends_at_once, capture_output=True, text=True, input="").stderr)


@pytest.mark.parametrize(("client", "programs", "jdk", "collector", "options", "case"), list(cases()))
def test_case_holds_and_the_jvm_has_no_complaint(stage, client, programs, jdk, collector, options, case):
    stage.programs, stage.java = programs, jdk
    stage.jvm_flags = (*STRICT, "-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC")
    run = case(stage, **options)
    assert {route["client"] for route in run.last["routes"]} == {client}
    assert run.last["unseen"] == []
    assert complaints(run.log()) == (launchers_complaints(run) if jdk == 8 else [])
