"""The larger libraries whose pools no adapter covers."""

import pytest

from harness.databases import H2_DRIVER
from harness.java import Programs

ORACLE_UCP = [f"com.oracle.database.jdbc:{part}:23.7.0.25.01" for part in ("ucp11", "ojdbc11")]


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("folder", "coordinates", "client"),
    [
        ("vertx", ["io.vertx:vertx-core:4.5.10"], "vert.x"),
        ("vertx", ["io.vertx:vertx-core:5.1.3"], "vert.x"),
        ("mongodb", ["org.mongodb:mongodb-driver-sync:3.12.14"], "mongodb"),
        ("mongodb", ["org.mongodb:mongodb-driver-sync:5.8.0"], "mongodb"),
        ("ucp", [*ORACLE_UCP, H2_DRIVER], "oracle-ucp"),
    ],
)
def test_service_that_makes_one_is_listed_as_unseen(stage, folder, coordinates, client):
    stage.programs = Programs((f"uncovered/{folder}",), tuple(coordinates), 17)
    run = stage.run("OtherClient")
    run.checkpoint()
    report = run.finish()
    assert ([one["client"] for one in report["unseen"]], report["routes"]) == ([client], [])
