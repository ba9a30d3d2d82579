"""The chart and the shim's snippet, through real Helm and a real kube-apiserver."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from harness.grafana import load_dashboards
from harness.kubernetes import ApiServer, helm_program
from harness.paths import LEASEWATCH, ROOT
from harness.product import Child, leasewatch
from harness.prometheus import RULES
from harness.tools import check_call, eventually

CHART = ROOT / "deploy" / "helm" / "leasewatch"
EVERYTHING = {
    "image": {"repository": "registry.example/tools/leasewatch", "tag": "1"},
    "imagePullSecrets": [{"name": "pull"}],
    "exposeReports": True,
    "extraArgs": ["--abandoned-after=60s"],
    "webConfig": {"files": {"web.yml": "tls_server_config: {cert_file: tls.crt, key_file: tls.key}\n"}},
    "podMonitor": {"labels": {"release": "main"}, "tlsConfig": {"serverName": "leasewatch"}},
    "prometheusRule": {"disabled": ["LeasewatchRiskyConfig"]},
    "dashboards": {"annotations": {"grafana_folder": "Pools"}},
    "links": {"agent": "https://proxy.example/{instance}/", "runbook": "https://wiki.example/pools"},
    "podLabels": {"team": "a"},
    "podAnnotations": {"note": 'a "b": 订单'},
    "priorityClassName": "system-node-critical",
}


def helm(*arguments, values=None):
    command = [helm_program(), *arguments, "--values=-"]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True, timeout=120)


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(values=None, chart=CHART):
    """By kind, or for a ConfigMap by name."""
    documents = yaml.safe_load_all(succeeded(helm("template", "leasewatch", chart, values=values)))
    return {one["metadata"]["name"] if one["kind"] == "ConfigMap" else one["kind"]: one for one in documents}


def pod_of(objects):
    return objects["DaemonSet"]["spec"]["template"]["spec"]


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_chart_passes_lint_and_gives_flags_that_the_agent_has(values):
    succeeded(helm("lint", "--strict", CHART, values=values))
    command, *flags = pod_of(render(values))["containers"][0]["args"]
    assert {flag.split("=")[0] for flag in flags} <= set(re.findall(r"--[\w.-]+", leasewatch(command, "--help").stdout))


# In a network of its own, where 10.9.0.1 stands for the pod's address. Prints the status of each request.
VISITS = """
import http.client, sys
for source, address in (("10.9.0.2", "10.9.0.1"), ("127.0.0.6", "10.9.0.1"), ("127.0.0.1",) * 2, ("::1",) * 2):
    for path in sys.argv[1:]:
        connection = http.client.HTTPConnection(address, 19470, source_address=(source, 0))
        connection.request("GET", path)
        print(connection.getresponse().status, end=" ")
    print()
