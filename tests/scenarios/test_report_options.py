"""An option that would have no effect is refused, so that nobody takes one source's answer for another's."""

import os

import pytest

from harness.product import leasewatch


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "--list", "--agent", "127.0.0.1:1"],
        ["report", "--show", "latest", "--pid", os.getpid()],
        ["report", "--show", "latest", "--abandoned-after", "5s"],
        ["report", "--agent", "127.0.0.1:1", "--pid", os.getpid()],
        ["top", "--agent", "127.0.0.1:1", "--cgroup", "/nonexistent"],
    ],
    ids=["list-agent", "show-pid", "show-threshold", "agent-pid", "agent-cgroup"],
)
def test_options_that_name_two_sources_are_refused(arguments):
    done = leasewatch(*arguments)
    assert (done.returncode, done.stderr.count("\n"), "excludes" in done.stderr) == (2, 1, True), done.stderr


def test_negative_cap_on_routes_is_not_taken_for_a_huge_one():
    done = leasewatch("agent", "--pid", os.getpid(), "--web.listen-address", "127.0.0.1:0", "--max-routes", -1)
    assert (done.returncode, "--max-routes" in done.stderr) == (2, True), done.stderr
