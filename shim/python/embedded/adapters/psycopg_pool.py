"""psycopg_pool 3.1 and later, synchronous and asynchronous, and so Django's pool."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..adapter import Adapter, connect_failed, descriptor_of, give_up, itself, origin
from ..native import Lease, Route, lease_of, tie, tied

ADAPTER = Adapter(
    "psycopg_pool",
    """
held=connection
peer=database
knows=proves_leak connects_in_background
library=psycopg_pool. psycopg. django.db.
own_io=psycopg.
route_limit@django.=max_size under OPTIONS["pool"] in the DATABASES setting
route_limit=max_size in ConnectionPool()
lease_timeout@django.=timeout under OPTIONS["pool"] in the DATABASES setting
lease_timeout=ConnectionPool(timeout=...)
connect_timeout=connect_timeout in the connection string
read_timeout=the database's statement_timeout
return_lease@django.=call django.db.connection.close() in a finally,
return_lease@django.=in any thread that Django did not start for a request
return_lease=use `with pool.connection() as connection:`, or call putconn() in a finally, since close() keeps the slot
shorten_hold@django.=call django.db.connection.close() before this line, outside any atomic block,
shorten_hold@django.=since Django keeps the connection until the request ends
shorten_hold=move this line out of the `with pool.connection()` block
unnest=pass the first connection on, and do not ask for a second while it is held
outlive_peer=ConnectionPool(max_idle=..., check=ConnectionPool.check_connection)
library_fix=upgrade psycopg_pool
""",
)
DEFAULT_SIZE = 4


def address_of(pool: Any) -> str:
    psycopg = sys.modules["psycopg"]
    try:
        settings = psycopg.conninfo.conninfo_to_dict(pool.conninfo if isinstance(pool.conninfo, str) else "")
    except psycopg.Error:
        settings = {}
    settings |= pool.kwargs if isinstance(pool.kwargs, dict) else {}
    host = settings.get("host") or os.environ.get("PGHOST", "/")
    return origin("postgresql", host, settings.get("port")) if not str(host).startswith("/") else "postgresql"


def route_of(pool: Any, _: object = None) -> Route:
    """A worker may start to connect before the pool's constructor has ended, so whichever comes first makes this."""
    route: Route | None = tied(pool)
    if route is None:
        # Django makes its pool in whichever request comes first, which would give it another name in each worker.
        by_django = sys._getframe(1).f_globals.get("__name__", "").startswith("django.")
        route = ADAPTER.single_route(address_of(pool), pool._max_size, pool._max_size == DEFAULT_SIZE, by_django)
        tie(pool, route)
    return route


def closed(pool: Any, *_: object, **__: object) -> None:
    if not pool._closed:
        route_of(pool).close()


def wait(pool: Any, timeout: float | None = None) -> Lease | None:
    route = route_of(pool)
    if pool._closed and pool._opened:
        route.count_closed_call()
        return None
    route.limit(pool._max_size, pool._max_size == DEFAULT_SIZE)
    return route.wait(pool.timeout if timeout is None else timeout)


def grant(lease: Lease, connection: Any) -> None:
    lease.grant(connection)
    lease.watch(connection)


def release(pool: Any, conn: Any) -> None:
    if (lease := lease_of(conn)) and conn._pool is pool:
        lease.release(not conn.closed)


def connecting(pool: Any, *_: object, **__: object) -> Route:
    route = route_of(pool)
    route.connecting()
    return route


def connected(route: Route, connection: Any) -> None:
    route.connected(connection, descriptor_of(connection))


for kind in ("psycopg_pool.pool:ConnectionPool", "psycopg_pool.pool_async:AsyncConnectionPool"):
    ADAPTER.hook(f"{kind}.__init__", itself, route_of)
    ADAPTER.hook(f"{kind}._open", route_of, optional=True)
    ADAPTER.hook(f"{kind}.close", closed)
    ADAPTER.hook(f"{kind}.getconn", wait, grant, give_up)
    ADAPTER.hook(f"{kind}.putconn", release)
    ADAPTER.hook(f"{kind}._connect", connecting, connected, connect_failed)
ADAPTER.uses("psycopg.connection:Connection.wait")
ADAPTER.uses("psycopg.connection_async:AsyncConnection.wait")
ADAPTER.install("psycopg_pool")
