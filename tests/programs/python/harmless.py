"""Prints all that a program can notice of its pools and its interpreter. The shim must change none of it."""

import asyncio
import contextlib
import copy
import ctypes
import functools
import gc
import inspect
import itertools
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
import weakref
from unittest import mock

import aiohttp
import httpcore
import redis
import sqlalchemy
import urllib3
from sqlalchemy.pool import Pool, QueuePool

URL = sys.argv[1]
warnings.simplefilter("always")
# redis-py 4 leaves this one open, and the warning has its descriptor, which the shim's table moves up by one.
warnings.filterwarnings("ignore", "unclosed <socket.*AF_UNIX")


def namespace():
    print(sorted(sys.modules), sorted(globals()), sys.path)
    print([type(finder).__name__ for finder in sys.meta_path], len(sys.path_hooks), sys.gettrace(), gc.isenabled())
    print(sorted(set(os.environ) - {"LD_PRELOAD"}), os.fork)


def introspection():
    for function in (
        Pool.connect,
        httpcore.AsyncConnectionPool.handle_async_request,
        urllib3.HTTPConnectionPool._get_conn,
    ):
        print(function.__qualname__, function.__doc__, inspect.signature(function), inspect.getsourcelines(function)[1])
        print(inspect.isfunction(function), inspect.iscoroutinefunction(function), copy.deepcopy(function) is function)
        print(pickle.loads(pickle.dumps(function)) is function, vars(function))
    pool = urllib3.HTTPConnectionPool("127.0.0.1")
    print(sorted(vars(pool)), inspect.ismethod(pool._get_conn), type(pool).__mro__)
    print(weakref.WeakMethod(pool._get_conn)() == pool._get_conn)


def mocks():
    engine = sqlalchemy.create_engine("sqlite://", poolclass=QueuePool)
    with mock.patch.object(Pool, "connect", autospec=True, return_value="a mock") as connect:
        print(engine.pool.connect(), connect.call_args == mock.call(engine.pool))
    with engine.connect() as connection:
        print(connection.exec_driver_sql("SELECT 1").scalar())
    engine.dispose()
    with mock.patch.object(aiohttp.BaseConnector, "connect") as connect:
        print(type(connect).__name__)
    QueuePool(mock.Mock).connect().close()
    QueuePool(mock.MagicMock).connect().close()


def tracebacks_and_warnings():
    pool = QueuePool(mock.Mock, pool_size=1, max_overflow=0, timeout=0.01)
    held = pool.connect()
    try:
        pool.connect()
    except sqlalchemy.exc.TimeoutError:
        traceback.print_exc()
    held.close()
    held.invalidate()
    try:
        redis.ConnectionPool(connection_class=redis.UnixDomainSocketConnection, path="absent").get_connection("PING")
    except redis.ConnectionError:
        traceback.print_exc()


def lifetimes():
    class Local:
        pass

    def lease(manager):
        local = Local()
        return weakref.ref(local), manager.request("GET", URL, preload_content=False)

    gc.disable()
    manager = urllib3.PoolManager()
    local, response = lease(manager)
    others = [weakref.ref(one) for one in (response, response.connection, response._pool, manager)]
    print(local())
    del response, manager
    print([one() is None for one in others])
    gc.enable()


async def coroutines():
    asyncio.get_running_loop().slow_callback_duration = 600
    async with httpcore.AsyncConnectionPool(max_connections=1) as pool:
        request = httpcore.Request("GET", URL, headers={"Host": "upstream"})
        call = pool.handle_async_request(request)
        print(inspect.iscoroutine(call), inspect.getcoroutinestate(call), call.__qualname__)
        call.__name__, weak = "renamed", weakref.ref(call)
        print(call.__name__, weak() is call)
        held = await asyncio.ensure_future(call)
        del call
        waiter = asyncio.ensure_future(pool.handle_async_request(request))
        await asyncio.sleep(0.01)
        print([frame.f_code.co_name for frame in waiter.get_stack()])
        waiter.cancel("no longer wanted")
        try:
            await waiter
        except asyncio.CancelledError:
            traceback.print_exc()
        await held.aclose()
        print(weak())
        pool.handle_async_request(request)
        pool.handle_async_request(request).close()


def time_limits():
    """A job's time limit raises from a signal handler, wherever the job happens to be."""

    def expire(_, frame):
        # Not in the library, nor in this handler on top of it, since the library could be left holding a lock.
        code = frame.f_code
        if not expired and (code is work.__code__ or code.co_filename.startswith("<leasewatch")):
            expired.append(True)
            raise ValueError

    def work():
        expired.clear()
        while not expired:
            pool._put_conn(pool._get_conn())

    expired, lost = [True], 0
    pool = urllib3.HTTPConnectionPool("127.0.0.1")
    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    gc.disable()
    for _ in range(100):
        try:
            work()
            lost += 1
        except ValueError:
            pass
    gc.enable()
    signal.setitimer(signal.ITIMER_REAL, 0)
    print("time limits lost:", lost)


def sent_exception():
    """Another kind of time limit sends the thread an exception. This one arrives in the first frame that follows."""
    send = functools.partial(
        ctypes.pythonapi.PyThreadState_SetAsyncExc,
        ctypes.c_ulong(threading.get_ident()),
        ctypes.py_object(TimeoutError),
    )
    pool = urllib3.HTTPConnectionPool("127.0.0.1")
    with contextlib.suppress(TimeoutError):
        list(map(pool._get_conn, itertools.islice(iter(send, None), 1)))
        print("an exception was lost")


for step in (introspection, mocks, tracebacks_and_warnings, lifetimes, time_limits, sent_exception):
    step()
asyncio.run(coroutines())
namespace()
sys.exit(3)
