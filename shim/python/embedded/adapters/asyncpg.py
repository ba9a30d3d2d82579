"""asyncpg 0.27 and later."""

from __future__ import annotations

import os
from typing import Any

from ..adapter import Adapter, connect_failed, descriptor_of, give_up, itself, origin
from ..native import Lease, Route, lease_of, tie, tied

ADAPTER = Adapter(
    "asyncpg",
    """
held=connection
peer=database
library=asyncpg.
own_io=asyncpg.connection. asyncpg.cursor. asyncpg.prepared_stmt.
route_limit=max_size in create_pool()
lease_timeout=pool.acquire(timeout=...)
connect_timeout=create_pool(timeout=...)
read_timeout=create_pool(command_timeout=...)
return_lease=use `async with pool.acquire() as connection:`, or await pool.release() in a finally
evictor=The collector never frees such a connection, because the pool still refers to it.
shorten_hold=move this line out of the `async with pool.acquire()` block
unnest=query through the connection that is held, and not through the pool
outlive_peer=create_pool(max_inactive_connection_lifetime=...)
library_fix=upgrade asyncpg
""",
)
DEFAULT_SIZE = 10


def address_of(pool: Any) -> str:
    settings = pool._connect_kwargs
    dsn = pool._connect_args[0] if pool._connect_args else settings.get("dsn")
    host = settings.get("host") or (None if dsn else os.environ.get("PGHOST"))
    if isinstance(host, str) and not host.startswith("/"):
        return origin("postgresql", host, settings.get("port"))
    # The recorder keeps only its scheme, host and port.
    return dsn if isinstance(dsn, str) else "postgresql"


def route_of(pool: Any, _: object = None) -> Route | None:
    """A pool takes no weak reference. Its queue, which is made with its first connections, does."""
    route: Route | None = tied(pool._queue)
    if route is None and pool._queue is not None:
        route = ADAPTER.single_route(address_of(pool), pool._maxsize, pool._maxsize == DEFAULT_SIZE)
        tie(pool._queue, route)
    return route


def closed(pool: Any, _: object = None) -> None:
    if route := tied(pool._queue):
        route.close()


def wait(pool: Any, timeout: float | None) -> Lease | None:
    route = route_of(pool)
    if route and pool._closed:
        route.count_closed_call()
        return None
    return route.wait(timeout) if route else None


def grant(lease: Lease, proxy: Any) -> None:
    lease.grant(proxy._con)
    # The pool takes a slot back as soon as its connection is lost.
    if proxy._con is None:
        lease.release(False)


def release(holder: Any) -> None:
    if lease := lease_of(holder._con):
        lease.release(not holder._con.is_closed())


def connecting(pool: Any) -> Route | None:
    if route := route_of(pool):
        route.connecting()
    return route


def connected(route: Route, connection: Any) -> None:
    route.connected(connection, descriptor_of(connection))


ADAPTER.hook("asyncpg.pool:Pool._initialize", itself, route_of)
ADAPTER.hook("asyncpg.pool:Pool.close", itself, closed)
ADAPTER.hook("asyncpg.pool:Pool.terminate", closed)
ADAPTER.hook("asyncpg.pool:Pool._acquire", wait, grant, give_up)
ADAPTER.hook("asyncpg.pool:PoolConnectionHolder._release", release)
ADAPTER.hook("asyncpg.pool:Pool._get_new_connection", connecting, connected, connect_failed)
for method in ("execute", "_do_execute", "_get_statement"):
    ADAPTER.uses(f"asyncpg.connection:Connection.{method}")
ADAPTER.install("asyncpg")
