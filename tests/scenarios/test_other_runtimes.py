"""Go, Node and any other runtime, from the kernel alone."""

import hashlib
import json
import os
import socket
import subprocess
import time

import pytest

from harness.cgroups import Cgroup
from harness.paths import BUILD, LEASEWATCH, PROGRAMS, SHIM
from harness.product import Agent, Conversation, Run, Serving, leasewatch
from harness.tools import POLITELY, check_call, eventually, once
from harness.upstream import Upstream
from harness.watch import causes

pytestmark = pytest.mark.kernel

SOURCES = PROGRAMS / "runtimes"
THRESHOLD_S = 1
FLAGS = ["--abandoned-after", f"{THRESHOLD_S}s"]
# More than either runtime reads ahead.
LARGE = "/?size=200000"


def go_program():
    source = SOURCES / "prices.go"

    def build(directory):
        directory.mkdir()
        settings = {
            "CGO_ENABLED": "0",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "GOCACHE": str(BUILD / "go" / "cache"),
        }
        check_call([*POLITELY, "go", "build", "-o", directory / "prices", source], env=os.environ | settings)

    return [once(BUILD / "go" / hashlib.sha256(source.read_bytes()).hexdigest()[:12], build) / "prices"]


RUNTIMES = {"prices": go_program, "node": lambda: ["node", SOURCES / "prices.js"]}


def plain_sockets(port):
    return ["/usr/bin/python3", "-I", SOURCES / "sockets.py", port]


def ask(program, line):
    program.send(line)
    return program.checkpoint()


def peer_of(upstream):
    return upstream.url.removeprefix("http://")


def peers(report):
    return {peer["peer"]: peer for process in report["unpooled"] for peer in process["peers"]}


def leak_until_found(program, watcher, line=2):
    """Returns the finding, and how often the line was sent."""
    sent = []

    def found():
        sent.append(ask(program, line))
        return causes(watcher.report())

    (finding,) = eventually(found, describe=lambda: watcher.get("/report.json"))
    return finding, len(sent)


def keep_up(watcher, step, thresholds=3):
    """Repeats a step for longer than a leak takes to show, and returns the last report. None may have a finding."""
    end, steps = time.monotonic() + thresholds * THRESHOLD_S, 0
    while time.monotonic() < end or steps < 15:
        step()
        steps += 1
        time.sleep(0.1)
        report = watcher.report()
        assert causes(report) == []
    return report


@pytest.mark.parametrize("service", RUNTIMES)
def test_responses_that_are_never_closed_are_found_under_run(stage, service):
    peer = peer_of(stage.upstream)
    command = [*RUNTIMES[service](), stage.upstream.url + LARGE, "leaky"]
    run = stage.stack.enter_context(Run(command, [*FLAGS, "--fail-on", "unclosed_sockets"]))
    finding, rounds = leak_until_found(run, run)
    assert (finding["kind"], finding["service"], finding["route"]) == ("unclosed_sockets", service, peer)
    assert finding["site"] is None and "no lease, limit or line is known" in finding["summary"]

    calls = 2 * rounds
    run.await_finding("unclosed_sockets", lambda finding: finding["count"] == calls)
    assert run.metric("peer_sockets", service=service, peer=peer, state="ESTABLISHED") == calls
    assert run.metric("peer_stalled_sockets") == run.metric("peer_connects_total", result="ok") == calls
    assert 0 < run.metric("peer_unread_bytes") < calls * 200_000
    assert run.metric("finding", kind="unclosed_sockets", service=service, route=peer) == 1
    assert run.metric("processes") == run.metric("kernel_only_processes", service=service) == 1
    assert run.metric("all_clear", service=service) == 0
    lint = subprocess.run(["promtool", "check", "metrics"], input=run.get("/metrics"), capture_output=True, text=True)
    assert lint.returncode == 0, lint.stderr

    (last,) = causes(run.finish(["unclosed_sockets"], status=3))
    assert (last["active"], last["count"]) == (True, calls)


