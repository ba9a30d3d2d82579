"""`leasewatch doctor`, and what each capability of the systemd unit is for."""

import os
import signal
import socket

import pytest

from harness.cgroups import Cgroup
from harness.deployment import as_the_unit, unit_capabilities, unit_setting
from harness.paths import LEASEWATCH
from harness.product import Agent, Child, Conversation, Service
from harness.stage import SKIP_DRIVER
from harness.tables import FAULTS
from harness.tools import eventually
from harness.users import AS_NOBODY, readable_by_all

PAUSE = ["sh", "-c", "echo {}; read line"]


@pytest.fixture
def doctor(cleanup):
    """Returns the exit status, and each topic's verdict and text."""
    closed = cleanup.enter_context(socket.socket())
    closed.bind(("127.0.0.1", 0))
    nobody_there = f"127.0.0.1:{closed.getsockname()[1]}"

    def run(*pid, agent=nobody_there, program=(LEASEWATCH,), env=None):
        child = cleanup.enter_context(Child([*program, "doctor", "--agent", agent, *pid], env))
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


OWN_PROCESSES = ["unshare", "--fork", "--pid", "--kill-child", "--mount-proc"]


def test_it_names_the_sandboxes_that_no_agent_sees_into(doctor):
    """Their runtimes' processes are known by name, so two that sleep stand in for them."""
    script = """
        for name in runsc-sandbox /opt/kata/bin/containerd-shim-kata-v2; do
            (exec -a $name sleep 600) >/dev/null &
            until grep -qa "^$name" /proc/$!/cmdline; do sleep 0.05; done
        done
        exec "$@"
    """
    status, said = doctor(program=[*OWN_PROCESSES, "bash", "-c", script, "bash", LEASEWATCH])
    assert (status, said["sandboxes"].split(" have")[0]) == (0, "off: pods under Kata Containers and gVisor")
    assert "sandboxes" not in doctor(program=[*OWN_PROCESSES, LEASEWATCH])[1]


@pytest.mark.parametrize(
    ("label", "fix"),
    [
        ("system_u:system_r:container_t:s0:c1,c2\0", "seLinuxOptions: {type: spc_t}"),
        ("cri-containerd.apparmor.d (enforce)\n", "appArmorProfile: {type: Unconfined}"),
    ],
    ids=["selinux", "apparmor"],
)
def test_it_gives_the_fix_for_a_policy_that_hides_other_processes(doctor, tmp_path, label, fix):
    """No policy is loaded here. A file gives the label, and a user namespace hides the first process as one would."""
    (tmp_path / "label").write_text(label)
    labelled = ["sh", "-c", 'mount --bind "$0" /proc/$$/attr/current && exec "$@"', tmp_path / "label"]
    first_process = [*OWN_PROCESSES, "sh", "-c", '"$@"; exit', "sh"]
    status, said = doctor(program=[*first_process, *labelled, "unshare", "--map-root-user", LEASEWATCH])
    assert (status, said["users"][:2], said["policy"][:4]) == (1, "ok", "FAIL")
    assert fix in said["policy"]
    status, said = doctor(program=[*first_process, *labelled, LEASEWATCH])
    assert status == 0 and "policy" not in said


KILL_ON_MEMFD = """
import os, seccomp, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(seccomp.KILL_PROCESS, "memfd_create")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""


def test_it_warns_before_the_restart_that_a_units_filter_would_kill_the_service(cleanup, doctor, tmp_path):
    """No systemd runs here, so a script gives its answer. test_old_kernel.py asks a real one."""
    (tmp_path / "systemctl").write_text(
        "#!/bin/sh\nprintf 'SystemCallFilter=~memfd_create\\nSystemCallErrorNumber=2147483646\\nLoadState=loaded\\n'"
    )
    (tmp_path / "systemctl").chmod(0o755)
    filtered = ["/usr/bin/python3", "-c", KILL_ON_MEMFD, *PAUSE]
    unit = cleanup.enter_context(Cgroup(suffix=".service"))
    service = cleanup.enter_context(Conversation([*unit.prefix, *filtered]))
    service.checkpoint()
    status, said = doctor(service.pid, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert status == 1 and said["seccomp"].startswith("FAIL: its filter kills it if it calls memfd_create")
    assert "add SystemCallFilter=memfd_create" in said["seccomp"]
    assert doctor(service.pid, env={"PATH": "/nowhere"})[1]["seccomp"].startswith("off: it has a filter")


def test_agent_that_is_out_of_descriptors_says_so_everywhere_and_catches_up(cleanup, doctor):
    cgroup = cleanup.enter_context(Cgroup())
    service = cleanup.enter_context(Service([*cgroup.prefix, FAULTS, "waves", "waves=1", "size=200"]))
    service.checkpoint()
    eventually(lambda: len(cgroup.pids()) >= 201)
    agent = cleanup.enter_context(Agent("--cgroup", cgroup.path, "--no-kernel", prefix=["prlimit", "--nofile=256"]))

    def all_are_accounted_for(report):
        return len(report["routes"]) + len(report["unseen"]) == report["processes"] == 201 and report

    report = agent.await_report(all_are_accounted_for)
    unseen = len(report["unseen"])
    # One descriptor for each process, with 96 to spare and a few that the agent needs for itself.
    assert 140 <= len(report["routes"]) < 160
    assert all("out of descriptors" in one["reason"] and "is 256" in one["reason"] for one in report["unseen"])
    assert report["dropped"]["processes"] == unseen and not report["verdict"]["all_clear"]
    assert agent.metric("unseen_clients") > 0 and agent.metric("dropped_total", what="processes") > 0
    eventually(lambda: "go unseen, because leasewatch is out of descriptors" in agent.log(), describe=agent.log)
    status, said = doctor(agent=agent.url)
    assert status == 1 and said["agent"].startswith("FAIL") and "out of descriptors" in said["agent"]

    for route in [route for route in report["routes"] if route["pid"] != service.pid][:100]:
        os.kill(route["pid"], signal.SIGKILL)
    agent.await_report(lambda report: (len(report["routes"]), report["unseen"]) == (101, []))
