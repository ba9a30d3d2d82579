"""Holds leases that others wait for, while an interpreter with a GIL of its own makes calls as fast as it can."""

import sys
import threading
import time
from concurrent import interpreters
from unittest import mock

from sqlalchemy.pool import QueuePool

BUSY = """
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
fibonacci(27)
"""


def dawdle():
    while not stopping:
        connection = pool.connect()
        time.sleep(0.7)  # busy: dawdle
        connection.close()


def compute():
    other = interpreters.create()
    while not stopping:
        other.exec(BUSY)
    other.close()


stopping = False
pool = QueuePool(mock.Mock, pool_size=2, max_overflow=0)
for work in (compute, dawdle, dawdle, dawdle, dawdle):
    threading.Thread(target=work).start()
sys.stdin.readline()
stopping = True