@pytest.mark.parametrize("service", RUNTIMES)
def test_mended_twin_is_quiet_and_does_not_pass_the_gate(stage, service):
    command = [*RUNTIMES[service](), stage.upstream.url + LARGE, "mended"]
    run = stage.stack.enter_context(Run(command, [*FLAGS, "--fail-on", "unclosed_sockets"]))
    report = keep_up(run, lambda: ask(run, 2))
    row = peers(report)[peer_of(stage.upstream)]
    assert row["stalled"] == 0 and 1 <= row["sockets"]["ESTABLISHED"] < 10
    assert not report["verdict"]["all_clear"]
    run.finish(status=4)
    assert "no lease, limit or line is known" in run.log()


def test_agent_finds_sockets_in_close_wait_that_are_older_than_itself(cleanup):
    upstream = cleanup.enter_context(Upstream(host="::1"))
    command = [*go_program(), upstream.url + "/?idle_limit=0.1", "leaky"]
    program = cleanup.enter_context(Conversation(command, {"OTEL_SERVICE_NAME": "pricing"}))
    ask(program, 12)

    def once_over():
        return json.loads(leasewatch("report", "--json", "--pid", program.pid).stdout)

    eventually(lambda: peers(once_over())[peer_of(upstream)]["sockets"] == {"CLOSE_WAIT": 12})
    agent = cleanup.enter_context(Agent("--pid", program.pid, *FLAGS))
    agent.await_report(peers)
    finding, rounds = leak_until_found(program, agent)
    assert (finding["service"], finding["route"]) == ("pricing", peer_of(upstream))
    assert list(finding["evidence"]["sockets"]) == ["CLOSE_WAIT"]
    eventually(lambda: agent.metric("peer_closes_total", by="peer") == 2 * rounds)
    eventually(lambda: "unclosed_sockets pricing" in agent.log())


def test_host_wide_agent_takes_a_preloaded_static_program_and_leaves_the_others(stage, tmp_path):
    """In a PID namespace of its own."""
    call = f"{go_program()[0]} {stage.upstream.url} mended"
    script = f"""
        {LEASEWATCH} agent --web.listen-address 127.0.0.1:0 &
        {{ echo 1; sleep 600; }} | LEASEWATCH_SERVICE=plain {call} &
        export LD_PRELOAD={SHIM}
        {{ echo 1; sleep 600; }} | LEASEWATCH_SERVICE=disabled LEASEWATCH_DISABLE=1 {call} &
        cat | LEASEWATCH_SERVICE=preloaded {call} | cat
    """

    class Inside(Serving, Conversation):
        pass

    namespace = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    inside = stage.stack.enter_context(Inside([*namespace, "bash", "-c", script]))
    inside.checkpoint(), inside.checkpoint()
    assert inside.report()["processes"] == 0
    pid = ask(inside, 1)["pid"]
    report = inside.await_report(lambda report: peers(report) and report)
    assert [(one["pid"], one["service"]) for one in report["unpooled"]] == [(pid, "preloaded")]
    assert report["processes"] == 1


@pytest.fixture
def server(cleanup):
    return cleanup.enter_context(socket.create_server(("127.0.0.1", 0), backlog=500))


@pytest.fixture
def run_sockets(cleanup, server):
    return cleanup.enter_context(Run(plain_sockets(server.getsockname()[1]), FLAGS))


def test_bounded_pool_that_its_peer_closes_bit_by_bit_is_quiet(server, run_sockets):
    ask(run_sockets, "connect 30")
    waiting = [server.accept()[0] for _ in range(30)]

    def step():
        for _ in range(min(2, len(waiting))):
            waiting.pop().close()
        ask(run_sockets, "replace_newest 1")
        server.accept()[0].close()

    keep_up(run_sockets, step)
    run_sockets.await_report(lambda report: [row["stalled"] for row in peers(report).values()] == [30])
    run_sockets.finish()


