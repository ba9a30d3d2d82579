rule_files: [../leasewatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: each finding that stands is one ticket, across pods and a restart
    interval: 1m
    input_series:
      - {series: 'up{job="leasewatch",instance="a:1"}', values: 1x40}
      - {series: 'leasewatch_finding{instance="a:1",pod="1",service="s",route="r",kind="abandoned",site="x"}', values: 1x15 stale}
      - {series: 'leasewatch_finding{instance="a:1",pod="2",service="s",route="r",kind="leaked",site="y"}', values: _x20 1x20}
      - {series: 'leasewatch_finding{service="s",route="r",kind="lost_by_library"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="pool_too_small"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="pool_per_request"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="connection_churn"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="stale_connections"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="risky_config",pod="1"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="risky_config",pod="2"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="held_elsewhere"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="slow_close"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="throttled"}', values: 1x40}
      - {series: 'leasewatch_finding{service="s",route="r",kind="unclosed_sockets"}', values: 1x40}
      - {series: 'leasewatch_finding{service="withdrawn",route="r",kind="abandoned"}', values: 1x5 stale}
      - {series: 'leasewatch_finding{service="paged",route="r",kind="leaked"}', values: 1x40}
      - {series: 'leasewatch_pool_empty_in_seconds{service="paged",route="r"}', values: 0x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: LeasewatchSlowLeak
        exp_alerts:
          - exp_labels: {severity: warning, service: s, route: r}
            exp_annotations:
              summary: "s -> r: leases do not come back"
              description: "Found: leaked at y. Give the lease back on every path from that line."
              runbook_url: http://a:1/runbook#leaked
              page_url: http://a:1/?service=s&route=r
    promql_expr_test:
      - expr: &fired count by (alertname) (max_over_time(ALERTS{alertstate="firing",severity="warning"}[1d]))
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="LeasewatchSlowLeak"}', value: 1}
          - {labels: '{alertname="LeasewatchSlotsLostByLibrary"}', value: 1}
          - {labels: '{alertname="LeasewatchPoolTooSmall"}', value: 1}
          - {labels: '{alertname="LeasewatchPoolPerRequest"}', value: 1}
          - {labels: '{alertname="LeasewatchConnectionChurn"}', value: 1}
          - {labels: '{alertname="LeasewatchStaleConnections"}', value: 1}
          - {labels: '{alertname="LeasewatchRiskyConfig"}', value: 1}
          - {labels: '{alertname="LeasewatchHeldElsewhere"}', value: 1}
          - {labels: '{alertname="LeasewatchSlowClose"}', value: 1}
          - {labels: '{alertname="LeasewatchThrottled"}', value: 1}
          - {labels: '{alertname="LeasewatchUnclosedSockets"}', value: 1}

  - name: a setting of a whole pool has no route
    interval: 1m
    input_series:
      - {series: 'leasewatch_finding{instance="a:1",service="s",pool="P",kind="risky_config",site="x"}', values: 1x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: LeasewatchRiskyConfig
        exp_alerts:
          - exp_labels: {severity: warning, service: s}
            exp_annotations:
              summary: "s: a timeout is unlimited, or callers queue on default limits"
              description: "Found: risky_config at x. The line is where the pool was made. Set what the route's page names."
              runbook_url: http://a:1/runbook#risky_config
              page_url: http://a:1/?service=s&route=

  - name: agents that are down are one ticket, whatever their job is called, and other jobs are not ours
    interval: 1m
    input_series:
      - {series: 'up{job="pools",instance="a:1"}', values: 1x20}
      - {series: 'leasewatch_build_info{job="pools",instance="a:1"}', values: 1x20}
      - {series: 'up{job="pools",instance="b:1"}', values: 1 0x19}
      - {series: 'up{job="pools",instance="c:1"}', values: 0x20}
      - {series: 'up{job="node",instance="c:2"}', values: 0x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: LeasewatchAgentDown
        exp_alerts:
          - exp_labels: {severity: warning, job: pools}
            exp_annotations:
              summary: "leasewatch agents of job pools that cannot be scraped: 2"
              description: No pool behind them raises an alert. Find them on Prometheus's targets page, and read their logs.
              runbook_url: http://a:1/runbook#monitor_down
    promql_expr_test:
      - {expr: *fired, eval_time: 20m, exp_samples: [{labels: '{alertname="LeasewatchAgentDown"}', value: 1}]}

  - name: no agent at all
    interval: 1m
    input_series:
      - {series: 'up{job="node",instance="c:2"}', values: 1x20}
    promql_expr_test:
      - {expr: *fired, eval_time: 20m, exp_samples: [{labels: '{alertname="LeasewatchNoAgents"}', value: 1}]}

  - name: blind agents
    interval: 1m
    input_series:
      - {series: 'up{job="leasewatch",instance="a:1"}', values: 1x70}
      - {series: 'leasewatch_processes{job="empty",instance="a:1"}', values: 0x70}
      - {series: 'leasewatch_unseen_clients{instance="a:1",service="s",client="okhttp"}', values: 2x70}
      - {series: 'leasewatch_unseen_clients{instance="b:1",service="s",client="okhttp"}', values: 1x70}
      - {series: 'leasewatch_dropped_total{job="leasewatch",instance="a:1",what="hook_faults"}', values: 0+1x70}
    promql_expr_test:
      - expr: *fired
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="LeasewatchNothingWatched"}', value: 1}
          - {labels: '{alertname="LeasewatchClientUnseen"}', value: 1}
          - {labels: '{alertname="LeasewatchRecordsDropped"}', value: 1}

  - name: records that were dropped before the first scrape
    interval: 1m
    input_series:
      - {series: 'up{job="leasewatch",instance="a:1"}', values: 1x70}
      - {series: 'leasewatch_dropped_total{job="leasewatch",instance="a:1",what="routes"}', values: 9x70}
      - {series: 'leasewatch_dropped_total{job="leasewatch",instance="a:1",what="leases"}', values: 0x70}
    promql_expr_test:
      - {expr: *fired, eval_time: 70m, exp_samples: [{labels: '{alertname="LeasewatchRecordsDropped"}', value: 1}]}

  - name: an idle node, no BPF and stacks over budget are no ticket
    interval: 1m
    input_series:
      - {series: 'up{job="leasewatch",instance="a:1"}', values: 1x70}
      - {series: 'leasewatch_processes{job="leasewatch",instance="a:1"}', values: 0x70}
      - {series: 'leasewatch_processes{job="leasewatch",instance="b:1"}', values: 3x70}
      - {series: 'leasewatch_kernel_tracing{job="leasewatch",instance="a:1"}', values: 0x70}
      - {series: 'leasewatch_unseen_clients{job="leasewatch",instance="a:1"}', values: 0x70}
      - {series: 'leasewatch_dropped_total{job="leasewatch",instance="b:1",what="stacks_over_budget"}', values: 0+900x70}
    promql_expr_test:
      - {expr: *fired, eval_time: 70m, exp_samples: []}
