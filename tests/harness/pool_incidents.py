"""The incidents that every pool shares, and their mended twins. Each takes the stage, the Pool and its server."""

import json

from harness.databases import PASSWORD, PostgreSQL
from harness.product import Conversation, leasewatch
from harness.stage import QUIET_S, SKIP_DRIVER, assert_counts_agree
from harness.tools import eventually


def leak(stage, pool, server):
    run = stage.run("ErrorBody")
    assert run.checkpoint()["wait_timeouts"] == 3
    run.collect_garbage()
    finding = run.await_finding("leaked" if pool.proves_leak else "abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert ("leasewatch reclaim" in finding["advice"]) == pool.has(reclaim), finding["advice"]
    route = assert_counts_agree(run, run)
    assert (route["status"], route["limit"], route["client"]) == ("starved", 3, pool.client), route
    assert route["route"] == pool.route.format(port=getattr(server, "port", None) or server.server_port)
    assert route["leases"] == 23 + (pool.own_leases or 0), route
    report = run.finish([finding["kind"]], passing=["abandoned"])
    assert (len(report["routes"]), report["unseen"]) == (1, [])
    assert PASSWORD not in json.dumps(report)


def leak_mended(stage, pool, server):
    stage.assert_quiet(stage.run("ErrorBody", fixed=True))


def expired(stage, pool, server):
    """The pool takes lost leases back by their age. Their line is still named."""
    run = stage.run("ErrorBody", expire=True, wait=60_000, threshold_s=300)
    assert run.checkpoint()["wait_timeouts"] == 0
    eventually(lambda: run.stats()["leased"] == 0)
    assert_counts_agree(run, run)
    findings = run.await_report(lambda report: [f for f in report["findings"] if f["kind"] in ("abandoned", "leaked")])
    for finding in findings:
        stage.assert_site(finding)
        assert "will not recover" not in finding["summary"] + finding["advice"]
    run.await_route(lambda route: route["releases"].get("expired") == 3)


def assert_wait_is_risky(run, pool):
    risk = run.await_finding("risky_config", lambda finding: "lease_timeout" in finding["evidence"]["settings"])
    assert pool.unlimited_wait_setting in risk["advice"]


def unlimited_wait(stage, pool, server):
    """For a pool that `nested` does not apply to."""
    run = stage.run("Slowdown", wait=0)
    run.checkpoint()
    assert_wait_is_risky(run, pool)


def nested(stage, pool, server):
    run = stage.run("Nested", **({"wait": 0} if pool.unlimited_wait_setting else {}))
    run.checkpoint()
    stage.assert_site(run.await_finding("nested_lease", lambda finding: finding["count"] == 3))
    assert assert_counts_agree(run, run)["waiting"] == 3
    if pool.unlimited_wait_setting:
        assert_wait_is_risky(run, pool)
    run.finish(["nested_lease"])


def nested_mended(stage, pool, server):
    stage.assert_quiet(stage.run("Nested", fixed=True))


def too_small(stage, pool, server):
    """And then the same burst on the size that was suggested."""
    run = stage.run("Bursts")
    assert run.checkpoint()["wait_timeouts"] > 0
    finding = run.await_finding("pool_too_small")
    stage.assert_site(finding)
    assert finding["evidence"]["limit"] == 2
    assert pool.limit_setting in finding["advice"]
    assert assert_counts_agree(run, run)["discarded"] == 0
    size = run.finish(["pool_too_small"])["findings"][0]["evidence"]["suggested_limit"]
    stage.assert_quiet(stage.run("Bursts", limit=size, wait=20_000))


def await_recovery(run, kind):
    run.await_route(lambda route: route["status"] == "ok")
    run.await_report(lambda report: not any(f["active"] and f["kind"] == kind for f in report["findings"]))
    run.finish([kind])


def slow_upstream(stage, pool, server):
    """And then its end, once the peer is quick again."""
    run = stage.run("Slowdown")
    run.checkpoint()
    # Leases that end in the tick in which a queue begins give no norm.
    run.await_route(lambda route: route["client"] == pool.client and route["hold_norm_ms"] is not None)
    run.resume()
    run.checkpoint()
    stage.assert_site(run.await_finding("slow_upstream"))
    run.resume()
    await_recovery(run, "slow_upstream")


def held_elsewhere(stage, pool, server):
    run = stage.run("HeldElsewhere")
    run.checkpoint()
    finding = run.await_finding("held_elsewhere")
    stage.assert_site(finding)
    stage.assert_site({"site": finding["busy_at"]}, "busy")
    assert finding["doing"] == "sleep"
    run.finish(["held_elsewhere"])


def held_elsewhere_mended(stage, pool, server):
    stage.assert_quiet(stage.run("HeldElsewhere", fixed=True))


def cannot_connect(stage, pool, server):
    """And then its end, once the server is back."""
    run = stage.run("Slowdown", slow=5, callers=3, wait=2000)
    run.checkpoint()
    server.stop()
    run.resume()
    finding = run.await_finding("cannot_connect")
    assert ("08001" if isinstance(server, PostgreSQL) else "Connect") in finding["summary"], finding
    run.await_route(lambda route: route["status"] == "starved")
    server.start()
    await_recovery(run, "cannot_connect")


def healthy(stage, pool, server):
    run = stage.run("Healthy")
    run.checkpoint()
    run.collect_garbage()
    run.watch.look_for(QUIET_S)
    assert assert_counts_agree(run, run)["leased"] == 3
    run.finish()


def crowd(stage, pool, waiting, timeouts, **options):
    run = stage.run("Crowd", threshold_s=300, **options)
    run.checkpoint()
    route = assert_counts_agree(run, run)
    assert (route["leased"], route["waiting"]) == (4, waiting)
    assert route["wait_timeouts"] >= timeouts
    run.resume()
    own = run.checkpoint()
    route = assert_counts_agree(run, run)
    assert route["waiting"] == 0
    if pool.own_leases is not None:
        assert route["leases"] == 1 + own["leases"] + pool.own_leases
    assert run.report()["dropped"]["hook_faults"] == 0


def counts_with_cancellations(stage, pool, server):
    crowd(stage, pool, waiting=32, timeouts=0)


def counts_with_timeouts(stage, pool, server):
    crowd(stage, pool, waiting=0, timeouts=64, wait=1000)


def closed(stage, pool, server):
    run = stage.run("Closed")
    assert run.checkpoint()["failures"] == 1
    stage.assert_site(run.await_finding("pool_shut_down"))
    run.finish(["pool_shut_down"])


def attach_to(stage, main, waiting):
    service = stage.stack.enter_context(Conversation(stage.command(main), SKIP_DRIVER))
    service.checkpoint()
    eventually(lambda: service.collect_garbage()["waiting"] == waiting)
    done = leasewatch("attach", service.pid)
    assert done.returncode == 0, done.stderr
    agent = stage.agent(service)
    agent.await_route(lambda route: (route["leased"], route["waiting"], route["limit"]) == (3, waiting, 3))
    assert agent.report()["dropped"]["hook_faults"] == 0
    return service, agent


def attach_after_leak(stage, pool, server):
    _, agent = attach_to(stage, "ErrorBody", waiting=0)
    if pool.proves_leak and pool.proves_old_leak:
        agent.await_finding("leaked", lambda finding: finding["count"] == 3)


def attach_in_deadlock(stage, pool, server):
    """Leases that are still held must not be taken for lost."""
    service, agent = attach_to(stage, "Nested", waiting=3)
    watch = agent.start_watching().watch
    service.collect_garbage()
    watch.look_for(QUIET_S)
    assert watch.kinds() <= {"nested_lease"}


def attach_before_trouble(stage, pool, server):
    """Leases that begin after an attach have their line, also in a pool that keeps no list of the earlier ones."""
    service = stage.stack.enter_context(Conversation(stage.command("Slowdown", slow=3000, callers=2), SKIP_DRIVER))
    service.checkpoint()
    done = leasewatch("attach", service.pid)
    assert done.returncode == 0, done.stderr
    agent = stage.agent(service)
    service.resume()

    def has_named_holders(route):
        named = sum(group["count"] for group in route["holders"] if group["site"])
        return route["client"] == pool.client and named == route["leased"] == 2

    for holders in agent.await_route(has_named_holders)["holders"]:
        stage.assert_site(holders)
    assert agent.report()["dropped"]["hook_faults"] == 0


def reclaim(stage, pool, server, meanwhile=lambda: None):
    """The pool serves again, and what the lost leases had written is neither committed nor left locked."""
    writes = isinstance(server, PostgreSQL)
    if writes:
        server.sql("CREATE TABLE orders (id int)")
    service = stage.service("ErrorBody", again=True, writes=writes)
    assert service.checkpoint()["wait_timeouts"] == 3
    meanwhile()
    done = leasewatch("reclaim", service.pid)
    assert done.returncode == 0, done.stderr
    eventually(lambda: service.stats()["leased"] == 0)
    service.resume()
    own = service.checkpoint()
    assert (own["wait_timeouts"], own["failures"]) == (3, 3)
    assert assert_counts_agree(stage.agent(service), service)["leased"] == 0
    if writes:
        assert server.sql("SELECT count(*) FROM orders") == ["0"]
        eventually(lambda: server.sessions("state = 'idle in transaction'") == 0)


def reclaim_of_ended_sessions(stage, pool, server):
    """The database has ended the lost transactions, which their driver has yet to notice."""

    def end_sessions():
        server.disconnect()
        eventually(lambda: server.sessions("state = 'idle in transaction'") == 0)

    reclaim(stage, pool, server, end_sessions)


def reclaim_beside_a_kept_statement(stage, pool, server):
    service = stage.service("KeptStatement")
    service.checkpoint()
    done = leasewatch("reclaim", service.pid)
    assert "left alone: 1 lease, because the service can still reach it" in done.stderr
    service.resume()
    own = service.checkpoint()
    assert (own["leased"], own["failures"]) == (1, 0)


ON_JDBC = (reclaim_of_ended_sessions, reclaim_beside_a_kept_statement)
# These depend most on the adapter.
USUAL = (leak, slow_upstream, cannot_connect, counts_with_cancellations, attach_after_leak, reclaim)
ALL = (
    *USUAL,
    leak_mended,
    expired,
    nested,
    nested_mended,
    too_small,
    held_elsewhere,
    held_elsewhere_mended,
    healthy,
    counts_with_timeouts,
    closed,
    attach_in_deadlock,
    attach_before_trouble,
    *ON_JDBC,
)
