"""Real incidents, through real agents and a real Prometheus, to the alerts and the dashboards."""

import re
import time
import urllib.parse
from collections import Counter

import pytest
import yaml

from harness.grafana import View, follow, links_of, load_dashboards
from harness.paths import ROOT
from harness.product import DIRECT
from harness.prometheus import RULES, Prometheus, hastened
from harness.tools import check_call, eventually
from harness.upstream import Upstream

HASTE = 40
LEAKER = "o\"rd'ers\\ <init> (a|b)+ $x &#% 订单"
EXPECTED = {
    ("LeakEmptiesPool", LEAKER),
    ("LeakEmptiesPool", "dripping"),
    ("RiskyConfig", "dripping"),
    ("NestedLeaseDeadlock", "nested"),
    ("RiskyConfig", "nested"),
    ("CallersStarved", "hung"),
    ("RiskyConfig", "hung"),
    ("ClosedPoolInUse", "closed"),
    ("WaitTimeouts", "bursts"),
    ("ConnectionChurn", "churn"),
    ("RiskyConfig", "churn"),
    ("StaleConnections", "stale"),
    ("RiskyConfig", "full"),
    ("AgentDown", None),
}


def named(service):
    return {"LEASEWATCH_SERVICE": service}


def hastened_rules():
    """The agent is not hastened, and calls a route starved for 3 s after a timeout, so two rules wait that out too."""
    rules = yaml.safe_load(RULES.read_text())
    by_name = {rule["alert"]: rule for group in rules["groups"] for rule in group["rules"]}
    for rule in (by_name["LeasewatchCallersStarved"], by_name["LeasewatchWaitTimeouts"]):
        rule["for"] = f"{int(rule['for'].removesuffix('m')) + 3}m"
    return hastened(yaml.safe_dump(rules), HASTE)


def start_incidents(stage):
    """Returns the services. The first two are one service that leaks."""
    plan = [
        ("ErrorBody", LEAKER, {}),
        ("ErrorBody", LEAKER, {}),
        ("ErrorBody", "fixed", {"fixed": True}),
        ("Healthy", "full", {}),
        ("Nested", "nested", {}),
        ("SteadyTraffic", "hung", {"query": "hold=head", "stuck": True}),
        ("Churn", "churn", {}),
        ("Stale", "stale", {}),
    ]
    services = [stage.service(main, named(name), **options) for main, name, options in plan]
    for (main, _, _), service in zip(plan, services, strict=True):
        service.checkpoint()
        service.collect_garbage()
        if main == "SteadyTraffic":
            service.resume()
    return services


def await_alerts(prometheus):
    """Returns the text of each alert that fired, once those that should have all did."""
    fired = {}

    def all_fired():
        time.sleep(0.5)
        for alert in prometheus.api("alerts")["alerts"]:
            if alert["state"] == "firing":
                key = alert["labels"]["alertname"].removeprefix("Leasewatch"), alert["labels"].get("service")
                fired[key] = alert["annotations"]
        return fired.keys() >= EXPECTED

    eventually(all_fired, 150, lambda: f"silent: {EXPECTED - fired.keys()}")
    ever = prometheus.query('max_over_time(ALERTS{alertstate="firing"}[1h])')
    assert fired.keys() == EXPECTED
    keys = [(one["metric"]["alertname"].removeprefix("Leasewatch"), one["metric"].get("service")) for one in ever]
    assert Counter(keys) == Counter(EXPECTED)
    return fired


def check_alert_texts(stage, fired):
    for key, main, kind in (
        (("LeakEmptiesPool", LEAKER), "ErrorBody", "leaked"),
        (("NestedLeaseDeadlock", "nested"), "Nested", "nested_lease"),
        (("CallersStarved", "hung"), "SteadyTraffic", "hung_read"),
        (("ClosedPoolInUse", "closed"), "ErrorInRequest", "pool_shut_down"),
        (("WaitTimeouts", "bursts"), "Bursts", "pool_too_small"),
        (("ConnectionChurn", "churn"), "Churn", "connection_churn"),
    ):
        site = rf"com\.shop\.{main}\.\w+\({main}\.java:{stage.programs.line_of(main)}\)"
        assert re.search(f"{kind} at {site}", fired[key]["description"]), fired[key]
    for text in fired.values():
        assert "error expanding template" not in str(text)
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/runbook#\w+", text["runbook_url"])
    check_page_link(stage, fired["LeakEmptiesPool", LEAKER]["page_url"])


