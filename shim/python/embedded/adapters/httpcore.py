"""httpcore 0.16 to 1.0, synchronous and asynchronous, and so httpx."""

from __future__ import annotations

from typing import Any

from ..adapter import Adapter, Routes, descriptor_of, field, is_timeout, itself, origin, request_failed
from ..native import OVERFLOW, SERVER_CLOSE, Lease, latest, lease_of, new_pool, opened, tie, tied, untie

ADAPTER = Adapter(
    "httpx",
    """
held=response
knows=proves_leak exchanges
library=httpcore. httpx.
route_limit=httpx.Limits(max_connections=..., max_keepalive_connections=...)
pool_limit=httpx.Limits(max_connections=...)
lease_timeout=httpx.Timeout(pool=...)
connect_timeout=httpx.Timeout(connect=...)
read_timeout=httpx.Timeout(read=...)
return_lease@httpcore._async.=use `async with client.stream(...)`, or await the response's aclose() in a finally
return_lease=use `with client.stream(...)`, or call the response's close() in a finally
keep_connection=read each streamed response to its end before closing it
outlive_peer=httpx.Limits(keepalive_expiry=...)
library_fix=upgrade httpcore
""",
)
DEFAULT_LIMIT = 100
PORTS = {b"http": 80, b"https": 443, b"ws": 80, b"wss": 443}


def timeout_of(request: Any, which: str) -> object:
    return request.extensions.get("timeout", {}).get(which)


def pool_made(pool: Any, _: object = None) -> Routes:
    routes = Routes(new_pool(ADAPTER))
    # Requests share an HTTP/2 connection, so the limit on connections is none on them.
    if not pool._http2:
        routes.pool.limit(pool._max_connections, pool._max_connections == DEFAULT_LIMIT)
    tie(pool, routes)
    return routes


def pool_closed(pool: Any) -> None:
    """It can be used again, and is then a new pool."""
    if (routes := tied(pool)) is not None:
        routes.pool.close()
        untie(pool)


def wait(pool: Any, request: Any) -> Lease | None:
    routes: Routes | None = tied(pool)
    if routes is None:
        routes = pool_made(pool)
    url = request.url
    key = url.scheme, url.host, url.port
    if (route := routes.get(key)) is None:
        if url.scheme not in PORTS:
            return None
        route = routes.add(key, origin(url.scheme.decode(), url.host.decode("latin-1"), url.port or PORTS[url.scheme]))
    return route.wait(timeout_of(request, "pool"))


def ticket_of(stream: Any) -> object:
    """The pool keeps this, so it is still known when the collector closes the stream."""
    return getattr(stream, "_pool_request", None) or stream._status


def responded(lease: Lease, response: Any) -> None:
    lease.grant(None)
    lease.responded(response.status)
    tie(ticket_of(response.stream), lease)
    lease.watch(response.stream)


def failed(lease: Lease, error: BaseException | None) -> None:
    lease.give_up(is_timeout(error))
    request_failed(lease, error)
    lease.release(False)


def connecting(_: object, request: Any) -> Lease | None:
    if lease := latest(ADAPTER):
        lease.grant(None)
        lease.connecting(timeout_of(request, "connect"))
    return lease


def connection_made(connection: Any, _: object) -> None:
    opened(connection, descriptor_of(connection._network_stream))


def sending(connection: Any, request: Any, stream_id: int | None = None) -> None:
    """The pool offers one idle connection to all who wait, and only the first to get here has it."""
    if lease := latest(ADAPTER):
        lease.grant(connection if stream_id is None else None)
        lease.sending(timeout_of(request, "read"))


def release(stream: Any) -> None:
    if lease := lease_of(ticket_of(stream)):
        exchange = field(field(stream._stream, "_connection"), "_h11_state")
        states = (str(exchange.our_state), str(exchange.their_state)) if exchange else ("DONE", "DONE")
        if states == ("DONE", "DONE"):
            pool = stream._pool
            connections = pool._connections if hasattr(pool, "_connections") else pool._pool
            lease.release(len(connections) <= pool._max_keepalive_connections, OVERFLOW)
        else:
            lease.release(False, 0 if states[1] == "SEND_BODY" else SERVER_CLOSE)


for package, prefix, handle, close in (
    ("httpcore._sync", "", "handle_request", "close"),
    ("httpcore._async", "Async", "handle_async_request", "aclose"),
):
    pools, http11 = f"{package}.connection_pool", f"{package}.http11:{prefix}HTTP11Connection"
    ADAPTER.hook(f"{pools}:{prefix}ConnectionPool.__init__", itself, pool_made)
    ADAPTER.hook(f"{pools}:{prefix}ConnectionPool.{handle}", wait, responded, failed)
    ADAPTER.hook(f"{pools}:{prefix}ConnectionPool.{close}", pool_closed)
    ADAPTER.hook(f"{pools}:ConnectionPoolByteStream.{close}|{pools}:PoolByteStream.{close}", release)
    ADAPTER.hook(f"{package}.connection:{prefix}HTTPConnection._connect", connecting, Lease.connected)
    ADAPTER.hook(f"{http11}.__init__", itself, connection_made)
    ADAPTER.hook(f"{http11}._send_request_headers", sending)
    ADAPTER.hook(f"{package}.http2:{prefix}HTTP2Connection._send_request_headers", sending, optional=True)
    ADAPTER.uses(f"{http11}._receive_event")
ADAPTER.install("httpcore")
