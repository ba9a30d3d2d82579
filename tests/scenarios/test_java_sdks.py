"""Pools that the service never sees, inside real SDKs and frameworks. The site must be the service's own line."""

import pytest

from harness.incidents import in_matrix
from harness.java import HTTPCLIENT4_JAR, Programs, jdk
from harness.packaging import boot_jar
from harness.product import Run

# Each program also names its loopback endpoint, its region and dummy credentials.
NO_CLOUD = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
}
BOOT_VERSION = "3.5.0"


def sdk(name, *coordinates, release=8):
    return Programs((f"sdks/{name}",), coordinates, release)


ALIYUN = sdk("aliyun", "com.aliyun.oss:aliyun-sdk-oss:3.18.1")
AWS1 = sdk("aws1", "com.amazonaws:aws-java-sdk-s3:1.12.797")
AWS2 = sdk("aws2", "software.amazon.awssdk:s3:2.61.7")
OLDER_AWS2 = sdk("aws2", "software.amazon.awssdk:s3:2.25.70")
FAILSAFE = sdk("failsafe", "dev.failsafe:failsafe:3.3.2", HTTPCLIENT4_JAR)
FEIGN = sdk("feign", "io.github.openfeign:feign-httpclient:13.17")
ELASTICSEARCH = sdk("elasticsearch", "org.elasticsearch.client:elasticsearch-rest-client:9.5.9")
SPRING = sdk(
    "spring",
    f"org.springframework.boot:spring-boot-starter:{BOOT_VERSION}",
    "org.springframework:spring-web:6.2.7",
    "org.apache.httpcomponents.client5:httpclient5:5.4.4",
    "org.slf4j:slf4j-api:2.0.17",
    release=17,
)

WHAT_TO_CLOSE = {AWS1: "S3Object", AWS2: "ResponseInputStream", OLDER_AWS2: "ResponseInputStream"}

LEAKS = pytest.mark.parametrize(
    ("programs", "main", "function", "client", "status"),
    [
        pytest.param(AWS1, "Manifest", "<init>", "httpclient 4.5.13", "200", id="aws1"),
        pytest.param(AWS2, "Manifest", "<init>", "httpclient5 5.6.4", "200", id="aws2"),
        in_matrix(OLDER_AWS2, "Manifest", "<init>", "httpclient 4.5.13", "200", id="older-aws2"),
        pytest.param(FAILSAFE, "Retries", "attempt", "httpclient 4.5.14", "500", id="failsafe"),
        pytest.param(FEIGN, "Notifier", "notifyBoth", "httpclient 4.5.14", "200", id="feign"),
        pytest.param(SPRING, "Exports", "main", "httpclient5 5.4.4", "200", id="rest-client"),
    ],
)


def assert_three_leaks(stage, run, function, client, status):
    run.checkpoint()
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert (finding["site"]["function"], finding["client"]) == (f"com.shop.{stage.main}.{function}", client)
    assert finding["evidence"]["statuses"] == {status: 3}
    report = run.finish(["leaked"], passing=["abandoned"])
    assert (report["routes"][0]["leases"], report["unseen"]) == (stage.upstream.requests, [])
    return finding


@LEAKS
def test_leak_is_named_at_the_services_line(stage, programs, main, function, client, status):
    stage.programs = programs
    finding = assert_three_leaks(stage, stage.run(main, env=NO_CLOUD), function, client, status)
    assert WHAT_TO_CLOSE.get(programs, "the response") in finding["advice"]


@LEAKS
def test_twin_is_quiet(stage, programs, main, function, client, status):
    stage.programs = programs
    assert stage.assert_quiet(stage.run(main, env=NO_CLOUD, fixed=True))["routes"][0]["client"] == client


def run_fat_jar(stage, **options):
    stage.programs, stage.main = SPRING, "Reviews"
    jar = boot_jar(SPRING, "com.shop.Reviews", BOOT_VERSION)
    command = [jdk() / "bin" / "java", *stage.jvm_flags, "-jar", jar, *stage.arguments(**options)]
    return stage.stack.enter_context(Run(command, stage.flags()))


def test_interceptor_that_throws_in_a_spring_boot_fat_jar(stage):
    finding = assert_three_leaks(stage, run_fat_jar(stage), "check", "httpclient5 5.4.4", "500")
    assert finding["pool"] == "Reviews.template"


def test_interceptor_that_closes_first_is_quiet(stage):
    stage.assert_quiet(run_fat_jar(stage, fixed=True))


def test_unclosed_oss_objects_give_the_time_left_and_then_the_blocked_threads(stage):
    stage.programs = ALIYUN
    run = stage.run("Thumbnails")
    run.checkpoint()
    run.await_route(lambda route: route["leased"] >= 30)
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: "empty_in_ms" in finding["evidence"])
    stage.assert_site(finding)
    assert finding["evidence"]["empty_in_ms"] > 80_000

    run.resume()
    assert run.checkpoint()["failures"] == 0
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda f: f["count"] == 1024 and f["evidence"]["waiting"] == 20)
    assert finding["headline"] == "1024 of 1024 slots lost, 20 callers waiting"
    risky = run.await_finding("risky_config")
    assert risky["evidence"]["settings"] == ["lease_timeout"]
    assert "ClientBuilderConfiguration's connectionRequestTimeout" in risky["advice"]
    run.finish(["leaked"], passing=["abandoned"])


def test_closed_oss_objects_are_quiet(stage):
    stage.programs = ALIYUN
    run = stage.run("Thumbnails", fixed=True)
    run.checkpoint()
    run.resume()
    assert stage.assert_quiet(run)["routes"][0]["leases"] == 1044


def test_searches_that_queue_in_the_elasticsearch_client(stage):
    stage.programs = ELASTICSEARCH
    run = stage.run("Searches")
    assert run.checkpoint()["failures"] == 0
    finding = run.await_finding("pool_too_small")
    stage.assert_site(finding)
    assert (finding["client"], finding["evidence"]["limit"]) == ("httpasyncclient 4.1.5", 10)
    run.finish(["pool_too_small"])
    stage.assert_quiet(stage.run("Searches", fixed=True))


def test_skip_package_flag_moves_the_site_out_of_a_wrapper(stage):
    def site(flags):
        run = stage.run("ErrorBody", flags=flags, env={"LEASEWATCH_SKIP_PACKAGES": ""})
        return run.finish(["leaked"], passing=["abandoned"])["findings"][0]["site"]["function"]

    assert site([]) == "driver.Family.execute"
    assert site(["--skip-package", "driver"]) == "com.shop.ErrorBody.fetch"