"""


@pytest.mark.parametrize("exposed", [False, True])
def test_pod_network_gets_only_metrics_and_health_unless_reports_are_exposed(cleanup, tmp_path, exposed):
    arguments = pod_of(render({"exposeReports": True} if exposed else {}))["containers"][0]["args"]
    arguments = [word.replace("/var/lib/leasewatch", str(tmp_path)) for word in arguments]
    network = 'ip link set lo up && ip address add 10.9.0.1 dev lo && ip address add 10.9.0.2 dev lo && exec "$@"'
    pod = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "sh", "-c", network, "sh"]
    agent = cleanup.enter_context(Child([*pod, LEASEWATCH, *arguments]))
    eventually(lambda: "listening on" in agent.log(), describe=agent.log)

    private = ["/", "/report.json", "/incidents.json", "/incidents/incident-1", "/metrics/../report.json"]
    inside = ["nsenter", "--target", agent.pid, "--user", "--net", "--preserve-credentials", sys.executable]
    statuses = check_call([*inside, "-c", VISITS, "/metrics", "/-/healthy", *private]).splitlines()
    served, refused = "200 200 200 200 200 404 404 ", "200 200 403 403 403 403 403 "
    other_pod, through_a_mesh, *forwarded = statuses
    assert other_pod == through_a_mesh == (served if exposed else refused)
    assert forwarded == [served, served]


def test_packaged_chart_carries_the_shipped_rules_and_dashboards(tmp_path):
    check_call([helm_program(), "package", CHART, "--destination", tmp_path])
    version = leasewatch("--version").stdout.split()[-1]
    objects = render(chart=tmp_path / f"leasewatch-{version}.tgz")
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load(RULES.read_text())
    for name, dashboard in load_dashboards().items():
        assert json.loads(objects[f"leasewatch-{name}"]["data"][f"leasewatch-{name}.json"]) == dashboard
    assert pod_of(objects)["containers"][0]["image"] == snippet()["spec"]["initContainers"][0]["image"]
    assert pod_of(objects)["containers"][0]["image"] == f"localhost/leasewatch:{version}"


def test_values_move_every_link_and_turn_on_tls(tmp_path):
    objects = render(EVERYTHING)
    rules = json.dumps(objects["PrometheusRule"]["spec"])
    route = objects["leasewatch-route"]["data"]["leasewatch-route.json"]
    assert "http://" not in rules + route and "LeasewatchRiskyConfig" not in rules
    assert "https://wiki.example/pools#leaked" in rules and "https://proxy.example/{{ $agent }}/?service=" in rules
    assert "https://wiki.example/pools#$" in route and "https://proxy.example/${__data.fields.instance:raw}/?" in route
    (tmp_path / "rules.yml").write_text(rules)
    check_call(["promtool", "check", "rules", tmp_path / "rules.yml"])
    (endpoint,) = objects["PodMonitor"]["spec"]["podMetricsEndpoints"]
    assert (endpoint["scheme"], endpoint["honorLabels"]) == ("https", True)
    assert pod_of(objects)["volumes"][-1]["secret"] == {"secretName": objects["Secret"]["metadata"]["name"]}


def test_existing_secret_is_mounted_and_makes_the_links_https():
    objects = render({"webConfig": {"existingSecret": "mine"}})
    assert "Secret" not in objects and pod_of(objects)["volumes"][-1]["secret"] == {"secretName": "mine"}
    assert "https://{{ $agent }}/runbook#leaked" in json.dumps(objects["PrometheusRule"])


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"podMonitors": {}}, "podMonitors"),
        ({"links": {"runbook": "wiki"}}, "links/runbook"),
        ({"links": {"agent": "https://proxy.example/{instance}"}}, "needs exposeReports"),
        ({"prometheusRule": {"disabled": ["Risky"]}}, "no alert is named Risky"),
        ({"webConfig": {"files": {"web.yaml": "{}"}}}, "needs a web.yml"),
        ({"webConfig": {"files": {"web.yml": "{}"}, "existingSecret": "mine"}}, "not both"),
    ],
)
def test_bad_value_is_named(values, complaint):
    done = helm("template", CHART, values=values)
    assert done.returncode != 0 and complaint in done.stderr


def snippet():
    return yaml.safe_load((CHART.parent / "pod-with-shim.yaml").read_text())


def operator_kind(kind):
    """Stands in for the Prometheus Operator's definition, without its schema."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def test_api_server_accepts_the_chart_and_the_snippet_under_baseline(cleanup, tmp_path):
    server = cleanup.enter_context(ApiServer(tmp_path))
    server.start()
    for kind in ("PodMonitor", "PrometheusRule"):
        succeeded(server.create(operator_kind(kind)))
    succeeded(server.kubectl("wait", "--for=condition=Established", "crd", "--all"))
    for name, policy in (("leasewatch", "privileged"), ("shop", "baseline")):
        metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": policy}}
        succeeded(server.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))

    install = ["upgrade", "--install", "leasewatch", CHART, "--namespace=leasewatch", "--kubeconfig", server.config]
    for values in ({}, EVERYTHING):
        succeeded(helm(*install, values=values))
    kinds = "daemonsets,podmonitors,prometheusrules,configmaps,secrets"
    made = succeeded(server.kubectl("get", kinds, "-A", "-oname", "-lapp.kubernetes.io/name=leasewatch"))
    assert len(made.split()) == 6

    succeeded(server.create(snippet(), "shop"))
    (tmp_path / "user.json").write_text('{"securityContext": {"runAsUser": 1000, "runAsGroup": 1000}}')
    debug = ["debug", "-nshop", "orders", "--target=orders", "--image=localhost/leasewatch", "--profile=restricted"]
    succeeded(server.kubectl(*debug, f"--custom={tmp_path / 'user.json'}", "--", "leasewatch", "attach", "--once", "1"))
    (added,) = json.loads(succeeded(server.kubectl("get", "-nshop", "pod/orders", "-ojson")))["spec"][
        "ephemeralContainers"
    ]
    assert (added["command"][0], added["securityContext"]["runAsUser"]) == ("leasewatch", 1000)

    agent = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent"}, "spec": pod_of(render())}
    succeeded(server.create(agent, "leasewatch"))
    assert 'violates PodSecurity "baseline' in server.create(agent, "shop").stderr
