"""Why the pool of an ordinary Spring Boot service is empty: Tomcat, JPA, HikariCP, RestClient and PostgreSQL."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from harness.incidents import in_matrix
from harness.shop import POOL_SIZE, Shop, ShopJvm
from harness.stage import QUIET_S

SLOW_S = 1.5
# With HttpClient's default of 5, slow payments would starve that pool too, and no twin could be quiet.
ROOMY_PAYMENTS = "payments.connections=100"
# As after any burst. Only a thread that has no transaction of its own left over asks the pool.
BUSY_TOMCAT = "server.tomcat.threads.min-spare=30"


@contextlib.contextmanager
def slow_payments(shop, path):
    shop.call(path, 30)
    shop.payments.defaults["delay"] = SLOW_S
    with shop.load(path) as load:
        yield load


@contextlib.contextmanager
def as_many_callers_as_slots(shop, path):
    shop.call(path, 30)
    shop.set_search_cost(0.3)
    with shop.load(path, POOL_SIZE, pause_s=0.02) as load:
        yield load


@contextlib.contextmanager
def usual_load(shop, path):
    shop.call(path, 30)
    with shop.load(path) as load:
        yield load


@contextlib.contextmanager
def slow_query(shop, path):
    with usual_load(shop, path) as load:
        shop.set_search_cost(SLOW_S)
        yield load


@contextlib.contextmanager
def row_lock(shop, path):
    with usual_load(shop, path) as load, shop.database.transaction("SELECT * FROM product FOR UPDATE"):
        yield load


@contextlib.contextmanager
def each_request_loses_one(shop, path):
    shop.call("/stock", 30)
    with shop.load(path) as load:
        yield load


@contextlib.contextmanager
def database_down(shop, path):
    with usual_load(shop, path) as load:
        shop.database.stop()
        yield load


@contextlib.contextmanager
def database_full(shop, path):
    with usual_load(shop, path) as load:
        shop.database.fill()
        yield load


@contextlib.contextmanager
def more_work_than_slots(shop, path):
    shop.call("/stock")
    shop.set_search_cost(0.2)
    shop.call(path, 10)
    with shop.load(path, pause_s=0.05) as load:
        yield load


@dataclass(frozen=True)
class Incident:
    """Its lines are marked `// site ENDPOINT` and `// busy ENDPOINT`."""

    endpoint: str
    cause: Callable
    kinds: tuple
    doing: str | None = None
    properties: tuple = ()
    words: tuple = ()  # that the summary or the advice must have
    holds_every_slot: bool = True

    def starves(self, stats):
        return stats["waiting"] > 0 and stats["leased"] == (POOL_SIZE if self.holds_every_slot else 0)


LOST = ("abandoned", "leaked")
INCIDENTS = {
    "call-in-transaction": Incident(
        "checkout", slow_payments, ("held_elsewhere",), "other_pool", (ROOMY_PAYMENTS,), ("Orders.checkout",)
    ),
    "open-session-in-view": Incident(
        "page", slow_payments, ("held_elsewhere",), "other_pool", (ROOMY_PAYMENTS,), ("spring.jpa.open-in-view",)
    ),
    "requires-new": Incident(
        "refund", as_many_callers_as_slots, ("nested_lease",), words=("REQUIRES_NEW", "Orders.refund")
    ),
    "slow-query": Incident("search", slow_query, ("slow_upstream",), "own_connection"),
    "row-lock": Incident("reserve", row_lock, ("slow_upstream",), "own_connection"),
    "thread-local": Incident("restock", each_request_loses_one, LOST, properties=(BUSY_TOMCAT,)),
    "unclosed-stream": Incident("export", each_request_loses_one, LOST, words=("queryForStream",)),
    "database-down": Incident("stock", database_down, ("cannot_connect",), words=("08001",), holds_every_slot=False),
    "database-full": Incident("stock", database_full, ("cannot_connect",), words=("53300",), holds_every_slot=False),
    "too-small": Incident(
        "search", more_work_than_slots, ("pool_too_small",), words=("spring.datasource.hikari.maximum-pool-size",)
    ),
}


@pytest.fixture(scope="module")
def jvm():
    with ShopJvm() as jvm:
        yield jvm


@pytest.fixture(scope="module")
def virtual_jvm():
    with ShopJvm(virtual=True) as jvm:
        yield jvm


@pytest.fixture
def shop(jvm, cleanup):
    return cleanup.enter_context(Shop(jvm))


@contextlib.contextmanager
def starved(shop, incident):
    """By HikariCP's own counts."""
    shop.start(incident.properties)
    with incident.cause(shop, f"/{incident.endpoint}"):
        shop.await_stats(incident.starves)
        yield


def assert_busy_line(shop, incident, finding):
    if incident.doing:
        shop.assert_line(finding["busy_at"], f"busy {incident.endpoint}")
        assert finding["doing"] == incident.doing
    if incident.doing == "other_pool":
        assert finding["caused_by"]["route"] == shop.payments.url


