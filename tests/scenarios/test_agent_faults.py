"""The agent is privileged, and reads memory that any process can write. One bad process must not harm the rest."""

import json
import os
import re
import signal
import struct
import sys
from pathlib import Path

import pytest

from harness import native
from harness.java import HTTPCLIENT4_ONLY
from harness.paths import LEASEWATCH, PROGRAMS, ROOT, SHIM
from harness.product import Agent, Conversation, Service, Serving, leasewatch
from harness.tables import FAULTS, SocketMap, followed_sockets, table_of, written_parts
from harness.tools import POLITELY, check_call, eventually

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for a namespace of its own")


@pytest.fixture
def leaking(stage):
    service = stage.service("ErrorBody")
    service.checkpoint()
    service.collect_garbage()
    return service


def forger(stage, mode, model, prefix=()):
    command = [*prefix, sys.executable, PROGRAMS / "forger.py", mode, table_of(model.pid)]
    program = stage.stack.enter_context(Conversation(command, {"PYTHONPATH": ROOT / "tests"}))
    program.checkpoint()
    return program


def assert_still_sees(agent, service):
    agent.await_finding("leaked", lambda finding: (finding["pid"], finding["count"]) == (service.pid, 3))
    assert 'leasewatch_leaked_leases{pool="ErrorBody.main"' in agent.get("/metrics")


def own_memory_mib(pid):
    return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@pytest.mark.parametrize(
    ("mode", "reason"),
    [("corrupt", "is corrupt"), ("version", "table version 9999"), ("huge", "wrong size"), ("unsealed", "not sealed")],
)
def test_table_that_cannot_be_trusted_is_listed_as_unseen(stage, leaking, mode, reason):
    bad = forger(stage, mode, leaking)
    agent = stage.agent(bad, leaking)
    assert_still_sees(agent, leaking)
    (unseen,) = agent.report()["unseen"]
    assert (unseen["pid"], reason in unseen["reason"]) == (bad.pid, True)


@pytest.mark.parametrize("mode", ["full", "changing"])
def test_table_of_nonsense_hides_nobody_and_is_bounded(stage, leaking, tmp_path, mode):
    agent = stage.agent(forger(stage, mode, leaking), leaking, flags=["--state-dir", tmp_path])
    for _ in range(2 if mode == "full" else 30):
        assert_still_sees(agent, leaking)
    assert len(agent.get("/report.json")) < 64 << 20
    assert own_memory_mib(agent.pid) < 1024


def test_debug_information_that_would_take_gigabytes_hides_nobody_and_leaves_symbols(stage, leaking, tmp_path):
    program, lines = tmp_path / "service", tmp_path / "lines"
    check_call(["objcopy", f"--dump-section=.debug_line={lines}", native.NATIVE / "curl_incidents", program])
    # Each of these bytes is one more row of the line table.
    rows = lines.read_bytes()[4:] + b"\x20" * (40 << 20)
    lines.write_bytes(struct.pack("I", len(rows)) + rows)
    check_call(["objcopy", f"--update-section=.debug_line={lines}", program])
    check_call(["objcopy", "--compress-debug-sections", program])
    bomb = stage.stack.enter_context(Service([program, "paused", *stage.arguments(limit=2)]))
    bomb.checkpoint()

    agent = stage.agent(bomb, leaking)
    assert_still_sees(agent, leaking)
    site = agent.await_finding("abandoned", lambda finding: finding["pid"] == bomb.pid)["site"]
    assert (site["function"], site["file"][:10]) == ("shop::paused", "service+0x")
    assert int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1]) < 100 << 10


def test_table_that_was_never_finished_does_not_hide_the_next(stage, leaking):
    slow = forger(stage, "unfinished", leaking)
    agent = stage.agent(slow)
    assert agent.report()["routes"] == []
    slow.resume()
    assert agent.await_route()["pid"] == slow.pid


@needs_root
@pytest.mark.parametrize("mode", ["file", "fifo"])
def test_file_that_only_looks_like_a_table_is_not_opened(stage, leaking, mode):
    agent = stage.agent(forger(stage, mode, leaking, ["unshare", "--mount"]), leaking)
    assert_still_sees(agent, leaking)
    assert agent.report()["processes"] == 1


@pytest.mark.kernel
def test_process_without_a_table_is_traced_only_if_it_was_named(stage, leaking):
    bystander, named = (forger(stage, "nothing", leaking) for _ in range(2))
    agent = stage.agent(named, leaking)
    assert_still_sees(agent, leaking)
    for program, followed in ((bystander, 3), (named, 4)):
        program.send(1)
        program.checkpoint()
        assert followed_sockets(agent) == followed


