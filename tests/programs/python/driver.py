"""Runs a scenario's workers as threads, tasks or greenlets, and answers the test."""

import asyncio
import contextlib
import gc
import json
import os
import sys
import threading
import time
import traceback

import clients


def finish(coroutine):
    """Runs one that never suspends."""
    with contextlib.suppress(StopIteration):
        coroutine.send(None)
        raise AssertionError("a synchronous client suspended")


class Driver:
    def __init__(self, client, url, limit="2", timeout="30"):
        self.pool = getattr(clients, client)(url, int(limit), float(timeout))
        self.limit = int(limit)
        self.errors = []
        self.stopping = False
        self.workers = []

    def run(self, scenario):
        async def whole():
            await self.pool.start()
            await scenario(self, self.pool)

        try:
            asyncio.run(whole()) if self.pool.asynchronous else finish(whole())
        except Exception:
            traceback.print_exc()
            os._exit(1)

    def spawn(self, work, count=1):
        async def guarded():
            try:
                await work()
            except Exception as error:
                self.errors.append(type(error).__name__)

        for _ in range(count):
            if self.pool.asynchronous:
                self.workers.append(asyncio.ensure_future(guarded()))
            else:
                self.workers.append(threading.Thread(target=lambda: finish(guarded()), daemon=True))
                self.workers[-1].start()

    def repeat(self, work, count):
        async def again_and_again():
            while not self.stopping:
                try:
                    await work()
                except Exception as error:
                    self.errors.append(type(error).__name__)
                    await self.sleep(0.1)

        self.spawn(again_and_again, count)

    async def join(self):
        self.stopping = True
        while self.workers:
            worker = self.workers.pop()
            await asyncio.wait([worker]) if self.pool.asynchronous else worker.join()
        self.stopping = False

    async def sleep(self, seconds):
        await asyncio.sleep(seconds) if self.pool.asynchronous else time.sleep(seconds)

    async def read_line(self):
        if self.pool.asynchronous:
            return await asyncio.get_running_loop().run_in_executor(None, sys.stdin.readline)
        if "gevent" in sys.modules:
            return sys.modules["gevent"].get_hub().threadpool.apply(sys.stdin.readline)
        if "eventlet" in sys.modules:
            sys.modules["eventlet"].hubs.trampoline(sys.stdin, read=True)
        return sys.stdin.readline()

    async def checkpoint(self):
        """Tells the pool's own count, and again when asked, until the test lets it go on."""
        while True:
            leased = self.pool.leased() if hasattr(self.pool, "leased") else None
            print(json.dumps({"leased": leased, "errors": self.errors}), flush=True)
            line = (await self.read_line()).strip()
            if line == "gc":
                gc.collect()
            elif line != "stats":
                return
