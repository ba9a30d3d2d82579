"""What the holders of an HTTP pool are doing, and what sets its lost leases apart."""

import ssl

import pytest

from harness.cgroups import Cgroup
from harness.java import HTTPCLIENT4_JAR, HTTPCLIENT5, Programs
from harness.product import causes
from harness.tools import check_call, eventually
from harness.upstream import certificate

ON_4 = Programs(("driver", "httpclient4", "http_holders"), (HTTPCLIENT4_JAR,))
ON_5 = Programs(("driver", "httpclient5", "http_holders"), HTTPCLIENT5.coordinates)


@pytest.fixture
def stage(stage):
    stage.programs = ON_4
    return stage


def start_arrivals(stage, **options):
    run = stage.run("Arrivals", **options)
    run.checkpoint()
    run.resume()
    run.checkpoint()
    return run


def test_lasting_overload_gets_the_size_that_its_arrivals_need_and_not_its_backlog(stage):
    stage.upstream.defaults["delay"] = 0.4
    run = start_arrivals(stage, gap=50)
    finding = run.await_finding("pool_too_small", lambda finding: finding["evidence"]["peak_demand"] > 100)
    stage.assert_site(finding)
    # Twenty calls a second of 0.4 s each keep eight slots busy.
    size = finding["evidence"]["suggested_limit"]
    assert 9 <= size <= 14, finding
    assert "no earlier norm" in finding["summary"]
    stage.upstream.defaults["delay"] = 0
    run.finish(["pool_too_small"])

    stage.upstream.defaults["delay"] = 0.4
    twin = start_arrivals(stage, gap=50, limit=size)
    twin.await_route(lambda route: route["leases"] > 100 and route["waiting"] == 0)


def test_queue_that_a_slowdown_left_is_said_to_be_clearing(stage):
    stage.upstream.defaults["delay"] = 0.1
    run = start_arrivals(stage, gap=200, warmUp=10, threshold_s=30)
    stage.upstream.defaults["delay"] = 2
    run.await_finding("slow_upstream", lambda finding: finding["evidence"]["waiting"] > 50)
    stage.upstream.defaults["delay"] = 0.1
    finding = run.await_finding("slow_upstream", lambda finding: "clear_in_ms" in finding["evidence"])
    assert "has recovered" in finding["summary"] and "will clear in about" in finding["summary"]
    run.await_route(lambda route: route["status"] == "ok")
    run.finish(["slow_upstream"])


@pytest.mark.parametrize("programs", [ON_4, ON_5], ids=["4", "5"])
def test_close_that_drains_is_a_slow_close_and_aborting_cures_it(stage, programs):
    stage.programs = programs
    run = stage.run("FirstLine")
    run.checkpoint()
    finding = run.await_finding("slow_close", lambda finding: finding["count"] == 3 and finding["site"])
    stage.assert_site(finding)
    stage.assert_site({"site": finding["busy_at"]}, "busy")
    assert finding["doing"] == "closing"
    run.watch.look_for(3)

    twin = stage.run("FirstLine", fixed=True)
    twin.await_route(lambda route: (route["leases"], route["leased"], route["status"]) == (5, 0, "ok"))
    assert "slow_close" not in twin.watch.kinds()
    stage.upstream.release()
    run.finish(["slow_close"])


def test_thread_that_wants_more_than_there_are_slots_is_told_both_ways_out(stage):
    stage.programs = Programs(("driver", "incidents", "httpclient4"), (HTTPCLIENT4_JAR,))
    run = stage.run("OpeningLoop")
    run.checkpoint()
    advice = run.await_finding("abandoned", lambda finding: finding["count"] == 3)["advice"]
    assert "One thread holds 3 and wants more" in advice and "raise setDefaultMaxPerRoute" in advice
    assert "only delays" not in advice


def test_that_advice_outlasts_the_timeout_though_the_thread_waited_at_another_line(stage):
    stage.programs = Programs(("driver", "incidents", "httpclient4"), (HTTPCLIENT4_JAR,))
    run = stage.run("OpeningLoop", givesUp=True, waitMs=5000)
    assert run.checkpoint()["wait_timeouts"] == 1
    finding = run.await_report(lambda report: next((one for one in causes(report) if not one["active"]), None))
    assert "One thread holds 3 and wants more" in finding["advice"]
    run.await_route(lambda route: "An earlier finding here, abandoned, has ended." in route["note"])


