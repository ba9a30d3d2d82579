"""Watches leaks, churn and services that come and go, and fails if anything grows. scripts/soak runs it."""

import contextlib
import io
import os
import sys
import tempfile
import time

from bench.measure import status_mib
from harness.product import Agent
from harness.stage import Stage
from harness.tables import followed_sockets

# How far the last third's peak may pass the middle third's. The shim keeps a closed pool's leaks for ten minutes.
ALLOWED = {"MiB": 1.0, "descriptors": 8, "threads": 2, "entries": 8}


def sample(agent, service):
    figures = {"agent BPF map entries": followed_sockets(agent), "shim table MiB": status_mib(service.pid, "RssShmem")}
    for name, pid in [("agent", agent.pid), ("service", service.pid)]:
        figures[f"{name} MiB"] = status_mib(pid, "RssAnon")
        figures[f"{name} descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
        figures[f"{name} threads"] = len(os.listdir(f"/proc/{pid}/task"))
    return figures


def soak(stack, seconds):
    assert os.getpid() == 1, "the agent watches every process, so this needs a PID namespace of its own"
    stage = Stage(stack)
    stage.jvm_flags += ("-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch")
    state = stack.enter_context(tempfile.TemporaryDirectory())
    agent = stack.enter_context(Agent("--abandoned-after", "2s", "--state-dir", state, prefix=["env"]))
    service = stage.service("Soak", lifetime=(seconds + 300) * 1000)
    service.checkpoint()

    samples = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with contextlib.ExitStack() as visit:
            visitor = Stage(visit, _upstream=stage.upstream).service("ErrorBody")
            visitor.checkpoint()
            visitor.collect_garbage()
            agent.await_finding("leaked", lambda finding, pid=visitor.pid: finding["pid"] == pid)
            agent.get("/metrics")
            time.sleep(4)
            samples.append(sample(agent, service))
    return samples


def main():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.ExitStack() as stack:
        samples = soak(stack, int(sys.argv[1]) * 60)
    third = len(samples) // 3
    print(f"{len(samples)} services came and went. The peak in each third of the run:")
    grew = False
    for name in samples[0]:
        peaks = [max(one[name] for one in samples[start : start + third]) for start in (0, third, len(samples) - third)]
        flat = peaks[2] <= peaks[1] + ALLOWED[name.split()[-1]]
        grew |= not flat
        print(f"  {name:24} {'  '.join(f'{peak:7.1f}' for peak in peaks)}  {'flat' if flat else 'GREW'}")
    sys.exit(grew)


main()
