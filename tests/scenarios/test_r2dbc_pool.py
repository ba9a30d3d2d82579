"""r2dbc-pool on PostgreSQL, and reactor-pool by itself."""

from types import SimpleNamespace

import pytest

from harness import pool_incidents as shared
from harness.http_pools import NEED_A_THREAD, all_but, each_of, r2dbc_url
from harness.java import Programs
from harness.pools import Pool, incident_tests, postgresql
from harness.stage import assert_counts_agree

NEWEST = ("io.r2dbc:r2dbc-pool:1.0.2.RELEASE", "org.postgresql:r2dbc-postgresql:1.1.3.RELEASE")
OLDEST = ("io.r2dbc:r2dbc-pool:0.9.2.RELEASE", "org.postgresql:r2dbc-postgresql:0.9.3.RELEASE")


def programs(family, coordinates):
    return Programs(("pool_driver", "pool_incidents", "pools/reactor", f"pools/{family}"), coordinates)


def database(stage):
    server = postgresql(stage)
    stage.options["r2dbc"] = r2dbc_url(server)
    # The driver's errors have no JDBC codes, which the shared incidents expect of a PostgreSQL.
    return SimpleNamespace(port=server.port, sql=server.sql, stop=server.stop, start=server.start)


def r2dbc(version, coordinates, java=None):
    without = (*NEED_A_THREAD, shared.reclaim, shared.attach_after_leak)
    route = "postgresql://127.0.0.1:{port}"
    return Pool(
        f"r2dbc-pool {version}",
        programs("r2dbc", coordinates),
        database,
        "maxSize",
        route,
        unlimited_wait_setting="maxAcquireTime",
        own_leases=None,
        java=java,
        without=without,
    )


test_r2dbc = incident_tests(
    r2dbc("1.0.2", NEWEST), r2dbc("0.9.2", OLDEST, 8), usual=(shared.leak, shared.counts_with_cancellations)
)
BOTH = [r2dbc("1.0.2", NEWEST), r2dbc("0.9.2", OLDEST, 8)]
test_unlimited_wait = each_of(shared.unlimited_wait, others=BOTH)


def timed_out_after_the_grant(stage, pool, server):
    run = stage.run("ErrorBody", stallAfter=20)
    assert run.checkpoint()["wait_timeouts"] == 6
    assert assert_counts_agree(run, run)["leased"] == 0


test_timeout_while_a_connection_is_prepared_is_counted = each_of(timed_out_after_the_grant, others=BOTH)


def lost_by_the_callers_that_opened_them(stage, pool, server):
    run = stage.run("ErrorBody", cold=True, wait=5000)
    run.checkpoint()
    run.collect_garbage()
    stage.assert_site(run.await_finding("leaked", lambda finding: finding["count"] == 1))
    stage.assert_site(run.await_finding("abandoned", lambda finding: finding["count"] == 2))
    run.finish(["leaked", "abandoned"])


test_reachable_handle_is_abandoned = each_of(lost_by_the_callers_that_opened_them, others=[r2dbc("1.0.2", NEWEST)])


def plain(version):
    counts = (shared.counts_with_cancellations, shared.counts_with_timeouts, shared.leak_mended)
    return Pool(
        f"reactor-pool {version}",
        programs("reactor_pool", (f"io.projectreactor.addons:reactor-pool:{version}",)),
        lambda stage: SimpleNamespace(port=1),
        "sizeBetween",
        own_leases=None,
        without=all_but(*counts),
    )


test_reactor_pool = incident_tests(plain("1.3.0"), plain("0.2.12"), usual=(shared.counts_with_timeouts,))


@pytest.mark.matrix
def test_site_is_the_line_that_built_the_query(stage):
    stage.programs = Programs(("r2dbc_sites",), (*NEWEST, "org.springframework.data:spring-data-r2dbc:3.5.0"), 17)
    database(stage).sql("CREATE TABLE stock (id bigserial, count int)")
    run = stage.run("Queries", threshold_s=300)
    run.checkpoint()
    route = run.await_route(lambda route: sum(group["count"] for group in route["holders"] if group["site"]) == 4)
    lines = [stage.programs.line_of("Queries", way) for way in ("client", "repository", "statement", "transaction")]
    assert sorted((group["site"]["file"], group["site"]["line"]) for group in route["holders"]) == [
        ("Queries.java", line) for line in lines
    ]
