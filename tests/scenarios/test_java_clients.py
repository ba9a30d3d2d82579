"""Each kind of incident on the other HTTP clients, and routes through a proxy."""

import pytest

from harness import incidents, java
from harness.incidents import in_matrix
from harness.product import Conversation, leasewatch
from harness.proxy import Proxy
from harness.stage import Stage, assert_counts_agree
from harness.tools import eventually
from harness.upstream import FullBacklog

FAMILIES = {
    "4": java.HTTPCLIENT4,
    "4.3": java.httpclient4("4.3"),
    "4.2": java.HTTPCLIENT42,
    "5.0": java.httpclient5("5.0"),
    "5": java.HTTPCLIENT5,
    "5.0-async": java.httpclient5_async("5.0"),
    "5-async": java.HTTPCLIENT5_ASYNC,
    "4-async": java.HTTPASYNCCLIENT4,
}


def on(usual, others=""):
    """Runs a test on these families, and with --matrix on the others too."""
    rows = [*usual.split(), *map(in_matrix, others.split())]
    return pytest.mark.parametrize("family", rows, indirect=True)


@pytest.fixture
def family(request, cleanup):
    kernel = bool(request.node.get_closest_marker("kernel"))
    return Stage(cleanup, kernel=kernel, programs=FAMILIES[request.param])


def finding_of(stage, run, kind, wanted=lambda finding: True):
    finding = run.await_finding(kind, lambda finding: finding["site"] and wanted(finding))
    stage.assert_site(finding)
    return finding


def assert_only_finding(stage, main, kind, count, **options):
    run = stage.run(main, **options)
    run.checkpoint()
    finding_of(stage, run, kind, lambda finding: finding["count"] == count)
    run.finish([kind])


def start_stuck_traffic(stage, **options):
    run = stage.run("SteadyTraffic", stuck=True, **options)
    run.checkpoint()
    run.resume()
    run.checkpoint()
    return run


@pytest.mark.kernel
@on("5", "5.0 4.2 4.3")
def test_dropped_tls_stream_is_a_leak_with_its_sockets(family):
    family.tls = True
    run = family.run("UnclosedStream" if family.programs != java.HTTPCLIENT42 else "ErrorBody")
    run.checkpoint()
    run.collect_garbage()
    finding = finding_of(family, run, "leaked", lambda finding: finding["count"] == 3)
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 3}
    assert list(finding["evidence"]["phases"]) == ["part-read" if family.main == "UnclosedStream" else "unread"]
    assert_counts_agree(run, run, ["leased", "idle"])
    run.finish(["leaked"], passing=["abandoned"])


@on("5", "5.0 4.2 4.3")
def test_kept_streams_are_suspected_and_then_cleared(family):
    run = family.run("KeptStreams")
    run.checkpoint()
    finding_of(family, run, "abandoned", lambda finding: finding["count"] == 4)
    assert assert_counts_agree(run, run)["waiting"] == 8
    run.resume()
    run.checkpoint()
    run.await_route(lambda route: route["abandoned_withdrawn"] == 4)
    run.finish(passing=["abandoned"])


@on("", "5 5.0 4.2")
@pytest.mark.parametrize(
    ("main", "kind", "count", "options"),
    [
        ("Nested", "nested_lease", 3, {}),
        ("OpeningLoop", "abandoned", 3, {}),
        ("ClientPerUpload", "pool_per_request", 60, {}),
        ("LongPolls", "long_holders", 3, {"readTimeout": 5000, "pollTimeout": 30_000}),
    ],
)
def test_kind_is_found_at_its_line(family, main, kind, count, options):
    assert_only_finding(family, main, kind, count, **options)


@on("5-async", "4-async")
@pytest.mark.parametrize(
    ("main", "kind", "count", "options"),
    [("ClientPerUpload", "pool_per_request", 60, {"download": True}), ("DroppedOnReuse", "stale_connections", 3, {})],
)
def test_async_kind_is_found_at_its_line(family, main, kind, count, options):
    assert_only_finding(family, main, kind, count, **options)


@on("5", "5.0 4.2 4-async")
def test_slot_that_was_never_handed_out_is_lost_by_the_library(family):
    run = family.run("BehindTheManager")
    run.checkpoint()
    finding_of(family, run, "lost_by_library", lambda finding: finding["count"] == 1)
    assert_counts_agree(run, run, ["leased"])
    run.finish(["lost_by_library"])


