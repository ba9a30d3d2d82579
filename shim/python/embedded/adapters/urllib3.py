"""urllib3 1.26 and 2, and so requests and botocore."""

from __future__ import annotations

import sys
from typing import Any

from ..adapter import UNKNOWN, Adapter, itself, origin, request_failed
from ..native import (
    CLOSED_UNREAD,
    OVERFLOW,
    POOL_CLOSED,
    SERVER_CLOSE,
    Lease,
    Pool,
    Route,
    latest,
    lease_of,
    new_pool,
    opened,
    tie,
    tied,
)

ADAPTER = Adapter(
    "urllib3",
    """
held=response
knows=proves_leak exchanges blocks_thread
library=urllib3. requests. botocore. boto3. s3transfer.
route_limit@botocore.=max_pool_connections in botocore.config.Config()
route_limit@requests.=pool_maxsize in HTTPAdapter()
route_limit=maxsize in PoolManager()
lease_timeout@requests.=HTTPAdapter(pool_block=False), since requests cannot limit the wait
lease_timeout=request(pool_timeout=...)
connect_timeout@botocore.=botocore.config.Config(connect_timeout=...)
connect_timeout@requests.=the call's timeout=(connect, ...)
connect_timeout=urllib3.Timeout(connect=...)
read_timeout@botocore.=botocore.config.Config(read_timeout=...)
read_timeout@requests.=the call's timeout=(..., read)
read_timeout=urllib3.Timeout(read=...)
return_lease@botocore.=read the response's Body to its end, or close it in a finally
return_lease@requests.=make a call that has stream=True in a `with`, which closes the response on every path
return_lease=call the response's drain_conn() and release_conn() in a finally, since close() alone keeps the slot
keep_connection@botocore.=read each Body to its end, and ask for a Range or use head_object() when less is wanted
keep_connection@requests.=read each response to its end, or leave out stream=True
keep_connection=call drain_conn() before release_conn()
outlive_peer=a Retry that allows for one closed connection, since urllib3 has no idle timeout
library_fix=upgrade urllib3
""",
)


class Manager:
    """A PoolManager's pool. Its responses outlive it as a matter of course, as those of requests.get() do."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.live: set[tuple[str, int]] = set()


class Host:
    """An HTTPConnectionPool's route. A manager has several for one host when their TLS settings differ."""

    def __init__(self, manager: Manager, pool: Any) -> None:
        address, key = origin(pool.scheme, pool.host, pool.port), 0
        while pool.block and (address, key) in manager.live:
            key += 1
        self.live, self.name = manager.live, (address, key)
        self.live.add(self.name)
        self.route = manager.pool.route(address, key)
        self.route.limit(pool.pool.maxsize if pool.block else 0)

    def dropped(self) -> None:
        self.live.discard(self.name)
        self.route.dropped()


def manager_made(manager: Any, _: object) -> None:
    tie(manager, Manager(new_pool(ADAPTER)))


def pool_made(pool: Any, _: object) -> None:
    tie(pool, Host(Manager(new_pool(ADAPTER)), pool))


def pool_adopted(manager: Any, pool: Any) -> None:
    if (known := tied(manager)) and tied(pool):
        tie(pool, Host(known, pool))


def wait(pool: Any, timeout: object = None) -> tuple[Lease, bool] | None:
    if host := tied(pool):
        route: Route = host.route
        if pool.pool is None:
            route.count_closed_call()
        elif lease := route.wait(timeout if pool.block else UNKNOWN):
            return lease, pool.block
    return None


def grant(token: tuple[Lease, bool], connection: Any) -> None:
    lease, blocks = token
    lease.grant(connection)
    # The pool does not keep a leased connection. One that does not block opens another in its place.
    lease.watch(connection, not blocks)


def give_up(token: tuple[Lease, bool], error: BaseException | None) -> None:
    token[0].give_up(type(error).__name__ == "EmptyPoolError")


