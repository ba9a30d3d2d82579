"""on_trio.py URL: tasks that sleep with a response open, while others wait for its connection."""

import sys

import httpx2
import trio


async def dawdle(client):
    while True:
        async with client.stream("GET", sys.argv[1]):  # site: dawdle
            await trio.sleep(0.7)  # busy: dawdle


async def main():
    client = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=2), timeout=30, trust_env=False)
    async with trio.open_nursery() as tasks:
        for _ in range(6):
            tasks.start_soon(dawdle, client)


trio.run(main)
