"""Each Python pool behind one interface. The methods of a synchronous client are coroutines that never suspend."""

import asyncio
import contextlib
import importlib
import socket
import time
from urllib.parse import urlsplit


class Client:
    asynchronous = False

    def __init__(self, url, limit, timeout):
        self.url, self.limit, self.timeout = url, limit, timeout

    async def fill(self):
        """Waits for the connections that the pool opens in the background, which its own count has as leased."""

    async def call(self, seconds=0.0):
        """One whole lease, in which the peer takes this long."""
        held = await self.take()
        try:
            await self.use(held, seconds)
        finally:
            await self.give(held)


class Http(Client):
    """take() gives a response whose body is too long to have arrived."""

    @property
    def long(self):
        return f"{self.url}/?size=1000000"

    async def call(self, seconds=0.0):
        await self.get(f"{self.url}/?delay={seconds}")


class Urllib3(Http):
    async def start(self):
        import urllib3

        self.manager = urllib3.PoolManager(maxsize=self.limit, block=True, retries=False)

    async def get(self, url, timeout=30):
        self.manager.request("GET", url, pool_timeout=self.timeout, timeout=timeout)

    async def take(self):
        return self.manager.request("GET", self.long, pool_timeout=self.timeout, timeout=30, preload_content=False)

    async def give(self, response):
        response.drain_conn()
        response.release_conn()

    def leased(self):
        return self.limit - self.manager.connection_from_url(self.url).pool.qsize()


class Requests(Http):
    async def start(self):
        import requests

        self.session = requests.Session()
        self.session.trust_env = False
        self.session.mount("http://", requests.adapters.HTTPAdapter(pool_maxsize=self.limit))

    async def get(self, url):
        self.session.get(url, timeout=30)

    async def take(self):
        return self.session.get(self.long, timeout=30, stream=True)

    async def give(self, response):
        with response:
            assert response.content


class Httpx(Http):
    module = "httpx"

    async def start(self):
        httpx = importlib.import_module(self.module)
        kind = httpx.AsyncClient if self.asynchronous else httpx.Client
        limits, timeout = httpx.Limits(max_connections=self.limit), httpx.Timeout(30, pool=self.timeout)
        self.client = kind(limits=limits, timeout=timeout, trust_env=False)

    async def get(self, url):
        self.client.get(url)

    async def take(self):
        return self.client.send(self.client.build_request("GET", self.long), stream=True)

    async def give(self, response):
        response.read()

    def leased(self):
        return sum(not one.is_idle() for one in self.client._transport._pool.connections)


class HttpxAsync(Httpx):
    asynchronous = True

    async def get(self, url):
        await self.client.get(url)

    async def take(self):
        return await self.client.send(self.client.build_request("GET", self.long), stream=True)

    async def give(self, response):
        await response.aread()


class Httpx2(Httpx):
    module = "httpx2"


class Httpx2Async(HttpxAsync):
    module = "httpx2"


class Aiohttp(Http):
    asynchronous = True

    async def start(self):
        import aiohttp

        timeout = aiohttp.ClientTimeout(connect=self.timeout, sock_read=30)
        self.session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=self.limit), timeout=timeout)

    async def get(self, url):
        async with self.session.get(url) as response:
            await response.read()

    async def take(self):
        return await self.session.get(self.long)

    async def give(self, response):
        async with response:
            await response.read()

    def leased(self):
        return len(self.session.connector._acquired)


class AiohttpInTotal(Aiohttp):
    """As by default, the only limit on a wait is that on the whole call."""

    async def get(self, url):
        import aiohttp

        await self.session.get(url, timeout=aiohttp.ClientTimeout(total=self.timeout))


class Sqlalchemy(Client):
    driver = "psycopg2"

    def options(self):
        url = self.url.partition("?")[0].replace("postgresql:", f"postgresql+{self.driver}:")
        return {"url": url, "pool_size": self.limit, "max_overflow": 0, "pool_timeout": self.timeout}

    async def start(self):
        import sqlalchemy

        self.engine = sqlalchemy.create_engine(**self.options())

    async def take(self):
        return self.engine.connect()

    async def use(self, connection, seconds):
        connection.exec_driver_sql(f"SELECT pg_sleep({seconds})")

    async def give(self, connection):
        connection.close()

    def leased(self):
        return self.engine.pool.checkedout()


