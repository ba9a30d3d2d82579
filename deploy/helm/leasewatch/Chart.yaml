apiVersion: v2
name: leasewatch
description: Names the line that empties a connection pool. One agent on each node, with alerts and dashboards.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
