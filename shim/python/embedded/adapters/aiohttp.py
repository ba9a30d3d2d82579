"""aiohttp 3.8 and later: the client's connector."""

from __future__ import annotations

import time
from typing import Any

from ..adapter import Adapter, Routes, descriptor_of, is_timeout, itself, origin, request_failed
from ..native import SERVER_CLOSE, Lease, latest, lease_of, new_pool, opened, tie, tied

ADAPTER = Adapter(
    "aiohttp",
    """
held=response
knows=exchanges
library=aiohttp.client aiohttp.connector. aiobotocore.
route_limit=limit_per_host in TCPConnector()
pool_limit=limit in TCPConnector()
lease_timeout=ClientTimeout(connect=...)
connect_timeout=ClientTimeout(sock_connect=...)
read_timeout=ClientTimeout(sock_read=...)
return_lease=use `async with session.get(...) as response:`, which releases it on every path
evictor=The collector never frees such a response, because the connector still refers to it.
keep_connection=await response.read() before leaving the `async with`
outlive_peer=TCPConnector(keepalive_timeout=...)
library_fix=upgrade aiohttp
""",
)
DEFAULT_LIMIT = 100
# The library's timer starts a little before the hook does, and uvloop's counts whole milliseconds.
CLOCK_SLACK = 0.01


def connector_made(connector: Any, _: object) -> None:
    routes = Routes(new_pool(ADAPTER))
    routes.pool.limit(connector._limit, connector._limit == DEFAULT_LIMIT)
    tie(connector, routes)


def connector_closed(connector: Any, **_: object) -> None:
    if (routes := tied(connector)) is not None and not connector._closed:
        routes.pool.close()


def wait(connector: Any, req: Any, traces: object, timeout: Any) -> tuple[Lease, Any, Any, float] | None:
    routes: Routes | None = tied(connector)
    if routes is None:
        return None
    url = req.url
    key = url.scheme, url.raw_host, url.port
    if (route := routes.get(key)) is None:
        route = routes.add(key, origin(*key))
        route.limit(connector._limit_per_host)
    lease = route.wait(timeout.connect or timeout.total or None)
    return (lease, timeout, req._timer, time.monotonic()) if lease else None


def grant(token: tuple[Lease, Any, Any, float], connection: Any) -> None:
    lease, timeout, _, _ = token
    lease.grant(connection._protocol)
    lease.watch(connection)
    lease.sending(timeout.sock_read or timeout.total or None)


def failed(token: tuple[Lease, Any, Any, float], error: BaseException | None) -> None:
    """A timeout is a cancellation until it has left this call."""
    lease, timeout, total_timer, started = token
    ran_out = timeout.connect and time.monotonic() - started >= timeout.connect - CLOCK_SLACK
    timed_out = is_timeout(error) or getattr(total_timer, "_cancelled", False) or ran_out
    lease.give_up(timed_out)
    if timed_out:
        lease.failed(True)
    else:
        request_failed(lease, error)
    lease.release(False)


def connecting(_: object, req: object, traces: object, timeout: Any) -> Lease | None:
    if lease := latest(ADAPTER):
        lease.grant(None)
        lease.connecting(timeout.sock_connect or timeout.connect or timeout.total or None)
    return lease


def connected(lease: Lease, protocol: Any) -> None:
    opened(protocol, descriptor_of(protocol.transport))
    lease.connected()


def responded(lease: Lease, answer: Any) -> None:
    lease.responded(answer[0].code)


def release(connector: Any, key: object, protocol: Any, *, should_close: bool = False) -> None:
    if lease := lease_of(protocol):
        unread = protocol._payload is not None and not protocol._payload.is_eof()
        reusable = not (should_close or connector._force_close or protocol.should_close)
        lease.release(reusable, 0 if unread else SERVER_CLOSE)


CONNECTOR = "aiohttp.connector:BaseConnector"
ADAPTER.hook(f"{CONNECTOR}.__init__", itself, connector_made)
ADAPTER.hook(f"{CONNECTOR}._close|{CONNECTOR}._close_immediately", connector_closed)
ADAPTER.hook(f"{CONNECTOR}.connect", wait, grant, failed)
ADAPTER.hook(f"{CONNECTOR}._release", release)
for kind in ("TCPConnector", "UnixConnector"):
    ADAPTER.hook(f"aiohttp.connector:{kind}._create_connection", connecting, connected)
ADAPTER.hook("aiohttp.streams:DataQueue.read", lease_of, responded, request_failed)
for method in ("_wait", "_read_nowait_chunk"):
    ADAPTER.uses(f"aiohttp.streams:StreamReader.{method}", "_protocol")
ADAPTER.install("aiohttp")
