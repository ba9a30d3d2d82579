# Made by dashboards/generator. Severity `critical` is a page, and `warning` a ticket.
groups:
- name: leasewatch-pools
  rules:
  - alert: LeasewatchNestedLeaseDeadlock
    expr: group by (namespace, service, route) (leasewatch_finding{kind="nested_lease"})
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: holders wait
        on the pool that they hold'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="nested_lease",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Restart the service to clear it. Then close the outer response before the inner call.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: every call
        fails, because the pool was closed'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_shut_down",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Restart the service. Then look at that line for a close(), or in the log for an Error.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: lost leases
        {{ if $value }}will empty the pool in about {{ $value | humanizeDuration }}{{ else }}have emptied the pool{{ end
        }}'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. A restart buys time; a bigger pool only delays it. Close the response on every path from that line.'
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
      service, route) max_over_time(ALERTS{alertname=~"LeasewatchNestedLeaseDeadlock|LeasewatchLeakEmptiesPool", alertstate="firing"}[2m])
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: callers cannot
        get a connection'
      description: '{{ with printf `topk(5, count by (kind, site, route) (leasewatch_finding{kind=~"leaked|abandoned|nested_lease|lost_by_library|hung_read|connect_stall|slow_upstream|long_holders|pool_too_small",
        namespace=%[1]q, service=%[2]q} and on (instance, namespace, pod, container, service, pool) avg_over_time(leasewatch_route_starved{namespace=%[1]q,
        service=%[2]q, route=%[3]q}[2m]) > 0.5))` $labels.namespace $labels.service $labels.route | query | sortByLabel
        "site" | sortByLabel "kind" }}Found in its pool: {{ range $index, $one := . }}{{ if $index }}; {{ end }}{{ .Labels.kind
        }} at {{ .Labels.site }}, on {{ .Labels.route }}{{ end }}.{{ else }}No cause is known yet.{{ end }} The route''s
        page shows who holds the slots, and whether a restart or a bigger pool helps.'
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
      > 0) unless on (namespace, service, route) max_over_time(ALERTS{alertname=~"LeasewatchNestedLeaseDeadlock|LeasewatchLeakEmptiesPool|LeasewatchCallersStarved",
      alertstate="firing"}[10m])
    for: 4m
    labels:
      severity: critical
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: waits for a
        connection timed out: {{ $value }} in ten minutes'
      description: '{{ with printf `topk(5, count by (kind, site, route) (leasewatch_finding{kind=~"leaked|abandoned|nested_lease|lost_by_library|hung_read|connect_stall|slow_upstream|long_holders|pool_too_small",
        namespace=%[1]q, service=%[2]q} and on (instance, namespace, pod, container, service, pool) ((leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} unless leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}
        offset 10m) and on (job, instance) leasewatch_build_info offset 10m or leasewatch_wait_timeouts_total{namespace=%[1]q,
        service=%[2]q, route=%[3]q} - min_over_time(leasewatch_wait_timeouts_total{namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))
        > 0))` $labels.namespace $labels.service $labels.route | query | sortByLabel "site" | sortByLabel "kind" }}Found
        in its pool: {{ range $index, $one := . }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }},
        on {{ .Labels.route }}{{ end }}.{{ else }}No cause is known yet.{{ end }} The route''s page shows who holds the
        slots, and whether a restart or a bigger pool helps.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: leases do not
        come back'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind=~"leaked|abandoned",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Close the response on every path from that line.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: the client
        library has lost slots'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="lost_by_library",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. The line is where the pool was made. Upgrade the library.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: demand exceeds
        the pool''s limit'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Raise the limit that binds; the route''s page gives a size.'
      runbook_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#pool_too_small'
      page_url: '{{ $agent := "" }}{{ range printf `group by (instance) (last_over_time(leasewatch_finding{kind="pool_too_small",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m]))` $labels.namespace $labels.service $labels.route | query |
        sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/?service={{ $labels.service
        | urlquery }}&route={{ $labels.route | urlquery }}'
  - alert: LeasewatchPoolPerRequest
    expr: group by (namespace, service, route) (max_over_time(leasewatch_finding{kind="pool_per_request"}[10m]))
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: nearly every
        call makes a new pool'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="pool_per_request",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Make one client and share it.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: most connections
        are thrown away after one use'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="connection_churn",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Read each response to its end, or find why the server closes; the route''s page gives the reason.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: the peer closes
        idle connections before the client does'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="stale_connections",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. Keep connections for less than the peer''s idle limit, or validate them before reuse.'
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
      summary: '{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.service }} -> {{ $labels.route }}: a timeout is
        unlimited, or callers queue on default limits'
      description: 'Found: {{ range $index, $one := printf `topk(5, count by (kind, site) (last_over_time(leasewatch_finding{kind="risky_config",
        namespace=%[1]q, service=%[2]q, route=%[3]q}[10m])))` $labels.namespace $labels.service $labels.route | query
        | sortByLabel "site" | sortByLabel "kind" }}{{ if $index }}; {{ end }}{{ .Labels.kind }} at {{ .Labels.site }}{{
        end }}. The line is where the pool was made. Set what the route''s page names.'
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
    expr: group by (job, what) (increase(leasewatch_dropped_total{what=~"leases|pools|hook_faults"}[30m]) > 0)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: 'the leasewatch shim fails to record some of what it sees: {{ $labels.what }}'
      description: Findings may be missing. Look up the agent in leasewatch_dropped_total, and read its page.
      runbook_url: '{{ $agent := "" }}{{ range query `topk(1, (up{job=~".*leasewatch.*"} or up and on (job) last_over_time(leasewatch_build_info[1d])))`
        | sortByLabel "instance" }}{{ $agent = .Labels.instance }}{{ end }}http://{{ $agent }}/runbook#unseen'
