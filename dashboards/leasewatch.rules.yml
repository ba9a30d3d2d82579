# Made by dashboards/generator. Severity `critical` is a page, and `warning` a ticket.
groups:
- name: leasewatch-urgent
  interval: 15s
  rules:
  - alert: LeasewatchCannotConnect
    expr: group by (namespace, service, route) (leasewatch_finding{kind="cannot_connect"})
    for: 30s
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: the pool cannot open connections'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="cannot_connect",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="cannot_connect",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Check that the server is up, can be reached, and has room for connections. The route''s page gives the error.
        Neither a restart nor a bigger pool helps.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="cannot_connect",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#cannot_connect'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="cannot_connect",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
    keep_firing_for: 3m
- name: leasewatch-pools
  rules:
  - alert: LeasewatchNestedLeaseDeadlock
    expr: group by (namespace, service, route) (leasewatch_finding{kind="nested_lease"})
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: holders wait on the pool that they hold'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="nested_lease",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="nested_lease",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Restart the service to clear it. Then give the outer lease back before the inner call.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="nested_lease",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#nested_lease'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="nested_lease",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
    keep_firing_for: 3m
  - alert: LeasewatchClosedPoolInUse
    expr: group by (namespace, service, route) (leasewatch_finding{kind="pool_shut_down"} and leasewatch_finding{kind="pool_shut_down"}
      offset 2m)
    for: 0s
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: every call fails, because the pool was closed'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_shut_down",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="pool_shut_down",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Restart the service. Then look at that line for a close(), or in the log for an Error.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_shut_down",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#pool_shut_down'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_shut_down",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
    keep_firing_for: 3m
  - alert: LeasewatchLeakEmptiesPool
    expr: min by (namespace, service, route) (leasewatch_pool_empty_in_seconds < 1800 and ignoring (kind, site) (leasewatch_finding{kind="leaked"}
      or leasewatch_pool_empty_in_seconds > 0 or leasewatch_route_starved == 1))
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: lost leases {{ if $value }}will empty the pool in about {{ $value | humanizeDuration }}{{ else }}have
        emptied the pool{{ end }}'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        A restart buys time, and so does `leasewatch reclaim` where the finding offers it. A bigger pool only delays it.
        Give the lease back on every path from that line.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#leaked'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
    keep_firing_for: 3m
  - alert: LeasewatchCallersStarved
    expr: group by (namespace, service, route) (avg_over_time(leasewatch_route_starved[2m]) > 0.5) unless on (namespace,
      service, route) max_over_time(ALERTS{alertname=~"LeasewatchNestedLeaseDeadlock|LeasewatchLeakEmptiesPool|LeasewatchCannotConnect",
      alertstate="firing"}[2m])
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: callers cannot get a connection'
      description: '{{ with printf `topk(5, count by (kind, site, route) (leasewatch_finding{kind=~"leaked|nested_lease|lost_by_library|cannot_connect|abandoned|hung_read|connect_stall|throttled|slow_upstream|slow_close|held_elsewhere|long_holders|pool_too_small",
        namespace=%[1]q, service=%[2]q} and on (instance, namespace, pod, container, service, pool) avg_over_time(leasewatch_route_starved{namespace=%[1]q,
        service=%[2]q, route=%[3]q}[2m]) > 0.5))` $labels.namespace $labels.service $labels.route | query | sortByLabel
        "site" | sortByLabel "kind" }}Found in its pool: {{ range $index, $one := . }}{{ if $index }}; {{ end }}{{ .Labels.kind
        }} at {{ .Labels.site }}, on {{ .Labels.route }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by)
        (leasewatch_holders_busy{namespace=%[1]q, service=%[2]q} and on (instance, namespace, pod, container, service,
        pool) avg_over_time(leasewatch_route_starved{namespace=%[1]q, service=%[2]q, route=%[3]q}[2m]) > 0.5))` $labels.namespace
        $labels.service $labels.route | query }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }},
        waiting on {{ . }}{{ end }}.{{ end }}{{ else }}No cause is known yet.{{ range printf `topk(1, leasewatch_largest_holder_seconds{namespace=%[1]q,
        service=%[2]q, route=%[3]q} or (leasewatch_largest_holder_seconds{namespace=%[1]q, service=%[2]q} and on (instance,
        namespace, pod, container, service, pool) avg_over_time(leasewatch_route_starved{namespace=%[1]q, service=%[2]q,
        route=%[3]q}[2m]) > 0.5 unless on () leasewatch_largest_holder_seconds{namespace=%[1]q, service=%[2]q, route=%[3]q}))`
        $labels.namespace $labels.service $labels.route | query }} The largest holder is {{ .Labels.site }}, for up to
        {{ .Value | humanizeDuration }}.{{ end }}{{ end }} The route''s page shows who holds the slots, and whether a
        restart or a bigger pool helps.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (avg_over_time(leasewatch_route_starved{namespace=%[1]q,
        service=%[2]q, route=%[3]q}[2m]) > 0.5)` $labels.namespace $labels.service $labels.route | query | sortByLabel
        "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#starved'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (avg_over_time(leasewatch_route_starved{namespace=%[1]q,
        service=%[2]q, route=%[3]q}[2m]) > 0.5)` $labels.namespace $labels.service $labels.route | query | sortByLabel
        "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service | urlquery
        }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchWaitTimeouts
    expr: sum by (namespace, service, route) (((leasewatch_wait_timeouts_total unless leasewatch_wait_timeouts_total offset
      10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total - min_over_time(leasewatch_wait_timeouts_total[10m]))
      > 0) unless on (namespace, service, route) max_over_time(ALERTS{alertname=~"LeasewatchNestedLeaseDeadlock|LeasewatchLeakEmptiesPool|LeasewatchCannotConnect|LeasewatchCallersStarved",
      alertstate="firing"}[10m])
    for: 4m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: waits for a connection timed out: {{ $value }} in ten minutes'
      description: '{{ with printf `topk(5, count by (kind, site, route) (leasewatch_finding{kind=~"leaked|nested_lease|lost_by_library|cannot_connect|abandoned|hung_read|connect_stall|throttled|slow_upstream|slow_close|held_elsewhere|long_holders|pool_too_small",
        namespace=%[1]q, service=%[2]q} and on (instance, namespace, pod, container, service, pool) ((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0))` $labels.namespace $labels.service $labels.route | query | sortByLabel "site" | sortByLabel "kind" }}Found
        in its pool: {{ range $index, $one := . }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }},
        on {{ .Labels.route }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (leasewatch_holders_busy{namespace=%[1]q,
        service=%[2]q} and on (instance, namespace, pod, container, service, pool) ((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0))` $labels.namespace $labels.service $labels.route | query }} The holders are at {{ .Labels.busy_at }}{{ with
        .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}{{ else }}No cause is known yet.{{ range printf `topk(1,
        leasewatch_largest_holder_seconds{namespace=%[1]q, service=%[2]q, route=%[3]q} or (leasewatch_largest_holder_seconds{namespace=%[1]q,
        service=%[2]q} and on (instance, namespace, pod, container, service, pool) ((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0 unless on () leasewatch_largest_holder_seconds{namespace=%[1]q, service=%[2]q, route=%[3]q}))` $labels.namespace
        $labels.service $labels.route | query }} The largest holder is {{ .Labels.site }}, for up to {{ .Value | humanizeDuration
        }}.{{ end }}{{ end }} The route''s page shows who holds the slots, and whether a restart or a bigger pool helps.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0)` $labels.namespace $labels.service $labels.route | query | sortByLabel "instance" }}{{ $agent = .Labels.instance
        }}{{ end }}http://{{ $agent }}/runbook#wait_timeouts'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0)` $labels.namespace $labels.service $labels.route | query | sortByLabel "instance" }}{{ $agent = .Labels.instance
        }}{{ end }}http://{{ $agent }}/?service={{ $labels.service | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchSlowLeak
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind=~"leaked|abandoned"}[10m])) unless
      on (namespace, service, route) max_over_time(ALERTS{alertname=~"LeasewatchLeakEmptiesPool", alertstate="firing"}[10m])
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: leases do not come back'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Give the lease back on every path from that line.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#leaked'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchSlotsLostByLibrary
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="lost_by_library"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: the client library has lost slots'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="lost_by_library",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="lost_by_library",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        The line is where the pool was made. Upgrade the library.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="lost_by_library",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#lost_by_library'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="lost_by_library",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchPoolTooSmall
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="pool_too_small"}[10m])) unless
      on (namespace, service, route) max_over_time(ALERTS{alertname=~"LeasewatchCallersStarved|LeasewatchWaitTimeouts",
      alertstate="firing"}[10m])
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: demand exceeds the pool''s limit'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Raise the limit that binds; the route''s page gives a size.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#pool_too_small'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchHeldElsewhere
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="held_elsewhere"}[10m])) unless
      on (namespace, service, route) max_over_time(ALERTS{alertname=~"LeasewatchCallersStarved|LeasewatchWaitTimeouts",
      alertstate="firing"}[10m])
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: holders keep their connections while they do something else'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="held_elsewhere",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="held_elsewhere",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Move that work to where no connection is held.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="held_elsewhere",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#held_elsewhere'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="held_elsewhere",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchSlowClose
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="slow_close"}[10m])) unless on (namespace,
      service, route) max_over_time(ALERTS{alertname=~"LeasewatchCallersStarved|LeasewatchWaitTimeouts", alertstate="firing"}[10m])
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: holders are stuck in close(), reading a body that nobody wants'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="slow_close",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="slow_close",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Abort the request instead of closing its body; the route''s page says how.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="slow_close",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#slow_close'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="slow_close",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchThrottled
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="throttled"}[10m])) unless on (namespace,
      service, route) max_over_time(ALERTS{alertname=~"LeasewatchCallersStarved|LeasewatchWaitTimeouts", alertstate="firing"}[10m])
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: callers starve because the process runs out of CPU time'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="throttled",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="throttled",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Raise its CPU limit, or give it less work. A bigger pool does not help.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="throttled",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#throttled'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="throttled",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchUnclosedSockets
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="unclosed_sockets"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: sockets that no known pool owns are left open, and their number grows'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="unclosed_sockets",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="unclosed_sockets",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        No line is known. Look for calls to that address whose responses are not closed.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="unclosed_sockets",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#unclosed_sockets'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="unclosed_sockets",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchPoolPerRequest
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="pool_per_request"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: nearly every call makes a new pool'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_per_request",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="pool_per_request",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Make one client and share it.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_per_request",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#pool_per_request'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_per_request",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchConnectionChurn
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="connection_churn"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: most connections are thrown away after one use'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="connection_churn",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="connection_churn",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        The route''s page gives the reason, and the fix.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="connection_churn",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#connection_churn'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="connection_churn",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchStaleConnections
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="stale_connections"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: the peer closes idle connections before the client does'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="stale_connections",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="stale_connections",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        Keep connections for less than the peer''s idle limit, or validate them before reuse.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="stale_connections",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#stale_connections'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="stale_connections",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchRiskyConfig
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="risky_config"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }}{{ with $labels.route }} -> {{ . }}{{
        end }}: a timeout is unlimited, or callers queue on default limits'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="risky_config",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }}{{ if ne .Labels.site
        "unknown" }} at {{ .Labels.site }}{{ end }}{{ end }}.{{ range printf `topk(1, count by (busy_at, caused_by) (last_over_time(leasewatch_holders_busy{kind="risky_config",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        }} The holders are at {{ .Labels.busy_at }}{{ with .Labels.caused_by }}, waiting on {{ . }}{{ end }}.{{ end }}
        The line is where the pool was made. Set what the route''s page names.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="risky_config",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#risky_config'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="risky_config",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
- name: leasewatch-monitor
  rules:
  - alert: LeasewatchAgentDown
    expr: count by (job) ((up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])) ==
      0)
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: 'leasewatch agents of job {{ $labels.job }} that cannot be scraped: {{ $value }}'
      description: No pool behind them raises an alert. Find them on Prometheus's targets page, and read their logs.
      runbook_url: '{{ $agent := "" }}{{ range query `topk(1, (up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))`
        | sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#monitor_down'
  - alert: LeasewatchNoAgents
    expr: absent((up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Prometheus has no leasewatch agent to scrape
      description: No pool raises an alert. Check the scrape job or the PodMonitor, and that the agents run. The runbook
        is monitor_down in docs/findings.md.
  - alert: LeasewatchNothingWatched
    expr: sum by (job) (leasewatch_processes) == 0
    for: 1h
    labels:
      severity: warning
    annotations:
      summary: the leasewatch agents of job {{ $labels.job }} watch no process
      description: No service has the shim, or the agents may not read it. Run `leasewatch doctor PID` beside a service.
      runbook_url: '{{ $agent := "" }}{{ range query `topk(1, (up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))`
        | sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#monitor_down'
  - alert: LeasewatchClientUnseen
    expr: group by (service, client) (leasewatch_unseen_clients > 0)
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.service }}: leasewatch cannot see into {{ $labels.client }}'
      description: Its pools raise no alert. `leasewatch report` on the service's host gives the reason.
      runbook_url: '{{ $agent := "" }}{{ range query `topk(1, (up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))`
        | sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#unseen'
  - alert: LeasewatchRecordsDropped
    expr: group by (job, what) ((increase(leasewatch_dropped_total{what=~"leases|routes|pools|processes|hook_faults|collections"}[30m])
      > 0 or (leasewatch_dropped_total{what=~"leases|routes|pools|processes|hook_faults|collections"} unless leasewatch_dropped_total{what=~"leases|routes|pools|processes|hook_faults|collections"}
      offset 30m)) > 0)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: 'leasewatch fails to record some of what it sees: {{ $labels.what }}'
      description: Findings may be missing. Look up the agent in leasewatch_dropped_total, and read its page.
      runbook_url: '{{ $agent := "" }}{{ range query `topk(1, (up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))`
        | sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#unseen'
