"""Sizes: the shim's address space, and what a process that calls many hosts makes of the agent and its metrics."""

import contextlib

from bench.measure import Row, repeated, status_mib
from harness.java import HTTPCLIENT4_ONLY
from harness.paths import BUILD
from harness.product import Agent, Conversation, Service
from harness.stage import Stage

HOSTS = 10_000
CRAWLERS = 6


def address_space_mib(stack):
    command = [BUILD / "bin" / "bench_load", 10, 10, 10]
    plain, watched = (stack.enter_context(start(command)) for start in (Conversation, Service))
    plain.checkpoint()
    watched.checkpoint()
    # By the time that a route has a history, the shim's thread has taken what it needs.
    agent = stack.enter_context(Agent("--pid", watched.pid, "--no-kernel"))
    agent.await_report(lambda report: sum(len(route["timeline"]) > 1 for route in report["routes"]) == 10)
    return status_mib(watched.pid, "VmSize") - status_mib(plain.pid, "VmSize")


def scraped(stack, crawlers):
    """An agent that has served a report on them all, and then its metrics; and those metrics."""
    agent = stack.enter_context(Agent(*(word for crawler in crawlers for word in ("--pid", crawler.pid))))
    agent.await_report(lambda report: len({route["pid"] for route in report["routes"]}) == len(crawlers))
    return agent, agent.get("/metrics")


def agent_mib(stack, crawlers):
    agent, _ = scraped(stack, crawlers)
    return [status_mib(agent.pid, name) for name in ("RssAnon", "RssShmem", "VmHWM")]


def many_hosts(stack, repeats):
    stage = Stage(stack, programs=HTTPCLIENT4_ONLY, options={"calls": HOSTS, "hosts": HOSTS})
    crawlers = [stage.service("Crawler", {"LEASEWATCH_SERVICE": f"crawler{index}"}) for index in range(CRAWLERS)]
    for crawler in crawlers:
        crawler.checkpoint()
    _, scrape = scraped(stack, crawlers[:1])
    who = f"{HOSTS:,} hosts called once each"
    yield Row(f"series, {who}", "series", [sum(not line.startswith("#") for line in scrape.splitlines())], 5000)
    yield Row(f"a scrape, {who}", "MB", [len(scrape.encode()) / 1e6], 0.5)
    own, tables, peak = zip(*repeated(repeats, agent_mib, crawlers), strict=True)
    beside = f"and {max(tables):.0f} MiB of the services' tables mapped; {max(peak):.0f} MiB in all at the peak"
    yield Row(f"agent's own memory, {CRAWLERS} such processes", "MiB", own, 100, beside)


def rows(repeats):
    yield Row("the shim's address space with ten routes", "MiB", repeated(repeats, address_space_mib), 24)
    with contextlib.ExitStack() as stack:
        yield from many_hosts(stack, repeats)
