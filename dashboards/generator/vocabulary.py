"""What the dashboards and the alerts agree on."""

# What makes a route one route across a fleet. Outside Kubernetes there is no namespace.
ROUTE = "namespace, service, route"
# One pool of one pod, or of one service on one host.
POOL = "instance, namespace, pod, container, service, pool"

LOST = "leaked|abandoned"
STARVING_KINDS = (
    f"{LOST}|nested_lease|lost_by_library|hung_read|connect_stall|slow_upstream|long_holders|pool_too_small"
)

EMPTY_SOON_SECONDS = 1800
