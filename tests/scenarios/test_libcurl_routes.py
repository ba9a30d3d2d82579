"""A libcurl route has the name of the way that the transfer really took."""

import socket

import pytest

from harness import native
from harness.upstream import Upstream

pytestmark = pytest.mark.parametrize("build", ["debian", "current"])


def start(stage, build, transfers, **more):
    settings = {str(index): transfer for index, transfer in enumerate(transfers)} | more
    return native.start(stage, "curl_routes", "transfers", native.libcurl_environment(build), **settings)


def routes_of(stage, build, transfers):
    """For each transfer, its route and the port that it reached. Each has a local address by which it is known."""
    addresses = [f"host!127.0.0.{index + 2}" for index in range(len(transfers))]
    run = start(stage, build, [f"{one}|INTERFACE={address}" for one, address in zip(transfers, addresses, strict=True)])
    ports = run.checkpoint()["ports"]
    report = run.finish()
    assert "private" not in str(report)
    names = dict(route["route"].split(" from ")[::-1] for route in report["routes"])
    return [(names[address], port) for address, port in zip(addresses, ports, strict=True)]


@pytest.fixture
def proxy(cleanup):
    return cleanup.enter_context(Upstream())


@pytest.fixture
def refusing(cleanup):
    """An address at which nothing listens."""
    holder = cleanup.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{holder.getsockname()[1]}"


def test_a_route_names_its_proxy_and_no_credential(stage, build, proxy, refusing):
    url, port = stage.upstream.url, stage.upstream.server_port
    secure = f"https://{refusing}"
    with_password = proxy.url.replace("//", "//private-user:private-password@")
    forwarded = (f"http://* via {proxy.url}", proxy.server_port)
    cases = {
        f"URL={url}": (url, port),
        f"URL={url}|PROXY={with_password}": forwarded,
        f"URL={url}|PROXY=127.0.0.1|PROXYPORT={proxy.server_port}": forwarded,
        f"URL={url}|$http_proxy={with_password}": forwarded,
        f"URL={url}|$http_proxy=|$ALL_PROXY={proxy.url}": forwarded,
        f"URL={url}|$HTTP_PROXY={proxy.url}|$https_proxy={proxy.url}": (url, port),
        f"URL={url}|$http_proxy={proxy.url}|PROXY=": (url, port),
        f"URL={url}|$http_proxy={proxy.url}|$NO_PROXY=127.0.0.1": (url, port),
        f"URL={url}|$http_proxy={proxy.url}|$no_proxy=*|NOPROXY=": forwarded,
        f"URL={url}|PROXY={proxy.url}|HTTPPROXYTUNNEL=1": (f"{url} via {proxy.url}", 0),
        f"URL={secure}|$HTTPS_PROXY={with_password}": (f"{secure} via {proxy.url}", 0),
        f"URL={url}|PROXY=SOCKS5H://private:private@{refusing}": (f"{url} via socks5h://{refusing}", 0),
        f"URL={url}|PROXY={refusing}|PROXYTYPE=5": (f"{url} via socks5://{refusing}", 0),
        f"URL={url}|PROXY={proxy.url}|PRE_PROXY=socks4://{refusing}": (
            f"http://* via socks4://{refusing} via {proxy.url}",
            0,
        ),
        f"URL={url}|PROXY=http://{refusing}/private@127.0.0.1": (f"{url} via invalid", 0),
        f"URL={refusing}|DEFAULT_PROTOCOL=https": (secure, 0),
    }
    assert dict(zip(cases, routes_of(stage, build, list(cases)), strict=True)) == cases


def test_hosts_are_exempt_from_the_proxy_just_as_libcurl_has_it(stage, build, proxy):
    lists = {
        "a.b.localhost": ["*", "x,*", "b.localhost", ".B.localhost.", "ab.localhost", "host", "x , a.b.localhost"],
        "c.localhost": ["x localhost", ",,localhost", "127.0.0.1", "a.c.localhost"],
        "127.0.0.1": ["127.0.0.0/8", "127.0.0.2/31", "127.0.0.0/31", "0.0.1", "127.0.0.2/0", "127.0.0.1/33", "::1"],
    }
    port = stage.upstream.server_port
    transfers = [f"URL=http://{host}:{port}|PROXY={proxy.url}|NOPROXY={one}" for host in lists for one in lists[host]]
    routes = routes_of(stage, build, transfers)
    assert {reached for _, reached in routes} == {port, proxy.server_port}
    for transfer, (name, reached) in zip(transfers, routes, strict=True):
        assert (" via " in name) == (reached == proxy.server_port), transfer


def test_a_route_follows_a_change_to_the_environment(stage, build, proxy):
    direct = f"URL={stage.upstream.url}"
    run = start(stage, build, [direct], repeat=f"{direct}|$http_proxy={proxy.url}")
    expected = {stage.upstream.url, f"http://* via {proxy.url}"}
    run.await_report(lambda report: {route["route"] for route in report["routes"]} == expected)


def test_a_unix_socket_comes_before_any_proxy(stage, build, proxy, tmp_path_factory):
    path = tmp_path_factory.mktemp("unix") / "none"
    run = start(stage, build, [f"URL=http://localhost|PROXY={proxy.url}|UNIX_SOCKET_PATH={path}"])
    assert [route["route"] for route in run.finish()["routes"]] == [f"http://localhost:80 via unix:{path}"]
    assert proxy.accepted == 0


def test_a_retry_after_a_redirect_is_a_retry_and_keeps_its_port(stage, build, refusing):
    url = f"http://{refusing}/?redirect=/%3Fdrop_once%3Dkey"
    run = start(stage, build, [f"URL={url}|PORT={stage.upstream.server_port}|FOLLOWLOCATION=1"])
    assert run.checkpoint()["ports"] == [stage.upstream.server_port]
    run.await_route(lambda route: route["leases"] == 3 and route["leased"] == 0)
    assert [route["route"] for route in run.report()["routes"]] == [stage.upstream.url]
    assert run.metric("retries_total") == 1
