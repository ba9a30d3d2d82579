"""The agent's HTTP server, just past each of its limits."""

import contextlib
import json
import re
import select
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness.paths import LEASEWATCH
from harness.product import Agent, Child, leasewatch
from harness.tools import check_call, eventually

LARGEST_REQUEST = 16384
MOST_CONNECTIONS = 64
HEALTH = b"GET /-/healthy HTTP/1.1\r\n\r\n"


@pytest.fixture
def agent(cleanup, tmp_path):
    idle = cleanup.enter_context(Child(["cat"]))
    return cleanup.enter_context(Agent("--pid", idle.pid, "--no-kernel", "--state-dir", tmp_path))


@pytest.fixture
def connect(agent, cleanup):
    def connection(request=b"", source="127.0.0.1"):
        address = ("127.0.0.1", urlsplit(agent.url).port)
        client = cleanup.enter_context(socket.create_connection(address, 60, (source, 0)))
        client.sendall(request)
        return client

    return connection


def status_on(client):
    return int(client.recv(4096).split()[1])


def is_closed(client):
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


def test_request_size(connect):
    def request_of(size):
        return b"GET /-/healthy HTTP/1.1\r\nPadding: ".ljust(size - 4, b"x") + b"\r\n\r\n"

    assert status_on(connect(request_of(LARGEST_REQUEST))) == 200
    assert status_on(connect(request_of(LARGEST_REQUEST + 1))) == 431
    assert status_on(connect(b"GET /" + b"x" * LARGEST_REQUEST)) == 431
    assert status_on(connect(b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 3000 + b"\r\n")) == 431


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"GET / HTTP/1.1\r\nContent-Length: 1\r\n\r\nx", 413),
        (b"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", 413),
        (b"DELETE /metrics HTTP/1.1\r\n\r\n", 405),
        (b"\x00\xff\r\n\r\n", 400),
    ],
)
def test_other_requests_are_refused_and_closed(connect, request_bytes, status):
    client = connect(request_bytes)
    assert status_on(client) == status
    eventually(lambda: is_closed(client), timeout=20)


def test_idle_and_slow_clients_make_room_for_a_scrape(agent, connect):
    prometheus = connect(HEALTH, source="127.0.0.2")
    assert status_on(prometheus) == 200
    crowd = [connect(b"GET /metr" if number % 2 else b"") for number in range(MOST_CONNECTIONS - 2)]
    assert status_on(connect(HEALTH)) == 200
    assert not any(map(is_closed, crowd))

    assert status_on(connect(HEALTH)) == 200
    assert [number for number, client in enumerate(crowd) if is_closed(client)] == [0]

    for _ in range(5 * MOST_CONNECTIONS):
        connect()
    assert agent.metric("build_info") == 1
    prometheus.sendall(HEALTH)
    assert status_on(prometheus) == 200
    assert len(list(Path(f"/proc/{agent.pid}/fd").iterdir())) < MOST_CONNECTIONS + 20


def test_unread_responses_are_bounded(agent, connect, tmp_path):
    size = 6 << 20
    name = "incident-20240101T000000Z"
    (tmp_path / f"{name}.json").write_text(json.dumps(agent.report() | {"kernel_reason": "x" * size}))
    assert len(agent.get(f"/incidents/{name}")) > size

    def peak_bytes():
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1]) << 10

    before = peak_bytes()
    for _ in range(30):
        assert status_on(connect(f"GET /incidents/{name} HTTP/1.1\r\n\r\n".encode())) == 200
    assert agent.metric("build_info") == 1
    assert peak_bytes() - before < 15 * size


def test_a_request_that_never_ends_is_cut_off_with_the_idle(agent, connect):
    idle, dripping = connect(), connect(b"GET /-/healthy HTTP/1.1\r\nSlow: ")

    def drip():
        with contextlib.suppress(OSError):
            dripping.send(b"x")
        return is_closed(idle) and is_closed(dripping)

    eventually(drip, timeout=90)
    assert agent.get("/-/healthy") == "Healthy.\n"


def test_a_bare_port_is_both_families_and_the_command_inherits_no_descriptor():
    script = "ls /proc/self/fd; for host in 127.0.0.1 [::1]; do curl -fsg --noproxy '*' $host:19470/-/healthy; done"
    in_own_network = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    run = [LEASEWATCH, "run", "--no-kernel", "--web.listen-address", ":19470", "--", "sh", "-fc", script]
    # Descriptor 3 is the directory that ls reads.
    assert check_call([*in_own_network, *run]).split() == ["0", "1", "2", "3", "Healthy.", "Healthy."]


def test_a_port_in_use_is_one_line(agent):
    done = leasewatch("run", "--no-kernel", "--web.listen-address", urlsplit(agent.url).netloc, "--", "true")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Address already in use" in done.stderr
