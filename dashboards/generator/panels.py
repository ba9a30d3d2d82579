"""The few shapes of panel that both dashboards are made of. Each takes a unit and a description."""

import json
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, stat, table, timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard, DashboardLink, DatasourceVariable, ThresholdsConfig
from grafana_foundation_sdk.builders.prometheus import Dataquery
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models.dashboard import (
    DashboardCursorSync,
    DashboardLinkType,
    DataTransformerConfig,
    DynamicConfigValue,
    Threshold,
    ThresholdsMode,
)
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from .variables import DATASOURCE, LABELS, variable

TAG = "leasewatch"


def page(uid: str, title: str, description: str) -> Dashboard:
    siblings = DashboardLink("leasewatch").type(DashboardLinkType.DASHBOARDS).tags([TAG]).keep_time(True)
    made = (
        Dashboard(title)
        .uid(uid)
        .description(description)
        .tags([TAG])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .link(siblings.include_vars(True))
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
    )
    for label in LABELS:
        made.with_variable(variable(label))
    return made


def query(expression: str, index: int = 0) -> Dataquery:
    return Dataquery().datasource(DATASOURCE).ref_id(ascii_uppercase[index]).expr(expression)


def colors(base: str, *steps: tuple[float, str]) -> ThresholdsConfig:
    return ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps([Threshold(*step) for step in ((None, base), *steps)])


def number(title: str, description: str, unit: str, expression: str) -> stat.Panel:
    """Green at zero, and red above it."""
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .decimals(0)
        .span(3)
        .height(4)
        .datasource(DATASOURCE)
        .with_target(query(expression).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .color_mode(styles.BigValueColorMode.VALUE)
        .thresholds(colors("green", (0.5, "red")))
    )


def graph(title: str, description: str, unit: str, lines: Mapping[str, str], span: int = 12) -> timeseries.Panel:
    """`lines` has a query for each legend."""
    legend = common.VizLegendOptions().show_legend(True).placement(styles.LegendPlacement.BOTTOM)
    return (
        timeseries.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .min(0)
        .span(span)
        .height(8)
        .datasource(DATASOURCE)
        .targets([query(lines[name], index).range().legend_format(name) for index, name in enumerate(lines)])
        .fill_opacity(10)
        .show_points(styles.VisibilityMode.NEVER)
        .legend(legend.display_mode(styles.LegendDisplayMode.LIST))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI).sort(styles.SortOrder.DESCENDING))
    )


def limit_line(color: str) -> list[DynamicConfigValue]:
    return [
        DynamicConfigValue("custom.lineStyle", {"fill": "dash", "dash": [10, 10]}),
        DynamicConfigValue("custom.fillOpacity", 0),
        fixed_color(color),
    ]


def fixed_color(color: str) -> DynamicConfigValue:
    return DynamicConfigValue("color", {"mode": "fixed", "fixedColor": color})


def rows(
    title: str,
    description: str,
    unit: str,
    expression: str,
    columns: Sequence[str],
    value: str | None,
    links: Mapping[str, DashboardLink] | None = None,
    span: int = 24,
) -> table.Panel:
    """A row for each series: these labels, and then the value under this heading, if it has one."""
    order = {"indexByName": {name: index for index, name in enumerate([*columns, "Value"])}}
    made = (
        table.Panel()
        .title(title)
        .description(description)
        .unit(unit)
        .span(span)
        .height(8)
        .datasource(DATASOURCE)
        .with_target(query(expression).instant().format(PromQueryFormat.TABLE))
        .with_transformation(DataTransformerConfig("organize", options=order))
        .filterable(True)
        .override_by_regexp(f"/^(Time|scope{'' if value else '|Value'})$/", [DynamicConfigValue("custom.hidden", True)])
        # Or a service named 1000 would be shown, and linked to, as "1 K".
        .override_by_field_type("string", [DynamicConfigValue("unit", "string")])
    )
    if value:
        made.override_by_name("Value", [DynamicConfigValue("displayName", value)])
        made.sort_by([common.TableSortByFieldState().display_name(value).desc(True)])
    for column, link in (links or {}).items():
        made.override_by_name(column, [DynamicConfigValue("links", [link.build()])])
    return made


def to_json(dashboard: Dashboard) -> str:
    built = dashboard.build()
    for index, panel in enumerate(built.panels or []):
        panel.id_val = index + 1
    return json.dumps(built, cls=JSONEncoder, indent=2, sort_keys=True) + "\n"