def lost(run, count):
    run.checkpoint()
    run.collect_garbage()
    return run.await_finding("leaked", lambda finding: finding["count"] == count)


@pytest.mark.parametrize("programs", [ON_4, ON_5], ids=["4", "5"])
def test_lost_leases_say_when_they_were_taken_and_that_only_compressed_ones_are_lost(stage, programs):
    stage.programs = programs
    run = stage.run("GzipOnly")
    finding = lost(run, 3)
    assert finding["evidence"]["marks"] == ["compressed"]
    assert "of 12 examined leases that came back, none did" in finding["summary"]
    assert "what wraps or replaces the body" in finding["advice"]
    assert "2000" < finding["evidence"]["first_taken"] <= finding["evidence"]["last_taken"] <= run.report()["time"]


def test_every_interceptor_that_the_response_had_to_pass_is_named(stage):
    stage.programs = Programs(("interceptors",), ("org.springframework:spring-web:6.2.7", *HTTPCLIENT5.coordinates), 17)
    finding = lost(stage.run("Signed"), 3)
    inner, outer = (stage.programs.line_of("Signed", marker) for marker in ("site", "guilty"))
    passed = [f"com.shop.Signed.addToken(Signed.java:{inner})", f"com.shop.Signed.check(Signed.java:{outer})"]
    assert finding["evidence"]["interceptors"] == passed
    assert all(frame in finding["advice"] for frame in passed)
    stage.assert_quiet(stage.run("Signed", fixed=True))


def test_response_that_an_sdk_dropped_on_an_interrupt_is_not_blamed_on_the_caller(stage):
    sdk = [f"software.amazon.awssdk:{name}:2.17.100" for name in ("dynamodb", "apache-client")]
    stage.programs = Programs(("sdks/interrupted",), tuple(sdk))
    stage.upstream.defaults["size"] = 2
    run = stage.run("Cancelled", env={"AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": 1})
    run.checkpoint()
    stage.upstream.defaults["hold"] = "head"
    run.resume()
    run.checkpoint()
    eventually(lambda: stage.upstream.requests == 3)
    run.resume()
    run.checkpoint()
    stage.upstream.release()
    run.resume()
    finding = lost(run, 2)
    stage.assert_site(finding)
    assert finding["evidence"]["marks"] == ["interrupted"]
    assert "the library dropped the response" in finding["advice"] and "close the" not in finding["advice"]


def test_connections_that_never_match_are_churn_and_the_setting_mends_it(stage, tmp_path):
    stage.tls = True
    stage.programs = Programs(("mutual_tls",), (HTTPCLIENT4_JAR,))
    public, key = certificate()
    stage.upstream.tls.verify_mode = ssl.CERT_REQUIRED
    stage.upstream.tls.load_verify_locations(public)
    keys = tmp_path / "keys.p12"
    check_call(["openssl", "pkcs12", "-export", "-in", public, "-inkey", key, "-passout", "pass:dummy", "-out", keys])

    run = stage.run("Payments", keys=keys)
    run.checkpoint()
    finding = run.await_finding("connection_churn", lambda finding: finding["count"] == 59)
    stage.assert_site(finding)
    assert "never match" in finding["summary"] and "disableConnectionState" in finding["advice"]
    assert stage.upstream.accepted == 60
    stage.assert_quiet(stage.run("Payments", keys=keys, fixed=True))
    assert stage.upstream.accepted == 61


def test_client_that_is_out_of_cpu_time_is_throttled_and_its_upstream_is_not_blamed(stage):
    cgroup = stage.stack.enter_context(Cgroup(cpus=2))
    stage.prefix = cgroup.prefix
    run = stage.run("Throttled", threshold_s=30)
    run.checkpoint()
    cgroup.limit(0.05)
    run.resume()
    run.checkpoint()
    finding = run.await_finding("throttled")
    assert "raise the container's or cgroup's CPU limit" in finding["advice"]
    run.watch.look_for(3)
    assert "slow_upstream" not in run.watch.kinds()


def test_long_lived_pools_of_tenants_are_no_pool_per_request(stage):
    assert stage.assert_quiet(stage.run("Tenants"))["routes"][0]["leases"] == 60
