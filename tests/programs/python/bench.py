"""bench.py WHAT URL [opentelemetry] prints the CPU nanoseconds that one operation takes, 20 frames deep."""

import sys
import time
import traceback
from unittest import mock

DEPTH = 20


def operation(what, url):
    if what == "extract_stack":
        return traceback.extract_stack
    if what == "lease":
        from sqlalchemy.pool import QueuePool

        pool = QueuePool(mock.Mock, reset_on_return=None)
        return lambda: pool.connect().close()
    if what == "requests":
        import requests

        session = requests.Session()
        session.trust_env = False
        return lambda: session.get(url)
    import httpx

    client = httpx.Client(trust_env=False)
    return lambda: client.get(url)


def instrument():
    from opentelemetry import trace
    from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
    from opentelemetry.instrumentation.requests import RequestsInstrumentor
    from opentelemetry.sdk.trace import TracerProvider

    trace.set_tracer_provider(TracerProvider())
    RequestsInstrumentor().instrument()
    HTTPXClientInstrumentor().instrument()


def cost_ns(action, depth):
    if depth > 2:
        return cost_ns(action, depth - 1)
    count, started, until = 0, time.process_time_ns(), time.monotonic() + 0.25
    while time.monotonic() < until:
        action()
        count += 1
    return (time.process_time_ns() - started) / count


if "opentelemetry" in sys.argv[3:]:
    instrument()
action = operation(*sys.argv[1:3])
rounds = [cost_ns(action, DEPTH) for _ in range(7)][2:]
print(sorted(rounds)[len(rounds) // 2])
