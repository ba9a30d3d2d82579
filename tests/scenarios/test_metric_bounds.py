"""However many routes and pools a service makes, and however often it restarts, its metrics stay few and steady."""

import itertools

import pytest

from harness.java import HTTPCLIENT4_ONLY
from harness.tools import eventually

CALLS = 10_000


@pytest.fixture(autouse=True)
def canned_sockets(stage):
    stage.programs = HTTPCLIENT4_ONLY


def values_of(agent, name):
    """By the text of their labels. Parsing a large scrape in full would take longer than making it."""
    lines = (line for line in agent.get("/metrics").splitlines() if line.startswith(f"leasewatch_{name}{{"))
    return {labels: float(value) for labels, value in (line[line.index("{") :].rsplit(" ", 1) for line in lines)}


def await_leases(agent, total):
    def counted():
        leases = values_of(agent, "leases_total")
        return sum(leases.values()) == total and leases

    return eventually(counted, describe=lambda: sum(values_of(agent, "leases_total").values()))


@pytest.mark.parametrize("pool_per_call", [False, True])
def test_ten_thousand_routes_fold_and_leave_room_for_other_services(stage, pool_per_call):
    crawler = stage.service("Crawler", calls=CALLS, hosts=CALLS, poolPerCall=pool_per_call)
    small = stage.held_back("Crawler", {"LEASEWATCH_SERVICE": "small"}, calls=3, hosts=3)
    crawler.checkpoint()
    agent = stage.agent(crawler, small)
    first = await_leases(agent, CALLS)
    scrape = agent.get("/metrics")
    assert scrape.count("\n") < 5000 and len(scrape) < 500_000
    assert [count for labels, count in first.items() if 'route="other"' not in labels] == [1] * 25
    dropped = values_of(agent, "dropped_total")
    assert dropped['{what="series"}'] > 0
    assert max(values_of(agent, "pool_limit").values()) == (0 if pool_per_call else 20)

    crawler.resume()
    crawler.checkpoint()
    small.resume()
    second = await_leases(agent, 2 * CALLS + 3)
    assert second.keys() >= first.keys()
    assert sorted(second.keys() - first.keys()) == [
        f'{{pool="Crawler.open",route="http://host-{host}.invalid:80",service="small"}}' for host in range(3)
    ]


def test_ten_thousand_short_lived_pools_are_one_series(stage):
    service = stage.service("Crawler", calls=CALLS, poolPerCall=True)
    agent = stage.agent(service)
    service.checkpoint()
    assert len(await_leases(agent, CALLS)) == 1
    assert len(agent.samples()) < 120


def counters(agent):
    return {
        (sample.name, *sorted(sample.labels.items())): sample.value
        for sample in agent.samples()
        if sample.name.endswith(("_total", "_bucket", "_count", "_sum"))
    }


def test_restarted_service_continues_its_series(stage):
    lives = [stage.held_back("Crawler", calls=calls, hosts=2) for calls in (500, 10)]
    agent = stage.agent(*lives)
    scrapes = []
    for life, before, calls in zip(lives, (0, 1000), (500, 10), strict=True):
        life.resume()
        life.checkpoint()
        await_leases(agent, before + calls)
        scrapes.append(counters(agent))
        # The second round is made as the process ends, with no scrape in between.
        assert life.wait() == 0
        eventually(lambda: agent.metric("processes") == 0)
        assert (agent.metric("leases_total"), agent.metric("connections_idle")) == (before + 2 * calls, 0)
        scrapes.append(counters(agent))
    for earlier, later in itertools.pairwise(scrapes):
        assert earlier.keys() == later.keys()
        assert all(later[key] >= value for key, value in earlier.items())
