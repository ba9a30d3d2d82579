"""A Quarkus service, on Agroal and PostgreSQL, with default settings."""

import re
import shutil

import pytest

from harness.databases import PostgreSQL
from harness.java import Programs, digest, jdk, maven, pom
from harness.paths import BUILD
from harness.product import DIRECT, Run
from harness.stage import QUICK_JVM, QUIET_S
from harness.tools import eventually, once

VERSION = "3.20.1"
SERVICE = Programs(("quarkus_shop",))


def quarkus_jar():
    files = [*SERVICE.files("Stock.java"), *SERVICE.files("*.properties")]

    def build(directory):
        for path in files:
            folder = directory / "src" / "main" / ("java" if path.suffix == ".java" else "resources")
            folder.mkdir(parents=True)
            shutil.copy(path, folder)
        bom = (
            "<dependencyManagement><dependencies><dependency><groupId>io.quarkus</groupId><artifactId>quarkus-bom"
            f"</artifactId><version>{VERSION}</version><type>pom</type><scope>import</scope></dependency>"
            "</dependencies></dependencyManagement>"
        )
        extensions = [f"io.quarkus:quarkus-{name}:{VERSION}" for name in ("rest", "agroal", "jdbc-postgresql")]
        (directory / "pom.xml").write_text(pom(extensions, bom))
        flags = ["-Dmaven.compiler.source=17", "-Dmaven.compiler.target=17", "-Dquarkus.analytics.disabled=true"]
        maven(directory, *flags, "compile", "jar:jar", f"io.quarkus:quarkus-maven-plugin:{VERSION}:build")

    built = once(BUILD / "programs" / digest(VERSION, [path.read_bytes() for path in files]), build)
    return built / "target" / "quarkus-app" / "quarkus-run.jar"


@pytest.mark.matrix
def test_transaction_is_one_lease_and_a_leak_outside_one_gets_its_line(stage, cleanup):
    stage.programs, stage.main = SERVICE, "Stock"
    database = cleanup.enter_context(PostgreSQL())
    command = [jdk() / "bin" / "java", *QUICK_JVM, f"-Dquarkus.datasource.jdbc.url={database.jdbc_url}"]
    run = cleanup.enter_context(Run([*command, "-jar", quarkus_jar()], stage.flags()))
    url = eventually(lambda: re.search(r"Listening on: (http://[\d.:]+)", run.log()), describe=run.log)[1]

    def get(path, times=1):
        for _ in range(times):
            with DIRECT.open(f"{url}/{path}", timeout=60) as response:
                assert response.read() == b"true"

    get("transaction", 2)
    (route,) = run.watch.look_for(QUIET_S)["routes"]
    assert (route["leases"], route["leased"], route["limit"], run.watch.kinds()) == (2, 0, 20, set())
    assert re.fullmatch(r"agroal [\d.]+", route["client"])
    assert route["route"] == f"jdbc:postgresql://127.0.0.1:{database.port}"

    get("lost", 3)
    get("collect")
    stage.assert_site(run.await_finding("leaked", lambda finding: finding["count"] == 3))
