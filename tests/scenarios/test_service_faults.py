"""Whatever goes wrong around the shim, the service gets the same results."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.java import HTTPCLIENT4_ONLY
from harness.paths import SHIM
from harness.product import Agent, Conversation, causes, leasewatch
from harness.stage import QUIET_S, assert_counts_agree
from harness.tables import DENY_MEMFD, with_address_space
from harness.tools import eventually


@pytest.mark.kernel
def test_agent_killed_stopped_and_restarted_100_times_under_load(stage):
    service = stage.service("SteadyTraffic", warmUp=5, pause=5, readTimeout=20_000)
    service.checkpoint()
    service.resume()
    service.checkpoint()
    for attempt in range(100):
        with Agent("--pid", service.pid) as agent:
            # A third die while they start, a third while they read, and a third are stopped first.
            if attempt % 3 == 0:
                time.sleep(attempt / 2000)
            else:
                agent.await_route()
            if attempt % 3 == 2:
                agent.process.send_signal(signal.SIGSTOP)
                served = stage.upstream.requests
                eventually(lambda served=served: stage.upstream.requests > served)
    assert service.stats()["failures"] == 0
    assert stage.agent(service).await_route()["discarded"] == 0
    assert (service.wait(), service.log()) == (0, "")


def exhaust(stage, what, *flags):
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags += flags
    service = stage.service("Exhaustion", what=what)
    return service, service.checkpoint()


def test_table_that_runs_out_says_so_and_recovers(stage):
    service, own = exhaust(stage, "table")
    agent = stage.agent(service)
    assert own["leased"] == assert_counts_agree(agent, service)["leased"] == 1
    assert agent.metric("dropped_total", what="leases") == 66_000 - 65_535
    assert "Not recorded: 465 leases." in leasewatch("report", "--pid", service.pid).stdout
    assert (service.wait(), service.log()) == (0, "")


@pytest.mark.parametrize(("what", "flags"), [("stack", ["-Xss512k", "-Xint"]), ("heap", ["-Xmx12m"])])
def test_overflow_inside_a_hook_is_counted_and_accuses_nobody_falsely(stage, what, flags):
    service, own = exhaust(stage, what, *flags)
    agent = stage.agent(service)
    service.collect_garbage()
    agent.start_watching().watch.look_for(QUIET_S)
    # An overflow inside the library can cost it a slot, with or without the shim, so the pool's own count is the bound.
    route = agent.await_route(lambda route: 1 <= route["leased"] <= own["leased"] and route["waiting"] == 0, timeout=20)
    assert route["leaked"] <= own["leased"] - 1
    assert "lost_by_library" not in {finding["kind"] for finding in causes(agent.report())}
    assert agent.metric("dropped_total", what="hook_faults") > 0
    assert service.wait() == 0
    # The JVM's warning is about the pool's own lock.
    assert [line for line in service.log().splitlines() if "ReentrantLock" not in line] == []


def test_recording_starts_once_descriptors_are_free_again(stage):
    stage.programs = HTTPCLIENT4_ONLY
    command = ["prlimit", "--nofile=200", *stage.command("Exhaustion", what="descriptors")]
    service = stage.stack.enter_context(Conversation(command, {"LD_PRELOAD": SHIM}))
    service.checkpoint()
    assert stage.agent(service).await_route()["leased"] == 1
    assert (service.wait(), service.log()) == (0, "")


@pytest.mark.parametrize(
    ("prefix", "reason"),
    [
        (DENY_MEMFD, "Operation not permitted"),
        (["prlimit", "--fsize=10000000"], "File too large"),
    ],
    ids=["seccomp", "file-size-limit"],
)
def test_service_that_is_refused_a_table_runs_on_and_is_listed_as_unseen(stage, prefix, reason):
    done = leasewatch("run", "--no-kernel", "--", *prefix, *stage.command("ErrorBody", fixed=True))
    assert (done.returncode, stage.upstream.requests) == (0, 26)
    assert f"the shim could not create its table: {reason}" in done.stderr


def test_service_with_no_address_space_for_a_table_runs_on(stage):
    curl = [
        "curl",
        "--silent",
        "--noproxy",
        "*",
        "--output",
        "/dev/null",
        "--write-out",
        "%{http_code}",
        stage.upstream.url,
    ]
    limit = with_address_space(["curl", "--config", "-"], spare_kib=3072)
    done = leasewatch("run", "--no-kernel", "--", *limit, *curl)
    assert (done.returncode, done.stdout) == (0, "200")
    assert "the shim could not create its table: Cannot allocate memory" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["bash", "-c", "echo a | (read -r x; echo $x$x) | tr a b; trap -p; ls /proc/self/fd; exit 3"],
        ["sh", "-c", "seq 1000 | sort -r | sha256sum; env | grep -v LD_PRELOAD | sort; ls /proc/self/task | wc -l"],
        [
            sys.executable,
            "-c",
            "import os, signal; print(os.listdir('/proc/self/fd'), signal.pthread_sigmask(0, []), os.system('true'))",
        ],
        ["node", "-e", "console.log(require('child_process').execSync('echo hi').toString())"],
        ["promtool", "--version"],
        ["make", "--no-print-directory", "--always-make", "-j2"],
    ],
    ids=["bash", "coreutils", "python", "node", "go", "make"],
)
def test_other_programs_behave_the_same(tmp_path, command):
    (tmp_path / "hello.c").write_text("int main(void) { return 0; }\n")
    (tmp_path / "Makefile").write_text("all: hello\n\t./hello && sha256sum hello\n")

    def outcome(**variables):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, env=os.environ | variables)
        return done.returncode, done.stdout, done.stderr

    plain = outcome()
    assert plain[1] or plain[2]
    assert outcome(LD_PRELOAD=str(SHIM)) == plain


def test_program_with_no_pool_gets_no_thread_and_no_table(cleanup):
    program = cleanup.enter_context(Conversation(["sh", "-c", "echo {}; read -r line"], {"LD_PRELOAD": SHIM}))
    program.checkpoint()
    maps = Path(f"/proc/{program.pid}/maps").read_text()
    assert ("libleasewatch" in maps, "memfd" in maps, len(os.listdir(f"/proc/{program.pid}/task"))) == (True, False, 1)


@pytest.mark.kernel
def test_run_misses_none_of_1000_short_lived_processes(stage, tmp_path):
    loop = f"seq 1000 | xargs -P4 -I@ curl --silent --noproxy '*' --output /dev/null {stage.upstream.url}"
    done = leasewatch("run", "--report", tmp_path / "report.json", "--", "sh", "-c", loop)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (done.returncode, report["processes"], causes(report)) == (0, 1000, [])
    assert sum(route["leases"] for route in report["routes"]) == stage.upstream.requests == 1000
    assert sum(route["sockets"]["connects"]["ok"] for route in report["routes"]) == 1000