def assert_explained(shop, incident):
    with starved(shop, incident):
        finding = shop.await_finding(*incident.kinds)
        shop.await_route(lambda route: route["status"] == "starved")
    assert finding["service"] == "shop"
    if incident.holds_every_slot:
        shop.assert_line(finding["site"], f"site {incident.endpoint}")
    assert_busy_line(shop, incident, finding)
    text = f"{finding['summary']} {finding['advice']}"
    assert [word for word in incident.words if word not in text] == [], text
    assert "close the response" not in text
    assert shop.kinds_seen() <= set(incident.kinds)
    return finding


def cases(*usual):
    """Every incident, of which only those named run without --matrix."""
    return [(pytest.param if name in usual else in_matrix)(incident, id=name) for name, incident in INCIDENTS.items()]


@pytest.mark.parametrize("incident", cases(*INCIDENTS.keys() - {"too-small"}))
def test_incident_is_explained(shop, incident):
    assert_explained(shop, incident)


@pytest.mark.parametrize("incident", cases("call-in-transaction"))
def test_incident_is_explained_on_virtual_threads(virtual_jvm, cleanup, incident):
    assert_explained(cleanup.enter_context(Shop(virtual_jvm)), incident)


@pytest.mark.parametrize("incident", cases("row-lock"))
def test_incident_is_explained_after_attach(cleanup, incident):
    """The JVM's past is unknown: where the old leases were taken, and how long a hold used to be."""
    jvm = cleanup.enter_context(ShopJvm(preloaded=False))
    shop = cleanup.enter_context(Shop(jvm))
    with starved(shop, incident):
        jvm.attach()
        shop.await_route(lambda route: route["status"] == "starved" and route["pool"] != "unknown")
        if incident.kinds == LOST:
            shop.collect_garbage()
        # With no norm, queries that are all slow cannot be told from queries that always were.
        kinds = (*incident.kinds, "pool_too_small") if incident.cause is slow_query else incident.kinds
        assert_busy_line(shop, incident, shop.await_finding(*kinds))


def test_slow_payments_behind_a_default_http_pool_are_the_root_of_one_story(shop):
    incident = Incident("checkout", slow_payments, ("held_elsewhere",), "other_pool")
    with starved(shop, incident):
        root = shop.await_finding("slow_upstream", route=shop.payments.url)
        finding = shop.await_finding("held_elsewhere")
    assert_busy_line(shop, incident, finding)
    assert finding["caused_by"]["pool"] == root["pool"]
    assert shop.kinds_seen() == {"held_elsewhere"}


def assert_healthy(shop, cause, path):
    with cause(shop, path) as load:
        shop.assert_quiet()
    assert set(load.statuses) == {200}


@pytest.mark.parametrize(
    ("cause", "path", "properties"),
    [
        pytest.param(slow_payments, "/mended/checkout", [ROOMY_PAYMENTS], id="call-in-transaction"),
        pytest.param(
            slow_payments, "/page", [ROOMY_PAYMENTS, "spring.jpa.open-in-view=false"], id="open-session-in-view"
        ),
        pytest.param(as_many_callers_as_slots, "/mended/refund", [], id="requires-new"),
        in_matrix(usual_load, "/search", [], id="quick-query"),
        in_matrix(usual_load, "/reserve", [], id="no-row-lock"),
        in_matrix(usual_load, "/mended/restock", [BUSY_TOMCAT], id="thread-local"),
        pytest.param(usual_load, "/mended/export", [], id="closed-stream"),
    ],
)
def test_twin_that_followed_the_advice_is_quiet(shop, cause, path, properties):
    assert_healthy(shop.start(properties), cause, path)


def test_pool_of_the_suggested_size_is_quiet(jvm):
    with Shop(jvm) as shop:
        size = assert_explained(shop, INCIDENTS["too-small"])["evidence"]["suggested_limit"]
    with Shop(jvm) as shop:
        shop.start([f"spring.datasource.hikari.maximum-pool-size={size}"])
        assert_healthy(shop, more_work_than_slots, "/search")


@pytest.mark.parametrize(("name", "mend"), [("database-down", "start"), in_matrix("database-full", "make_room")])
def test_incident_ends_when_the_database_is_back(shop, name, mend):
    with starved(shop, INCIDENTS[name]):
        shop.await_finding("cannot_connect")
        getattr(shop.database, mend)()
        shop.await_route(lambda route: route["status"] == "ok")
        shop.jvm.watcher.await_report(
            lambda report: not any(f["active"] and f["kind"] == "cannot_connect" for f in report["findings"])
        )
    assert shop.kinds_seen() == {"cannot_connect"}


JOBS = ("batch", "advisory-lock", "listen", "handed-over")


def test_long_jobs_that_each_keep_a_connection_are_quiet(shop):
    shop.start()
    for job in JOBS:
        shop.call(f"/jobs/{job}")
    shop.await_stats(lambda stats: stats["leased"] == len(JOBS))
    assert_healthy(shop, usual_load, "/stock")
    shop.await_route(lambda route: route["leased"] == len(JOBS))
    assert shop.get("/jobs/finish") == (200, "true")
    shop.await_route(lambda route: route["leased"] == 0)
    assert shop.kinds_seen() == set()


def test_migration_and_then_traffic_on_a_cold_jvm_are_quiet(cleanup):
    shop = cleanup.enter_context(Shop(cleanup.enter_context(ShopJvm())))
    shop.start([f"shop.migration-seconds={QUIET_S}"])
    with shop.load("/stock"):
        shop.assert_quiet()
