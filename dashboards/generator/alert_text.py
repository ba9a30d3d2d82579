"""The Go templates in an alert's annotations.

An alert's labels name no pod, agent or site, so that it stays one alert while those change. Its text looks them up.
"""

from .vocabulary import POOL, ROUTE, STARVING_KINDS

# In a query that goes through on_route.
THIS_ROUTE = "namespace=%[1]q, service=%[2]q, route=%[3]q"
NAME = "{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{ end }}"
# The Helm chart replaces this.
AGENT_URL = "http://{{ $agent }}"
MOST_SITES = 5


def on_route(query: str) -> str:
    """A template pipeline that runs the query. %q keeps a label's value from ending its string."""
    return f"printf `{query}` $labels.namespace $labels.service $labels.route | query"


def each(pipeline: str, item: str) -> str:
    return f"{{{{ range $index, $one := {pipeline} }}}}{{{{ if $index }}}}; {{{{ end }}}}{item}{{{{ end }}}}"


def findings(selector: str, labels: str = "kind, site") -> str:
    commonest = on_route(f"topk({MOST_SITES}, count by ({labels}) ({selector}))")
    return f'{commonest} | sortByLabel "site" | sortByLabel "kind"'


def sites(selector: str) -> str:
    return each(
        findings(selector), '{{ .Labels.kind }}{{ if ne .Labels.site "unknown" }} at {{ .Labels.site }}{{ end }}'
    )


def in_pool(metric: str, victim: str, *conditions: str) -> str:
    """Under a pool's total limit, the slots may be held on another route than the victim's."""
    matchers = ", ".join((*conditions, "namespace=%[1]q, service=%[2]q"))
    return f"leasewatch_{metric}{{{matchers}}} and on ({POOL}) {victim}"


def busy_holders(selector: str) -> str:
    """A sentence on where most holders are now, and on the route that they wait for."""
    commonest = on_route(f"topk(1, count by (busy_at, caused_by) ({selector}))")
    waiting = "{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}"
    return f"{{{{ range {commonest} }}}} The holders are at {{{{ .Labels.busy_at }}}}{waiting}.{{{{ end }}}}"


def largest_holder(victim: str) -> str:
    """The victim's own, if it has one."""
    own = f"leasewatch_largest_holder_seconds{{{THIS_ROUTE}}}"
    others = f"({in_pool('largest_holder_seconds', victim)} unless on () {own})"
    sentence = " The largest holder is {{ .Labels.site }}, for up to {{ .Value | humanizeDuration }}."
    return f"{{{{ range {on_route(f'topk(1, {own} or {others})')} }}}}{sentence}{{{{ end }}}}"


def pool_findings(victim: str) -> str:
    found = in_pool("finding", victim, f'kind=~"{STARVING_KINDS}"')
    listed = each(".", "{{ .Labels.kind }} at {{ .Labels.site }}, on {{ .Labels.route }}")
    return (
        f"{{{{ with {findings(found, 'kind, site, route')} }}}}Found in its pool: {listed}."
        f"{busy_holders(in_pool('holders_busy', victim))}"
        f"{{{{ else }}}}No cause is known yet.{largest_holder(victim)}{{{{ end }}}}"
    )


def agent_url(pipeline: str, path: str) -> str:
    """An address on one of the agents that the pipeline gives."""
    last = f'{{{{ range {pipeline} | sortByLabel "instance" }}}}{{{{ $agent = .Labels.instance }}}}{{{{ end }}}}'
    return f'{{{{ $agent := "" }}}}{last}{AGENT_URL}{path}'


def route_links(witness: str, anchor: str) -> dict[str, str]:
    """To an agent that has the witness series."""
    agents = on_route(f"group by (instance) ({witness})")
    page = "/?service={{ $labels.service | urlquery }}&route={{ $labels.route | urlquery }}"
    return {"runbook_url": agent_url(agents, f"/runbook#{anchor}"), "page_url": agent_url(agents, page)}


def per_route(expression: str, how: str = "group") -> str:
    return f"{how} by ({ROUTE}) ({expression})"
