"""Relocated copies, other class loaders, other agents, and pools that no adapter covers."""

import re
import zipfile

import pytest

from harness import incidents, java
from harness.incidents import in_matrix
from harness.java import Programs, jars
from harness.packaging import agent_jar, shaded
from harness.product import Run
from harness.stage import SKIP_DRIVER
from harness.tools import eventually
from harness.upstream import Upstream

WEBAPP = Programs(("webapp",), (java.HTTPCLIENT4_JAR,))
# Neither "apache" nor "http" is left in the names.
SHADED_WEBAPP = shaded(WEBAPP, ("org.apache.http", "vendored.web"))
RENAMING_AGENT = Programs(("renaming_agent",), ("net.bytebuddy:byte-buddy:1.15.11",))
NO_EXPORT = {f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")}


@pytest.mark.parametrize(
    ("programs", "move", "case", "client"),
    [
        (java.HTTPCLIENT5, ("org.apache.hc", "vendored.web"), incidents.leak, "httpclient5 5.7"),
        in_matrix(java.HTTPCLIENT5_ASYNC, ("org.apache.hc", "x.y"), incidents.undersized, "httpclient5-async 5.7"),
        in_matrix(java.HTTPASYNCCLIENT4, ("org.apache.http", "x.y"), incidents.undersized, "httpasyncclient 4.1.5"),
        in_matrix(java.HIKARICP, ("com.zaxxer.hikari", "vendored.db"), incidents.leak, "hikaricp 7.1.0"),
    ],
    ids=["httpclient5", "httpclient5-async", "httpasyncclient", "hikaricp"],
)
def test_relocated_copy_is_known_by_its_shape(stage, programs, move, case, client):
    stage.programs = shaded(programs, move)
    finding = case(stage).last["findings"][0]
    assert finding["client"] == client
    assert finding["stack"][0]["function"].startswith(move[1])


@pytest.mark.parametrize("jdk", [None, in_matrix(8), in_matrix(25)])
def test_copies_in_isolated_loaders_are_each_seen_and_can_be_undeployed(stage, jdk):
    stage.programs, stage.java = Programs(("container",)), jdk
    older = Programs(WEBAPP.folders, ("org.apache.httpcomponents:httpclient:4.5.2",))
    run = stage.run("Container", apps=",".join(app.class_path() for app in (WEBAPP, older, SHADED_WEBAPP)))
    assert run.checkpoint()["leased"] == 3
    run.collect_garbage()

    def leaks(report):
        found = [finding for finding in report["findings"] if finding["kind"] == "leaked" and finding["site"]]
        return sum(finding["count"] for finding in found) == 3 and found

    sites = {(finding["site"]["file"], finding["site"]["line"]) for finding in run.await_report(leaks)}
    assert sites == {("Webapp.java", WEBAPP.line_of("Webapp"))}
    run.resume()
    run.checkpoint()
    eventually(lambda: run.collect_garbage()["leased"] == 0)
    assert sum(route["leases"] for route in run.finish(["leaked"], passing=["abandoned"])["routes"]) == 6


def functions_in(run):
    return " ".join(frame["function"] for frame in run.last["findings"][0]["stack"])


@pytest.mark.parametrize(
    ("programs", "case"),
    [
        (java.HTTPCLIENT4, incidents.undersized),
        in_matrix(java.HTTPCLIENT4, incidents.leak),
        in_matrix(java.HTTPCLIENT5, incidents.leak),
        in_matrix(java.HTTPCLIENT5_ASYNC, incidents.undersized),
        in_matrix(java.HIKARICP, incidents.leak),
    ],
)
def test_beside_the_opentelemetry_agent(stage, programs, case):
    (agent,) = jars("io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0")
    stage.programs = programs
    stage.jvm_flags += (f"-javaagent:{agent}",)
    assert "opentelemetry-javaagent - version" in case(stage, env=NO_EXPORT).log()


def test_exporter_inside_the_opentelemetry_agent_is_not_the_services_pool(stage):
    (agent,) = jars("io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0")
    stage.jvm_flags += (f"-javaagent:{agent}",)
    collector = stage.stack.enter_context(Upstream())
    export = {"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
    report = incidents.leak(stage, env=NO_EXPORT | export).last
    assert collector.requests > 0
    assert (report["unseen"], [route["route"] for route in report["routes"]]) == ([], [stage.upstream.url])


@pytest.mark.parametrize(
    ("programs", "case", "function"),
    [
        (java.HTTPCLIENT4, incidents.undersized, "Bursts.fetch"),
        (java.HTTPCLIENT5, incidents.leak, "ErrorBody.fetch"),
        in_matrix(java.HTTPCLIENT4, incidents.leak, "ErrorBody.fetch"),
        in_matrix(java.HTTPCLIENT5_ASYNC, incidents.undersized, "Bursts.fetch"),
        in_matrix(java.HTTPASYNCCLIENT4, incidents.undersized, "Bursts.fetch"),
        in_matrix(java.HIKARICP, incidents.leak, "ErrorBody.query"),
    ],
)
def test_beside_an_agent_that_renames_methods(stage, programs, case, function):
    stage.programs = programs
    stage.jvm_flags += (f"-javaagent:{agent_jar(RENAMING_AGENT, 'org.apache.skywalking.lookalike.RenamingAgent')}",)
    run = case(stage)
    assert "Interceptor.intercept" in functions_in(run)
    assert run.last["findings"][0]["site"]["function"] == f"com.shop.{function}"
    assert run.last["routes"][0]["pool"].endswith((".main", "Database.open"))


@pytest.mark.parametrize(
    ("folder", "coordinates", "client"),
    [
        ("okhttp", ["com.squareup.okhttp3:okhttp:3.12.13"], "okhttp 3.13 or older"),
        ("commons", ["commons-httpclient:commons-httpclient:3.1"], "commons-httpclient 3"),
        ("tsccm", [java.HTTPCLIENT4_JAR], "httpclient (ThreadSafeClientConnManager)"),
        ("h2only", java.HTTPCLIENT5.coordinates, "httpclient5-async (HTTP/2 only)"),
        ("hikari", ["com.zaxxer:HikariCP:2.4.0", "com.h2database:h2:2.2.224"], "hikaricp"),
    ],
)
def test_pool_that_is_not_covered_is_listed_as_unseen(stage, folder, coordinates, client):
    stage.programs = Programs((f"uncovered/{folder}",), tuple(coordinates), 17)
    assert_only_unseen(stage.run("OtherClient"), client)


def assert_only_unseen(run, client):
    run.checkpoint()
    report = run.finish()
    assert ([one["client"] for one in report["unseen"]], report["routes"]) == ([client], [])
    assert "No leak, and no cause of starvation." not in run.log()


def test_release_whose_waits_have_moved_to_an_unknown_class_is_listed_as_unseen(stage, tmp_path):
    def renamed(text):
        return re.sub(rb"(PoolingHttpClientConnectionManager\$)(\d)", lambda m: m[1] + bytes([m[2][0] + 16]), text)

    stage.programs = java.HTTPCLIENT5
    (original,) = (jar for jar in jars(*stage.programs.coordinates) if jar.name.startswith("httpclient5"))
    changed = tmp_path / "changed.jar"
    with zipfile.ZipFile(original) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(renamed(name.encode()).decode(), renamed(source.read(name)))
    command = [str(word).replace(str(original), str(changed)) for word in stage.command("ErrorBody")]
    report = stage.stack.enter_context(Run(command, stage.flags(), SKIP_DRIVER)).finish()
    assert [one["client"] for one in report["unseen"]] == ["httpclient5"]