@pytest.mark.kernel
def test_full_ring_buffer_is_counted_and_leaves_no_map_entries(stage, leaking):
    flood = forger(stage, "flood", leaking)
    agent = stage.agent(flood, leaking)
    assert_still_sees(agent, leaking)
    agent.process.send_signal(signal.SIGSTOP)
    flood.send(60_000)
    flood.checkpoint()
    agent.process.send_signal(signal.SIGCONT)
    assert agent.metric("dropped_total", what="socket_events") > 0
    assert_still_sees(agent, leaking)
    assert followed_sockets(agent) == 3 + 1


@pytest.mark.kernel
def test_socket_past_the_last_that_can_be_followed_is_counted_as_dropped(stage):
    service = stage.stack.enter_context(Service([FAULTS, "connects"]))
    service.checkpoint()
    agent = stage.agent(service)
    agent.await_route()
    with SocketMap(agent, SocketMap.SLOTS) as slots, SocketMap(agent, SocketMap.OVERFLOW) as overflow:
        assert (slots.capacity, overflow.capacity) == (16_384, 262_144)
        slots.fill(slots.capacity)
        overflow.fill(overflow.capacity - 1)

    def after_next_step():
        service.resume()
        service.checkpoint()
        return agent.metric("socket_connects_total", result="ok"), agent.metric("socket_closes_total", by="client")

    assert after_next_step() == (1, 0)
    assert 0 < agent.metric("socket_connect_seconds_sum") < 60
    assert followed_sockets(agent) == 16_384 + 262_144
    dropped = agent.metric("dropped_total", what="socket_events")
    assert after_next_step() == (1, 0)
    assert agent.metric("dropped_total", what="socket_events") > dropped
    assert after_next_step() == (1, 1)
    eventually(lambda: followed_sockets(agent) == 16_384 + 262_144 - 1)


def test_writer_killed_mid_update_leaves_a_table_that_reads(stage):
    stage.programs = HTTPCLIENT4_ONLY
    stage.prefix = POLITELY
    run = stage.run("FlatOut", threads=16, leases=100_000_000, slots=16, leakEvery=100_000_000)
    os.kill(run.await_route(lambda route: route["leases"] > 20_000)["pid"], signal.SIGKILL)
    assert run.wait() == 137
    (route,) = json.loads(Path(run.report_file.name).read_text())["routes"]
    assert route["exited"]
    assert 0 <= route["leases"] - route["reused"] <= 16 + 16
    assert route["leaked"] == 0


@needs_root
def test_reused_pid_is_another_process(stage, tmp_path):
    """In a PID namespace of its own, where the next pid can be chosen."""
    script = f"""
        serve() {{
            echo 4999 >/proc/sys/kernel/ns_last_pid
            (LEASEWATCH_SERVICE=$1 LD_PRELOAD=$SHIM exec "${{@:2}}" <{tmp_path}/hold >/dev/null) &
        }}
        mkfifo {tmp_path}/hold; exec 3<>{tmp_path}/hold
        {LEASEWATCH} agent --no-kernel --web.listen-address 127.0.0.1:0 &
        serve first "$@"; read -r; kill -9 5000; wait 5000; serve second "$@"; read -r
    """
    prefix = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-c", script, "-"]

    class Inside(Conversation, Serving):
        pass

    agent = stage.stack.enter_context(Inside([*prefix, *stage.command("ErrorBody")], {"SHIM": SHIM}))
    assert agent.await_route(lambda route: route["leases"] == 23)["pid"] == 5000
    agent.resume()
    route = agent.await_route(lambda route: route["service"] == "second" and route["leases"] == 23)
    assert (route["pid"], len(agent.report()["routes"])) == (5000, 1)


@needs_root
def test_full_state_directory_is_logged_and_leaves_no_partial_file(stage, leaking, tmp_path):
    small = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs -o size=4k none {tmp_path} && exec "$@"', "-"]
    agent = stage.stack.enter_context(Agent("--pid", leaking.pid, "--state-dir", tmp_path, prefix=small))
    assert_still_sees(agent, leaking)
    eventually(lambda: "No space left on device" in agent.log() and "warning leaked" in agent.log())
    assert os.listdir(f"/proc/{agent.pid}/root{tmp_path}") == []


def test_nothing_private_leaves_the_service(stage, tmp_path):
    secret = "s3cr3tplanted"
    stage.programs = HTTPCLIENT4_ONLY
    stage.jvm_flags += (f"-Dpassword={secret}",)
    service = stage.service("Secrets", secret=secret, env={"TOKEN": secret})
    service.checkpoint()
    service.collect_garbage()
    agent = stage.agent(service, flags=["--state-dir", tmp_path])
    agent.await_finding("leaked")
    eventually(lambda: "saved as" in agent.log())

    table = b"".join(data for _, data in written_parts(table_of(service.pid))).decode("latin-1")
    saved = [path.read_text() for path in tmp_path.iterdir()]
    text = leasewatch("report", "--verbose", "--pid", service.pid).stdout
    for output in [table, agent.get("/metrics"), agent.get("/report.json"), agent.log(), text, *saved]:
        assert "Secrets.main" in output
        assert secret not in output
