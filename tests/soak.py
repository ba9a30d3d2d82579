"""Watches leaks, churn, starvation and services that come and go, and fails if anything grows. scripts/soak runs it."""

import contextlib
import io
import itertools
import os
import sys
import tempfile
import time
import urllib.error

from bench.measure import status_mib
from bench.nginx import free_port, listens
from bench.shop import PlainShopJvm
from harness.databases import PostgreSQL
from harness.paths import SHIM
from harness.product import DIRECT, Agent, Service
from harness.python import SOURCES, environment
from harness.shop import Load, Shop
from harness.stage import QUICK_JVM, Stage
from harness.tables import followed_sockets
from harness.tools import eventually
from harness.upstream import Upstream

# How far the last third's peak may pass the middle third's. The shim keeps a closed pool's leaks for ten minutes.
ALLOWED = {"MiB": 1.0, "descriptors": 8, "threads": 2, "entries": 8}
VISITS_PER_STARVATION = 4


def fixed_heap(mib):
    """So that only what is outside the heap can grow, and a leak inside it ends the JVM."""
    return (f"-Xms{mib}m", f"-Xmx{mib}m", "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError")


class SpringService:
    """The Spring Boot shop, which calls its upstream inside a transaction."""

    def __init__(self, stack):
        jvm = stack.enter_context(PlainShopJvm([*QUICK_JVM, *fixed_heap(96)], {"LD_PRELOAD": SHIM}))
        self.pid = jvm.pid
        self.shop = stack.enter_context(Shop(jvm))
        self.shop.start(["server.tomcat.threads.min-spare=32", "server.tomcat.threads.max=32"])
        # Compiling the path of a request takes memory that would look like growth.
        self.shop.call("/checkout", 1000)

    def traffic(self):
        return self.shop.load("/checkout", callers=2, pause_s=0.1)

    @contextlib.contextmanager
    def starvation(self):
        self.shop.payments.defaults = {"delay": 1}
        with self.shop.load("/checkout"):
            yield
        self.shop.payments.defaults = {}


class PythonService:
    """The FastAPI store, which calls a slow upstream inside a session unless it is told to commit first."""

    def __init__(self, stack):
        database, upstream = stack.enter_context(PostgreSQL()), stack.enter_context(Upstream())
        env = {"DATABASE": database.url.partition("?")[0], "UPSTREAM": upstream.url, "POOL_SIZE": 5}
        self.port = free_port()
        uvicorn = [environment() / "uvicorn", "--host", "127.0.0.1", "--port", self.port, "--no-access-log"]
        service = stack.enter_context(Service([*uvicorn, "store.main:app"], env, cwd=SOURCES))
        self.pid = service.pid
        eventually(lambda: listens(self.port), describe=service.log)

    def get(self, path):
        try:
            response = DIRECT.open(f"http://127.0.0.1:{self.port}{path}", timeout=120)
        except urllib.error.HTTPError as failure:
            response = failure
        with response:
            return response.status, response.read()

    def traffic(self):
        paths = itertools.cycle(["/stock"] * 9 + ["/checkout?commit_first=1"])
        return Load(lambda: self.get(next(paths)), callers=3, pause_s=0.05)

    def starvation(self):
        return Load(lambda: self.get("/checkout"), callers=10, pause_s=0.3)


def sample(agent, services):
    figures = {"agent BPF map entries": followed_sockets(agent)}
    for name, process in {"agent": agent, **services}.items():
        figures[f"{name} MiB"] = status_mib(process.pid, "RssAnon")
        if name in services:
            figures[f"{name} table MiB"] = status_mib(process.pid, "RssShmem")
        figures[f"{name} descriptors"] = len(os.listdir(f"/proc/{process.pid}/fd"))
        figures[f"{name} threads"] = len(os.listdir(f"/proc/{process.pid}/task"))
    return figures


def starve(agent, sites):
    """Until the shim of each has looked at its holders, and the agent has made a finding of that."""

    def explained(report):
        pids = {finding["pid"] for finding in report["findings"] if finding["active"] and finding["busy_at"]}
        return pids >= {site.pid for site in sites}

    with contextlib.ExitStack() as stack:
        for site in sites:
            stack.enter_context(site.starvation())
        agent.await_report(explained)


def visit(agent, upstream, sites, measure):
    """A service comes, leaks and goes, while the sites have light traffic. Returns what measure() then gave."""
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(site.traffic()) for site in sites]
        visitor = Stage(stack, _upstream=upstream).service("ErrorBody")
        visitor.checkpoint()
        visitor.collect_garbage()
        agent.await_finding("leaked", lambda finding: finding["pid"] == visitor.pid)
        agent.get("/metrics")
        time.sleep(4)
        figures = measure()
    assert all(set(load.statuses) == {200} for load in loads), [load.statuses for load in loads]
    return figures


def soak(stack, seconds):
    assert os.getpid() == 1, "the agent watches every process, so this needs a PID namespace of its own"
    state = stack.enter_context(tempfile.TemporaryDirectory())
    agent = stack.enter_context(Agent("--abandoned-after", "2s", "--state-dir", state, prefix=["env"]))
    sites = {"Spring Boot": SpringService(stack), "Python": PythonService(stack)}
    stage = Stage(stack, jvm_flags=(*QUICK_JVM, *fixed_heap(64)))
    leaky = stage.service("Soak", lifetime=(seconds + 300) * 1000)
    leaky.checkpoint()

    samples = []
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        samples.append(
            visit(agent, stage.upstream, sites.values(), lambda: sample(agent, {"leaky JVM": leaky, **sites}))
        )
        if len(samples) % VISITS_PER_STARVATION == 1:
            starve(agent, sites.values())
    assert agent.report()["dropped"]["hook_faults"] == 0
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
