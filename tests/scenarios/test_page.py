"""The page in Chromium, used as someone on call would use it."""

import http.server
import os
import shutil
import signal
import threading
import urllib.parse

import pytest

from harness.browser import NARROW, WIDE, Browser
from harness.java import HTTPCLIENT4_ONLY
from harness.paths import ROOT, SHIM
from harness.product import Agent
from harness.showcase import SHOWN, THREAD, watch_starved_and_healthy
from harness.tools import eventually

ALL_CLEAR = "No leak, and no cause of starvation."


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    chromium.show_as(WIDE)
    chromium.get_log("browser")
    yield chromium
    chromium.get("about:blank")


@pytest.fixture
def idle_agent(tmp_path):
    """It watches nothing, and has a state folder."""
    with Agent("--pid", os.getpid(), "--no-kernel", "--state-dir", tmp_path / "state") as agent:
        assert agent.url
        yield agent


def copied_text(browser):
    browser.execute_script(
        "addEventListener('copy', event => window.copied = event.clipboardData.getData('text/plain'))"
    )
    browser.one("button.copy").click()
    assert browser.one("button.copy").text == "Copied"
    return browser.value("window.copied")


def test_incident_from_the_first_look_to_the_saved_report(stage, browser, tmp_path):
    agent = watch_starved_and_healthy(stage, tmp_path / "state")
    browser.get(agent.url)
    text = browser.await_text("SAVED INCIDENTS")
    places = [text.index(part) for part in (SHOWN, "ABANDONED", "HOLDERS", "WAITERS", "billing")]
    assert places == sorted(places)
    assert browser.title == "1 problem · leasewatch" and "LD_PRELOAD" not in text
    assert not browser.texts("img, script:not([src])")
    card = browser.one("article")
    assert card.rect["y"] + card.rect["height"] < WIDE[1]
    for mark in ("rect.leased", "rect.waiting", "line.limit"):
        assert browser.value("[...document.querySelectorAll(arguments[0])].some(one => one.getBBox().width)", mark)

    ticket = copied_text(browser)
    assert ticket.startswith(f"ABANDONED (suspected)  {SHOWN} → {stage.upstream.url}    3 of 3 slots")
    assert "at com.shop.OpeningLoop.merge(OpeningLoop.java:" in ticket and "leaseConnection" in ticket

    browser.one(".group summary").click()
    assert f"on {THREAD}" in browser.await_text("PoolingHttpClientConnectionManager.leaseConnection")
    assert all(
        url.startswith(agent.url)
        for url in browser.value("performance.getEntriesByType('resource').map(one => one.name)")
    )
    browser.show_as(NARROW)
    assert browser.fits_width()

    browser.one("article .badge").click()
    assert browser.one("td:target").text == "starved" and browser.fits_width()
    browser.back()
    browser.await_text("leaseConnection")

    browser.get(f"{agent.url}/?{urllib.parse.urlencode({'service': 'billing', 'route': stage.upstream.url})}")
    assert "SAVED INCIDENTS" not in browser.await_text("Elsewhere: abandoned")
    assert browser.texts("h2") == [f"billing → {stage.upstream.url}"]

    agent.service.process.kill()
    browser.get(f"{agent.url}/?{urllib.parse.urlencode({'service': SHOWN, 'route': stage.upstream.url})}")
    browser.one("#incidents a").click()
    assert "3 of 3 slots held unused" in browser.await_text("A saved incident")
    browser.one(".finding .badge").click()
    assert browser.one("h2:target").text == "abandoned"
    assert browser.get_log("browser") == []


def assert_looks_old(browser, why):
    browser.await_text(why)
    banner = browser.one(".banner.old")
    assert banner.text.startswith("Not up to date: this is ") and browser.title.startswith("OLD (")
    assert 0 <= browser.value("arguments[0].getBoundingClientRect().top", banner) < 100
    assert colour_of_ok(browser) == browser.one("#overview").value_of_css_property("color")
    title = browser.title
    eventually(lambda: browser.title != title)


def colour_of_ok(browser):
    return browser.one(".badge.good").value_of_css_property("color")


