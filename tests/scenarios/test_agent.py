"""LD_PRELOAD alone, with an agent that comes and goes."""

import json
import signal
import socket
import subprocess

import pytest

from harness.java import HTTPCLIENT4_ONLY
from harness.paths import LEASEWATCH, SHIM
from harness.product import Conversation, causes, leasewatch
from harness.stage import SKIP_DRIVER, assert_counts_agree
from harness.tools import POLITELY, eventually
from harness.upstream import Upstream
from harness.users import AS_NOBODY, readable_by_all

TOTALS = ("leases_total", "wait_timeouts_total", "leases_leaked_total", "releases_total", "hold_seconds_count")


def leaking_service(stage, **options):
    service = stage.service("ErrorBody", **options)
    service.checkpoint()
    service.collect_garbage()
    return service


@pytest.mark.kernel
def test_agent_that_starts_late_and_is_killed_reports_the_same_each_time(stage):
    service = leaking_service(stage)
    totals = []
    for _ in range(2):
        agent = stage.agent(service)
        finding = agent.await_finding("leaked", lambda finding: finding["count"] == 3)
        stage.assert_site(finding)
        assert finding["evidence"]["sockets"] == {"ESTABLISHED": 3}
        # The client's buffer holds a part of each body, or none if the head came alone.
        assert 3 * 10_000 < finding["evidence"]["unread_bytes"] <= 3 * 20_000
        totals.append([agent.metric(name) for name in TOTALS])
        agent.process.kill()
    assert totals == [[23, 3, 3, 20, 20]] * 2

    assert (service.wait(), service.process.stdout.read(), service.log()) == (0, "", "")


@pytest.mark.kernel
def test_sockets_from_before_the_agent_are_followed_from_then_on(stage):
    service = leaking_service(stage)
    agent = stage.agent(service)
    agent.await_finding("leaked")
    stage.upstream.close_connections()
    sockets = agent.await_route(lambda route: route["sockets"]["closes"]["peer"] == 3)["sockets"]
    assert (sockets["leased"], sockets["connects"]["ok"]) == ({"CLOSE_WAIT": 3}, 0)


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("host", "flags"),
    [("127.0.0.1", ["-Djava.net.preferIPv4Stack=true"]), ("127.0.0.1", []), ("::1", [])],
    ids=["ipv4", "v4-mapped", "ipv6"],
)
def test_kernel_counts_equal_the_servers_own(stage, host, flags):
    stage.use(Upstream(host=host))
    stage.jvm_flags += tuple(flags)
    run = stage.run("Churn")
    run.checkpoint()
    upstream = stage.upstream
    eventually(lambda: upstream.closed == upstream.accepted == 82)
    assert run.metric("socket_connects_total", result="ok") == run.metric("socket_connect_seconds_count") == 82
    assert run.metric("socket_closes_total", by="client") == 80
    assert run.metric("socket_closes_total", by="peer") == 2
    (route,) = run.finish(["connection_churn"])["routes"]
    assert route["route"] == upstream.url
    assert sum(route["sockets"]["closes"].values()) == sum(route["sockets"]["connects"].values()) == 82


@pytest.mark.kernel
def test_refused_connects_are_counted_and_are_no_churn(stage):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        run = stage.run("SteadyTraffic", url=f"http://127.0.0.1:{unlistening.getsockname()[1]}", pause=10)
        run.checkpoint()
        run.resume()
        run.await_route(lambda route: route["leases"] >= 60)
        (route,) = run.finish()["routes"]
    assert route["sockets"]["connects"]["refused"] == route["releases"]["connect_failed"] == route["leases"]


def test_counts_are_exact_with_64_threads_and_a_million_leases(stage):
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags = ()
    stage.prefix = POLITELY
    service = stage.service("FlatOut", threads=64, leases=1_000_000, slots=48, leakEvery=50_000, leakStatus=503)
    agent = stage.agent(service)
    own = service.checkpoint()
    assert (own["leased"], own["failures"]) == (20, 0)
    assert own["wait_timeouts"] > 0
    service.collect_garbage()

    # Flat out there is no budget for every stack, but there is for each error status.
    stage.assert_site(agent.await_finding("leaked", lambda finding: finding["count"] == 20))
    route = assert_counts_agree(agent, service, ["leased", "idle", "wait_timeouts"])
    assert (route["leases"], route["reused"], route["leaked"]) == (1_000_000, 999_980, 20)
    assert agent.metric("wait_seconds_count") == 1_000_000 + own["wait_timeouts"]


def test_every_leak_has_its_site_at_2000_leases_a_second(stage):
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags = ()
    service = stage.service("FlatOut", leases=20_000, perSecond=2000, slots=500, leakEvery=100)
    service.checkpoint()
    service.collect_garbage()
    agent = stage.agent(service)
    finding = agent.await_finding("leaked", lambda finding: finding["count"] == 200)
    stage.assert_site(finding)
    assert len(finding["stack"]) >= 20


