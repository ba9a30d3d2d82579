"""redis-py 4.5 and later: ConnectionPool and BlockingConnectionPool, synchronous and asynchronous."""

from __future__ import annotations

import sys
from typing import Any

from ..adapter import AT_ONCE, Adapter, connect_failed, descriptor_of, origin, when_imported
from ..native import Lease, Route, latest, lease_of, opened, tie, tied

ADAPTER = Adapter(
    "redis-py",
    """
held=connection
peer=Redis server
library=redis. django_redis.
own_io=redis.connection. redis._parsers. redis.asyncio.connection.
route_limit=max_connections in ConnectionPool()
lease_timeout=BlockingConnectionPool(timeout=...)
connect_timeout=socket_connect_timeout
read_timeout=socket_timeout
return_lease=use each pubsub() and pipeline() in a `with`, and release() in a finally what get_connection() gave
evictor=The collector never frees such a connection, because the pool still refers to it.
unnest=make the second call through the pipeline that is open, or after it has ended
outlive_peer=health_check_interval
library_fix=upgrade redis-py
""",
)
blocking: tuple[type, ...] = ()
EXHAUSTED = ("Too many connections", "No connection available.")


def making(pool: Any, /, connection_class: object = None, max_connections: object = None, **_: object) -> object:
    """The default depends on the release. The pool that blocks passes its own on."""
    return pool, max_connections == 50 if isinstance(pool, blocking) else not max_connections


def pool_made(token: tuple[Any, bool], _: object) -> None:
    pool, by_default = token
    settings = pool.connection_kwargs
    address = origin("redis", settings["host"], settings.get("port", 6379)) if "host" in settings else "redis"
    tie(pool, ADAPTER.single_route(address, pool.max_connections, by_default))


def wait(pool: Any, *_: object, **__: object) -> Lease | None:
    # In some releases the pool that blocks calls this one's method once it has waited.
    route: Route | None = None if isinstance(pool, blocking) else tied(pool)
    return route.wait(AT_ONCE) if route else None


def wait_blocking(pool: Any, *_: object, **__: object) -> Lease | None:
    route: Route | None = tied(pool)
    return route.wait(pool.timeout) if route else None


def give_up(lease: Lease, error: BaseException | None) -> None:
    lease.give_up(error is not None and any(error.args[:1] == (message,) for message in EXHAUSTED))


def release(_: object, connection: Any) -> None:
    if lease := lease_of(connection):
        # One that keeps a client-side cache wraps the real one.
        real = getattr(connection, "_conn", connection)
        lease.release((getattr(real, "_sock", None) or getattr(real, "_writer", None)) is not None)


def connecting(connection: Any) -> tuple[Route | None, Any]:
    lease = lease_of(connection) or latest(ADAPTER)
    if route := lease.route() if lease else None:
        route.connecting()
    return route, connection


def connected(token: tuple[Route | None, Any], socket: object) -> None:
    route, connection = token
    (route.connected if route else opened)(connection, descriptor_of(socket or connection))


def not_connected(token: tuple[Route | None, Any], error: BaseException | None) -> None:
    if token[0]:
        connect_failed(token[0], error)


def follow(package: str) -> None:
    global blocking
    module = f"{package}.connection"
    blocking += (getattr(sys.modules.get(module), "BlockingConnectionPool", type),)
    ADAPTER.hook(f"{module}:ConnectionPool.__init__", making, pool_made)
    for kind, waiting in (("ConnectionPool", wait), ("BlockingConnectionPool", wait_blocking)):
        ADAPTER.hook(f"{module}:{kind}.get_connection", waiting, Lease.grant, give_up)
        ADAPTER.hook(f"{module}:{kind}.release", release)
    for kind in ("Connection", "UnixDomainSocketConnection"):
        ADAPTER.hook(f"{module}:{kind}._connect", connecting, connected, not_connected)
    ADAPTER.uses(f"{module}:AbstractConnection.read_response|{module}:Connection.read_response")
    ADAPTER.install("redis")


ADAPTER.uses("redis.connection:AbstractConnection.can_read|redis.connection:Connection.can_read")
follow("redis")
# Only from 5.0 does it come with the package.
when_imported("redis.asyncio", lambda: follow("redis.asyncio"))
