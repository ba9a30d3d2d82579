"""The page in headless Chromium, `top` in tmux, saved incidents, and hostile text in all of them."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.parse

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from harness.paths import LEASEWATCH, ROOT
from harness.product import leasewatch
from harness.tools import eventually

HOSTILE = '<img src=x onerror="alert(1)">\'"\\ 订单\x1b[31m'
SHOWN = HOSTILE.replace("\x1b", "\\u001b")
THREAD = '<b>"工人"\x1b[2J'


@pytest.fixture
def watched(stage, tmp_path):
    """An agent that saves incidents, a service with a hostile name whose pool is starved, and a healthy one."""
    stage.options["thread"] = THREAD
    healthy = stage.service("ErrorBody", fixed=True, env={"LEASEWATCH_SERVICE": "billing"})
    service = stage.service("OpeningLoop", env={"LEASEWATCH_SERVICE": HOSTILE, "LC_ALL": "C.UTF-8"})
    for program in (healthy, service):
        program.checkpoint()

    def all_abandoned():
        report = json.loads(leasewatch("report", "--json", "--pid", service.pid, *stage.flags()).stdout)
        return any((finding["kind"], finding["count"]) == ("abandoned", 3) for finding in report["findings"])

    # An incident is saved as a finding opens, and the leases may pass the threshold a tick apart.
    eventually(all_abandoned)
    agent = stage.agent(healthy, service, flags=["--state-dir", tmp_path / "state"])
    agent.await_finding("abandoned", lambda finding: finding["count"] == 3)
    eventually(lambda: re.search(r"warning abandoned .* \(saved as incident-", agent.log()))
    agent.service = service
    return agent


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    for flag in ["--headless", "--disable-gpu", "--no-first-run", "--window-size=1280,800", no_lookups, *quiet]:
        options.add_argument(flag)
    options.add_argument(f"--user-data-dir={tmp_path / 'profile'}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def await_text(browser, wanted):
    def text():
        return browser.execute_script("return document.body.innerText")

    return eventually(lambda: wanted in (shown := text()) and shown, describe=text)


def test_page(stage, watched, browser):
    browser.get(watched.url)
    text = await_text(browser, "SAVED INCIDENTS")
    browser.find_element(By.ID, "pause").click()
    assert (
        text.index(SHOWN)
        < text.index("ABANDONED")
        < text.index("Holders")
        < text.index("Waiters")
        < text.index("billing")
    )
    assert not browser.find_elements(By.CSS_SELECTOR, "img, script:not([src])")
    card = browser.find_element(By.CSS_SELECTOR, "article")
    assert card.rect["y"] + card.rect["height"] < browser.execute_script("return innerHeight")
    for mark in ("rect.leased", "rect.waiting", "line.limit"):
        assert any(shape.rect["width"] for shape in card.find_elements(By.CSS_SELECTOR, f"svg {mark}"))

    card.find_element(By.CSS_SELECTOR, ".leases summary").click()
    browser.find_element(By.ID, "pause").click()
    assert THREAD.replace("\x1b", "\\u001b") in await_text(
        browser, "PoolingHttpClientConnectionManager.leaseConnection"
    )
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    assert all(url.startswith(watched.url) for url in loaded)

    browser.get(f"{watched.url}/?{urllib.parse.urlencode({'service': 'billing', 'route': stage.upstream.url})}")
    await_text(browser, "No leak, and no cause of starvation.")
    assert browser.execute_script("return [...document.querySelectorAll('h2')].map(title => title.innerText)") == [
        f"billing → {stage.upstream.url}"
    ]

    watched.service.process.kill()
    browser.get(f"{watched.url}/?incident={json.loads(watched.get('/incidents.json'))[0]['name']}")
    assert "3 of 3 slots held unused" in await_text(browser, "A saved incident")
    browser.get(f"{watched.url}/runbook#abandoned")
    assert browser.find_element(By.CSS_SELECTOR, "h2:target").text == "abandoned"
    assert browser.get_log("browser") == []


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
        await_screen("q quit")
        tmux("send-keys", "G")
        await_screen("Kernel evidence is off")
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
