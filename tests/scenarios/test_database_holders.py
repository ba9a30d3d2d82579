"""What the holders of a database pool are doing, with each driver on its real server."""

import hashlib
import json

import pytest

from harness import databases
from harness.incidents import in_matrix
from harness.java import Programs, jars, jdk
from harness.paths import BUILD, PROGRAMS
from harness.product import Run
from harness.stage import QUIET_S
from harness.tools import check_call, once

HIKARICP = "com.zaxxer:HikariCP:7.1.0"
H2_WAITS = ";LOCK_TIMEOUT=120000"


def programs(driver, *more):
    return Programs(("database_holders",), (HIKARICP, driver, *more))


def on_database(stage, name, tls=False):
    """Starts the server, and points the stage's programs at it."""
    if name == "embedded":
        stage.programs = programs(databases.H2_DRIVER)
        stage.options["jdbc"] = "jdbc:h2:mem:shop" + H2_WAITS
        return None
    kinds = {"postgresql": databases.PostgreSQL, "mariadb": databases.MariaDB, "mysql": databases.MariaDB}
    server = stage.stack.enter_context(databases.H2() if name == "h2" else kinds[name](tls))
    stage.programs = programs(databases.MYSQL_DRIVER if name == "mysql" else server.driver)
    url = server.mysql_jdbc_url if name == "mysql" else server.jdbc_url
    stage.options["jdbc"] = url + (H2_WAITS if name == "h2" else "")
    return server


DRIVERS = [
    ("postgresql", True),
    ("mariadb", False),
    ("mysql", True),
    ("h2", False),
    in_matrix("postgresql", False),
    in_matrix("mariadb", True),
    in_matrix("mysql", False),
]


def await_row_lock(stage):
    run = stage.run("RowLock")
    run.checkpoint()
    finding = run.await_finding("slow_upstream", lambda f: f["count"] == 3 and "idle_holder" in f["evidence"])
    stage.assert_site(finding)
    assert (finding["busy_at"]["file"], finding["busy_at"]["line"]) == stage.programs.place_of("statement")
    assert finding["doing"] == "own_connection"
    assert finding["evidence"]["idle_holder"].endswith(f":{stage.programs.line_of('RowLock', 'locker')})")
    assert "bigger pool puts more load" in finding["advice"]
    return run, finding


def finish_row_lock(run):
    run.resume()
    run.checkpoint()
    run.await_route(lambda route: route["status"] == "ok")
    report = json.dumps(run.finish(["slow_upstream"]))
    assert "UPDATE tally" not in report and "default_limits" not in report


@pytest.mark.kernel
@pytest.mark.parametrize(("name", "tls"), DRIVERS)
def test_row_lock_is_seen_with_its_sockets_and_the_holder_that_sits_on_it(stage, name, tls):
    on_database(stage, name, tls)
    run, _ = await_row_lock(stage)
    run.await_finding("slow_upstream", lambda finding: finding["evidence"].get("sockets") == {"ESTABLISHED": 3})
    finish_row_lock(run)


def test_row_lock_in_an_embedded_database_is_seen_from_the_stack_alone(stage):
    on_database(stage, "embedded")
    run, finding = await_row_lock(stage)
    assert "sockets" not in finding["evidence"]
    finish_row_lock(run)


@pytest.mark.parametrize(("name", "tls"), [DRIVERS[0], *(in_matrix(*row) for row in DRIVERS[1:4]), *DRIVERS[4:]])
def test_silence_tells_kept_connections_from_ones_that_were_handed_on(stage, name, tls):
    on_database(stage, name, tls)
    run = stage.run("Kept")
    run.checkpoint()
    finding = run.await_finding("abandoned", lambda finding: finding["count"] == 2)
    stage.assert_site(finding)
    assert finding["doing"] == "gone" and "been silent" in finding["summary"]
    assert "response" not in finding["advice"]

    on_database(stage, name, tls)
    stage.assert_quiet(stage.run("Kept", used=True))


def test_one_kept_connection_is_listed_and_is_accused_only_at_the_end(stage):
    on_database(stage, "postgresql")
    run = stage.run("Kept", kept=1, forget=True)
    run.checkpoint()
    run.watch.look_for(QUIET_S)
    stage.assert_site(run.await_route(lambda route: route["holders"][0]["doing"] == "gone")["holders"][0])
    assert run.watch.kinds() == set()
    (finding,) = run.finish(["abandoned"])["findings"]
    assert (finding["count"], finding["evidence"]["at"]) == (1, "exit")


def test_nesting_is_seen_through_a_helper(stage):
    on_database(stage, "embedded")
    run = stage.run("ThroughHelper")
    run.checkpoint()
    stage.assert_site(run.await_finding("nested_lease", lambda finding: finding["count"] == 3))


def test_database_that_accepts_and_stays_silent_cannot_be_connected_to(stage):
    server = on_database(stage, "postgresql")
    run = stage.run("Outage")
    run.checkpoint()
    server.silence()
    run.resume()
    finding = run.await_finding("cannot_connect")
    assert "has had no result" in finding["summary"]
    assert run.await_route()["status"] == "starved"
    server.wake()
    run.await_route(lambda route: route["status"] == "ok")
    assert "default_limits" not in json.dumps(run.finish(["cannot_connect"]))


KOTLIN = "1.9.24"
EXPOSED = [f"org.jetbrains.exposed:exposed-{part}:0.50.1" for part in ("core", "jdbc")]
COROUTINES = programs(databases.H2_DRIVER, *EXPOSED, f"org.jetbrains.kotlin:kotlin-stdlib:{KOTLIN}")
SUSPENDED = PROGRAMS / "coroutines" / "Suspended.kt"


def run_coroutines(stage, **options):
    def compile_into(directory):
        compiler = ":".join(map(str, jars(f"org.jetbrains.kotlin:kotlin-compiler:{KOTLIN}")))
        flags = ["-no-stdlib", "-Werror", "-cp", COROUTINES.class_path(), "-d", directory]
        check_call([java, "-cp", compiler, "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", *flags, SUSPENDED])

    java = jdk() / "bin" / "java"
    classes = once(BUILD / "programs" / hashlib.sha256(SUSPENDED.read_bytes()).hexdigest()[:16], compile_into)
    arguments = stage.arguments(jdbc="jdbc:h2:mem:shop", **options)
    command = [java, *stage.jvm_flags, "-cp", f"{classes}:{COROUTINES.class_path()}", "com.shop.Suspended", *arguments]
    return stage.stack.enter_context(Run(command, stage.flags()))


@pytest.mark.matrix
@pytest.mark.parametrize("marker", ["site", "exposed"])
def test_suspended_holders_and_blocked_threads_are_told_as_such(stage, marker):
    run = run_coroutines(stage, exposed=marker == "exposed")
    run.checkpoint()
    finding = run.await_finding("nested_lease")
    line = SUSPENDED.read_text().splitlines()[finding["site"]["line"] - 1]
    assert finding["site"]["file"] == "Suspended.kt" and line.endswith(f"// {marker}")
    assert "runs on no thread" in finding["summary"] and "Semaphore" in finding["advice"]

    twin = run_coroutines(stage, exposed=marker == "exposed", fixed=True)
    stage.assert_quiet(twin)