class SqlalchemyWithOverflow(Sqlalchemy):
    def options(self):
        return super().options() | {"max_overflow": 10}


class SqlalchemyAlone(Client):
    """The pool with plain sockets for connections, for an interpreter that has no driver and no TLS."""

    async def start(self):
        from sqlalchemy.pool import QueuePool

        peer = urlsplit(self.url)
        options = {"pool_size": self.limit, "max_overflow": 0, "reset_on_return": None}
        self.pool = QueuePool(lambda: socket.create_connection((peer.hostname, peer.port)), **options)

    async def take(self):
        return self.pool.connect()

    async def use(self, connection, seconds):
        time.sleep(seconds)

    async def give(self, connection):
        connection.close()


class SqlalchemyAsync(Sqlalchemy):
    asynchronous = True
    driver = "asyncpg"

    async def start(self):
        from sqlalchemy.ext.asyncio import create_async_engine

        self.engine = create_async_engine(**self.options())

    async def take(self):
        return await self.engine.connect()

    async def use(self, connection, seconds):
        await connection.exec_driver_sql(f"SELECT pg_sleep({seconds})")

    async def give(self, connection):
        await asyncio.shield(connection.close())


class Psycopg(Client):
    def options(self):
        return {"min_size": self.limit, "timeout": self.timeout, "kwargs": {"autocommit": True}, "open": False}

    async def start(self):
        import psycopg_pool

        self.pool = psycopg_pool.ConnectionPool(self.url, **self.options())
        self.pool.open()

    async def fill(self):
        self.pool.wait()

    async def take(self):
        return self.pool.getconn()

    async def use(self, connection, seconds):
        connection.execute(f"SELECT pg_sleep({seconds})")

    async def give(self, connection):
        self.pool.putconn(connection)

    def leased(self):
        stats = self.pool.get_stats()
        return stats["pool_size"] - stats["pool_available"]


class PsycopgAsync(Psycopg):
    asynchronous = True

    async def start(self):
        import psycopg_pool

        self.pool = psycopg_pool.AsyncConnectionPool(self.url, **self.options())
        await self.pool.open()

    async def fill(self):
        await self.pool.wait()

    async def take(self):
        return await self.pool.getconn()

    async def use(self, connection, seconds):
        await connection.execute(f"SELECT pg_sleep({seconds})")

    async def give(self, connection):
        await asyncio.shield(self.pool.putconn(connection))


class Asyncpg(Client):
    asynchronous = True

    async def start(self):
        import asyncpg

        self.pool = await asyncpg.create_pool(self.url, min_size=0, max_size=self.limit)

    async def take(self):
        return await self.pool.acquire(timeout=self.timeout)

    async def use(self, connection, seconds):
        await connection.execute(f"SELECT pg_sleep({seconds})")

    async def give(self, connection):
        await self.pool.release(connection)

    def leased(self):
        return self.limit - self.pool._queue.qsize()


class Redis(Client):
    """A pipeline keeps its connection from WATCH until it is reset."""

    async def start(self):
        import redis.asyncio

        module = redis.asyncio if self.asynchronous else redis
        self.pool = module.BlockingConnectionPool.from_url(self.url, max_connections=self.limit, timeout=self.timeout)
        self.redis = module.Redis(connection_pool=self.pool)

    async def take(self):
        pipeline = self.redis.pipeline()
        pipeline.watch("key")
        return pipeline

    async def use(self, pipeline, seconds):
        pipeline.blpop("nothing", seconds) if seconds else pipeline.ping()

    async def give(self, pipeline):
        pipeline.reset()

    def leased(self):
        pool = self.pool
        return self.limit - pool.pool.qsize() if hasattr(pool, "pool") else len(pool._in_use_connections)


class RedisRefusing(Redis):
    """The usual pool, which never waits."""

    async def start(self):
        import redis

        self.redis = redis.Redis.from_url(self.url, max_connections=self.limit)
        self.pool = self.redis.connection_pool


class RedisAsync(Redis):
    asynchronous = True

    async def take(self):
        pipeline = self.redis.pipeline()
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(self.give, pipeline)
            await pipeline.watch("key")
            on_failure.pop_all()
        return pipeline

    async def use(self, pipeline, seconds):
        await (pipeline.blpop("nothing", seconds) if seconds else pipeline.ping())

    async def give(self, pipeline):
        await asyncio.shield(pipeline.reset())
