"""The dashboards and the rules as they are shipped."""

import enum
import json
import os
import re
import sys
import typing

import pytest
import typeguard
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from harness.grafana import load_dashboards, panels_of
from harness.paths import ROOT
from harness.product import Agent
from harness.prometheus import DASHBOARDS, RULES
from harness.tools import check_call

each_dashboard = pytest.mark.parametrize("dashboard", ["fleet", "route"], indirect=True)


@pytest.fixture
def dashboard(request):
    return load_dashboards()[request.param]


def test_shipped_files_are_what_the_generator_makes(tmp_path):
    check_call([sys.executable, "-m", "dashboards.generator", tmp_path], cwd=ROOT)
    shipped = [*DASHBOARDS.glob("*.dashboard.json"), *DASHBOARDS.glob("*.rules.yml")]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {p.name: p.read_text() for p in shipped}


def as_declared(value, declared):
    """The SDK's reader leaves enumerations, and some objects in lists, as plain JSON."""
    for choice in typing.get_args(declared) if typing.get_origin(declared) is typing.Union else [declared]:
        if isinstance(choice, enum.EnumType) and value is not None:
            return choice(value)
        if isinstance(value, dict) and hasattr(choice, "from_json"):
            return choice.from_json(value)
        if isinstance(value, list) and typing.get_origin(choice) is list:
            return [as_declared(item, *typing.get_args(choice)) for item in value]
    return value


def check_types(value):
    """Checks each member of an SDK object against the type that its class declares."""
    if isinstance(value, list):
        for item in value:
            check_types(item)
    elif hasattr(value, "to_json"):
        for name, declared in typing.get_type_hints(type(value)).items():
            member = as_declared(getattr(value, name), declared)
            setattr(value, name, member)
            typeguard.check_type(
                member, declared, collection_check_strategy=typeguard.CollectionCheckStrategy.ALL_ITEMS
            )
            check_types(member)


@each_dashboard
def test_dashboard_fits_the_types_of_the_sdk(dashboard):
    register_default_plugins()
    model = Dashboard.from_json(dashboard)
    check_types(model)
    # A key that the SDK does not know would be lost on the way back.
    assert json.loads(json.dumps(model, cls=JSONEncoder)) == dashboard


def test_type_check_finds_a_fault_inside_a_panels_options():
    register_default_plugins()
    dashboard = load_dashboards()["fleet"]
    dashboard["panels"][0]["options"]["wideLayout"] = "yes"
    with pytest.raises(typeguard.TypeCheckError, match="bool"):
        check_types(Dashboard.from_json(dashboard))


@each_dashboard
def test_every_panel_has_a_unit_a_description_and_a_place_of_its_own(dashboard):
    for panel in panels_of(dashboard):
        assert panel["description"] and panel["fieldConfig"]["defaults"]["unit"], panel["title"]
        assert panel["datasource"]["uid"] == "${datasource}"
        for target in panel["targets"]:
            assert set(re.findall(r"\[(.*?)\]", target["expr"])) <= {"$__rate_interval"}
    places = [panel["gridPos"] for panel in dashboard["panels"]]
    cells = [(p["x"] + x, p["y"] + y) for p in places for x in range(p["w"]) for y in range(p["h"])]
    assert len(cells) == len(set(cells)) == 24 * max(p["y"] + p["h"] for p in places)
    assert len({panel["id"] for panel in dashboard["panels"]}) == len(places)


def test_rules_pass_promtool():
    check_call(["promtool", "check", "rules", "--lint-fatal", RULES])
    check_call(["promtool", "test", "rules", *DASHBOARDS.glob("tests/*.test.yml")])


def test_every_alert_is_tested_and_documented():
    names = {rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]}
    tests = "".join(path.read_text() for path in DASHBOARDS.glob("tests/*.test.yml"))
    for text in (tests, (ROOT / "docs" / "monitoring.md").read_text()):
        assert set(re.findall(r"Leasewatch[A-Z]\w+", text)) == names


def test_every_kind_of_finding_is_named_by_an_alert_and_every_health_has_its_row():
    def names(header, pattern):
        return re.findall(pattern, (ROOT / "agent" / "model" / header).read_text(), re.S)

    alerted = {
        kind
        for kinds in re.findall(r'kind=~?\\?"([\w|]+)', str(yaml.safe_load(RULES.read_text())))
        for kind in kinds.split("|")
    }
    assert alerted == set(names("kind.h", r'\{"(\w+)", Nature'))
    healths = re.findall(r"\w+", names("verdict.h", r"kHealthNames(.*?);")[0])
    assert re.findall(r"^\| `(\w+)`", (ROOT / "docs" / "health.md").read_text(), re.M) == healths[::-1]


def test_every_runbook_link_has_its_heading_on_the_agent():
    anchors = set(re.findall(r"/runbook#(\w+)", RULES.read_text()))
    with Agent("--pid", os.getpid(), "--no-kernel") as agent:
        assert "leaked" in anchors and anchors <= set(re.findall(r'id="(\w+)"', agent.get("/runbook")))
