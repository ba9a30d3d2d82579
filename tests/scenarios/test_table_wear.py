"""A service that has been through many hosts and pools has its incident diagnosed as a fresh one does."""

import pytest

from harness import native
from harness.java import HTTPCLIENT4_ONLY
from harness.product import Service
from harness.tables import table_of

REVIEWS = "http://reviews.invalid:80"


def await_route(agent, name, test):
    def matches(report):
        return [route for route in report["routes"] if route["route"] == name and test(route)]

    report = agent.await_report(lambda report: matches(report) and report)
    assert [report["dropped"][what] for what in ("leases", "routes", "pools", "sites")] == [0, 0, 0, 0]
    return matches(report)[0]


def assert_incident_is_diagnosed(stage, service, name):
    service.checkpoint()
    agent = stage.agent(service)
    route = await_route(agent, name, lambda route: route["waiting"] == 28 and route["status"] == "starved")
    assert (route["leased"], route["limit"]) == (2, 2)
    service.collect_garbage()
    finding = agent.await_finding("leaked", lambda finding: finding["count"] == 2)
    assert finding["route"] == name
    stage.assert_site(finding)
    starved = [sample for sample in agent.samples() if sample.name == "leasewatch_route_starved" and sample.value]
    assert [sample.labels["route"] for sample in starved] == [name]


def wear(stage, **options):
    """The service as its incident begins, and the table's memory after each half of the wear."""
    stage.programs = HTTPCLIENT4_ONLY
    service = stage.service("Worn", **options)
    sizes = []
    for _ in range(2):
        service.checkpoint()
        sizes.append(table_of(service.pid).stat().st_blocks)
        service.resume()
    return service, sizes


@pytest.mark.parametrize("options", [{"hosts": 9000}, {"clients": 300, "keep": True}], ids=["hosts", "clients"])
def test_after_many_hosts_or_closed_clients(stage, options):
    service, _ = wear(stage, **options)
    assert_incident_is_diagnosed(stage, service, REVIEWS)


@pytest.mark.matrix
def test_after_200_000_hosts_and_50_000_pools_with_flat_memory(stage):
    service, (half, whole) = wear(stage, hosts=200_000, clients=50_000)
    assert whole <= half * 1.1
    assert_incident_is_diagnosed(stage, service, REVIEWS)


def test_a_route_of_the_c_api_outlasts_its_record(stage):
    service = stage.stack.enter_context(Service(native.command(stage, "own_pool", "crawls", hosts=20_000)))
    service.checkpoint()
    route = await_route(stage.agent(service), "db://orders:5432", lambda route: route["wait_timeouts"] == 1)
    assert (route["leased"], route["limit"]) == (2, 2)
