"""Incidents that are particular to Apache's clients, and what sets a lost lease apart from the rest."""

import pytest

from harness import java
from harness.incidents import in_matrix
from harness.java import Programs
from harness.tools import check_call
from harness.upstream import certificate

UNCONSUMED = [
    Programs(("unconsumed5",), java.HTTPCLIENT5.coordinates),
    Programs(("unconsumed4",), java.HTTPASYNCCLIENT4.coordinates),
]


@pytest.mark.parametrize("programs", UNCONSUMED)
def test_async_response_that_nobody_takes_is_abandoned(stage, programs):
    stage.programs = programs
    run = stage.run("Unconsumed")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert "let the response consumer take the whole body" in finding["advice"]


@pytest.mark.parametrize("programs", [UNCONSUMED[0], in_matrix(UNCONSUMED[1])])
def test_async_response_that_is_taken_is_quiet(stage, programs):
    stage.programs = programs
    stage.assert_quiet(stage.run("Unconsumed", fixed=True))


def words_on_five_lost(stage, main, **options):
    run = stage.run(main, **options)
    run.checkpoint()
    run.collect_garbage()
    finding = run.await_finding("leaked", lambda finding: finding["count"] == 5)
    stage.assert_site(finding)
    return finding["summary"] + " " + finding["advice"]


PATTERNS = {"gzip": "compressed", "chunked": "chunked", "interrupt": "interrupted"}


@pytest.mark.parametrize(
    ("family", "lost"),
    [
        (java.HTTPCLIENT4, "gzip"),
        (java.HTTPCLIENT4, "interrupt"),
        (java.HTTPCLIENT5, "chunked"),
        in_matrix(java.HTTPCLIENT4, "chunked"),
        in_matrix(java.HTTPCLIENT5, "gzip"),
        in_matrix(java.HTTPCLIENT5, "interrupt"),
    ],
)
def test_what_only_the_lost_leases_share_is_named(stage, family, lost):
    stage.programs = Programs(("driver", family.folders[-1], "lost_patterns"), family.coordinates)
    words = words_on_five_lost(stage, "LostAlike", lost=lost)
    assert [word for word in PATTERNS.values() if word in words] == [PATTERNS[lost]], words


def test_release_that_fails_inside_the_library_is_named(stage):
    stage.programs = Programs(("failed_release",), java.HTTPCLIENT5.coordinates)
    assert "inside the library" in words_on_five_lost(stage, "FailedRelease")


@pytest.fixture
def with_client_certificate(stage, tmp_path):
    pem, key = certificate()
    keys = tmp_path / "keys.p12"
    check_call(["openssl", "pkcs12", "-export", "-in", pem, "-inkey", key, "-out", keys, "-passout", "pass:hunter2"])
    stage.programs = Programs(("mutual_tls",), (java.HTTPCLIENT4_JAR,))
    return lambda **options: stage.run("ClientCertificate", keys=keys, **options)


def test_idle_connections_that_never_match_are_churn(with_client_certificate):
    run = with_client_certificate()
    run.checkpoint()
    assert "disableConnectionState()" in run.await_finding("connection_churn")["advice"]


def test_without_connection_state_they_are_reused(stage, with_client_certificate):
    stage.assert_quiet(with_client_certificate(fixed=True))
