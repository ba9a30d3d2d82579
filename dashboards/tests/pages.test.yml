# promtool test rules dashboards/tests/*.test.yml
rule_files: [../leasewatch.rules.yml]
evaluation_interval: 1m
tests:
  - name: a leak in two pods is one page, with no other for the starving and the timeouts that it causes
    interval: 1m
    input_series:
      - {series: 'leasewatch_build_info{job="lw",instance="a:19470"}', values: 1x40}
      - {series: 'up{job="lw",instance="a:19470"}', values: 1x40}
      - series: leasewatch_finding{job="lw",instance="a:19470",namespace="shop",pod="p1",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80",kind="leaked",site="C.fetch(C.java:88)"}
        values: 1x15 stale
      - series: leasewatch_finding{job="lw",instance="b:19470",namespace="shop",pod="p2",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80",kind="abandoned",site="C.peek(C.java:9)"}
        values: 1x15 stale
      - series: leasewatch_pool_empty_in_seconds{job="lw",instance="a:19470",namespace="shop",pod="p1",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80"}
        values: 300-60x5 0x9 stale
      - series: leasewatch_pool_empty_in_seconds{job="lw",instance="b:19470",namespace="shop",pod="p2",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80"}
        values: 1200x15 stale
      - series: leasewatch_route_starved{job="lw",instance="a:19470",namespace="shop",pod="p1",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80"}
        values: 0x4 1x10 0x25
      - series: leasewatch_wait_timeouts_total{job="lw",instance="a:19470",namespace="shop",pod="p1",service="o\"r`d&",pool="C.<init>",route="http://[::1]:80"}
        values: 0x4 5+5x10 55x25
    alert_rule_test:
      - eval_time: 2m
        alertname: LeasewatchLeakEmptiesPool
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, service: 'o"r`d&', route: "http://[::1]:80"}
            exp_annotations:
              summary: 'shop/o"r`d& -> http://[::1]:80: lost leases will empty the pool in about 3m 0s'
              description: >-
                Found: abandoned at C.peek(C.java:9); leaked at C.fetch(C.java:88). A restart buys time, and so does
                `leasewatch reclaim` where the finding offers it. A bigger pool
                only delays it. Give the lease back on every path from that line.
              runbook_url: http://b:19470/runbook#leaked
              page_url: http://b:19470/?service=o%22r%60d%26&route=http%3A%2F%2F%5B%3A%3A1%5D%3A80
    promql_expr_test:
      - expr: &fired count by (alertname, service) (max_over_time(ALERTS{alertstate="firing",severity="critical"}[1d]))
        eval_time: 40m
        exp_samples: [{labels: '{alertname="LeasewatchLeakEmptiesPool",service="o\"r`d&"}', value: 1}]

  - name: starved callers page with no timeout, and name a cause on another route of their pool
    interval: 1m
    input_series:
      - {series: 'leasewatch_route_starved{instance="a:1",service="s",pool="P",route="victim"}', values: 0 1x10}
      - {series: 'leasewatch_route_starved{instance="a:1",service="t",pool="P",route="r"}', values: 0 1x10}
      - series: leasewatch_finding{instance="a:1",service="s",pool="P",route="polls",kind="long_holders",site="P.poll(P.java:3)"}
        values: _ 1x10
      - series: leasewatch_finding{instance="a:1",service="s",pool="Q",route="victim",kind="hung_read",site="Q.get(Q.java:1)"}
        values: _ 1x10
      - series: leasewatch_largest_holder_seconds{instance="a:1",service="t",pool="P",route="r",site="T.get(T.java:7)"}
        values: _ 20+60x10
      - series: leasewatch_largest_holder_seconds{instance="a:1",service="t",pool="P",route="elsewhere",site="T.poll(T.java:8)"}
        values: _ 900x10
    alert_rule_test:
      - eval_time: 5m
        alertname: LeasewatchCallersStarved
        exp_alerts:
          - exp_labels: {severity: critical, service: s, route: victim}
            exp_annotations:
              summary: "s -> victim: callers cannot get a connection"
              description: >-
                Found in its pool: long_holders at P.poll(P.java:3), on polls. The route's page shows who holds the
                slots, and whether a restart or a bigger pool helps.
              runbook_url: http://a:1/runbook#starved
              page_url: http://a:1/?service=s&route=victim
          - exp_labels: {severity: critical, service: t, route: r}
            exp_annotations:
              summary: "t -> r: callers cannot get a connection"
              description: >-
                No cause is known yet. The largest holder is T.get(T.java:7), for up to 4m 20s. The route's page shows
                who holds the slots, and whether a restart or a bigger pool helps.
              runbook_url: http://a:1/runbook#starved
              page_url: http://a:1/?service=t&route=r

  - name: the page of a starved database pool says where its holders are, and what they wait on
    interval: 1m
    input_series:
      - {series: 'leasewatch_route_starved{instance="a:1",service="shop",pool="H",route="db"}', values: 0 1x10}
      - series: leasewatch_finding{instance="a:1",service="shop",pool="H",route="db",kind="held_elsewhere",site="Api.checkout(Api.java:16)"}
        values: _ 1x10
      - series: leasewatch_holders_busy{instance="a:1",service="shop",pool="H",route="db",kind="held_elsewhere",site="Api.checkout(Api.java:16)",busy_at="Orders.pay(Orders.java:14)",doing="other_pool",caused_by="https://payments:443"}
        values: _ 1x10
    alert_rule_test:
      - eval_time: 5m
        alertname: LeasewatchCallersStarved
        exp_alerts:
          - exp_labels: {severity: critical, service: shop, route: db}
            exp_annotations:
              summary: "shop -> db: callers cannot get a connection"
              description: >-
                Found in its pool: held_elsewhere at Api.checkout(Api.java:16), on db. The holders are at
                Orders.pay(Orders.java:14), waiting on https://payments:443. The route's page shows who holds the slots,
                and whether a restart or a bigger pool helps.
              runbook_url: http://a:1/runbook#starved
              page_url: http://a:1/?service=shop&route=db

  - name: a database that fails at 1m has paged at 2m, and only once
    interval: 1m
    input_series:
      - {series: 'leasewatch_finding{instance="a:1",service="shop",route="db",kind="cannot_connect",site="unknown"}', values: _ 1x14}
      - {series: 'leasewatch_route_starved{instance="a:1",service="shop",route="db"}', values: 0 1x14}
      - {series: 'leasewatch_wait_timeouts_total{instance="a:1",service="shop",route="db"}', values: 0+9x15}
    alert_rule_test:
      - eval_time: 2m
        alertname: LeasewatchCannotConnect
        exp_alerts:
          - exp_labels: {severity: critical, service: shop, route: db}
            exp_annotations:
              summary: "shop -> db: the pool cannot open connections"
              description: >-
                Found: cannot_connect. Check that the server is up, can be reached, and has room for connections. The
                route's page gives the error. Neither a restart nor a bigger pool helps.
              runbook_url: http://a:1/runbook#cannot_connect
              page_url: http://a:1/?service=shop&route=db
    promql_expr_test:
      - expr: *fired
        eval_time: 15m
        exp_samples: [{labels: '{alertname="LeasewatchCannotConnect",service="shop"}', value: 1}]

  - name: timeouts page when they are new, even in a series that is born with them
    interval: 1m
    input_series:
      - {series: 'leasewatch_build_info{job="lw",instance="old"}', values: 1x40}
      - {series: 'leasewatch_wait_timeouts_total{job="lw",instance="old",service="burst",route="r"}', values: 7x15 9x24}
      - {series: 'leasewatch_wait_timeouts_total{job="lw",instance="old",service="born",route="r"}', values: _x15 3x24}
      - {series: 'leasewatch_wait_timeouts_total{job="lw",instance="old",service="long ago",route="r"}', values: 7x40}
      # An agent that restarts forgets the processes that have gone, and reports the old counts of the others.
      - {series: 'leasewatch_wait_timeouts_total{job="lw",instance="old",service="fell",route="r"}', values: 90x15 31x24}
      - {series: 'leasewatch_build_info{job="lw",instance="new"}', values: _x15 1x24}
      - {series: 'leasewatch_wait_timeouts_total{job="lw",instance="new",service="moved",route="r"}', values: _x15 31x24}
    promql_expr_test:
      - expr: *fired
        eval_time: 39m
        exp_samples:
          - {labels: '{alertname="LeasewatchWaitTimeouts",service="burst"}', value: 1}
          - {labels: '{alertname="LeasewatchWaitTimeouts",service="born"}', value: 1}
      - {expr: 'ALERTS{severity="critical"}', eval_time: 39m, exp_samples: []}

  - name: a deadlock, a closed pool and a pool emptied by a proven leak each page once
    interval: 1m
    input_series:
      - {series: 'leasewatch_finding{service="nested",route="r",kind="nested_lease",site="x"}', values: 1x3 stale 1x10}
      - {series: 'leasewatch_route_starved{service="nested",route="r"}', values: 1x3 stale 1x10}
      - {series: 'leasewatch_finding{service="closed",route="r",kind="pool_shut_down",site="x"}', values: 1x14}
      - {series: 'leasewatch_finding{service="dead",route="r",kind="leaked",site="x"}', values: 1x14}
      - {series: 'leasewatch_pool_empty_in_seconds{service="dead",route="r"}', values: 0x14}
    promql_expr_test:
      - expr: *fired
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="LeasewatchNestedLeaseDeadlock",service="nested"}', value: 1}
          - {labels: '{alertname="LeasewatchClosedPoolInUse",service="closed"}', value: 1}
          - {labels: '{alertname="LeasewatchLeakEmptiesPool",service="dead"}', value: 1}
      # The failed scrape at 4m did not interrupt it.
      - expr: count_over_time(ALERTS{alertstate="firing",service="nested"}[1d])
        eval_time: 14m
        exp_samples:
          - labels: '{alertname="LeasewatchNestedLeaseDeadlock",alertstate="firing",severity="critical",service="nested",route="r"}'
            value: 14

  - name: none of these pages
    interval: 1m
    input_series:
      - {series: 'leasewatch_route_saturation_ratio{service="full",route="r"}', values: 1x20}
      - {series: 'leasewatch_route_starved{service="full",route="r"}', values: 0x20}
      - {series: 'leasewatch_route_starved{service="blip",route="r"}', values: 0x3 1 0x4 1 0x10}
      - {series: 'leasewatch_finding{service="full of suspects",route="r",kind="abandoned",site="x"}', values: 1x20}
      - {series: 'leasewatch_pool_empty_in_seconds{service="full of suspects",route="r"}', values: 0x20}
      - {series: 'leasewatch_route_starved{service="full of suspects",route="r"}', values: 0x20}
      - {series: 'leasewatch_finding{service="slow",route="r",kind="leaked",site="x"}', values: 1x20}
      - {series: 'leasewatch_pool_empty_in_seconds{service="slow",route="r"}', values: 3600-60x20}
      - {series: 'leasewatch_finding{service="rolling",pod="1",route="r",kind="pool_shut_down"}', values: 1 1 stale}
      - {series: 'leasewatch_finding{service="rolling",pod="2",route="r",kind="pool_shut_down"}', values: _x2 1 1 stale}
      - {series: 'leasewatch_finding{service="rolling",pod="3",route="r",kind="pool_shut_down"}', values: _x4 1 1 stale}
    promql_expr_test:
      - {expr: *fired, eval_time: 20m, exp_samples: []}
