"""The shim takes address space as it needs it, and does without when there is none."""

import re
import resource
from pathlib import Path

import pytest

from harness import native
from harness.product import Service

MIB = 1 << 20


def bytes_of(service, name):
    return int(re.search(rf"{name}:\s+(\d+) kB", Path(f"/proc/{service.pid}/status").read_text())[1]) * 1024


def with_ten_routes(stage, **options):
    """The service, an agent that has seen the shim's thread at work, and the sizes from before the shim started."""
    service = stage.stack.enter_context(Service(native.command(stage, "own_pool", "grows", **options)))
    service.checkpoint()
    before = {name: bytes_of(service, name) for name in ("VmSize", "VmRSS")}
    service.resume()
    service.checkpoint()
    agent = stage.agent(service)
    agent.await_report(lambda report: len(report["routes"]) == 10 and any(route["idle"] for route in report["routes"]))
    return service, agent, before


def leased(report):
    return sum(route["leased"] for route in report["routes"])


# Locking memory needs the privileges that come with that mark.
@pytest.mark.parametrize("lock", [0, pytest.param(1, marks=pytest.mark.kernel)])
def test_ten_routes_take_at_most_24_mib_and_the_table_grows(stage, lock):
    service, agent, before = with_ten_routes(stage, lock=lock)
    for name, size in before.items():
        assert bytes_of(service, name) - size <= 24 * MIB, name
    service.resume()
    service.checkpoint()
    report = agent.await_report(lambda report: leased(report) == 3000 and report)
    assert report["dropped"]["leases"] == 0


def test_with_no_room_to_grow_the_service_goes_on_and_the_loss_is_counted(stage):
    service, agent, _ = with_ten_routes(stage)
    limit = bytes_of(service, "VmSize") + MIB
    resource.prlimit(service.pid, resource.RLIMIT_AS, (limit, limit))
    service.resume()
    service.checkpoint()
    report = agent.await_report(lambda report: leased(report) + report["dropped"]["leases"] == 3000 and report)
    assert leased(report) > 0 and report["dropped"]["leases"] > 0
    assert not report["verdict"]["all_clear"]
