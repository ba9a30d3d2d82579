"""SQLAlchemy 1.4 and 2: QueuePool, and so the asynchronous engine's pool too."""

from __future__ import annotations

from typing import Any

from ..adapter import Adapter, connect_failed, descriptor_of, itself, origin
from ..native import OVERFLOW, Lease, Route, lease_of, tie, tied

ADAPTER = Adapter(
    "sqlalchemy",
    """
held=connection
peer=database
knows=proves_leak collector_returns
library=sqlalchemy. sqlmodel. flask_sqlalchemy. alembic.
own_io=sqlalchemy.engine.base.Connection. sqlalchemy.engine.default. sqlalchemy.engine.cursor.
route_limit=pool_size in create_engine()
lease_timeout=create_engine(pool_timeout=...)
connect_timeout=the driver's connect timeout, in create_engine(connect_args=...)
read_timeout=the database's statement timeout
return_lease@sqlalchemy.ext.asyncio.=open the session or connection with `async with`, which closes it on every path
return_lease@sqlalchemy.orm.=open the session with `with Session(engine) as session:`,
return_lease@sqlalchemy.orm.=or call remove() on a scoped_session
return_lease=open the connection with `with engine.connect() as connection:`
keep_connection=raise pool_size in create_engine() to that many, since it closes those of max_overflow as they come back
shorten_hold=commit or close the session before this line, since it keeps its connection from its first query until then
unnest=pass the first session or connection on, and do not open a second while it is held
outlive_peer=create_engine(pool_recycle=..., pool_pre_ping=True)
library_fix=upgrade SQLAlchemy
""",
)


def pool_made(pool: Any, _: object) -> None:
    size, overflow = pool._pool.maxsize, pool._max_overflow
    tie(pool, ADAPTER.single_route("database", size + overflow if overflow >= 0 else 0, (size, overflow) == (5, 10)))


def engine_made(engine: Any, _: object) -> None:
    if route := tied(engine.pool):
        backend, url = engine.dialect.name, engine.url
        route.rename(origin(backend, url.host, url.port) if url.host else backend)


def pool_replaced(pool: Any, successor: Any) -> None:
    if route := tied(pool):
        tie(successor, route.successor())


def wait(pool: Any) -> Lease | None:
    route: Route | None = tied(pool)
    return route.wait(pool._timeout) if route else None


def grant(lease: Lease, fairy: Any) -> None:
    lease.grant(fairy._connection_record)
    lease.watch(fairy)


def give_up(lease: Lease, error: BaseException | None) -> None:
    lease.give_up(type(error).__module__ == "sqlalchemy.exc" and type(error).__name__ == "TimeoutError")


def release(pool: Any, record: Any) -> None:
    if lease := lease_of(record):
        if record.dbapi_connection is None:
            lease.release(False)
        else:
            lease.release(pool._overflow <= 0 or not pool._pool.full(), OVERFLOW)


def connecting(record: Any) -> tuple[Route, Any] | None:
    if route := tied(record._ConnectionRecord__pool):
        route.connecting()
        return route, record
    return None


def connected(token: tuple[Route, Any], _: object) -> None:
    route, record = token
    route.connected(record, descriptor_of(record.dbapi_connection))


ADAPTER.hook("sqlalchemy.pool.impl:QueuePool.__init__", itself, pool_made)
ADAPTER.hook("sqlalchemy.pool.impl:QueuePool.recreate", itself, pool_replaced)
ADAPTER.hook("sqlalchemy.engine.base:Engine.__init__", itself, engine_made)
ADAPTER.hook("sqlalchemy.pool.base:Pool.connect", wait, grant, give_up)
ADAPTER.hook("sqlalchemy.pool.impl:QueuePool._do_return_conn", release)
ADAPTER.hook(
    "sqlalchemy.pool.base:_ConnectionRecord._ConnectionRecord__connect",
    connecting,
    connected,
    lambda token, error: connect_failed(token[0], error),
)
for method in ("_execute_context", "_commit_impl", "_rollback_impl"):
    ADAPTER.uses(f"sqlalchemy.engine.base:Connection.{method}", "_dbapi_connection", "_connection_record")
ADAPTER.install("sqlalchemy")
