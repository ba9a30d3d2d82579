"""Real Python services on their usual servers. Each incident has a twin that follows the advice, and stays quiet."""

import re
import urllib.error

import pytest

from harness.databases import PostgreSQL
from harness.product import DIRECT, causes
from harness.python import PythonStage, assert_at, line_of
from harness.shop import Load
from harness.stage import QUIET_S
from harness.tools import eventually
from harness.upstream import Upstream

UVICORN = ("uvicorn", "--host", "127.0.0.1", "--port", "0", "--no-access-log")
GUNICORN = ("gunicorn", "--bind", "127.0.0.1:0", "--no-control-socket")
STORE = "store/main.py"
THREADED = "store/threaded.py"


class Site:
    """A service with a database and an upstream of its own."""

    def __init__(self, cleanup, server, *arguments, **env):
        self.database = cleanup.enter_context(PostgreSQL())
        self.database.sql("CREATE TABLE search_cost (seconds float); INSERT INTO search_cost VALUES (0)")
        self.upstream = cleanup.enter_context(Upstream())
        python = PythonStage(cleanup)
        env |= {"DATABASE": self.database.url.partition("?")[0], "UPSTREAM": self.upstream.url}
        self.run = python.run([python.tool(server[0]), *server[1:], *arguments], env)
        pattern = r"(?:running on|Listening at:) (http://\S+)"
        self.url = eventually(lambda: re.search(pattern, self.run.log()), describe=self.run.log)[1]

    def get(self, path, timeout=60):
        try:
            with DIRECT.open(self.url + path, timeout=timeout) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as failure:
            with failure:
                return failure.code, ""
        except OSError:
            return 0, ""

    def call(self, path, times=1):
        assert [self.get(path)[0] for _ in range(times)] == [200] * times

    def load(self, path, callers=24, pause_s=0.3):
        return Load(lambda: self.get(path, timeout=5), callers, pause_s)

    def set_search_cost(self, seconds):
        self.database.sql(f"UPDATE search_cost SET seconds = {seconds}")

    def assert_quiet(self):
        report = self.run.watch.look_for(QUIET_S)
        assert self.run.watch.kinds() == set(), causes(report)
        assert report["dropped"].get("hook_faults", 0) == 0


@pytest.fixture
def store(cleanup):
    return Site(cleanup, UVICORN, "store.main:app")


def test_fastapi_with_a_session_that_is_never_closed(store):
    store.call("/stock", 30)
    store.assert_quiet()
    with store.load("/leak", callers=1, pause_s=0.1):
        finding = store.run.await_finding("leaked")
    assert_at(finding["site"], STORE, "site: leak")
    assert (finding["service"], finding["pool"]) == ("store", "main.<module>")
    assert "async with" in finding["advice"]


def test_fastapi_with_a_call_inside_a_session(store):
    store.call("/stock", 30)
    with store.load("/checkout?commit_first=1", callers=14):
        store.assert_quiet()
    with store.load("/checkout", callers=30):
        finding = store.run.await_finding("held_elsewhere")
    assert_at(finding["site"], STORE, "site: checkout")
    assert_at(finding["busy_at"], STORE, "busy: checkout")
    assert (finding["doing"], finding["caused_by"]["route"]) == ("other_pool", store.upstream.url)


def test_fastapi_follows_a_session_from_one_worker_thread_to_the_next(cleanup):
    store = Site(cleanup, UVICORN, "store.threaded:app")
    store.call("/stock", 30)
    with store.load("/checkout?commit_first=1", callers=8):
        store.assert_quiet()
    with store.load("/checkout", callers=10):
        finding = store.run.await_finding("held_elsewhere")
    assert_at(finding["site"], THREADED, "site: user")
    assert_at(finding["busy_at"], THREADED, "busy: checkout")


@pytest.mark.matrix
def test_fastapi_with_a_second_session_under_a_dependencys(cleanup):
    store = Site(cleanup, UVICORN, "store.threaded:app")
    with store.load("/order", callers=12, pause_s=0.01):
        finding = store.run.await_finding("nested_lease")
    assert_at(finding["site"], THREADED, "site: user")
    assert f"{THREADED}:{line_of(THREADED, 'inner: order')}" in finding["summary"]
    assert "pass the first session" in finding["advice"]


@pytest.mark.matrix
def test_fastapi_with_every_worker_thread_waiting_for_the_pool(cleanup):
    store = Site(cleanup, UVICORN, "store.threaded:app")
    with store.load("/stock", callers=100, pause_s=0.01):
        finding = store.run.await_finding("held_elsewhere")
    assert_at(finding["site"], THREADED, "site: user")
    assert "asyncio.Semaphore" in finding["advice"]
    mended = Site(cleanup, UVICORN, "store.threaded:app")
    with mended.load("/stock?limited=1", callers=100, pause_s=0.01) as load:
        eventually(lambda: load.statuses[200] > 1000)
    assert mended.run.await_route()["wait_timeouts"] == 0


def test_fastapi_with_a_session_inside_a_session(cleanup):
    store = Site(cleanup, UVICORN, "store.main:app", POOL_SIZE=3)
    with store.load("/order?share=1", callers=3, pause_s=0.05):
        store.assert_quiet()
    with store.load("/order", callers=3, pause_s=0.05):
        assert_at(store.run.await_finding("nested_lease")["site"], STORE, "site: order")


