"""The Spring Boot service, with Spring Data Redis on Jedis and on Lettuce's pool."""

import pytest

from harness.databases import Redis
from harness.shop import BOOT_VERSION, Shop, ShopJvm, shop_with

REDIS_SHOP = shop_with(
    ["shop_redis"],
    [f"org.springframework.boot:spring-boot-starter-data-redis:{BOOT_VERSION}", "redis.clients:jedis:6.0.0"],
)
POOL_SIZE = 8


def start(jvm, cleanup, client):
    """Returns the shop, and the name of its route to Redis."""
    redis = cleanup.enter_context(Redis())
    settings = {"host": redis.host, "port": redis.port, "client-type": client, f"{client}.pool.max-wait": "1s"}
    shop = cleanup.enter_context(Shop(jvm))
    return shop.start([f"spring.data.redis.{name}={value}" for name, value in settings.items()]), redis.url


@pytest.fixture
def jvm(cleanup):
    return cleanup.enter_context(ShopJvm(REDIS_SHOP))


def test_jedis_leak_gets_its_line_and_its_twin_is_quiet(jvm, cleanup):
    shop, route = start(jvm, cleanup, "jedis")
    with shop.load("/mended/carts", callers=4) as load:
        jvm.watcher.await_route(lambda found: found["route"] == route and found["leases"] > 2 * POOL_SIZE)
        shop.call("/stock")
        shop.assert_quiet()
    assert (set(load.statuses), shop.kinds_seen(route)) == ({200}, set())

    shop.call("/carts", POOL_SIZE)
    assert shop.get("/carts")[0] == 500
    finding = shop.await_finding("abandoned", route=route, wanted=lambda finding: finding["count"] == POOL_SIZE)
    shop.assert_line(finding["site"], "site carts")
    assert finding["client"] == "jedis 6.0.0"
    assert "RedisConnection" in finding["advice"]
    assert shop.kinds_seen(route) == {"abandoned"}


@pytest.mark.matrix
def test_lettuce_pool_has_the_address_that_spring_was_given(jvm, cleanup):
    shop, route = start(jvm, cleanup, "lettuce")
    shop.call("/carts/next", 5)
    found = jvm.watcher.await_route(lambda found: found["client"].startswith("lettuce") and found["leases"] >= 5)
    assert (found["route"], found["limit"]) == (route, POOL_SIZE)
    shop.call("/stock")
    shop.assert_quiet()
    assert shop.kinds_seen(route) == set()