@on("5-async", "4-async")
def test_attach_to_an_async_pool_finds_its_holders_and_lets_them_go(family):
    service = family.stack.enter_context(Conversation(family.command("SteadyTraffic", query="hold=head")))
    service.checkpoint()
    service.resume()
    service.checkpoint()
    eventually(lambda: service.stats()["leased"] == 4)
    assert leasewatch("attach", service.pid).returncode == 0
    agent = family.agent(service)
    agent.await_route(lambda route: (route["leased"], route["limit"]) == (4, 4) and route["waiting"] > 0)
    family.upstream.release()
    agent.await_route(lambda route: (route["leased"], route["waiting"], route["leaked"]) == (0, 0, 0))
    assert agent.report()["dropped"]["hook_faults"] == 0


@on("5", "5.0")
def test_error_that_closes_the_pool_is_named(family):
    run = family.run("ErrorInRequest")
    run.checkpoint()
    assert finding_of(family, run, "pool_shut_down", lambda f: f["count"] == 5)["evidence"]["closed_by_error"]
    run.finish(["pool_shut_down"])


@on("5", "5.0")
def test_stale_connections_are_counted_with_their_retries(family):
    run = family.run("Stale")
    assert run.checkpoint()["failures"] == 0
    finding_of(family, run, "stale_connections", lambda f: f["count"] == f["evidence"]["retries"] == 3)
    run.finish(["stale_connections"])


@pytest.mark.parametrize(
    ("family", "reason", "options"),
    [
        ("5.0", "closed_unread", {}),
        ("5", "aborted", {"abort": True}),
        in_matrix("5", "server_close", {"consume": True, "query": "close=1"}),
        in_matrix("4.2", "server_close", {"consume": True, "query": "close=1"}),
        in_matrix("4.2", "aborted", {"abort": True}),
        in_matrix("4.3", "server_close", {"consume": True, "query": "close=1"}),
    ],
    indirect=["family"],
)
def test_churn_has_its_reason_and_every_missing_timeout(family, reason, options):
    run = family.run("Churn", **options)
    assert run.checkpoint()["failures"] == 0
    finding = finding_of(family, run, "connection_churn", lambda finding: finding["evidence"]["recent_leases"] >= 80)
    assert (finding["evidence"]["reason"], finding["evidence"]["retries"]) == (reason, 2)
    assert reason != "closed_unread" or "before HttpClient 5.1.4" in finding["advice"]
    settings = run.await_finding("risky_config")["evidence"]["settings"]
    assert settings == ["lease_timeout", "connect_timeout", "read_timeout"]
    run.finish(["connection_churn"])


@on("5")
def test_closing_unread_keeps_the_connection_from_5_1_4(family):
    assert family.assert_quiet(family.run("Churn"))["routes"][0]["reused"] == 80


@on("5")
def test_lease_timeout_of_zero_is_not_called_unlimited(family):
    run = incidents.leak(family, noWait=True)
    assert run.last["routes"][0]["timeouts"]["lease"] == "1 ms"


@on("5")
@pytest.mark.parametrize(("policy", "total"), [("LAX", None), ("OFFLOCK", 20)])
def test_every_pool_policy_shows_its_limits(family, policy, total):
    assert incidents.leak(family, policy=policy).last["routes"][0]["pool_limit"] == total


@pytest.mark.kernel
@on("5", "5.0 4.2 4.3 5-async")
def test_unanswered_syns_are_a_connect_stall(family):
    family.use(FullBacklog())
    run = start_stuck_traffic(family)
    finding = finding_of(family, run, "connect_stall", lambda finding: finding["count"] == 4)
    if family.programs != java.HTTPCLIENT5_ASYNC:
        assert finding["evidence"]["sockets"] == {"SYN_SENT": 4}
    run.finish(["connect_stall"])


@pytest.mark.kernel
@on("5-async 4-async", "5.0-async")
@pytest.mark.parametrize("tls", [True, in_matrix(False)])
def test_async_pool_that_hangs_has_waiters_past_their_deadline(family, tls):
    family.tls = tls
    run = start_stuck_traffic(family, query="hold=head")
    finding = finding_of(family, run, "hung_read", lambda finding: finding["count"] == 4)
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 4}
    route = run.await_route(lambda route: any(group["past_deadline"] for group in route["waiters"]))
    family.assert_site(next(group for group in route["waiters"] if group["past_deadline"]))
    assert route["wait_timeouts"] == run.stats()["wait_timeouts"] == 0
    run.finish(["hung_read"])