def release(pool: Any, conn: Any) -> None:
    # After an error the slot comes back without its connection.
    if lease := latest(ADAPTER) if conn is None else lease_of(conn):
        slots = pool.pool
        if slots is None:
            lease.release(False, POOL_CLOSED)
        elif conn is None or conn.sock is None:
            lease.release(False, SERVER_CLOSE)
        else:
            lease.release(len(slots.queue) < slots.maxsize, OVERFLOW)


def seconds(timeout: object) -> object:
    """With no timeout of its own, a socket has the process's default, which is nearly always none."""
    return timeout if isinstance(timeout, (int, float)) else None


def sending(pool: Any, conn: Any, *_: object, timeout: Any = None, **__: object) -> Lease | None:
    if lease := lease_of(conn):
        lease.sending(seconds(getattr(timeout, "_read", None)) or seconds(getattr(timeout, "total", None)))
    return lease


def responded(lease: Lease, response: Any) -> None:
    lease.responded(response.status)


def wrapping(response: Any, *_: object, original_response: object = None, **__: object) -> tuple[Lease, Any] | None:
    lease = latest(ADAPTER) if original_response is not None else None
    return (lease, response) if lease else None


def preload_failed(token: tuple[Lease, Any], error: BaseException | None) -> None:
    request_failed(token[0], error)
    # The pool drops the connection before it gives the slot back.
    token[0].watch(None)


def connecting(connection: Any) -> Lease | None:
    if lease := lease_of(connection):
        lease.connecting(seconds(connection.timeout))
    return lease


def socket_made(connection: Any, socket: Any) -> None:
    if lease := lease_of(connection):
        opened(connection, socket.fileno())
        lease.handshaking()


def closing(response: Any) -> None:
    """close() alone does not give the slot back, which only a pool that blocks will miss."""
    connection = getattr(response, "_connection", None)
    # A response that is being collected closes itself.
    if (lease := lease_of(connection)) and not getattr(response, "_finalizing", False):
        if response._pool.block:
            lease.blame(CLOSED_UNREAD)
        else:
            lease.release(False)


ADAPTER.hook("urllib3.poolmanager:PoolManager.__init__", itself, manager_made)
ADAPTER.hook("urllib3.poolmanager:PoolManager._new_pool", itself, pool_adopted)
ADAPTER.hook("urllib3.connectionpool:HTTPConnectionPool.__init__", itself, pool_made)
ADAPTER.hook("urllib3.connectionpool:HTTPConnectionPool._get_conn", wait, grant, give_up)
ADAPTER.hook("urllib3.connectionpool:HTTPConnectionPool._put_conn", release)
# 1.26 preloads a body only after _make_request(), in a response that does not know its connection.
PRELOADS_LATER = getattr(sys.modules.get("urllib3"), "__version__", "").startswith("1.")
ADAPTER.hook(
    "urllib3.connectionpool:HTTPConnectionPool._make_request",
    sending,
    None if PRELOADS_LATER else responded,
    request_failed,
)
if PRELOADS_LATER:
    ADAPTER.hook(
        "urllib3.response:HTTPResponse.__init__",
        wrapping,
        lambda token, _: responded(*token),
        preload_failed,
    )
ADAPTER.hook("urllib3.connection:HTTPConnection._new_conn", itself, socket_made)
for kind in ("HTTPConnection", "HTTPSConnection"):
    ADAPTER.hook(
        f"urllib3.connection:{kind}.connect", connecting, Lease.connected, request_failed, kind != "HTTPConnection"
    )
ADAPTER.hook("urllib3.response:HTTPResponse.close", closing)
ADAPTER.uses("urllib3.response:HTTPResponse._fp_read|urllib3.response:HTTPResponse.read", "_connection")
for method in ("_update_chunk_length", "_handle_chunk"):
    ADAPTER.uses(f"urllib3.response:HTTPResponse.{method}", "_connection")
ADAPTER.install("urllib3")
