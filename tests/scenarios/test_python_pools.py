"""Each Python pool, through the incidents that they all share."""

import pytest

from harness.python import CLIENTS, SQL_CLIENTS, PythonStage, assert_at, peer_for
from harness.stage import QUIET_S, assert_counts_agree

# These pools refer to their leased connections, so no collection can prove anything.
NEVER_COLLECTED = ("Aiohttp", "Asyncpg", "RedisAsync")
ASYNCHRONOUS = ("HttpxAsync", "Aiohttp", "SqlalchemyAsync", "PsycopgAsync", "Asyncpg", "RedisAsync")


@pytest.fixture
def python(cleanup):
    return PythonStage(cleanup)


def mostly_matrix(clients, *always):
    return [pytest.param(client, marks=() if client in always else pytest.mark.matrix) for client in clients]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_healthy_pool_is_counted_exactly_and_stays_quiet(python, client):
    run = python.incident("healthy", client, limit=3)
    assert run.checkpoint() == {"leased": 0, "errors": []}
    route = run.await_route(lambda route: route["idle"] > 0 and route["leased"] == 0)
    assert (route["leases"], route["service"]) == (33, "incidents")
    assert 3 in (route["limit"], route["pool_limit"])
    assert route["route"].partition("://")[2].startswith("127.0.0.1:")
    assert route["route"].rpartition(":")[2].isdigit()
    run.watch.look_for(QUIET_S)
    run.finish()


@pytest.mark.parametrize("client", [one for one in (*CLIENTS, "Requests") if one != "Redis"])
def test_a_dropped_lease_names_its_line(python, client):
    kind = "abandoned" if client in NEVER_COLLECTED else "leaked"
    run = python.incident("leak", client)
    own = run.checkpoint()
    finding = run.await_finding(kind, lambda finding: finding["count"] == 2)
    assert_at(finding["site"], "incidents.py", "site: leak")
    if client.startswith(("Sqlalchemy", "Requests")):
        assert not own["leased"]
        assert "collector" in finding["summary"]
    if client.startswith("Httpx"):
        assert ("aclose()" in finding["advice"]) == (client == "HttpxAsync")
    run.await_route(lambda route: route["leased"] == (own["leased"] or 0))
    run.finish([kind], passing=["abandoned"])


@pytest.mark.parametrize("client", [*CLIENTS, "AiohttpInTotal", "RedisRefusing"])
def test_a_lease_whose_holder_has_ended_is_abandoned(python, client):
    run = python.incident("keep", client, timeout=1)
    assert len(run.checkpoint()["errors"]) == 1
    assert_at(run.await_finding("abandoned")["site"], "incidents.py", "site: keep")
    route = assert_counts_agree(run, run, ["leased"])
    assert (route["leased"], route["waiting"], route["wait_timeouts"]) == (2, 0, 1)


@pytest.mark.parametrize("client", ASYNCHRONOUS)
def test_counts_hold_under_cancellation(python, client):
    run = python.incident("cancelled", client)
    run.checkpoint()
    # httpcore can strand a connection, which then counts as leased though nobody holds it.
    route = assert_counts_agree(run, run, ["leased"])
    assert (route["holders"], route["leases"] > 0) == ([], True)
    assert (route["waiting"], route["wait_timeouts"]) == (0, 0)
    assert run.report()["dropped"].get("hook_faults", 0) == 0


@pytest.mark.parametrize("client", mostly_matrix((*SQL_CLIENTS, "Redis", "RedisAsync"), "Psycopg", "Asyncpg"))
def test_holders_that_sleep_are_found_at_that_line(python, client):
    run = python.incident("elsewhere", client)
    finding = run.await_finding("held_elsewhere")
    assert_at(finding["site"], "incidents.py", "site: elsewhere")
    assert_at(finding["busy_at"], "incidents.py", "busy: elsewhere")
    assert finding["doing"] == "sleep"


def test_a_connection_that_a_cancellation_strands_is_lost_by_httpcore(python):
    run = python.incident("stranded", "HttpxAsync")
    assert run.checkpoint()["leased"] == 1
    finding = run.await_finding("lost_by_library")
    assert (finding["count"], "asyncio.shield()" in finding["advice"]) == (1, True)


def test_greenlets_are_holders(python):
    run = python.incident("elsewhere", "Redis", env={"WITH_GEVENT": "1"})
    finding = run.await_finding("held_elsewhere")
    assert_at(finding["site"], "incidents.py", "site: elsewhere")
    assert_at(finding["busy_at"], "incidents.py", "busy: elsewhere")
    assert finding["doing"] == "sleep"


@pytest.mark.parametrize("client", mostly_matrix(ASYNCHRONOUS, "SqlalchemyAsync"))
def test_a_blocked_event_loop_is_named(python, client):
    run = python.incident("blocked_loop", client)
    finding = run.await_finding("held_elsewhere")
    assert_at(finding["busy_at"], "incidents.py", "busy: blocked_loop")
    assert "event loop" in finding["summary"] + finding["advice"]


@pytest.mark.parametrize("client", mostly_matrix(CLIENTS, "Urllib3", "Asyncpg"))
def test_a_second_lease_inside_the_first_is_nesting(python, client):
    run = python.incident("nested", client, timeout=300)
    assert_at(run.await_finding("nested_lease")["site"], "incidents.py", "site: nested")


@pytest.mark.parametrize("client", mostly_matrix(CLIENTS, "Aiohttp", "Sqlalchemy"))
def test_a_small_pool_is_too_small(python, client):
    run = python.incident("crowd", client)
    assert_at(run.await_finding("pool_too_small")["site"], "incidents.py", "site: crowd")


@pytest.mark.parametrize("client", mostly_matrix((*SQL_CLIENTS, "Redis", "RedisAsync"), "PsycopgAsync", "Redis"))
def test_a_peer_that_is_down_cannot_be_connected_to(python, cleanup, client):
    peer = cleanup.enter_context(peer_for(client))
    peer.stop()
    finding = python.incident("crowd", client, peer, timeout=1).await_finding("cannot_connect")
    assert "Error" in finding["summary"]


def test_a_full_pool_that_does_not_block_churns_until_it_is_as_large_as_advised(python):
    run = python.incident("waves", "Requests", limit=2)
    run.checkpoint()
    finding = run.await_finding("connection_churn")
    assert_at(finding["site"], "incidents.py", "site: waves")
    assert "pool_maxsize" in finding["advice"]
    mended = python.incident("waves", "Requests", limit=finding["evidence"]["suggested_limit"])
    mended.checkpoint()
    mended.finish()


def test_a_return_that_is_never_awaited_returns_nothing(python):
    run = python.incident("unawaited", "PsycopgAsync")
    assert run.checkpoint()["leased"] == 2
    assert_at(run.await_finding("abandoned")["site"], "incidents.py", "site: unawaited")


@pytest.mark.matrix
def test_overflow_connections_churn_until_the_pool_is_as_large_as_advised(python, cleanup):
    database = cleanup.enter_context(peer_for("Sqlalchemy"))
    run = python.incident("waves", "SqlalchemyWithOverflow", database, limit=2)
    run.checkpoint()
    finding = run.await_finding("connection_churn")
    assert "raise pool_size" in finding["advice"]
    mended = python.incident("waves", "SqlalchemyWithOverflow", database, limit=finding["evidence"]["suggested_limit"])
    mended.checkpoint()
    mended.finish()


def test_a_task_of_library_code_alone_has_the_line_that_awaits_it(python):
    run = python.incident("subtask", "HttpxAsync")
    assert_at(run.await_finding("abandoned")["site"], "incidents.py", "site: subtask")
