"""Plain sockets, with no pool library. Each line of input is a command and a count; the argument is the peer's port."""

import json
import os
import socket
import sys

PEER = ("127.0.0.1", int(sys.argv[1]))
outgoing, accepted, listeners = [], [], []


def connect():
    outgoing.append(socket.create_connection(PEER))


def replace_newest():
    """As a pool does that checks a connection before it lends it."""
    outgoing.pop().close()
    connect()


def read_a_little():
    for one in outgoing:
        one.recv(10)


def give_up():
    with socket.socket() as one:
        one.settimeout(1.2)
        assert one.connect_ex(PEER) != 0


def call_off():
    with socket.socket() as one:
        one.setblocking(False)
        one.connect_ex(PEER)


def listen(backlog):
    listeners.append(socket.create_server(("127.0.0.1", 0), backlog=backlog))


def accept():
    accepted.extend(listener.accept()[0] for listener in listeners)


for line in sys.stdin:
    name, count = line.split()
    if name == "listen":
        listen(int(count))
    else:
        for _ in range(int(count)):
            globals()[name]()
    print(json.dumps({"pid": os.getpid(), "ports": [one.getsockname()[1] for one in listeners]}), flush=True)
