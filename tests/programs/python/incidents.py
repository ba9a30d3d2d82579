"""incidents.py SCENARIO CLIENT URL [NAME=VALUE...]. A comment such as `# site: leak` marks a line for the tests."""

import os
import sys

if os.environ.get("WITH_GEVENT"):
    from gevent import monkey

    monkey.patch_all()
elif os.environ.get("WITH_EVENTLET"):
    import eventlet

    eventlet.monkey_patch()

import asyncio
import gc
import random
import time

from driver import Driver

KEPT = []


async def leak(driver, pool):
    async def forget():
        await pool.take()  # site: leak

    driver.spawn(forget, driver.limit)
    await driver.join()
    gc.collect()
    await driver.checkpoint()


async def keep(driver, pool):
    async def stow_away():
        KEPT.append(await pool.take())  # site: keep

    driver.spawn(stow_away, driver.limit)
    await driver.join()
    driver.spawn(pool.call)
    await driver.join()
    await driver.checkpoint()


async def healthy(driver, pool):
    async def visit():
        for _ in range(10):
            await pool.call()
        await pool.give(await pool.take())

    await pool.fill()
    driver.spawn(visit, driver.limit)
    await driver.join()
    await driver.checkpoint()


async def cancelled(driver, pool):
    dice = random.Random(1)
    for _ in range(15):
        driver.spawn(lambda: pool.call(0.02), driver.limit * 3)
        for worker in dice.sample(driver.workers, len(driver.workers)):
            await asyncio.sleep(dice.random() / 150)
            worker.cancel()
        await driver.join()
    await driver.checkpoint()


async def stranded(driver, pool):
    """Cancels a request after each number of the loop's turns, until that costs the pool a connection."""
    for turns in list(range(60)) * 5:
        driver.spawn(pool.call)
        for _ in range(turns):
            await asyncio.sleep(0)
        while not driver.workers[0].done():
            driver.workers[0].cancel()
            await asyncio.sleep(0)
        await driver.join()
        if pool.leased():
            break
    await driver.checkpoint()


async def under_load(driver, work, workers):
    driver.repeat(work, workers)
    await driver.checkpoint()
    await driver.join()


async def elsewhere(driver, pool):
    async def dawdle():
        held = await pool.take()  # site: elsewhere
        await pool.use(held, 0)
        await driver.sleep(0.7)  # busy: elsewhere
        await pool.give(held)

    await under_load(driver, dawdle, driver.limit * 3)


async def blocked_loop(driver, pool):
    async def hog():
        await asyncio.sleep(0.01)
        time.sleep(0.7)  # busy: blocked_loop

    driver.repeat(hog, 1)
    await under_load(driver, lambda: pool.call(0.02), driver.limit * 3)


async def nested(driver, pool):
    async def outer():
        held = await pool.take()  # site: nested
        KEPT.append(None)
        while len(KEPT) < driver.limit:
            await driver.sleep(0.05)
        try:
            await pool.call()
        finally:
            await pool.give(held)

    driver.spawn(outer, driver.limit)
    await driver.checkpoint()
    os._exit(0)


async def crowd(driver, pool):
    async def visit():
        await pool.call(0.05)  # site: crowd

    await under_load(driver, visit, 8)


async def waves(driver, pool):
    async def visit():
        await pool.call(0.15)  # site: waves

    for _ in range(8):
        driver.spawn(visit, 10)
        await driver.join()
    await driver.checkpoint()


async def unawaited(driver, pool):
    async def forget_to_await():
        KEPT.append(held := await pool.take())  # site: unawaited
        pool.pool.putconn(held).close()

    driver.spawn(forget_to_await, driver.limit)
    await driver.join()
    await driver.checkpoint()


async def cut_short(driver, pool):
    """The body stalls after its start, and the request times out."""
    driver.spawn(lambda: pool.get(f"{pool.url}/?hold=body", timeout=0.2), driver.limit)
    await driver.join()
    gc.collect()
    await driver.checkpoint()


async def subtask(driver, pool):
    calls = [pool.client.send(pool.client.build_request("GET", pool.long), stream=True) for _ in range(2)]
    KEPT.extend(await asyncio.gather(*calls))  # site: subtask
    await driver.checkpoint()


if __name__ == "__main__":
    name, client, url, *options = sys.argv[1:]
    Driver(client, url, **dict(option.split("=") for option in options)).run(globals()[name])
