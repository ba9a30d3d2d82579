"""`leasewatch prove` and `leasewatch reclaim`: lost slots come back, and nothing else is touched."""

import pytest

from harness import java
from harness.databases import POSTGRESQL_DRIVER, PostgreSQL
from harness.incidents import in_matrix
from harness.java import Programs
from harness.product import Conversation, leasewatch
from harness.stage import SKIP_DRIVER, assert_counts_agree
from harness.tools import eventually

# No collection comes but the one that is asked for.
ROOMY = ("-Xms512m", "-Xmn400m")
HIKARICP = Programs(("reclaim_jdbc",), ("com.zaxxer:HikariCP:7.1.0", POSTGRESQL_DRIVER))


def on(family):
    return Programs(("driver", family.folders[-1], "reclaim_http"), family.coordinates)


def start(stage, main, attached=False, **options):
    stage.jvm_flags += ROOMY
    if attached:
        service = stage.stack.enter_context(Conversation(stage.command(main, **options), SKIP_DRIVER))
    else:
        service = stage.service(main, **options)
    service.checkpoint()
    if attached:
        assert leasewatch("attach", service.pid).returncode == 0
    return service


def said(command, service, status=0):
    """The lines that it addresses to the user."""
    done = leasewatch(command, service.pid, "--no-kernel")
    assert done.returncode == status, done.stderr
    return [line.removeprefix("leasewatch: ") for line in done.stderr.splitlines()]


def reclaim_three_of_four(stage, service):
    agent = stage.agent(service)
    assert said("reclaim", service) == [
        f"pausing process {service.pid} for one full garbage collection",
        "proven lost: 3 leases",
        "reclaimed: 3 leases",
        "left alone: 1 lease, because the service can still reach it",
    ]
    eventually(lambda: [service.stats()[key] for key in ("leased", "waiting")] == [1, 0])
    route = assert_counts_agree(agent, service)
    assert (route["reclaimed"], route["leaked"]) == (3, 3)
    assert agent.metric("leases_reclaimed_total") == 3
    (finding,) = (finding for finding in agent.report()["findings"] if finding["kind"] == "leaked")
    assert (finding["count"], finding["reclaimed"]) == (3, 3)
    assert "reclaimed: 0 leases" in said("reclaim", service)

    stage.upstream.release()
    service.resume()
    own = service.checkpoint()
    assert (own["leased"], own["waiting"], own["wait_timeouts"], own["failures"]) == (0, 0, 0, 0)
    assert agent.report()["dropped"]["hook_faults"] == 0
    return finding


@pytest.mark.parametrize(
    ("family", "options"),
    [
        (java.HTTPCLIENT4, {}),
        (java.HTTPCLIENT5, {"attached": True}),
        in_matrix(java.HTTPCLIENT4, {"attached": True}),
        in_matrix(java.httpclient4("4.3"), {}),
        in_matrix(java.HTTPCLIENT42, {}),
        in_matrix(java.httpclient5("5.0"), {}),
        in_matrix(java.HTTPCLIENT5, {"policy": "LAX"}),
    ],
)
def test_callers_get_the_lost_slots_and_a_live_response_is_read_whole(stage, family, options):
    stage.programs, stage.tls = on(family), True
    finding = reclaim_three_of_four(stage, start(stage, "LostBesideLive", **options))
    if "attached" not in options:
        stage.assert_site(finding)


@pytest.mark.parametrize(("attached", "jdk"), [(False, 25), (True, 17)])
def test_lost_transactions_are_rolled_back_and_a_live_one_commits(stage, attached, jdk):
    database = stage.stack.enter_context(PostgreSQL())
    database.sql("CREATE TABLE orders (who text)")
    stage.programs, stage.java = HIKARICP, jdk
    stage.jvm_flags += ("-Xverify:all", "-Xcheck:jni")
    reclaim_three_of_four(stage, start(stage, "LostInserts", attached, jdbc=database.jdbc_url))
    assert database.sql("SELECT who, count(*) FROM orders GROUP BY who ORDER BY who") == ["live|1", "waiter|8"]
    assert database.sessions("state = 'idle in transaction'") == 0


@pytest.mark.parametrize("rounds", [3, in_matrix(100)])
def test_reclaims_that_race_with_traffic_return_each_slot_once(stage, rounds):
    stage.programs = on(java.HTTPCLIENT4)
    service = start(stage, "LosesUnderLoad", rounds=rounds, lifetime=900_000)
    for _ in range(rounds):
        assert "reclaimed: 2 leases" in said("reclaim", service)
        service.resume()
        own = service.checkpoint()
        assert own["leased"] + own["idle"] <= 4
    assert (own["leased"], own["waiting"], own["wait_timeouts"], own["failures"]) == (0, 0, 0, 0)
    assert assert_counts_agree(stage.agent(service), service)["reclaimed"] == 2 * rounds


def test_stuck_pool_lock_hangs_neither_the_command_nor_the_ticker_and_proves_nothing(stage):
    stage.programs = Programs(("reclaim_lock",), (java.HTTPCLIENT4_JAR,))
    service = start(stage, "StuckLock")
    assert said("prove", service)[1:] == [
        "proven lost: 1 lease",
        "not proven: 1 lease, because the service can still reach it",
    ]
    assert service.stats()["leased"] == 2
    service.resume()
    service.checkpoint()
    assert said("reclaim", service, status=1)[1:] == [
        "proven lost: 1 lease",
        "reclaimed: 0 leases",
        "still lost: 1 lease, because the pool or the connection did not answer within 5 s",
        "left alone: 1 lease, because the pool's own count could not be read, perhaps for a stuck lock",
    ]
    service.resume()
    eventually(lambda: service.checkpoint()["leased"] == 1 or service.send("stats"))
    assert "reclaimed: 1 lease" in said("reclaim", service)
    assert service.stats()["leased"] == 0


def test_pool_that_cannot_be_given_its_slots_back_is_promised_no_reclaim(stage):
    stage.programs = on(java.HTTPCLIENT5)
    service = start(stage, "LostBesideLive", policy="OFFLOCK")
    assert said("reclaim", service, status=1)[1:4] == [
        "proven lost: 3 leases",
        "reclaimed: 0 leases",
        "still lost: 3 leases, because leasewatch knows no safe way to give them back to this kind of pool",
    ]
    assert service.stats()["leased"] == 4
    assert "leasewatch reclaim" not in stage.agent(service).await_finding("leaked")["advice"]


def test_collection_that_is_ignored_reclaims_nothing_and_says_so(stage):
    stage.programs = on(java.HTTPCLIENT4)
    stage.jvm_flags = ("-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:disable", "-Xmx512m")
    lines = said("reclaim", service := start(stage, "LostBesideLive"), status=1)
    assert lines[1].startswith("the JVM ignored the request to collect")
    assert lines[-2:] == ["reclaimed: 0 leases", "left alone: 4 leases, because no collection took place"]
    assert service.stats()["leased"] == 4


def test_jvm_that_is_not_watched_is_left_alone(stage):
    service = stage.stack.enter_context(Conversation(stage.command("ErrorBody")))
    service.checkpoint()
    (line,) = said("reclaim", service, status=1)
    assert line.endswith(f"run `leasewatch attach {service.pid}` first")
