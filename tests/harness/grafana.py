"""What Grafana does to a dashboard's text before it asks Prometheus or follows a link, as its manual describes it."""

import json
import re
import urllib.parse

from harness.prometheus import DASHBOARDS


def load_dashboards():
    return {path.name.split(".")[0]: json.loads(path.read_text()) for path in DASHBOARDS.glob("*.dashboard.json")}


def panels_of(dashboard):
    return [panel for panel in dashboard["panels"] if panel["type"] != "row"]


def links_of(panel):
    """The address behind each column that has one."""
    return {
        override["matcher"]["options"]: change["value"][0]["url"]
        for override in panel["fieldConfig"]["overrides"]
        for change in override["properties"]
        if change["id"] == "links"
    }


def as_regex(values):
    escaped = [re.sub(r"[\\^$*+?.()|\[\]{}/]", r"\\\g<0>", value) for value in values]
    return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"


def follow(url, row):
    """A link's address in this row of a table, with every variable at "All"."""
    formats = {"raw": str, "percentencode": lambda text: urllib.parse.quote(text, safe="")}
    url = re.sub(r"\$\{__data\.fields\.(\w+):(\w+)\}", lambda match: formats[match[2]](row[match[1]]), url)
    url = re.sub(r"\$\{(\w+):queryparam\}", r"var-\1=All", url)
    return url.replace("${__url_time_range}", "from=now-1h&to=now")


class View:
    """A dashboard that was opened at an address, and shows the ten minutes up to a moment."""

    def __init__(self, prometheus, moment, dashboard, url=""):
        self.prometheus = prometheus
        self.moment = moment
        self.panels = {panel["title"]: panel for panel in panels_of(dashboard)}
        self.options = {}
        self.patterns = {}
        chosen = urllib.parse.parse_qs(urllib.parse.urlsplit(url).query)
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                self.choose(variable, chosen.get(f"var-{variable['name']}", ["All"]))

    def choose(self, variable, values):
        selector, label = re.fullmatch(r"label_values\((.+), (\w+)\)", self.fill(variable["query"])).groups()
        options = self.options[variable["name"]] = self.prometheus.api(f"label/{label}/values", **{"match[]": selector})
        if values == ["All"]:
            self.patterns[variable["name"]] = variable.get("allValue") or as_regex(options)
        else:
            assert set(values) <= set(options)
            self.patterns[variable["name"]] = as_regex(values)

    def fill(self, text):
        text = text.replace("$__rate_interval", "10s")
        return re.sub(r"\$\{(\w+):regex\}", lambda match: self.patterns[match[1]], text)

    def run(self, target):
        """The labels and the values of each series that has a number to show."""
        if target["instant"]:
            answer = self.prometheus.api("query", query=self.fill(target["expr"]), time=self.moment)
            found = [(one["metric"], [one["value"]]) for one in answer["result"]]
        else:
            span = {"start": self.moment - 600, "end": self.moment, "step": 1}
            answer = self.prometheus.api("query_range", query=self.fill(target["expr"]), **span)
            found = [(one["metric"], one["values"]) for one in answer["result"]]
        numbers = [(labels, [float(value) for _, value in points if value != "NaN"]) for labels, points in found]
        return [(labels, values) for labels, values in numbers if values]

    def rows(self, title):
        (target,) = self.panels[title]["targets"]
        return [labels | {"Value": values[-1]} for labels, values in self.run(target)]
