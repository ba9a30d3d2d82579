"""The gate never passes without having looked, and does not get in the way of a sanitizer."""

import os
import subprocess

import pytest

from harness.paths import PROGRAMS, ROOT
from harness.product import leasewatch
from harness.tables import DENY_MEMFD
from harness.tools import check_call

GATE = ("run", "--no-kernel", "--fail-on", "leaked,abandoned")
CANNOT_TELL = "leasewatch: failing, because the gate cannot tell. "


def build_crowd(directory, *flags):
    check_call(["gcc", "-I", ROOT / "include", *flags, PROGRAMS / "gate/crowd.c", "-o", directory / "crowd"])
    return directory / "crowd"


@pytest.mark.parametrize(("pools", "leases", "lost"), [(1, 200_000, "leases"), (20_000, 1, "pools")])
def test_what_was_not_recorded_fails_the_gate(tmp_path, pools, leases, lost):
    crowd = build_crowd(tmp_path)
    assert leasewatch(*GATE, "--", crowd, 2, 2).returncode == 0
    done = leasewatch(*GATE, "--", crowd, pools, leases)
    assert done.returncode == 4, done.stderr
    assert lost in done.stderr.split(CANNOT_TELL)[1]


def test_process_of_which_nothing_is_seen_fails_the_gate_though_another_was_checked(tmp_path):
    crowd = build_crowd(tmp_path)
    both = ["sh", "-c", '"$0" 1 1 && "$@" "$0" 1 1', crowd]
    done = leasewatch(*GATE, "--", *both, *DENY_MEMFD)
    assert done.returncode == 4
    assert "the shim could not create its table" in done.stderr.split(CANNOT_TELL)[1]
    assert leasewatch(*GATE, "--", *both, "env", "LEASEWATCH_DISABLE=1", *DENY_MEMFD).returncode == 0


@pytest.mark.parametrize(
    ("flags", "launcher", "fault_status"),
    [([], [], 1), (["-DOWN_SANITIZER_OPTIONS"], [], 42), ([], ["env", "ASAN_OPTIONS=exitcode=43"], 43)],
    ids=["plain", "own-defaults", "variable-replaced"],
)
def test_program_with_address_sanitizer_runs_as_it_does_alone(tmp_path, flags, launcher, fault_status):
    # The runtimes of GCC 12 fail at random where the kernel randomises addresses widely.
    command = ["setarch", "-R", *launcher, build_crowd(tmp_path, "-fsanitize=address", *flags), "1", "1"]
    done = leasewatch(*GATE, "--", *command)
    assert done.returncode == 0, done.stderr
    assert subprocess.run([*command, "fault"], capture_output=True).returncode == fault_status
    done = leasewatch(*GATE, "--", *command, "fault")
    assert (done.returncode, "heap-buffer-overflow" in done.stderr) == (fault_status, True)


def test_inherited_sanitizer_options_still_apply(tmp_path):
    command = ["setarch", "-R", build_crowd(tmp_path, "-fsanitize=address"), 1, 1, "fault"]
    assert leasewatch(*GATE, "--", *command, env=os.environ | {"ASAN_OPTIONS": "exitcode=44"}).returncode == 44
