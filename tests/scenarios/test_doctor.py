"""`leasewatch doctor`, and what each capability of the systemd unit is for."""

import socket

import pytest

from harness.deployment import as_the_unit, unit_capabilities, unit_setting
from harness.paths import LEASEWATCH
from harness.product import Agent, Child, Conversation, Service
from harness.stage import SKIP_DRIVER
from harness.tools import eventually
from harness.users import AS_NOBODY, readable_by_all

PAUSE = ["sh", "-c", "echo {}; read line"]


@pytest.fixture
def doctor(cleanup):
    """Returns the exit status, and each topic's verdict and text."""
    closed = cleanup.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    nobody_there = f"127.0.0.1:{closed.getsockname()[1]}"

    def run(*pid, agent=nobody_there, program=(LEASEWATCH,)):
        child = cleanup.enter_context(Child([*program, "doctor", "--agent", agent, *pid]))
        rows = [line.split(maxsplit=2) for line in child.process.stdout]
        return child.wait(), {topic: f"{verdict}: {text}" for verdict, topic, text in rows}

    return run


@pytest.fixture
def another_users_service(stage):
    """And the path of a leasewatch that any user can run."""
    program, *java = stage.stack.enter_context(readable_by_all([LEASEWATCH, *stage.command("ErrorBody")]))
    preload = f"LD_PRELOAD={program.removesuffix('bin/leasewatch')}lib/libleasewatch.so"
    service = stage.stack.enter_context(Conversation([*AS_NOBODY, "env", preload, *java], SKIP_DRIVER))
    service.checkpoint()
    return service, program


@pytest.mark.kernel
def test_the_units_capabilities_are_enough_and_each_is_needed(stage, doctor, another_users_service):
    service, program = another_users_service
    assert unit_setting("CapabilityBoundingSet") == unit_setting("AmbientCapabilities")
    agent = stage.stack.enter_context(Agent("--pid", service.pid, prefix=as_the_unit()))
    service.collect_garbage()
    finding = agent.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["evidence"]["sockets"] == {"ESTABLISHED": 3}
    stage.upstream.close_connections()
    eventually(lambda: agent.metric("socket_closes_total", by="peer") == 3, describe=lambda: agent.get("/metrics"))

    status, said = doctor(service.pid, agent=agent.url, program=[*as_the_unit(), program])
    assert (status, said["leases"], said["agent"]) == (
        0,
        "ok: 23 leases on 1 route\n",
        f"ok: {agent.url} watches 1 process\n",
    )
    assert all(text.startswith("ok") for topic, text in said.items() if topic != "containers")

    for capability in unit_capabilities():
        status, said = doctor(service.pid, program=[*as_the_unit(without=capability), program])
        topic = "bpf" if capability in ("bpf", "perfmon") else "users"
        assert said[topic].startswith("off") and f"CAP_{capability.upper()}" in said[topic]
        assert (status, said["process"].split(":")[0]) == ((0, "ok") if topic == "bpf" else (1, "FAIL")), capability


def test_it_says_what_this_machine_lacks(doctor, tmp_path):
    status, said = doctor(program=["unshare", "--map-root-user", "--fork", "--pid", "--mount-proc", LEASEWATCH])
    assert status == 0
    assert "start `leasewatch agent`" in said["agent"]
    assert "hostPID" in said["containers"]
    assert "CAP_BPF" in said["bpf"]

    (tmp_path / "leasewatch").write_bytes(LEASEWATCH.read_bytes())
    (tmp_path / "leasewatch").chmod(0o755)
    status, said = doctor(program=[tmp_path / "leasewatch"])
    assert (status, said["shim"].split(" at ")[0]) == (1, "FAIL: cannot read the shim")


@pytest.mark.parametrize(
    ("start", "env", "status", "topic", "words"),
    [
        (Service, {}, 0, "leases", "off: none so far"),
        (Service, {"LEASEWATCH_DISABLE": 1}, 1, "loaded", "LEASEWATCH_DISABLE turns the shim off"),
        (Conversation, {}, 1, "loaded", "restart it with the path of libleasewatch.so in LD_PRELOAD"),
        (Conversation, {"LD_PRELOAD": "/gone/libleasewatch.so"}, 1, "loaded", "names the shim, but it is not loaded"),
    ],
)
def test_it_says_why_a_process_shows_nothing(cleanup, doctor, start, env, status, topic, words):
    process = cleanup.enter_context(start(PAUSE, env))
    process.checkpoint()
    found, said = doctor(process.pid)
    assert found == status
    assert words in said[topic]


@pytest.mark.parametrize(
    ("flags", "words"), [((), "run `leasewatch attach"), (("-XX:+DisableAttachMechanism",), "attach is disabled")]
)
def test_it_knows_whether_a_jvm_can_be_attached(stage, doctor, flags, words):
    stage.jvm_flags += flags
    jvm = stage.stack.enter_context(Conversation(stage.command("ErrorBody")))
    jvm.checkpoint()
    status, said = doctor(jvm.pid)
    assert status == 1
    assert words in said["loaded"]
