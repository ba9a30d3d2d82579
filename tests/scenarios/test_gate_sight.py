"""The gate never passes without having looked, and does not get in the way of a sanitizer."""

import json
import os
import subprocess

import pytest

from harness.java import HIKARICP, Programs, jdk
from harness.native import NATIVE, SOURCES
from harness.paths import LEASEWATCH, ROOT
from harness.product import causes, leasewatch
from harness.tables import DENY_MEMFD
from harness.tools import check_call

GATE = ("run", "--no-kernel", "--fail-on", "leaked,abandoned")
CROWD = NATIVE / "crowd"
KEPT = Programs(("gate",), HIKARICP.coordinates)
CANNOT_TELL = "leasewatch: failing, because the gate cannot tell. "


def sanitized_crowd(directory, *flags):
    check_call(
        ["gcc", "-fsanitize=address", "-I", ROOT / "include", *flags, SOURCES / "crowd.c", "-o", directory / "crowd"]
    )
    return directory / "crowd"


@pytest.mark.parametrize(("pools", "leases", "lost"), [(1, 200_000, "leases"), (20_000, 1, "pools")])
def test_what_was_not_recorded_fails_the_gate(pools, leases, lost):
    assert leasewatch(*GATE, "--", CROWD, 2, 2).returncode == 0
    done = leasewatch(*GATE, "--", CROWD, pools, leases)
    assert done.returncode == 4, done.stderr
    assert lost in done.stderr.split(CANNOT_TELL)[1]


def test_process_of_which_nothing_is_seen_fails_the_gate_though_another_was_checked():
    both = ["sh", "-c", '"$0" 1 1 && "$@" "$0" 1 1', CROWD]
    done = leasewatch(*GATE, "--", *both, *DENY_MEMFD)
    assert done.returncode == 4
    assert "the shim could not create its table" in done.stderr.split(CANNOT_TELL)[1]
    assert leasewatch(*GATE, "--", *both, "env", "LEASEWATCH_DISABLE=1", *DENY_MEMFD).returncode == 0


def test_pool_that_cannot_be_watched_is_named_and_fails_the_gate_only_on_request(stage):
    deeply_bound = [NATIVE / "load_plugins", "deep", NATIVE / "libopenssl_plugin.so", "--", "transcript"]
    both = ["sh", "-c", '"$0" 1 1 && "$@" >/dev/null', CROWD, *deeply_bound, *stage.arguments()]
    done = leasewatch(*GATE, "--", *both)
    assert (done.returncode, "not checked by the gate: libcurl in load_plugins" in done.stderr) == (0, True), (
        done.stderr
    )
    assert leasewatch(*GATE, "--fail-on", "unseen", "--", *both).returncode == 4


def test_run_that_is_short_of_descriptors_loses_no_process_silently():
    many = ["sh", "-c", 'for i in $(seq 60); do "$0" 1 1 & done; wait', CROWD]
    command = ["prlimit", "--nofile=30:30", LEASEWATCH, *GATE, "--report", "/dev/stdout", "--", *many]
    done = subprocess.run(command, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert len(report["routes"]) + len(report["unseen"]) == 60
    assert done.returncode == (4 if report["unseen"] else 0)


def gate_on_connections(fate, *jvm_flags, java=None):
    """The exit status, the report and the output."""
    program = ["-cp", KEPT.class_path(), "com.shop.KeptConnections", fate]
    done = leasewatch(*GATE, "--report", "/dev/stdout", "--", jdk(java) / "bin" / "java", *jvm_flags, *program)
    return done.returncode, json.loads(done.stdout[done.stdout.index("{\n") :]), done.stderr


def test_connections_kept_in_a_static_list_fail_the_gate():
    status, report, output = gate_on_connections("keep")
    assert status == 3, output
    (finding,) = causes(report)
    assert (finding["kind"], finding["count"]) == ("abandoned", 3)
    assert finding["site"]["line"] == KEPT.line_of("KeptConnections")
    assert gate_on_connections("close")[0] == 0


def test_leak_does_not_pass_because_the_collection_was_ignored():
    deaf = ["-XX:+UseShenandoahGC", "-XX:+DisableExplicitGC"]
    status, report, output = gate_on_connections("drop", *deaf, java=25)
    assert (status, report["dropped"]["collections"]) == (3 if causes(report) else 4, 1), output
    assert "run without -XX:+DisableExplicitGC" in output.split(CANNOT_TELL)[-1]

    status, report, _ = gate_on_connections("drop", deaf[0], java=25)
    assert (status, [(finding["kind"], finding["count"]) for finding in causes(report)]) == (3, [("leaked", 3)])
    assert gate_on_connections("close", *deaf, java=25)[0] == 0


def test_leak_does_not_pass_because_the_jvm_was_halted():
    status, report, output = gate_on_connections("halt")
    assert status in (3, 4), output
    assert sum(one["count"] for one in causes(report)) + sum(route["unjudged"] for route in report["routes"]) == 3


@pytest.mark.parametrize(
    ("flags", "launcher", "fault_status"),
    [([], [], 1), (["-DOWN_SANITIZER_OPTIONS"], [], 42), ([], ["env", "ASAN_OPTIONS=exitcode=43"], 43)],
    ids=["plain", "own-defaults", "variable-replaced"],
)
def test_program_with_address_sanitizer_runs_as_it_does_alone(tmp_path, flags, launcher, fault_status):
    # The runtimes of GCC 12 fail at random where the kernel randomises addresses widely.
    command = ["setarch", "-R", *launcher, sanitized_crowd(tmp_path, *flags), "1", "1"]
    done = leasewatch(*GATE, "--", *command)
    assert done.returncode == 0, done.stderr
    assert subprocess.run([*command, "fault"], capture_output=True).returncode == fault_status
    done = leasewatch(*GATE, "--", *command, "fault")
    assert (done.returncode, "heap-buffer-overflow" in done.stderr) == (fault_status, True)


def test_inherited_sanitizer_options_still_apply(tmp_path):
    command = ["setarch", "-R", sanitized_crowd(tmp_path), 1, 1, "fault"]
    assert leasewatch(*GATE, "--", *command, env=os.environ | {"ASAN_OPTIONS": "exitcode=44"}).returncode == 44