def test_flat_out_a_leak_on_success_has_its_site_once_it_recurs(stage):
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags = ()
    service = stage.service("LeaksOnCue")
    service.checkpoint()
    agent = stage.agent(service)

    def leaks_once_proven(total):
        def by_site(report):
            leaks = [finding for finding in report["findings"] if finding["kind"] == "leaked"]
            return sum(leak["count"] for leak in leaks) == total and {bool(leak["site"]): leak for leak in leaks}

        service.collect_garbage()
        return agent.await_report(by_site)

    # Now and then a leak is one of the few that are sampled, and then it proves nothing.
    total = 1
    while False not in (leaks := leaks_once_proven(total)):
        service.resume()
        service.checkpoint()
        total += 1
    assert "no stack was captured" in leaks[False]["summary"]

    service.resume()
    service.checkpoint()
    leaks = leaks_once_proven(total + 1)
    assert leaks[False]["count"] == 1
    stage.assert_site(leaks[True])


def test_report_with_a_pid_needs_no_agent(stage):
    service = leaking_service(stage, env={"LEASEWATCH_SERVICE": "orders", "OTEL_SERVICE_NAME": "ignored"})
    report = eventually(lambda: causes(json.loads(leasewatch("report", "--pid", service.pid, "--json").stdout)))
    assert (report[0]["kind"], report[0]["service"], report[0]["pid"]) == ("leaked", "orders", service.pid)
    text = leasewatch("report", "--pid", service.pid).stdout
    assert text.startswith(f"LEAKED  orders -> {stage.upstream.url}    3 of 3 slots lost, 3 timed out\n  at com.shop.")
    assert "\x1b" not in text


def test_report_can_ask_an_agent_with_another_threshold(stage):
    service = stage.service("KeptStreams")
    service.checkpoint()
    agent = stage.agent(service)
    agent.await_finding("abandoned")
    address = agent.url.removeprefix("http://")
    assert "ABANDONED" in leasewatch("report", "--agent", address).stdout
    assert "no cause is certain yet" in leasewatch("report", "--agent", address, "--abandoned-after", "1h").stdout


def test_shim_also_loads_as_a_jvm_agent(stage):
    stage.jvm_flags += (f"-agentpath:{SHIM}",)
    service = stage.stack.enter_context(Conversation(stage.command("ErrorBody"), SKIP_DRIVER))
    service.checkpoint()
    service.collect_garbage()
    finding = stage.agent(service).await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["service"] == "com.shop.ErrorBody"


@pytest.mark.kernel
def test_disabled_shim_records_nothing(stage):
    service = leaking_service(stage, env={"LEASEWATCH_DISABLE": "1"})
    done = leasewatch("report", "--no-kernel", "--pid", service.pid)
    assert (done.returncode, "has no lease table" in done.stderr) == (1, True)
    report = json.loads(leasewatch("report", "--json", "--pid", service.pid).stdout)
    assert (report["routes"], report["verdict"]["all_clear"]) == ([], False)


def test_without_privileges_run_names_the_same_line_and_says_what_is_off(stage):
    command = [LEASEWATCH, "run", "--skip-package", "driver.", "--", *stage.command("ErrorBody")]
    with readable_by_all(command) as copied:
        done = subprocess.run([*AS_NOBODY, *copied], stdin=subprocess.DEVNULL, capture_output=True, text=True, cwd="/")
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("LEAKED")
    assert f"at com.shop.ErrorBody.fetch(ErrorBody.java:{stage.programs.line_of('ErrorBody')})" in done.stderr
    assert "Kernel evidence is off: loading BPF programs needs root, or CAP_BPF and CAP_PERFMON." in done.stderr


def test_metrics_pass_promtool_and_known_routes_start_at_zero(stage):
    agent = stage.agent(leaking_service(stage))
    agent.await_finding("leaked")
    subprocess.run(["promtool", "check", "metrics"], input=agent.get("/metrics"), text=True, check=True)
    assert agent.metric("retries_total") == agent.metric("releases_total", outcome="aborted") == 0
    assert agent.get("/-/healthy") == "Healthy.\n"
    agent.process.send_signal(signal.SIGTERM)
    assert agent.wait() == 0


@pytest.mark.parametrize("java", [8, 17, 25])
def test_connections_that_the_pool_has_evicted_are_not_idle(stage, java):
    stage.java = java
    service = stage.service("ErrorBody", fixed=True)
    service.checkpoint()
    agent = stage.agent(service)
    eventually(lambda: service.stats()["idle"] == 0)
    assert assert_counts_agree(agent, service, ["idle"])["leases"] == 26