def check_page_link(stage, url):
    query = urllib.parse.parse_qs(urllib.parse.urlsplit(url).query)
    assert query == {"service": [LEAKER], "route": [stage.upstream.url]}
    with DIRECT.open(url, timeout=60) as page:
        assert page.headers.get_content_type() == "text/html"


def check_dashboards(stage, prometheus):
    dashboards = load_dashboards()
    # On a busy machine a scrape can time out, so look at a moment when none did.
    moment = prometheus.await_data("sum(up offset 2s) == 2")[0]["value"][0] - 2
    for dashboard in dashboards.values():
        view = View(prometheus, moment, dashboard)
        assert LEAKER in view.options["service"]
        assert {name for name, options in view.options.items() if not options} == {"namespace"}
        for title, panel in view.panels.items():
            for target in panel["targets"]:
                assert view.run(target), f"{title}: no data for {target['expr']}"

    fleet = View(prometheus, moment, dashboards["fleet"])
    starved = {row["service"]: row for row in fleet.rows("Starved now")}
    assert (starved["nested"]["kind"], starved["nested"]["Value"]) == ("nested_lease", 3)
    assert starved["hung"]["kind"] == "hung_read"
    assert "full" not in starved
    assert fleet.rows("Agents down") == [{"Value": 1}]
    assert sorted(row["bpf"] for row in fleet.rows("Agents")) == ["off", "on"]

    (leak,) = (row for row in fleet.rows("Findings") if row["service"] == LEAKER)
    url = follow(links_of(fleet.panels["Findings"])["route"], leak)
    assert url.startswith(f"/d/{dashboards['route']['uid']}?") and "$" not in url
    route = View(prometheus, moment, dashboards["route"], url)
    assert route.rows("Leaked leases") == [{"Value": 6}]
    slots = {t["legendFormat"]: route.run(t)[0][1] for t in route.panels["Slots against both limits"]["targets"]}
    peaks = {name: max(values) for name, values in slots.items()}
    assert peaks == {"leased": 6, "idle": 0, "waiting": 0, "route limit": 6, "pool total": 40}
    check_page_link(stage, follow(links_of(route.panels["Findings"])["route"], route.rows("Findings")[0]))


def check_metrics(agent):
    text = agent.get("/metrics")
    check_call(["promtool", "check", "metrics"], input=text)
    documented = set(re.findall(r"`(\w+)", (ROOT / "docs" / "monitoring.md").read_text()))
    assert set(re.findall(r"^# TYPE leasewatch_(\w+)", text, re.M)) <= documented


@pytest.mark.kernel
def test_incidents_raise_their_own_alerts_and_fill_every_panel(stage, tmp_path):
    stage.use(Upstream(host="::1"))
    replica, *services = start_incidents(stage)
    dripping = stage.held_back("UnclosedObject", named("dripping"))
    closed = stage.held_back("ErrorInRequest", named("closed"))
    bursts = stage.held_back("Bursts", named("bursts"), limit=1, total=20)
    agents = [
        stage.agent(*services, dripping, closed, bursts),
        stage.agent(replica, flags=["--no-kernel"]),
        stage.agent(services[1]),
    ]
    for kind in ("leaked", "nested_lease", "hung_read"):
        agents[0].await_finding(kind)
    prometheus = stage.stack.enter_context(Prometheus(tmp_path, agents, hastened_rules()))
    prometheus.await_data("count(leasewatch_build_info) == 3")
    agents[2].process.terminate()

    dripping.resume()
    closed.resume()
    # Timeouts from before an agent's first ten minutes are not news.
    prometheus.await_data(f"count(leasewatch_build_info offset {600 // HASTE + 2}s) >= 2")
    bursts.resume()

    check_alert_texts(stage, await_alerts(prometheus))
    check_dashboards(stage, prometheus)
    check_metrics(agents[0])
