"""HTTP clients in the shared incidents. Their Family extends HttpPool."""

import socket
from types import SimpleNamespace

import pytest

from harness import pool_incidents as shared
from harness.incidents import in_matrix
from harness.java import Programs
from harness.pools import Pool, set_up
from harness.product import Conversation
from harness.stage import Stage
from harness.upstream import Upstream

# A response cannot be used as a connection can, and these clients give no slot back on request.
NOT_FOR_RESPONSES = (shared.healthy, shared.reclaim, shared.closed)
# Nothing ties the lease of an asynchronous client to a thread.
NEED_A_THREAD = (
    shared.nested,
    shared.nested_mended,
    shared.held_elsewhere,
    shared.held_elsewhere_mended,
    shared.attach_in_deadlock,
)


def all_but(*incidents):
    return tuple(incident for incident in shared.ALL if incident not in incidents)


def counts_when_cancelled_callers_stay_queued(stage, pool, server):
    """In place of counts_with_cancellations."""
    shared.crowd(stage, pool, waiting=64, timeouts=0)


def leak_with_no_limit(stage, pool, server):
    """Nobody starves, so the sockets only pile up."""
    run = stage.run("ErrorBody")
    assert run.checkpoint()["failures"] == 3
    run.collect_garbage()
    finding = run.await_finding("leaked" if pool.proves_leak else "abandoned", lambda finding: finding["count"] == 3)
    stage.assert_site(finding)
    assert "will not recover" not in finding["advice"]
    route = run.await_route(lambda route: (route["leases"], route["leased"], route["waiting"]) == (26, 3, 0))
    assert (route["client"], route["limit"]) == (pool.client, None)
    assert route["route"] == pool.route.format(port=server.port)
    assert run.finish([finding["kind"]], passing=["abandoned"])["unseen"] == []


def slow_reader(stage, pool, server):
    assert stage.assert_quiet(stage.run("SlowReader"))["routes"][0]["leases"] == 2


def each_of(incident, usual=(), others=()):
    """A test of one incident on these pools, and with --matrix on the others too."""
    rows = [pytest.param(pool, id=pool.client.replace(" ", "-")) for pool in usual]
    rows += [in_matrix(pool, id=pool.client.replace(" ", "-")) for pool in others]

    @pytest.mark.parametrize("pool", rows)
    def test(stage, pool):
        incident(stage, pool, set_up(stage, pool))

    return test


class UpstreamThatRestarts(Upstream):
    def __init__(self):
        super().__init__()
        self.port = self.server_port

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.server_address = ("127.0.0.1", getattr(self, "port", 0))
        super().server_bind()

    def stop(self):
        self.__exit__()

    def start(self):
        super().__init__()


def upstream(stage):
    stage.use(UpstreamThatRestarts())
    return stage.upstream


def own_server(**options):
    """For a Family that serves its own requests, as it must where they are not HTTP/1.1."""

    def peer(stage):
        # A port that is bound and not listening is given to nobody else, and SO_REUSEADDR lets the program have it.
        reserved = stage.stack.enter_context(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        stage.options |= {"url": f"http://127.0.0.1:{port}"} | options
        return SimpleNamespace(port=port)

    return peer


def http2_server(stage):
    """A server in a JVM of its own. The Family is told to use HTTP/2."""
    peer = own_server(streams=True)(stage)
    programs = Programs(("http2_server",), (reactor_netty("1.4.0"),))
    command = Stage(stage.stack, programs=programs, options=stage.options).command("Http2Server")
    stage.stack.enter_context(Conversation(command)).checkpoint()
    return peer


def reactor_netty(version):
    return f"io.projectreactor.netty:reactor-netty-http:{version}"


def r2dbc_url(server):
    return f"r2dbc:postgresql://{server.user}:{server.password}@{server.host}:{server.port}/{server.database}"


def http_pool(client, folders, coordinates, limit_setting, peer=upstream, release=8, without=(), **facts):
    programs = Programs(("pool_driver", "pool_incidents", "pools/http", *folders), coordinates, release)
    facts = {"route": "http://127.0.0.1:{port}", "proves_leak": False, "own_leases": None} | facts
    return Pool(client, programs, peer, limit_setting, without=(*NOT_FOR_RESPONSES, *without), **facts)
