"""`top` in tmux, saved incidents, and hostile text in them and in the other outputs."""

import contextlib
import json
import os
import re
import signal
import subprocess
import urllib.error

import pytest

from harness.paths import LEASEWATCH, ROOT
from harness.product import leasewatch
from harness.showcase import SHOWN, watch_starved_and_healthy
from harness.tools import eventually


@pytest.fixture
def watched(stage, tmp_path):
    return watch_starved_and_healthy(stage, tmp_path / "state")


@contextlib.contextmanager
def terminal(tmp_path, command, columns, *variables):
    def tmux(*words):
        words = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "tmux", *map(str, words)]
        return subprocess.run(
            words, capture_output=True, text=True, check=True, env=os.environ | {"LC_ALL": "C.UTF-8"}
        ).stdout

    def await_screen(wanted, *flags):
        def screen():
            return tmux("capture-pane", "-p", *flags)

        return eventually(lambda: wanted in (shown := screen()) and shown, describe=screen)

    tmux(
        "new-session",
        "-d",
        "-x",
        columns,
        "-y",
        40,
        "env",
        *variables,
        "sh",
        "-c",
        '"$@"; echo "status $?"; sleep 60',
        "-",
        *command,
    )
    try:
        yield tmux, await_screen
    finally:
        tmux("kill-server")


def test_top(watched, tmp_path):
    with terminal(tmp_path, [LEASEWATCH, "top", "--agent", watched.url.removeprefix("http://")], 140) as (
        tmux,
        await_screen,
    ):
        screen = await_screen("q quit")
        assert "2 routes, 1 starved" in screen.splitlines()[0]
        assert screen.splitlines()[1].startswith(f"ABANDONED (suspected)  {SHOWN} -> http://")
        assert re.search(r"leased  ·+█+ limit 3\n  waiting ·+█+ peak 1", screen)
        tmux("send-keys", "s")
        await_screen("leaseConnection")
        tmux("resize-window", "-x", 40, "-y", 12)
        await_screen("\nABANDONED (suspected)  <img src=x\n")
        tmux("send-keys", "G")
        await_screen("Kernel evidence is off")
        watched.process.send_signal(signal.SIGSTOP)
        assert re.match(r" NOT UP TO DATE: \d+ s old", await_screen("NOT UP TO DATE"))
        watched.process.kill()
        tmux("send-keys", "g")
        await_screen("Not up to date")
        tmux("send-keys", "q")
        await_screen("status 0")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_report_fits_a_narrow_terminal_and_respects_no_color(watched, tmp_path, no_color):
    command = [LEASEWATCH, "report", "--pid", watched.service.pid, "--abandoned-after", "1s"]
    with terminal(tmp_path, command, 50, f"NO_COLOR={no_color}") as (tmux, await_screen):
        await_screen("status 0")
        # With -J, a line that the terminal had to wrap would come back whole.
        assert max(map(len, tmux("capture-pane", "-p", "-J", "-S", "-100").splitlines())) <= 50
        assert ("\x1b[" in tmux("capture-pane", "-p", "-e", "-S", "-100")) == (not no_color)


def test_hostile_text_stays_text_in_json_metrics_and_the_log(watched):
    assert watched.report()["findings"][0]["service"] == SHOWN
    assert watched.metric("abandoned_leases", service=SHOWN) == 3
    subprocess.run(["promtool", "check", "metrics"], input=watched.get("/metrics"), text=True, check=True)
    assert "\x1b" not in watched.log()


def test_saved_incident_outlives_the_agent_and_the_service(stage, watched, tmp_path):
    for name in ("../../etc/passwd", "incident-0", "%2e%2e%2fstate"):
        with pytest.raises(urllib.error.HTTPError, match="404"):
            watched.get(f"/incidents/{name}.json")
    assert [line.split()[2] for line in watched.log().splitlines() if "saved as" in line] in (
        ["starved", "abandoned"],
        ["abandoned", "starved"],
    )
    watched.process.kill()
    watched.service.process.kill()

    state = ["--state-dir", tmp_path / "state"]
    newest = leasewatch("report", "--list", *state).stdout.splitlines()[0]
    assert f"  abandoned {SHOWN} -> {stage.upstream.url}: 3 of 3 slots held unused, 1 caller waiting" in newest
    shown = leasewatch("report", "--show", newest.split()[0], *state).stdout
    assert shown == leasewatch("report", "--show", "latest", *state).stdout
    assert "at com.shop.OpeningLoop.merge(OpeningLoop.java:" in shown


@pytest.mark.parametrize("saved", sorted((ROOT / "tests" / "saved").glob("*.json")), ids=lambda path: path.stem)
def test_report_saved_by_a_release_opens_whole(saved):
    def contains(now, then):
        if isinstance(then, dict):
            return all(contains(now[key], value) for key, value in then.items())
        return len(now) == len(then) and all(map(contains, now, then)) if isinstance(then, list) else now == then

    assert contains(json.loads(leasewatch("report", "--show", saved, "--json").stdout), json.loads(saved.read_text()))
