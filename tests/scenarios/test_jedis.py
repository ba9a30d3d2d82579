import pytest

from harness.incidents import in_matrix
from harness.java import pool_programs
from harness.pools import Pool, incident_tests, redis, set_up


def pool(version, java=None):
    programs = pool_programs("pools/jedis", f"redis.clients:jedis:{version}")
    traits = {"proves_leak": False, "unlimited_wait_setting": "maxWait", "java": java}
    return Pool(f"jedis {version}", programs, redis, "maxTotal", "redis://127.0.0.1:{port}", **traits)


test_incident = incident_tests(pool("8.0.2"), oldest=pool("2.9.0", java=8))


@pytest.mark.parametrize(("version", "client"), [("8.0.2", "RedisClient"), in_matrix("6.0.0", "JedisPooled")])
def test_client_that_borrows_for_each_command_shows_its_open_pipeline(stage, version, client):
    server = set_up(stage, pool(version))
    run = stage.run("Commands", client=client)
    run.checkpoint()
    route = run.await_route(lambda route: route["leases"] > 10 and route["holders"] and route["holders"][0]["site"])
    assert (route["client"], route["route"], route["limit"]) == (f"jedis {version}", server.url, 8)
    assert route["leased"] == 1
    stage.assert_site(route["holders"][0])


def test_connections_beyond_max_idle_are_churn(stage):
    set_up(stage, pool("8.0.2"))
    run = stage.run("Slowdown", idle=0, slow=0, callers=2)
    run.checkpoint()
    assert run.await_route(lambda route: route["leases"] == 41)["releases"]["overflow"] == 41
    run.resume()
    finding = run.await_finding("connection_churn")
    assert finding["evidence"]["reason"] == "overflow"
    assert "maxIdle" in finding["advice"]