def test_many_routes_keep_their_place_and_old_data_never_looks_current(stage, browser):
    stage.programs = HTTPCLIENT4_ONLY
    # Its last hosts get one call fewer, and its second round comes later.
    crawler = stage.service("Crawler", {"LEASEWATCH_SERVICE": "crawler"}, calls=300, hosts=208)
    small = stage.service("Crawler", {"LEASEWATCH_SERVICE": "a" * 400}, calls=3, hosts=3)
    for service in (crawler, small):
        service.checkpoint()
    agent = stage.agent(crawler, small)
    browser.get(agent.url)
    browser.await_text(f"{ALL_CLEAR} This covers 303 leases on 211 routes in 2 processes.")
    assert browser.fits_width() and browser.texts("th.service") == ["a" * 400, "crawler"]
    assert browser.one("a.more").text == "Show 11 more"
    browser.one("a.more").click()
    browser.await_text("host-207")
    order = browser.texts("#routes td a.name")
    assert order == [f"http://host-{host}.invalid:80" for host in (*range(3), *range(208))]

    browser.show_as(NARROW)
    browser.execute_script("""
        window.link = document.querySelectorAll('#routes td a.name')[150];
        link.focus();
        getSelection().selectAllChildren(link);
        document.querySelector('.scroll').scrollLeft = 60;""")
    state = (
        "[document.activeElement === link, `${getSelection()}`, scrollY, document.querySelector('.scroll').scrollLeft]"
    )
    before = browser.value(state)
    assert before[:2] == [True, order[150]] and before[2] > 1000 and before[3] == 60
    crawler.resume()
    crawler.checkpoint()
    browser.await_text("This covers 603 leases")
    assert (browser.value(state), browser.texts("#routes td a.name")) == (before, order)

    browser.value("link").click()
    eventually(lambda: browser.texts("h2") == [f"crawler → {order[150]}"])
    browser.back()
    eventually(lambda: browser.value("scrollY") == before[2], describe=lambda: (browser.value("scrollY"), before))

    green = colour_of_ok(browser)
    agent.process.send_signal(signal.SIGSTOP)
    assert_looks_old(browser, "The agent has not answered since.")
    agent.process.send_signal(signal.SIGCONT)
    eventually(lambda: browser.title == "All clear · leasewatch" and colour_of_ok(browser) == green)

    browser.one("#filter").send_keys("CRAWLER host-20")
    assert len(browser.texts("#routes td a.name")) == 9
    browser.refresh()
    browser.await_text("host-207")
    assert len(browser.texts("#routes td a.name")) == 9
    browser.one("#pause").click()
    assert_looks_old(browser, "Updates are paused.")
    browser.one("#pause").click()
    agent.process.kill()
    assert_looks_old(browser, "The agent cannot be reached.")


def test_chain_hold_time_and_an_ended_finding(idle_agent, browser, tmp_path):
    shutil.copy(ROOT / "tests" / "reports" / "chain.json", tmp_path / "state" / "incident-1.json")
    browser.get(f"{idle_agent.url}/?incident=incident-1")
    text = browser.await_text("The root cause is slow_upstream on https://payments:443.")
    assert browser.texts("article:first-child h2") == [
        "shop → https://payments:443",
        "shop → jdbc:postgresql://db:5432",
    ]
    assert "now at OrderService.checkout(OrderService.java:14), awaiting https://payments:443" in text
    assert browser.texts(".site figcaption span") == ["other pool 96%", "own connection 4%"]
    widths = browser.value("[...document.querySelectorAll('.site .bar i')].map(part => part.offsetWidth)")
    assert widths[0] / sum(widths) == pytest.approx(0.96, abs=0.01)
    assert browser.texts(".spans b") == ["2.6 s", "12 ms"]

    assert "ended 3 min earlier, at 09:57:00 UTC" in text and "At the time: 4 callers waiting" in text
    assert browser.texts("article.bad:has(.ended) .note")[0].startswith("Callers are starving, and no cause is certain")


def test_what_is_missing_is_named_and_has_a_way_on(idle_agent, browser, tmp_path):
    browser.get(idle_agent.url)
    assert "leasewatch attach PID" in browser.await_text(f"LD_PRELOAD={SHIM.resolve()}")
    browser.get(f"{idle_agent.url}/?incident=incident-0")
    assert "Not up to date" not in browser.await_text("There is no such incident.")
    shutil.rmtree(tmp_path / "state")
    browser.one(".banner a").click()
    assert "Not up to date" not in browser.await_text(
        "Saved incidents cannot be listed. cannot read the state directory"
    )


def test_error_page_of_a_proxy_is_not_shown_as_source(idle_agent, browser):
    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.endswith(".json"):
                return self.send_error(502)
            body = idle_agent.get(self.path).encode()
            self.send_response(200)
            self.send_header("Content-Type", self.extensions.get(os.path.splitext(self.path)[1], "text/html"))
            self.end_headers()
            return self.wfile.write(body)

    Proxy.extensions = {".js": "text/javascript", ".css": "text/css"}
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            browser.get(f"http://127.0.0.1:{proxy.server_port}")
            assert "<" not in browser.await_text("A server in front of the agent answered with status 502.")
        finally:
            proxy.shutdown()