def test_fastapi_with_a_query_that_turns_slow(cleanup):
    store = Site(cleanup, UVICORN, "store.main:app", POOL_SIZE=6)
    with store.load("/search", callers=6):
        store.assert_quiet()
    store.set_search_cost(1.5)
    with store.load("/search", callers=12):
        assert_at(store.run.await_finding("slow_upstream")["site"], STORE, "site: search")
    assert "pool_too_small" not in store.run.watch.kinds()


def test_fastapi_with_its_database_down(store):
    store.call("/stock", 3)
    store.database.stop()
    with store.load("/stock", callers=2):
        assert "ConnectionRefusedError" in store.run.await_finding("cannot_connect")["summary"]
        store.database.start()
        store.run.await_report(lambda report: not any(finding["active"] for finding in causes(report)))


@pytest.mark.matrix
def test_fastapi_with_a_pool_that_is_too_small(cleanup):
    small = Site(cleanup, UVICORN, "store.main:app", POOL_SIZE=2)
    small.set_search_cost(0.2)
    with small.load("/search", callers=8, pause_s=0.1):
        finding = small.run.await_finding("pool_too_small")
    assert_at(finding["site"], STORE, "site: search")
    mended = Site(cleanup, UVICORN, "store.main:app", POOL_SIZE=8)
    mended.set_search_cost(0.2)
    with mended.load("/search", callers=8, pause_s=0.1):
        mended.assert_quiet()


@pytest.mark.parametrize(
    "preload", [["--preload"], pytest.param([], marks=pytest.mark.matrix)], ids=["preload", "plain"]
)
def test_flask_on_four_workers_adds_up_and_names_a_leak(cleanup, preload):
    orders = Site(cleanup, GUNICORN, "--workers", "4", *preload, "orders:app")
    workers = set()

    def visit():
        status, pid = orders.get("/stock")
        workers.add(pid)
        return status, pid

    with Load(visit, callers=6, pause_s=0.1) as load:
        eventually(lambda: len(workers) == 4)
    assert set(load.statuses) == {200}
    for route in (f"postgresql://127.0.0.1:{orders.database.port}", orders.upstream.url):
        labels = {"service": "orders", "pool": "orders.<module>", "route": route}
        eventually(lambda labels=labels: orders.run.metric("leases_total", **labels) == load.statuses[200])
    routes = orders.run.report()["routes"]
    assert {str(route["pid"]) for route in routes} == workers
    assert {route["pool"] for route in routes} == {"orders.<module>"}
    orders.assert_quiet()

    # Two in one worker empty its pool.
    leaks = []
    while len(leaks) == len(set(leaks)):
        leaks.append(orders.get("/leak")[1])
    finding = orders.run.await_finding("abandoned")
    assert_at(finding["site"], "orders.py", "site: leak")
    assert str(finding["pid"]) in leaks


def test_flask_with_a_call_inside_a_session(cleanup):
    orders = Site(cleanup, GUNICORN, "--threads", "8", "orders:app")
    orders.call("/stock", 3)
    with orders.load("/checkout?commit_first", callers=2):
        orders.assert_quiet()
    with orders.load("/checkout", callers=6):
        finding = orders.run.await_finding("held_elsewhere")
    assert_at(finding["site"], "orders.py", "site: checkout")
    assert_at(finding["busy_at"], "orders.py", "busy: checkout")


def test_django_with_a_thread_that_keeps_its_connection(cleanup):
    blog = Site(cleanup, GUNICORN, "blog.wsgi")
    blog.call("/notify?close", 6)
    blog.assert_quiet()
    blog.call("/notify", 3)
    finding = blog.run.await_finding("leaked")
    assert_at(finding["site"], "blog/urls.py", "site: notify")
    assert finding["service"] == "blog"
    assert finding["pool"] == "DatabaseWrapper.pool"
    assert "connection.close()" in finding["advice"]


@pytest.mark.matrix
def test_django_with_slow_work_after_a_query(cleanup):
    blog = Site(cleanup, GUNICORN, "--threads", "12", "blog.wsgi")
    blog.call("/render?close")
    with blog.load("/render?close", callers=10):
        blog.assert_quiet()
    with blog.load("/render", callers=10):
        finding = blog.run.await_finding("held_elsewhere")
    assert_at(finding["site"], "blog/urls.py", "site: render")
    assert_at(finding["busy_at"], "blog/urls.py", "busy: render")


def test_boto3_with_bodies_that_are_not_closed(cleanup):
    python = PythonStage(cleanup)
    upstream = cleanup.enter_context(Upstream())
    upstream.defaults = {"size": 100_000}

    def read(then):
        return python.run([python.tool(), "s3_reader.py", upstream.url, then], {"AWS_EC2_METADATA_DISABLED": "true"})

    (finding,) = causes(read("drop").finish(["leaked"]))
    assert_at(finding["site"], "s3_reader.py", "site: magic_number")
    assert "Body" in finding["advice"]
    assert [route["leases"] for route in read("close").finish()["routes"]] == [3]
