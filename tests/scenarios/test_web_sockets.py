"""A WebSocket begins as a request of an HTTP client, and may then be silent for ever."""

import pytest

from harness.http_pools import reactor_netty
from harness.java import Programs
from harness.stage import QUIET_S


@pytest.mark.matrix
@pytest.mark.parametrize("okhttp", ["okhttp-jvm:5.5.1", "okhttp:3.14.9"])
def test_quiet_web_socket_is_not_accused(stage, okhttp):
    stage.programs = Programs(("web_sockets",), (reactor_netty("1.4.0"), f"com.squareup.okhttp3:{okhttp}"), 11)
    run = stage.run("QuietSockets")
    run.checkpoint()
    run.collect_garbage()
    leased = {route["client"].split()[0]: route["leased"] for route in run.watch.look_for(QUIET_S)["routes"]}
    assert leased == {"okhttp": 0, "okhttp-dispatcher": 1, "reactor-netty": 1, "java.net.http": 0}
    run.finish()