def test_growing_number_of_slow_readers_is_quiet_until_they_stop_reading(cleanup, server):
    # A longer threshold, so that a busy machine cannot make the readers look stalled.
    run = cleanup.enter_context(Run(plain_sockets(server.getsockname()[1]), ["--abandoned-after", "3s"]))

    def add_one():
        ask(run, "connect 1")
        cleanup.enter_context(server.accept()[0]).sendall(bytes(20_000))

    def step():
        add_one()
        ask(run, "read_a_little 1")

    (row,) = peers(keep_up(run, step, thresholds=8)).values()
    assert row["sockets"]["ESTABLISHED"] >= 15 and row["unread_bytes"] > 100_000
    eventually(lambda: add_one() or causes(run.report()))


def test_servers_accepted_sockets_are_not_its_outgoing_ones(cleanup):
    with Cgroup() as cgroup, Conversation([*cgroup.prefix, *plain_sockets(1)]) as program:
        ask(program, "listen 0")
        ports = ask(program, "listen 50")["ports"]
        agent = cleanup.enter_context(Agent("--cgroup", cgroup.path, *FLAGS))

        def step():
            for port in ports:
                with socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(b"never read")
            ask(program, "accept 1")

        report = keep_up(agent, step)
        assert [(one["pid"], one["peers"]) for one in report["unpooled"]] == [(program.pid, [])]
        assert agent.metric("kernel_only_processes") == 1


def test_shell_pipeline_is_not_listed_and_a_short_lived_caller_is(stage):
    def report_on(script):
        done = leasewatch("run", "--report", "/dev/stdout", "--", "sh", "-c", script)
        return json.loads(done.stdout)

    report = report_on("seq 100000 | sort | tail -1 >/dev/null")
    assert (report["processes"], report["unpooled"], report["findings"]) == (0, [], [])
    report = report_on(f"echo 1 | {go_program()[0]} {stage.upstream.url} mended >/dev/null")
    assert [(one["service"], one["exited"]) for one in report["unpooled"]] == [("prices", True)]
    assert peers(report)[peer_of(stage.upstream)]["connects"]["ok"] == 1


def test_pools_own_sockets_are_not_listed_again(stage):
    done = leasewatch("run", "--report", "/dev/stdout", "--", "curl", "-so/dev/null", stage.upstream.url)
    report = json.loads(done.stdout)
    assert (report["processes"], report["routes"][0]["sockets"]["connects"]["ok"], report["unpooled"]) == (1, 1, [])


def test_connect_that_the_client_gives_up_on_is_a_timeout(cleanup):
    full = cleanup.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
    cleanup.enter_context(socket.create_connection(full.getsockname()))
    run = cleanup.enter_context(Run(plain_sockets(full.getsockname()[1])))
    ask(run, "give_up 1")
    ask(run, "call_off 2")
    (row,) = peers(run.finish()).values()
    assert row["connects"] == {"ok": 0, "refused": 0, "timeout": 1, "canceled": 2, "error": 0}


# With a queue that holds nothing, each retransmit fails before it is sent.
FAILING_RETRANSMITS = """
import socket, struct, subprocess, sys, time
def shape(*words): subprocess.run(["/usr/sbin/tc", "qdisc", *words], check=True)
def wait_for_a_timeout():
    seen = timeouts()
    while timeouts() == seen: time.sleep(0.02)
def timeouts(): return struct.unpack("3B", client.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 3))[2]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = socket.create_server(("127.0.0.1", 0), backlog=0)
first = socket.create_connection(server.getsockname())
client = socket.socket()
client.setblocking(False)
client.connect_ex(server.getsockname())
if sys.argv[1] == "fails": shape("add", "dev", "lo", "root", "pfifo", "limit", "0")
wait_for_a_timeout()
"""


@pytest.mark.parametrize(("attempt", "counted"), [("fails", False), ("is-sent", True)])
def test_retransmit_that_was_never_sent_is_not_counted(attempt, counted):
    command = ["unshare", "--net", "/usr/bin/python3", "-I", "-c", FAILING_RETRANSMITS, attempt]
    done = leasewatch("run", "--report", "/dev/stdout", "--", *command)
    assert done.returncode == 0, done.stderr
    (row,) = peers(json.loads(done.stdout)).values()
    assert (row["retransmits"] > 0) == counted
