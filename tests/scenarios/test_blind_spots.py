"""An agent finds every process that uses a pool, or says that it cannot see into it."""

import json
import os
import re
from pathlib import Path

import pytest

from harness.paths import LEASEWATCH, SHIM
from harness.product import Conversation, Run, Service, Serving, leasewatch
from harness.tables import DENY_MEMFD, FAULTS, with_address_space
from harness.tools import POLITELY, check_call, eventually

WITHOUT_MAP_FILES = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def start(stage, scenario, *options, prefix=()):
    service = stage.stack.enter_context(Service([*prefix, FAULTS, scenario, *options]))
    return service, service.checkpoint()["pid"]


def run_short_of_descriptors(stage, free, prefix=()):
    command = [*prefix, FAULTS, "runs_out_of_descriptors", f"free={free}"]
    return stage.stack.enter_context(Run(command, stage.flags(threshold_s=3600)))


def report_on(pid, prefix=()):
    return json.loads(check_call([*prefix, LEASEWATCH, "report", "--json", "--no-kernel", "--pid", pid]))


def unseen(report):
    return [(one["pid"], one["service"], one["client"], one["reason"]) for one in report["unseen"]]


def leased(report):
    return [(route["pid"], route["leased"]) for route in report["routes"]]


@pytest.mark.parametrize(
    ("prefix", "why"),
    [
        (DENY_MEMFD, "Operation not permitted"),
        (["prlimit", "--fsize=10000000"], "File too large"),
        (None, "Cannot allocate memory"),
    ],
    ids=["seccomp", "file-size", "address-space"],
)
def test_process_that_is_refused_a_table_is_unseen_until_it_runs_a_program_with_no_pool(stage, prefix, why):
    service, pid = start(stage, "holds", prefix=prefix or with_address_space([FAULTS, "holds"], spare_kib=2048))
    reason = f"the shim could not create its table: {why}"
    assert unseen(report_on(pid)) == [(pid, "faults", "every pool", reason)]
    agent = stage.agent(service)
    assert agent.metric("unseen_clients", service="faults") == 1
    doctor = leasewatch("doctor", "--agent", agent.url, pid)
    assert doctor.returncode == 1
    assert re.search(f"FAIL +unseen +every pool: {reason}\n", doctor.stdout)

    service.resume()
    service.checkpoint()
    report = agent.report()
    assert (report["processes"], report["unseen"]) == (0, [])
    assert "has no lease table" in leasewatch("report", "--pid", pid).stderr


def test_no_limit_on_address_space_leaves_a_process_green_and_blind(stage):
    outcomes = set()
    for spare_kib in range(2048, 12 * 1024, 128):
        with Service([*with_address_space([FAULTS, "holds"], spare_kib), FAULTS, "holds"]) as service:
            report = report_on(service.checkpoint()["pid"])
        outcomes.add(report["unseen"][0]["client"] if report["unseen"] else report["routes"][0]["leased"])
    assert outcomes == {"every pool", "native pools", 1}


def test_process_with_no_descriptor_free_is_unseen_and_then_found(stage):
    service, pid = start(stage, "runs_out_of_descriptors")
    agent = stage.agent(service)
    reason = "the shim could not create its table: Too many open files"
    assert unseen(agent.report()) == [(pid, "faults", "every pool", reason)]
    service.resume()
    agent.await_route()
    report = agent.await_report(lambda report: report["unseen"] and report)
    assert (report["processes"], [one["client"] for one in report["unseen"]]) == (1, ["earlier pools"])
    eventually(lambda: Path(f"/proc/{pid}/timers").read_text() == "")
    assert (service.wait(), service.log()) == (0, "")


def test_run_counts_a_process_that_gets_its_table_late_once(stage):
    run = run_short_of_descriptors(stage, 8, ["prlimit", "--fsize=10000000:"])
    pid = run.checkpoint()["pid"]
    run.await_report(lambda report: report["unseen"])
    check_call(["prlimit", "--pid", pid, "--fsize=unlimited:"])
    run.resume()
    run.await_route()
    report = run.finish()
    assert (report["processes"], [one["client"] for one in report["unseen"]]) == (1, ["earlier pools"])


