"""Services in containers, and an agent outside that is told nothing about them."""

import contextlib
import os
import secrets
import shutil
import sys
import time
import uuid
from pathlib import Path

import pytest

from harness.deployment import as_the_unit, build_tiny_pool
from harness.java import jdk
from harness.paths import ROOT, SHIM
from harness.product import Agent, Conversation
from harness.stage import SKIP_DRIVER
from harness.tools import check_call, eventually
from harness.users import AS_NOBODY, readable_by_all

pytestmark = pytest.mark.kernel

URL = "http://127.0.0.1:8080"
UPSTREAM = """
from harness.upstream import Upstream
class OnFixedPort(Upstream):
    def server_bind(self):
        self.server_address = ("127.0.0.1", 8080)
        super().server_bind()
with OnFixedPort():
    print("{}", flush=True)
    input()
"""
PAUSE = ["sh", "-c", 'echo {}; read line; exec "$@"', "sh"]


def innermost(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return innermost(int(children[0])) if children else pid


def pids_of(pid):
    """In each PID namespace, outermost first."""
    return [int(word) for word in Path(f"/proc/{pid}/status").read_text().split("NSpid:")[1].split("\n")[0].split()]


class Node:
    """A PID namespace that stands for a machine, with cgroups and log links as a kubelet makes them."""

    def __init__(self, stage, logs):
        self.stage, self.start, self.logs = stage, stage.stack.enter_context, logs
        mount = Path(check_call(["findmnt", "-n", "-t", "cgroup2", "-o", "TARGET"]).splitlines()[0])
        own = Path("/proc/self/cgroup").read_text().split("0::/")[1].strip()
        self.cgroup = self.make_cgroup(mount / own / f"leasewatch-test-{secrets.token_hex(4)}")
        init = self.start(Conversation(["unshare", "--fork", "--pid", "--mount-proc", *PAUSE]))
        init.checkpoint()
        self.enter = ["nsenter", "--pid", "--mount", "--target", innermost(init.pid)]

    def make_cgroup(self, path):
        def removed():
            with contextlib.suppress(OSError):
                path.rmdir()
            return not path.exists()

        path.mkdir()
        self.stage.stack.callback(eventually, removed)
        return path

    def agent(self, *flags):
        flags = ["--container-logs", self.logs, *flags]
        return self.start(Agent(*flags, prefix=[*self.enter, *as_the_unit()]))

    def container(self, name, command):
        """Starts a command in a new pod's cgroup. Its link() does what the kubelet does next."""
        uid, container_id = str(uuid.uuid4()), secrets.token_hex(32)
        pod_slice = self.make_cgroup(self.cgroup / f"kubepods-pod{uid.replace('-', '_')}.slice")
        cgroup = self.make_cgroup(pod_slice / f"cri-containerd-{container_id}.scope")
        join = ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', cgroup]
        pod = self.start(Conversation([*self.enter, *join, *command], SKIP_DRIVER))
        pod.checkpoint()
        pod.inner, pod.cgroup = innermost(pod.pid), cgroup
        pod.labels = {"namespace": "shop", "pod": name, "container": "app"}
        link = self.logs / f"{name}_shop_app-{container_id}.log"
        pod.link = lambda: link.symlink_to(f"/var/log/pods/shop_{name}_{uid}/app/0.log")
        return pod

    def pod(self, name, **options):
        """ErrorBody as pid 1 of a container with no root, no writable file and no network but its own loopback."""
        java = self.start(readable_by_all(self.stage.command("ErrorBody", url=URL, **options)))
        files = Path(java[java.index("-cp") + 1].split(":")[0]).parent
        bwrap = ["bwrap", "--unshare-all", "--unshare-user", "--as-pid-1", "--hostname", "forged", "--proc", "/proc"]
        for path in ("/usr", "/etc", "/bin", "/lib", "/lib64", jdk(), files):
            bwrap += ["--ro-bind-try", path, path]
        bwrap += ["--ro-bind", shutil.copy(SHIM, files), "/shim.so", "--setenv", "LD_PRELOAD", "/shim.so"]
        pod = self.container(name, [*AS_NOBODY, *bwrap, "--remount-ro", "/", *PAUSE, *java])
        pod.link()
        upstream = ["nsenter", "--net", "--target", pod.inner, sys.executable, "-c", UPSTREAM]
        pod.upstream = self.start(Conversation(upstream, {"PYTHONPATH": ROOT / "tests"}))
        pod.upstream.checkpoint()
        pod.resume()
        pod.checkpoint()
        return pod


def test_two_containers_with_the_same_pid_and_address_are_found_traced_and_labelled(stage, tmp_path):
    node = Node(stage, tmp_path)
    agent = node.agent()
    assert (agent.report()["kernel"], agent.report()["processes"]) == ("ebpf", 0)
    leaky, mended = node.pod("leaky"), node.pod("mended", fixed=True)
    assert pids_of(leaky.inner)[-1] == pids_of(mended.inner)[-1] == 1
    for kind in ("pid", "net", "mnt", "user"):
        assert len({os.readlink(f"/proc/{pid}/ns/{kind}") for pid in (leaky.inner, mended.inner, "self")}) == 3

    leaky.collect_garbage()
    finding = agent.await_finding("leaked", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert finding["pid"] == pids_of(leaky.inner)[-2]
    for pod, leases, sockets in [(leaky, 23, {"ESTABLISHED": 3}), (mended, 26, {})]:
        route = agent.await_route(lambda route, pod=pod: route["labels"] == pod.labels)
        assert (route["route"], route["leases"], route["sockets"]["leased"]) == (URL, leases, sockets)
        assert agent.metric("leases_total", **pod.labels) == leases
    assert agent.metric("leases_total") == 23 + 26
    assert agent.metric("leaked_leases") == agent.metric("leaked_leases", **leaky.labels) == 3

    scoped = node.agent("--cgroup", mended.cgroup.parent)
    assert [route["labels"] for route in scoped.report()["routes"]] == [mended.labels]

    # The kernel's events too go to the right pod: only this one's upstream hangs up.
    leaky.upstream.process.kill()
    eventually(lambda: agent.metric("socket_closes_total", **leaky.labels) == 3, describe=lambda: agent.get("/metrics"))
    assert agent.metric("socket_closes_total", **mended.labels) == 0


def test_a_new_container_waits_for_its_name_but_not_for_ever(stage, tmp_path):
    program = ["env", f"LD_PRELOAD={SHIM}", build_tiny_pool(ROOT, tmp_path / "tiny_pool")]
    node = Node(stage, tmp_path)
    agent = node.agent()
    agent.report()
    node.container("nameless", program)
    late = node.container("late", program)
    time.sleep(1.5)  # the agent searches every second
    late.link()
    routes = agent.await_report(lambda report: len(report["routes"]) == 2 and report["routes"])
    assert sorted((route["labels"] for route in routes), key=len) == [{}, late.labels]
