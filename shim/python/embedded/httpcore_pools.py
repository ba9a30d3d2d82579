"""The pools of httpcore and of its fork, synchronous and asynchronous."""

from __future__ import annotations

from typing import Any

from .adapter import Adapter, Routes, descriptor_of, itself, origin, request_failed
from .native import OVERFLOW, SERVER_CLOSE, Lease, latest, lease_of, new_pool, opened, tie, tied, untie

DESCRIPTION = """
held=response
knows=proves_leak exchanges
library={library}. {client}.
route_limit=max_keepalive_connections in {client}.Limits
pool_limit=max_connections in {client}.Limits
lease_timeout={client}.Timeout(pool=...)
connect_timeout={client}.Timeout(connect=...)
read_timeout={client}.Timeout(read=...)
return_lease@*handle_async_request=use `async with client.stream(...)`, or await the response's aclose() in a finally
return_lease=use `with client.stream(...)`, or call the response's close() in a finally
keep_connection=read each streamed response to its end before closing it
outlive_peer={client}.Limits(keepalive_expiry=...)
library_fix=end slow requests with {client}.Timeout, and shield them from cancellation with asyncio.shield()
"""
DEFAULT_LIMIT = 100
# Tied to a request whose response's close was cancelled. The pool keeps such a request for good.
CUT_SHORT = object()
PORTS = {b"http": 80, b"https": 443, b"ws": 80, b"wss": 443}


def timeout_of(request: Any, which: str) -> object:
    return request.extensions.get("timeout", {}).get(which)


def pool_closed(pool: Any) -> None:
    """It can be used again, and is then a new pool."""
    if (routes := tied(pool)) is not None:
        routes.pool.close()
        untie(pool)


def ticket_of(stream: Any) -> object:
    """The pool keeps this, so it is still known when the collector closes the stream."""
    return getattr(stream, "_pool_request", None) or stream._status


def responded(token: tuple[Lease, Any], response: Any) -> None:
    lease = token[0]
    lease.grant(None)
    lease.responded(response.status)
    tie(ticket_of(response.stream), lease)
    lease.watch(response.stream)


def connections_of(pool: Any) -> list[Any]:
    connections: list[Any] = getattr(pool, "_connections", None) or getattr(pool, "_pool", [])
    return connections


def find_stranded(pool: Any, error: BaseException | None) -> None:
    """A cancellation can leave a connection busy for good, with no request that could end that."""
    # Only on an event loop do the pool's lists stand still while they are read.
    if error is None or not hasattr(pool, "aclose"):
        return
    routes: Routes | None = tied(pool)
    owned = {id(request.connection) for request in pool._requests if tied(request) is not CUT_SHORT}
    for connection in connections_of(pool):
        if id(connection) in owned or connection.is_idle() or connection.is_closed() or connection.is_available():
            continue
        peer = getattr(connection, "_remote_origin", None) or connection._origin
        if routes and (route := routes.get((peer.scheme, peer.host, peer.port))):
            route.lost(connection)


def failed(token: tuple[Lease, Any], error: BaseException | None) -> None:
    lease, pool = token
    lease.give_up(type(error).__name__ == "PoolTimeout")
    request_failed(lease, error)
    lease.release(False)
    find_stranded(pool, error)


def connection_made(connection: Any, _: object) -> None:
    opened(connection, descriptor_of(connection._network_stream))


def release_failed(stream: Any, error: BaseException | None) -> None:
    tie(ticket_of(stream), CUT_SHORT)
    find_stranded(stream._pool, error)


class Httpcore(Adapter):
    """`counts_idle`: max_keepalive_connections is a limit on the idle connections, and not on them all."""

    def __init__(self, library: str, client: str, counts_idle: bool) -> None:
        super().__init__(client, DESCRIPTION.format(library=library, client=client))
        self.counts_idle = counts_idle
        self.follow(f"{library}._sync", "", "handle_request", "close")
        self.follow(f"{library}._async", "Async", "handle_async_request", "aclose")
        self.install(library)

    def follow(self, package: str, prefix: str, handle: str, close: str) -> None:
        pools, http11 = f"{package}.connection_pool", f"{package}.http11:{prefix}HTTP11Connection"
        self.hook(f"{pools}:{prefix}ConnectionPool.__init__", itself, self.pool_made)
        self.hook(f"{pools}:{prefix}ConnectionPool.{handle}", self.wait, responded, failed)
        self.hook(f"{pools}:{prefix}ConnectionPool.{close}", pool_closed)
        streams = f"{pools}:ConnectionPoolByteStream.{close}|{pools}:PoolByteStream.{close}"
        self.hook(streams, self.release, None, release_failed)
        self.hook(f"{package}.connection:{prefix}HTTPConnection._connect", self.connecting, Lease.connected)
        self.hook(f"{http11}.__init__", itself, connection_made)
        self.hook(f"{http11}._send_request_headers", self.sending)
        self.hook(f"{package}.http2:{prefix}HTTP2Connection._send_request_headers", self.sending, optional=True)
        self.uses(f"{http11}._receive_event")

    def pool_made(self, pool: Any, _: object = None) -> Routes:
        routes = Routes(new_pool(self))
        # Requests share an HTTP/2 connection, so the limit on connections is none on them.
        if not pool._http2:
            routes.pool.limit(pool._max_connections, pool._max_connections == DEFAULT_LIMIT)
        tie(pool, routes)
        return routes

    def wait(self, pool: Any, request: Any) -> tuple[Lease, Any] | None:
        routes: Routes | None = tied(pool)
        if routes is None:
            routes = self.pool_made(pool)
        url = request.url
        key = url.scheme, url.host, url.port or PORTS.get(url.scheme)
        if (route := routes.get(key)) is None:
            if url.scheme not in PORTS:
                return None
            route = routes.add(key, origin(url.scheme.decode(), url.host.decode("latin-1"), key[2]))
        lease = route.wait(timeout_of(request, "pool"))
        return (lease, pool) if lease else None

    def connecting(self, _: object, request: Any) -> Lease | None:
        if lease := latest(self):
            lease.grant(None)
            lease.connecting(timeout_of(request, "connect"))
        return lease

    def sending(self, connection: Any, request: Any, stream_id: int | None = None) -> None:
        """The pool offers one idle connection to all who wait, and only the first to get here has it."""
        if lease := latest(self):
            lease.grant(connection if stream_id is None else None)
            lease.sending(timeout_of(request, "read"))

    def keeps_another(self, pool: Any) -> bool:
        connections = connections_of(pool)
        most: int = pool._max_keepalive_connections
        if (few := len(connections) <= most) or not self.counts_idle:
            return few
        promised = {id(request.connection) for request in pool._requests}
        return sum(one.is_idle() for one in connections if id(one) not in promised) < most

    def release(self, stream: Any) -> object:
        if not (lease := lease_of(ticket_of(stream))):
            return None
        exchange = getattr(getattr(stream._stream, "_connection", None), "_h11_state", None)
        ours, theirs = (exchange.our_state.__name__, exchange.their_state.__name__) if exchange else ("DONE", "DONE")
        if ours == theirs == "DONE":
            lease.release(self.keeps_another(stream._pool), OVERFLOW)
        else:
            lease.release(False, 0 if theirs == "SEND_BODY" else SERVER_CLOSE)
        return stream