@on("", "5 5.0 4.2")
def test_server_that_never_answers_is_a_hung_read(family):
    run = start_stuck_traffic(family, query="hold=head")
    finding_of(family, run, "hung_read", lambda finding: finding["count"] == 4)
    run.finish(["hung_read"])


@on("", "5 4.2 5-async 4-async")
def test_upstream_that_slows_down_is_named(family):
    family.upstream.defaults["delay"] = 0.02
    run = family.run("SteadyTraffic", threshold_s=30, warmUp=40)
    run.checkpoint()
    family.upstream.defaults["delay"] = 2
    run.resume()
    run.checkpoint()
    finding_of(family, run, "slow_upstream")
    run.finish(["slow_upstream"])


@on("", "5-async 4-async")
def test_async_long_polls_are_long_holders(family):
    run = family.run("LongPolls", readTimeout=30_000)
    run.checkpoint()
    finding_of(family, run, "long_holders", lambda finding: finding["count"] == 3)
    run.finish(["long_holders"])


@on("", "5-async 4-async")
def test_async_responses_have_their_status(family):
    run = start_stuck_traffic(family, query="hold=body&status=206")
    run.await_route(lambda route: [(g["count"], g["status"]) for g in route["holders"]] == [(4, 206)])


@on("4 5", "4.2 5-async 4-async")
@pytest.mark.parametrize("tls", [pytest.param(True, id="tunnel"), in_matrix(False, id="plain")])
def test_route_through_a_proxy_names_it(family, cleanup, tls):
    family.tls = tls
    proxy = cleanup.enter_context(Proxy(family.upstream))
    asynchronous = family.programs in (java.HTTPCLIENT5_ASYNC, java.HTTPASYNCCLIENT4)
    report = (incidents.undersized if asynchronous else incidents.leak)(family, proxy=proxy.port).last
    assert [route["route"] for route in report["routes"]] == [
        f"{family.upstream.url} via http://127.0.0.1:{proxy.port}"
    ]
    assert asynchronous or report["findings"][0]["evidence"]["statuses"] == {"502": 2, "503": 1}


@on("", "4 4.2 5")
def test_proxy_that_leaves_connect_unanswered_is_a_stall(family, cleanup):
    family.tls = True
    proxy = cleanup.enter_context(Proxy(family.upstream))
    proxy.answering.clear()
    run = start_stuck_traffic(family, proxy=proxy.port)
    finding = finding_of(family, run, "connect_stall", lambda finding: finding["count"] == 4)
    assert finding["evidence"]["phases"] == {"handshake": 4}
    run.finish(["connect_stall"])


def test_requests_that_share_an_http2_connection_are_each_counted_and_leave_nothing_behind(stage):
    stage.programs = java.Programs(("http2",), java.HTTPCLIENT5.coordinates)
    run = stage.run("Streams")
    own = run.checkpoint()
    assert own["failures"] == 0
    assert own["idle"] < 10, "nothing was shared"
    route = run.await_route(lambda route: route["leases"] == route["reused"] == 201)
    assert (route["limit"], route["pool_limit"]) == (20, 25)
    assert assert_counts_agree(run, run, ["leased", "waiting", "idle"])["leased"] == 0
    run.finish()


@pytest.mark.parametrize(
    ("programs", "main", "kind"),
    [
        (java.HTTPCLIENT5, "ErrorBody", "leaked"),
        in_matrix(java.HTTPCLIENT42, "ErrorBody", "leaked"),
        in_matrix(java.HTTPCLIENT5, "Nested", None),
        (java.HIKARICP, "Nested", None),
    ],
)
def test_attach_finds_the_holders_and_waiters(stage, programs, main, kind):
    stage.programs = programs
    service = stage.stack.enter_context(Conversation(stage.command(main)))
    service.checkpoint()
    waiting = 3 if main == "Nested" else 0
    eventually(lambda: service.collect_garbage()["waiting"] == waiting)
    assert leasewatch("attach", service.pid).returncode == 0
    agent = stage.agent(service)
    agent.await_route(lambda route: (route["leased"], route["waiting"], route["limit"]) == (3, waiting, 3))
    if kind:
        agent.await_finding(kind, lambda finding: finding["count"] == 3)
    assert agent.report()["dropped"]["hook_faults"] == 0
