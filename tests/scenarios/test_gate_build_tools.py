"""The gate on real build tools and test runners."""

import json
import os
import shutil
import subprocess

import pytest

from harness.ci_formats import read_junit, read_sarif, results_of
from harness.java import jdk
from harness.product import causes, leasewatch
from harness.python import environment
from harness.suites import SUITES, gradle_project, maven_project, served, site_line
from harness.tools import conda_prefix
from harness.users import AS_NOBODY, directory_for_nobody

GATE = ("run", "--fail-on", "leaked,abandoned", "--report", "report.json", "--junit", "junit.xml", "--sarif", "sarif")
QUICK_JVM = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
FETCH = "com.shop.Reviews.fetch"
LEAKING_TESTS = ["com.shop.ReviewsTest.countsReviews", "com.shop.ReviewsTest.listsReviews"]
SHARED = "org.apache.commons.shop.SharedPackageTest.readsHeaders"
JUNIT4_LEAKS = {FETCH: LEAKING_TESTS, SHARED: [SHARED]}


def report_in(directory):
    return json.loads((directory / "report.json").read_text())


def leaks_by_site(directory):
    return {finding["site"]["function"]: finding["tests"] for finding in causes(report_in(directory))}


@pytest.mark.parametrize(
    ("framework", "flags", "env", "leaks"),
    [
        ("junit4", ["-DforkCount=2"], {}, JUNIT4_LEAKS),
        ("junit4", ["-DforkCount=0"], {}, JUNIT4_LEAKS),
        ("junit4", ["-DforkCount=2"], {"MENDED": "1"}, {}),
        ("junit5", [], {}, {FETCH: LEAKING_TESTS}),
        ("testng", [], {}, {FETCH: LEAKING_TESTS}),
    ],
    ids=["junit4", "inside-maven", "mended", "junit5", "testng"],
)
def test_maven_with_no_root_names_every_test_that_leaked(framework, flags, env, leaks):
    prepared = maven_project(framework)
    with directory_for_nobody(prepared) as home:
        project = home / prepared.name
        mvn = ["mvn", "-B", "-q", "--offline", "-Dmaven.repo.local=repository", *flags, "surefire:test"]
        done = subprocess.run(
            [*AS_NOBODY, home / "bin" / "leasewatch", *GATE, "--", *mvn],
            cwd=project,
            capture_output=True,
            text=True,
            env=os.environ | QUICK_JVM | env | {"HOME": str(home)},
        )
        assert done.returncode == (3 if leaks else 0), done.stdout + done.stderr
        assert leaks_by_site(project) == leaks
        failures = {name: result.text for _, name, result in results_of(read_junit(project / "junit.xml"), "failure")}
        results = read_sarif(project / "sarif")["results"]
    assert failures.keys() == leaks.keys()
    assert all(test in done.stderr and test in failures[site] for site, tests in leaks.items() for test in tests)
    assert "leaksNothing" not in done.stderr
    if leaks:
        assert {
            "artifactLocation": {"uri": "src/main/java/com/shop/Reviews.java", "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": site_line(SUITES / "main/com/shop/Reviews.java")},
        } in [result["locations"][0]["physicalLocation"] for result in results if result["level"] == "error"]


def test_mavens_own_downloads_do_not_count(tmp_path):
    prepared = maven_project("junit4")
    shutil.copy(prepared / "pom.xml", tmp_path)
    with served(prepared / "repository") as (url, asked):
        mirror = f"<mirror><id>loopback</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror>"
        (tmp_path / "settings.xml").write_text(f"<settings><mirrors>{mirror}</mirrors></settings>")
        mvn = ["mvn", "-B", "-q", "-s", "settings.xml", "-gs", "settings.xml", "-Dmaven.repo.local=empty"]
        done = leasewatch(*GATE, "--", *mvn, "process-resources", cwd=tmp_path, env=os.environ | QUICK_JVM)
    assert any(path.endswith(".jar") for path in asked)
    assert done.returncode == 4, done.stdout + done.stderr
    report = report_in(tmp_path)
    assert (report["findings"], [route for route in report["routes"] if route["leases"]]) == ([], [])


@pytest.mark.matrix
def test_gradle_names_every_test_that_leaked_and_its_downloads_do_not_count(tmp_path):
    gradle = [conda_prefix("gradle=9.3.1") / "bin" / "gradle", "--no-daemon", "--no-scan"]
    env = os.environ | {"GRADLE_USER_HOME": str(tmp_path / ".home"), "JAVA_HOME": str(jdk())}
    with served(maven_project("junit4") / "repository") as (url, asked):
        gradle_project(tmp_path, url)
        done = leasewatch(*GATE, "--", *gradle, "testClasses", cwd=tmp_path, env=env)
        assert any(path.endswith(".jar") for path in asked)
        assert (done.returncode, report_in(tmp_path)["findings"]) == (4, []), done.stdout + done.stderr

        done = leasewatch(*GATE, "--", *gradle, "test", cwd=tmp_path, env=env)
    assert (done.returncode, leaks_by_site(tmp_path)) == (3, JUNIT4_LEAKS), done.stdout + done.stderr


def test_pytest_names_every_test_and_fixture_that_leaked(stage, tmp_path):
    shutil.copytree(SUITES / "pytest", tmp_path, dirs_exist_ok=True)
    command = [environment() / "pytest", "-q", "-o", "pythonpath=.", "tests/check_reviews.py"]
    env = os.environ | {"URL": f"{stage.upstream.url}/?size=20000"}
    done = leasewatch(*GATE, "--", *command, cwd=tmp_path, env=env)
    assert done.returncode == 3, done.stdout + done.stderr
    tests = ["Older.test_sorts_reviews", "TestCounts.test_counts_reviews", "test_lists_reviews", "warmed"]
    assert leaks_by_site(tmp_path) == {"shop.reviews.fetch": [f"check_reviews.{test}" for test in tests]}
    (result,) = (result for result in read_sarif(tmp_path / "sarif")["results"] if result["level"] == "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "shop/reviews.py", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": site_line(tmp_path / "shop/reviews.py")},
    }
    done = leasewatch(*GATE, "--", *command, cwd=tmp_path, env=env | {"MENDED": "1"})
    assert done.returncode == 0, done.stdout + done.stderr
