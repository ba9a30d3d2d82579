"""The dashboards' variables, and the selectors and links that use them."""

from grafana_foundation_sdk.builders.dashboard import DashboardLink, QueryVariable
from grafana_foundation_sdk.models.dashboard import (
    DashboardLinkType,
    DataSourceRef,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

DATASOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
ROUTE_UID = "leasewatch-route"
AGENT_LABELS = ("job", "instance")
LABELS = (*AGENT_LABELS, "namespace", "service", "route")


def matchers(*labels: str) -> list[str]:
    # Grafana's own escaping for Prometheus lets a double quote end the string. A raw string needs none but the regex's.
    return [f"{label}=~`${{{label}:regex}}`" for label in labels]


def select(metric: str, *conditions: str) -> str:
    return f"{metric}{{{', '.join(conditions)}}}"


def of_routes(name: str, *conditions: str) -> str:
    return select(f"leasewatch_{name}", *conditions, *matchers(*LABELS))


def of_services(name: str) -> str:
    return select(f"leasewatch_{name}", *matchers(*LABELS[:-1]))


def of_agents(name: str) -> str:
    return select(f"leasewatch_{name}", *matchers(*AGENT_LABELS))


def rate(name: str, *conditions: str) -> str:
    return f"rate({of_routes(name, *conditions)}[$__rate_interval])"


def variable(label: str) -> QueryVariable:
    """Offers the values that go with the choices to its left."""
    metric = {"job": "leasewatch_build_info", "instance": "up", "route": "leasewatch_leases_active"}.get(
        label, "leasewatch_all_clear"
    )
    made = (
        QueryVariable(label)
        .label(label.capitalize())
        .datasource(DATASOURCE)
        .query(f"label_values({select(metric, *matchers(*LABELS[: LABELS.index(label)]))}, {label})")
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .current(VariableOption(selected=True, text=["All"], value=["$__all"]))
    )
    # "All" jobs must stay the listed ones, since `up` has everybody's.
    return made if label == "job" else made.all_value(".*")


def with_scope(query: str) -> str:
    """Adds the label `scope` for route_link: the namespace, or "All" where there is none."""
    return f'label_replace(label_replace({query}, "scope", "All", "", ""), "scope", "$1", "namespace", "(.+)")'


def cell(column: str) -> str:
    return f"${{__data.fields.{column}:percentencode}}"


def link(title: str, url: str) -> DashboardLink:
    return DashboardLink(title).type(DashboardLinkType.LINK).url(url)


def route_link(column: str = "route") -> DashboardLink:
    kept = "&".join(f"${{{name}:queryparam}}" for name in ("datasource", *AGENT_LABELS))
    chosen = f"var-namespace={cell('scope')}&var-service={cell('service')}&var-route={cell(column)}"
    return link("Open this route", f"/d/{ROUTE_UID}?${{__url_time_range}}&{kept}&{chosen}")


def agent_link(title: str, path: str) -> DashboardLink:
    """The Helm chart replaces the start of this address."""
    return link(title, f"http://${{__data.fields.instance:raw}}{path}").target_blank(True)