def test_run_gets_a_table_that_took_the_last_descriptor(stage):
    run = run_short_of_descriptors(stage, 1)
    run.checkpoint()
    assert run.report()["processes"] == 0
    run.resume()
    run.await_route(lambda route: route["leased"] >= 1)
    report = run.finish()
    assert (report["processes"], report["unseen"]) == (1, [])


@needs_root
def test_process_that_closed_its_descriptors_is_found_or_else_unseen(stage):
    service, pid = start(stage, "closes_descriptors")
    assert stage.agent(service).await_route()["leased"] == 1
    report = report_on(pid)
    assert (leased(report), report["unseen"]) == ([(pid, 1)], [])
    ((_, _, _, reason),) = unseen(report_on(pid, WITHOUT_MAP_FILES))
    assert reason.startswith("it has closed its table's descriptor, and only an agent with CAP_CHECKPOINT_RESTORE")
    assert (service.wait(), service.log()) == (0, "")


def test_process_whose_main_thread_has_ended_is_found(stage):
    _, pid = start(stage, "ends_main_thread")
    eventually(lambda: "State:\tZ" in Path(f"/proc/{pid}/status").read_text())
    assert leased(report_on(pid)) == [(pid, 1)]


def test_child_that_is_caught_before_its_exec_does_not_take_its_parents_table(stage):
    parent, child = start(stage, "spawns")
    both = stage.agent(parent, flags=["--pid", child])
    assert [count for _, count in leased(both.report())] == [1]
    alone = stage.agent(flags=["--pid", child])
    assert leased(alone.report()) == [(child, 1)]
    parent.resume()
    parent.checkpoint()
    alone.await_report(lambda report: report["processes"] == 0)
    both.await_report(lambda report: leased(report) == [(parent.pid, 1)])


@pytest.mark.parametrize(("depth", "whole"), [(30, True), (49, False)])
def test_native_stack_keeps_its_innermost_frames(stage, depth, whole):
    _, pid = start(stage, "deep", f"depth={depth}")
    (holder,) = eventually(lambda: [one for one in report_on(pid)["routes"][0]["holders"] if one["stack"]])
    functions = [frame["function"] for frame in holder["stack"]]
    assert ("Holder::Holder" in functions, "main" in functions) == (True, whole)
    assert 30 < len(functions) <= 48


@needs_root
def test_1000_short_lived_processes_hide_nobody_and_leave_nothing_in_the_agent(stage):
    """In a PID namespace of its own, where the agent watches every process."""
    waves, size = 5, 200
    script = f"""
        {LEASEWATCH} agent --web.listen-address 127.0.0.1:0 &
        LD_PRELOAD={SHIM} {FAULTS} waves waves={waves} size={size}
    """

    class Inside(Conversation, Serving):
        pass

    namespace = [*POLITELY, "unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    inside = stage.stack.enter_context(Inside([*namespace, "bash", "-c", script]))

    def first_child(pid):
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])

    def await_processes(count):
        report = inside.await_report(lambda report: report["processes"] == len(report["routes"]) == count and report)
        assert [route["leased"] for route in report["routes"] if route["client"] == "long-lived"] == [1]
        assert report["unseen"] == []

    def footprint():
        """The agent's mapped tables, descriptors and own memory."""
        agent = Path(f"/proc/{first_child(first_child(inside.pid))}")
        tables = (agent / "maps").read_text().count("memfd:leasewatch")
        memory = int(re.search(r"RssAnon:\s+(\d+)", (agent / "status").read_text())[1]) << 10
        return tables, len(os.listdir(agent / "fd")), memory

    after = []
    for _ in range(waves):
        if after:
            inside.resume()
        inside.checkpoint()
        await_processes(1 + size)
        inside.resume()
        inside.checkpoint()
        await_processes(1)
        after.append(footprint())
    tables, descriptors, memory = zip(*after, strict=True)
    assert tables == (1,) * waves
    # A search or a request may be under way.
    assert max(descriptors) - min(descriptors) < 10
    assert memory[-1] - memory[1] < 2 << 20
    assert inside.metric("leases_total") >= 1 + waves * size
    assert max(memory) < 64 << 20
