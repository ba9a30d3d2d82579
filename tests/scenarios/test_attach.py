"""`leasewatch attach`, on JVMs that started without the shim."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.java import Programs
from harness.paths import LEASEWATCH, ROOT
from harness.product import Agent, Child, Conversation, causes, leasewatch
from harness.stage import QUIET_S, SKIP_DRIVER, assert_counts_agree
from harness.users import AS_NOBODY, readable_by_all

HELD = Programs(
    ("held_before_attach",), ("com.zaxxer:HikariCP:4.0.3", "com.h2database:h2:2.2.224", "org.slf4j:slf4j-api:1.7.36")
)


def start(stage, main, prefix=(), **options):
    service = stage.stack.enter_context(Conversation([*prefix, *stage.command(main, **options)], SKIP_DRIVER))
    service.checkpoint()
    return service


def attach(pid, *flags):
    done = leasewatch("attach", pid, *flags)
    assert done.returncode == 0, done.stderr
    return done


def assert_ends_as_usual(service):
    assert service.wait() == 0
    assert service.process.stdout.read() == ""


@pytest.mark.kernel
@pytest.mark.parametrize(
    "java", [8, 17, 25, *(pytest.param(version, marks=pytest.mark.matrix) for version in (11, 21))]
)
def test_exhausted_pool_that_gets_no_calls_shows_its_limits_waiters_and_lost_leases(stage, java):
    stage.java = java
    # JDK 8's own launcher trips -Xcheck:jni.
    stage.jvm_flags += ("-Xverify:all", "-XX:+DisplayVMOutputToStderr", *(() if java == 8 else ("-Xcheck:jni",)))
    service = start(stage, "UnclosedObject")
    service.resume()
    service.checkpoint()
    service.collect_garbage()

    done = attach(service.pid)
    assert (
        done.stderr.index("throw away its compiled code")
        < done.stderr.index("pauses the JVM")
        < done.stderr.index("attached")
    )
    agent = stage.agent(service)
    finding = agent.await_finding("leaked", lambda f: f["count"] == 1024 and f["evidence"]["waiting"] == 20)
    assert finding["site"] is None
    assert "before leasewatch attached" in finding["summary"]
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 1024}
    route = assert_counts_agree(agent, service)
    assert (route["status"], route["limit"], route["pool_limit"]) == ("starved", 1024, 1024)
    assert route["holders"][0]["before_attach"]

    maps = Path(f"/proc/{service.pid}/maps").read_text().count("libleasewatch")
    again = attach(service.pid)
    assert "nothing was changed" in again.stderr
    assert "1024 of 1024 slots lost, 20 callers waiting" in again.stdout
    assert Path(f"/proc/{service.pid}/maps").read_text().count("libleasewatch") == maps
    assert agent.report()["dropped"]["hook_faults"] == 0
    assert_ends_as_usual(service)


def test_streams_that_are_still_held_are_no_leak_and_their_waiters_move_on(stage):
    service = start(stage, "KeptStreams")
    attach(service.pid)
    agent = stage.agent(service)
    service.collect_garbage()
    agent.await_finding("abandoned", lambda finding: finding["count"] == 4)
    assert assert_counts_agree(agent, service)["waiting"] == 8

    service.resume()
    service.checkpoint()
    assert assert_counts_agree(agent, service)["leaked"] == 0
    agent.await_report(lambda report: not causes(report))


def test_healthy_leases_stay_quiet(stage):
    service = start(stage, "Healthy")
    attach(service.pid)
    agent = stage.agent(service)
    service.collect_garbage()
    time.sleep(QUIET_S)
    assert agent.await_route()["leased"] == 5
    assert not causes(agent.report())
    stage.upstream.release()
    assert_ends_as_usual(service)


def test_without_a_heap_walk_later_leases_have_their_site(stage):
    service = start(stage, "UnclosedObject")
    assert "heap walk, which pauses" not in attach(service.pid, "--no-heap-scan").stderr
    agent = stage.agent(service)
    agent.await_route(lambda route: route["leased"] >= 3)
    service.collect_garbage()
    stage.assert_site(agent.await_finding("leaked"))
    assert {finding["kind"] for finding in causes(agent.report())} <= {"leaked", "abandoned"}


@pytest.mark.parametrize(("java", "options"), [(8, {}), (17, {"bound": True}), (25, {"bound": True, "virtual": True})])
def test_exhausted_pool_shows_where_its_holders_are_and_its_waiters_wait(stage, java, options):
    stage.programs, stage.java = HELD, java
    service = start(stage, "Naps", **options)
    attach(service.pid)
    agent = stage.agent(service)
    route = agent.await_route(lambda route: route["holders"] and route["holders"][0]["busy_at"] and route["waiters"])
    ((holders,), (waiters,)) = route["holders"], route["waiters"]
    assert (holders["count"], holders["doing"], holders["busy_at"]["line"]) == (5, "lock", HELD.line_of("Naps", "busy"))
    assert waiters["count"] == 3
    stage.assert_site(waiters, "waits")
    service.resume()
    service.checkpoint()
    assert assert_counts_agree(agent, service)["leased"] == 0


def test_once_edits_no_class_and_leaves_the_jvm_listed_as_unseen_until_an_attach(stage, tmp_path):
    stage.programs = HELD
    stage.jvm_flags += (f"-Xlog:redefine+class+load:file={tmp_path}/edits",)
    service = start(stage, "Naps")
    for _ in range(2):
        shown = attach(service.pid, "--once").stdout
        assert "0 idle, 3 waiting" in shown
        assert f"Naps.java:{HELD.line_of('Naps', 'busy')}" in shown
    assert (tmp_path / "edits").read_text() == ""
    agent = stage.agent(service)
    assert [one["client"] for one in agent.report()["unseen"]] == ["leases after this look"]

    attach(service.pid)
    assert "HikariPool" in (tmp_path / "edits").read_text()
    agent.await_report(lambda report: not report["unseen"])
    route = assert_counts_agree(agent, service)
    assert (route["leased"], route["leases"], route["reused"]) == (5, 5, 0)


def test_once_shows_holders_that_have_moved_on_by_the_time_of_its_report(stage):
    stage.programs = HELD
    service = start(stage, "Naps", relay=True)
    shown = attach(service.pid, "--once").stdout
    assert "5 of 5 leased" in shown
    assert f"Naps.java:{HELD.line_of('Naps', 'briefly')}" in shown
    assert "LEAKED" not in shown and "ABANDONED" not in shown


def test_once_proves_what_was_lost_and_a_later_attach_counts_it_once(stage):
    service = start(stage, "ErrorBody")
    service.collect_garbage()
    assert "3 of 3 slots lost" in attach(service.pid, "--once").stdout
    attach(service.pid)
    agent = stage.agent(service)
    agent.await_finding("leaked", lambda finding: finding["count"] == 3)
    (route,) = agent.report()["routes"]
    assert (route["leases"], route["leaked"], route["reused"]) == (3, 3, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_capabilities_of_the_chart_get_the_way_to_attach_and_those_of_a_debug_container_do(stage):
    command = stage.stack.enter_context(readable_by_all(stage.command("ErrorBody"), parent="/var/tmp"))
    service = stage.stack.enter_context(Conversation([*AS_NOBODY, *command], cwd="/"))
    service.checkpoint()

    def attach_with(*capabilities):
        only = "--bounding-set=-all," + ",".join(f"+{name}" for name in capabilities)
        words = ["setpriv", only, LEASEWATCH, "attach", "--once", "--no-kernel", str(service.pid)]
        return subprocess.run(words, capture_output=True, text=True)

    assert "kubectl debug" in attach_with("bpf", "perfmon", "sys_ptrace", "dac_read_search").stderr
    done = attach_with("setuid", "setgid", "kill", "dac_override", "sys_ptrace")
    assert "3 of 3 leased" in done.stdout, done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
@pytest.mark.parametrize("contained", [False, True])
def test_another_users_jvm_even_in_a_container(stage, contained):
    command = stage.command("ErrorBody")
    command = stage.stack.enter_context(readable_by_all(command, parent="/var/tmp"))
    # Its own PID and mount namespaces, in which neither our /tmp nor the shim's path leads anywhere.
    hide = f'mount -t tmpfs none {ROOT} && mount -t tmpfs none /tmp && exec "$@"'
    container = ["unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", hide, "-"] if contained else []
    service = stage.stack.enter_context(Conversation([*container, *AS_NOBODY, *command], cwd="/"))
    service.checkpoint()
    service.collect_garbage()
    pid = int(Path(f"/proc/{service.pid}/task/{service.pid}/children").read_text()) if contained else service.pid

    attach(pid)
    agent = stage.stack.enter_context(Agent("--pid", pid, *stage.flags()))
    assert agent.await_finding("leaked", lambda finding: finding["count"] == 3)["pid"] == pid
    assert "reclaimed: 3 leases" in leasewatch("reclaim", pid, "--no-kernel").stderr
    assert service.stats()["leased"] == 0
    assert not list(Path(f"/proc/{pid}/root/tmp").glob("*leasewatch-*" if contained else f".attach_pid{pid}"))
    assert_ends_as_usual(service)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["-Xrs"], "-Xrs"),
        (["-XX:+DisableAttachMechanism"], "attach is disabled"),
        (["-XX:+DisableAttachMechanism", "-XX:-UsePerfData"], "attach is disabled"),
        (["@FILE"], "attach is disabled"),
        (["@FILE", "-XX:-UsePerfData"], "no telling"),
    ],
)
def test_refuses_where_the_signal_could_harm(stage, tmp_path, flags, reason):
    (tmp_path / "flags").write_text("-XX:+DisableAttachMechanism")
    stage.jvm_flags += tuple(flag.replace("FILE", str(tmp_path / "flags")) for flag in flags)
    service = start(stage, "ErrorBody")
    done = leasewatch("attach", service.pid)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert reason in done.stderr
    assert service.stats()["leased"] == 3
    assert_ends_as_usual(service)


def test_refuses_a_stopped_jvm(stage):
    service = start(stage, "ErrorBody")
    os.kill(service.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, service.pid, os.WSTOPPED)
    assert "it is stopped" in leasewatch("attach", service.pid).stderr
    os.kill(service.pid, signal.SIGCONT)
    assert_ends_as_usual(service)


def test_refuses_what_is_not_a_jvm(cleanup, tmp_path):
    shutil.copy(shutil.which("cat"), tmp_path / "java")
    impostor = cleanup.enter_context(Child([tmp_path / "java"]))
    done = leasewatch("attach", impostor.pid)
    assert (done.returncode, "is not a JVM" in done.stderr) == (1, True)
    assert impostor.wait() == 0
