"""bench.py WHAT URL [opentelemetry] repeats one operation 20 frames deep, in the rounds of tests/bench/rounds.py."""

import asyncio
import json
import sys
import time
import traceback

from driver import finish

DEPTH = 20


class Connection:
    def rollback(self):
        pass


def lease(_):
    from sqlalchemy.pool import QueuePool

    pool = QueuePool(Connection)
    return lambda: pool.connect().close()


def extract_stack(_):
    return traceback.extract_stack


def requests(url):
    import requests

    session = requests.Session()
    session.trust_env = False
    return lambda: session.get(url)


def httpx(url):
    import httpx

    client = httpx.Client(trust_env=False)
    return lambda: client.get(url)


def redis(url):
    import redis

    client = redis.Redis.from_url(url)
    return lambda: client.get("key")


def aiohttp(url):
    import aiohttp

    session = aiohttp.ClientSession()

    async def get():
        async with session.get(url) as response:
            await response.read()

    return get


def instrument(what):
    """Its spans are made and never exported."""
    from importlib.metadata import entry_points

    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider

    trace.set_tracer_provider(TracerProvider())
    (entry,) = entry_points(group="opentelemetry_instrumentor", name=what.replace("aiohttp", "aiohttp-client"))
    instrumentor = entry.load()()
    instrumentor.instrument()
    assert instrumentor.is_instrumented_by_opentelemetry


async def take_turns(action, depth):
    if depth > 4:
        return await take_turns(action, depth - 1)
    awaited = asyncio.iscoroutinefunction(action)
    await action() if awaited else action()
    print("{}", flush=True)
    for milliseconds in sys.stdin:
        count, until = 0, time.monotonic() + int(milliseconds) / 1000
        while time.monotonic() < until:
            await action() if awaited else action()
            count += 1
        print(json.dumps({"gets": count}), flush=True)
        sys.stdin.readline()
        print(json.dumps({"p99_ns": None}), flush=True)


async def main(what, url, monitor=""):
    if monitor == "opentelemetry":
        instrument(what)
    await take_turns(globals()[what](url), DEPTH)


(asyncio.run if sys.argv[1] == "aiohttp" else finish)(main(*sys.argv[1:]))
